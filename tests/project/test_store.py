import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from core.errors import TleapError
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.project.project import DATABASE, Project
from tests.helpers import frames_of, imported, video_record, write_numbered


def mouse_project(folder):
    project = Project.create(folder, load_skeleton("mouse"))
    project.put_videos("Add", [video_record("a", frames=2500)])
    return project


def test_an_edit_that_fails_half_way_changes_nothing(tmp_path):
    with mouse_project(tmp_path) as project:
        with pytest.raises(TleapError), project.edit("Both"):
            project.put_labels("One", "a", frames_of([1]))
            project.put_labels("Two", "unknown video", frames_of([2]))
        assert (project.video_labels("a"), project.undo_title()) == ({}, "Add")


def test_an_edit_survives_the_process_dying_straight_after(tmp_path):
    mouse_project(tmp_path).close()
    script = (
        "import os, sys; from core.project.project import Project; from tests.helpers import frames_of;"
        "Project(sys.argv[1]).put_labels('Edit', 'a', frames_of([4])); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == 9
    with Project(tmp_path) as project:
        assert list(project.video_labels("a")) == [4]


def test_a_newer_project_is_refused_and_left_untouched(tmp_path):
    mouse_project(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / DATABASE).read_bytes()
    with pytest.raises(TleapError, match="newer"):
        Project(tmp_path)
    assert (tmp_path / DATABASE).read_bytes() == before


def test_media_are_found_after_a_move_with_or_without_them(tmp_path):
    video = write_numbered(tmp_path / "study" / "a.mp4")
    with Project.create(tmp_path / "study" / "project") as project:
        imported(project, video)
    shutil.copytree(tmp_path / "study", tmp_path / "copy")
    shutil.copytree(tmp_path / "study" / "project", tmp_path / "alone")
    for folder, expected in (("copy/project", tmp_path / "copy" / "a.mp4"), ("alone", video)):
        with Project(tmp_path / folder) as project:
            assert project.locate(project.videos()[0]) == expected


def test_prediction_resumes_at_the_missing_parts(tmp_path):
    with mouse_project(tmp_path) as project:
        store, (video,) = project.predictions, project.videos()
        part = Predictions.none(1000, 4)
        part.xy[5] = 7
        store.write("m", video, 1000, part)
        assert store.missing("m", video) == [range(1000), range(2000, 2500)]
        assert store.read_frames("m", video).table.frame.tolist() == [1005]
