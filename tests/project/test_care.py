"""Changing a project that already has labels: its skeleton, its tags, and where its media are."""

import numpy as np
import pytest

from core.errors import TleapError
from core.exchange.relinking import relink
from core.exchange.tagging import tags_from_names
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.skeleton_edits import add_keypoint, rename_keypoint
from tests.helpers import (
    add_model,
    frames_of,
    image_xml,
    imported,
    video_record,
    write_images,
    write_numbered,
    write_xml,
)


def test_adding_and_renaming_keypoints_keeps_labels_models_and_old_exports(project, tmp_path):
    export = write_xml(tmp_path / "a.xml", image_xml(1), "a.mp4")
    imported(project, write_numbered(tmp_path / "a.mp4"), export)
    (video,), model = project.videos(), add_model(project)
    project.predictions.write(
        model.id, video, 0, Predictions(np.ones((10, 1, 4, 2)), np.ones((10, 1, 4)), np.zeros(10, bool))
    )
    project.set_skeleton(rename_keypoint(add_keypoint(project.skeleton(), "tail tip"), 1, "muzzle"))
    imported(project, export)
    (pose,) = project.frame_labels(video.id, 1).poses
    assert pose.labelled.tolist() == [True] * 4 + [False] and project.skeleton().names[0] == "muzzle"
    assert project.current_model() == model
    assert project.predictions.read_frames(model.id, video).table.placed[0].tolist() == [True] * 4 + [False]
    with pytest.raises(TleapError, match="not replaced"):
        project.set_skeleton(load_skeleton("mouse"))
    with pytest.raises(TleapError, match="already means the keypoint muzzle"):
        add_keypoint(project.skeleton(), "Nose")


def test_moved_media_are_found_by_content_and_not_by_name(project, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    (
        write_numbered(old / "b.mp4", first=9),
        write_numbered(old / "a.mp4"),
        write_images(old / "stills", ["1.png", "2.png"]),
    )
    imported(project, old)
    (old / "a.mp4").rename(old / "stills" / "renamed.MP4")
    write_numbered(old.rename(new) / "b.mp4", first=50)
    assert relink(project, new) == (2, 1)
    assert [project.locate(video) for video in project.videos()] == [
        new / "stills" / "renamed.MP4",
        None,
        new / "stills",
    ]


def test_removing_a_video_can_be_undone_with_its_labels(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [video_record("a")])
    project.put_labels("Label", "a", frames_of(range(3)))
    project.remove_videos("Remove", ["a"])
    assert not project.videos() and not project.labelled_counts()
    project.undo()
    assert project.labelled_counts() == {"a": 3}


def test_tags_come_from_names_that_fit():
    videos = [video_record(name) for name in ("Cow12_2026-05-01_CAM2", "cow7_x_y_cam1", "other")]
    assert tags_from_names(videos, "cow{Subject}_{ date }_cam{camera}.mp4") == {
        videos[0].id: {"subject": "12", "date": "2026-05-01", "camera": "2"},
        videos[1].id: {"subject": "7", "date": "x_y", "camera": "1"},
    }
    assert tags_from_names([video_record("_" * 250)], "{a}_{b}_{c}_{d}_{e}_{f}_{g}x") == {}


@pytest.mark.parametrize("pattern", ["cow", "{a}{b}", "{a}_{A}", "{}"])
def test_a_pattern_that_cannot_work_is_explained(pattern):
    with pytest.raises(TleapError, match="in braces"):
        tags_from_names([], pattern)
