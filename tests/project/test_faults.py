"""A full disk, a lost drive, a damaged database, and the backups."""

import errno
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from core.errors import DamagedProjectError, TleapError, describe
from core.pose.presets import load_skeleton
from core.project import backups, journal
from core.project.atomic_write import atomic_write
from core.project.project import DATABASE, Project
from tests.helpers import frames_of, video_record


@pytest.fixture
def labelled(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [video_record("a", 5000)])
    project.put_labels("First", "a", frames_of(range(3)))
    return project


@pytest.mark.parametrize(
    ("fault", "cure", "cause"),
    [
        ("max_page_count = 1", "max_page_count = 99999", "disk is full"),
        ("query_only = 1", "query_only = 0", "cannot be written"),
    ],
)
def test_an_edit_that_cannot_be_written_says_why_and_can_be_made_again(labelled, fault, cure, cause):
    labelled._journal.query(f"PRAGMA {fault}")
    with pytest.raises(TleapError, match=cause):
        labelled.put_labels("Many", "a", frames_of(range(1000)))
    assert (labelled.labelled_counts()["a"], labelled.undo_title()) == (3, "First")
    labelled._journal.query(f"PRAGMA {cure}")
    labelled.put_labels("Many", "a", frames_of(range(1000)))
    assert labelled.labelled_counts()["a"] == 1000


def test_a_file_that_does_not_fit_is_named_and_leaves_nothing(tmp_path):
    with pytest.raises(OSError) as caught, atomic_write(tmp_path / "out.csv") as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert describe(caught.value).startswith(f"{tmp_path / 'out.csv'}: the disk is full") and not list(
        tmp_path.iterdir()
    )


def test_work_goes_on_when_a_lost_drive_is_back(labelled, tmp_path):
    away = labelled.folder.rename(tmp_path / "away")
    for _ in range(2):
        with pytest.raises(TleapError, match="Put it back"):
            labelled.put_labels("Lost", "a", frames_of([7]))
    assert not labelled.folder.exists()
    away.rename(labelled.folder)
    labelled.put_labels("Again", "a", frames_of([8]))
    assert list(labelled.marks("a")) == [0, 1, 2, 8]


def test_a_second_writer_waits_its_turn(labelled, monkeypatch):
    monkeypatch.setattr(journal, "_WAIT_SECONDS", 0.05)
    with Project(labelled.folder) as other:
        with labelled.edit("Long"), pytest.raises(TleapError, match="another window or command"):
            other.put_labels("Other", "a", frames_of([9]))
        other.put_labels("Other", "a", frames_of([9]))
    assert 9 in labelled.marks("a")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"x" * len(data), lambda data: data[:5000], None])
def test_a_damaged_database_is_restored_and_kept(labelled, damage):
    backups.back_up_if_due(labelled)
    labelled.close()
    path = labelled.folder / DATABASE
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(DamagedProjectError), Project(labelled.folder) as project:
        project.labels()
    backups.restore(labelled.folder, *backups.backups(labelled.folder))
    with Project(labelled.folder) as project:
        assert (project.labelled_counts()["a"], project.undo_title()) == (3, "First")
    assert len(list(labelled.folder.glob("backups/damaged*"))) == bool(damage)


def test_restoring_can_be_taken_back(labelled):
    backups.back_up(labelled)
    labelled.put_labels("Later", "a", frames_of([9]))
    labelled.close()
    for expected in (3, 4):
        backups.restore(labelled.folder, backups.backups(labelled.folder)[0])
        with Project(labelled.folder) as project:
            assert project.labelled_counts()["a"] == expected


def test_backups_thin_out_with_age_and_a_damaged_database_never_joins_them(labelled, monkeypatch):
    class Clock(datetime):
        now = classmethod(lambda _: moment)

    monkeypatch.setattr(backups, "datetime", Clock)
    for step in range(90):
        moment = datetime(2026, 1, 1) + timedelta(hours=12 * step)
        labelled.put_labels("Edit", "a", frames_of([10 + step]))
        backups.back_up_if_due(labelled)
    kept = backups.backups(labelled.folder)
    assert [own.made.day for own in kept] == [14, 14, 13, 13, 12, 12, 11, 10, 9, 8, 31]
    moment += timedelta(days=1)
    backups.back_up_if_due(labelled)
    assert backups.backups(labelled.folder) == kept

    with closing(sqlite3.connect(labelled.folder / DATABASE)) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'changes'").fetchone()
    with (labelled.folder / DATABASE).open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"x" * 4096)
    with Project(labelled.folder) as project, pytest.raises(DamagedProjectError):
        backups.back_up(project)
    assert backups.backups(labelled.folder) == kept
