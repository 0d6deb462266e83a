"""Projects of every format open whole. Never replace a fixture: add another.

Release 0.3.0 made format-1-animals.zip, and format-2.zip was made by the same steps. Each has three clips of 8 frames:
pen has SLEAP's predictions of a female and a male, with corrections to the male alone; pair has labels of two animals;
solo has a CVAT track, DeepLabCut's predictions and repairs. history.json lists the labelled points after each edit.
The last edit is undone.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from core.errors import TleapError
from core.pose.labels import FrameLabels, Origin
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from core.project.backups import backups, restore
from core.project.poses import VideoPoses
from core.project.project import DATABASE, Project
from tests.helpers import pose

XY = pose().xy
OLD, NEW = "format-1-animals", "format-2"


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"{name}.zip", folder)
    return folder / "project", json.loads((folder / "history.json").read_text())


def points(project):
    return [
        [video.name, frame, n, *own.xy[n].astype(float).round(3).tolist(), own.state[n], own.scored[n]]
        for video in project.videos()
        for frame, labels in project.video_labels(video.id).items()
        for own in labels.poses
        for n in np.flatnonzero(own.positioned).tolist()
    ]


def poses_in(project, name, predicted=True, labels=True):
    (video,) = project.find_videos(name)
    model = project.predictors().of(video) if predicted else None
    return VideoPoses(project, video, model and model.id, labels=labels)


def version(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("name", [OLD, NEW])
def test_every_step_of_the_history_is_there_in_both_directions(name, tmp_path):
    folder, history = unpacked(name, tmp_path)
    with Project(folder) as project:
        assert points(project) == history[-2][1] and project.redo().title == history[-1][0]
        for title, expected in reversed(history):
            assert points(project) == expected
            assert set(poses_in(project, "solo", predicted=False).read().track) == {MAIN_TRACK}
            assert project.undo().title == title
        assert not project.videos()
        for title, expected in history:
            assert project.redo().title == title and points(project) == expected
    assert version(folder / DATABASE) == 2


@pytest.mark.parametrize(("name", "animals"), [(OLD, ["animal1", "animal2"]), (NEW, ["female", "male"])])
def test_corrections_stay_with_their_animal(name, animals, tmp_path):
    with Project(unpacked(name, tmp_path)[0]) as project:
        own, final = poses_in(project, "pen", labels=False).read(), poses_in(project, "pen").read()
        pair = poses_in(project, "pair").read()
    expected = XY + 0.5 + np.multiply.outer(np.arange(8)[:, None] + (0, 35), (1, 0))[:, :, None]
    expected[6, 0] = np.nan
    assert np.array_equal(own.spread(own.xy, range(8), own.tracks), expected, equal_nan=True)
    assert own.spread(own.confidence, range(1), own.tracks)[0, :, 0] == pytest.approx([0.8, 0.7])
    expected[2, 1, 0], expected[3, 1, :3] = (50, 2), [(1, 40), (2, 40), (3, 40)]
    assert [final.name(track) for track in final.tracks] == animals and not final.most_untracked
    assert np.array_equal(final.spread(final.xy, range(8), final.tracks), expected, equal_nan=True)
    assert pair.frame.tolist() == [1, 1, 4] and set(pair.track) == {UNTRACKED}


@pytest.mark.parametrize("name", [OLD, NEW])
def test_a_persons_repairs_go_before_the_prediction_and_cvats_interpolation_does_not(name, tmp_path):
    with Project(unpacked(name, tmp_path)[0]) as project:
        project.undo(), project.redo()
        noses = [Origin(origin).name for origin in poses_in(project, "solo").read().origin[:, 0]]
    assert noses[:4] == ["IMPORTED", "PREDICTED", "PROPAGATED", "IMPORTED"]
    assert noses[4:6] == ["PROPAGATED", "PROPAGATED"] and noses[7] == "PLACED"


def test_format_2_keeps_tracks_and_scores(tmp_path):
    with Project(unpacked(NEW, tmp_path)[0]) as project:
        poses = poses_in(project, "pen", labels=False)
        (female, male), table = poses.tracks, poses.read(range(1))
    assert (female.subject, male.subject) == ("", "M7") and female.colour != male.colour
    assert table.spread(table.score, range(1), table.tracks)[0] == pytest.approx([0.9, 0.5])


def test_an_old_backup_is_read_without_being_changed_and_can_be_restored(tmp_path):
    folder, history = unpacked(OLD, tmp_path)
    (backup,) = backups(folder)
    before = backup.path.read_bytes()
    assert backup.contents() == (9, "Place nose")
    restore(folder, backup)
    with Project(folder) as project:
        assert points(project) == history[3][1] and not poses_in(project, "pen").most_untracked
        project.undo()
        assert points(project) == history[2][1]
    assert backup.path.read_bytes() == before


def test_a_read_only_project_opens_and_refuses_edits(tmp_path, monkeypatch):
    folder, history = unpacked(OLD, tmp_path)
    connect = sqlite3.connect  # file permissions would not stop an administrator
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **more: connect(path and f"{path.as_uri()}?mode=ro", uri=True, **more)
    )
    before = (folder / DATABASE).read_bytes()
    with Project(folder) as project:
        assert points(project) == history[-2][1] and poses_in(project, "solo", False).read().tracks == [MAIN_TRACK]
        with pytest.raises(TleapError, match="cannot be written"):
            project.put_labels("Label", project.videos()[0].id, {0: FrameLabels(empty=True)})
        assert points(project) == history[-2][1]
    assert (folder / DATABASE).read_bytes() == before


KILLED = """
import os, sys
from core.project import migrations
from core.project.project import Project

def half(db, folder):
    db.execute("PRAGMA cache_size = 1")  # so that changed pages reach the file before the commit
    migrations._add_tracks(db, folder)
    os._exit(9)

migrations.MIGRATIONS[1] = half
Project(sys.argv[1])
"""


def test_a_kill_in_mid_migration_loses_nothing(tmp_path):
    folder, history = unpacked(OLD, tmp_path)
    before = (folder / DATABASE).read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED, folder], check=False).returncode == 9
    assert (folder / DATABASE).read_bytes() != before and version(folder / DATABASE) == 1
    with Project(folder) as project:
        assert points(project) == history[-2][1]
        assert poses_in(project, "solo").read().origin[4, 0] == Origin.PROPAGATED
