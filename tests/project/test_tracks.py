"""Tracks from the import to the final poses."""

from dataclasses import replace

import numpy as np
import pytest

from core.exchange.merging import merge, stamped
from core.pose.labels import FrameLabels
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
from tests.helpers import imported, pose, video_record

XY = pose().xy


@pytest.fixture
def video(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [video := video_record("pen", 45_000)])
    return video


def add(project, shifts, names=()):
    """Labels of animals on frame 0, from a file that may name them."""
    xy, track = XY + np.reshape(shifts, (-1, 1, 1)), range(len(shifts)) if names else None
    project.add_labels("Import", "pen", stamped(PoseTable.of([0] * len(shifts), xy, track=track, names=names)), merge)


def shifts_by_name(project, video):
    table = VideoPoses(project, video, None).read(range(1))
    return sorted((table.name(track), xy[0, 0] - XY[0, 0]) for track, xy in zip(table.track, table.xy, strict=True))


def test_importing_again_names_labels_that_had_no_track_and_undo_takes_the_names_away(project, video):
    add(project, [0, 100])
    add(project, [100, 0], ("male", "female"))
    assert shifts_by_name(project, video) == [("female", 0), ("male", 100)]
    add(project, [1, 101])
    assert shifts_by_name(project, video) == [("female", 1), ("male", 101)]
    project.undo(), project.undo()
    assert shifts_by_name(project, video) == [("", 0), ("", 100)] and not project.tracks("pen")


def test_files_with_one_animal_each_never_overwrite_each_other(project, video):
    add(project, [0], ("Bella",))
    add(project, [100], ("Daisy",))
    add(project, [200])
    assert shifts_by_name(project, video) == [("", 200), ("Bella", 0), ("Daisy", 100)]


def test_a_renamed_track_is_known_by_both_its_names(project, video):
    add(project, [0, 100], ("female", "male"))
    male = next(track for track in project.tracks("pen").values() if track.name == "male")
    project.put_tracks("Rename", "pen", [replace(male, name="Bob")])
    for name in ("male", "Bob"):
        add(project, [1, 101], ("female", name))
        assert shifts_by_name(project, video) == [("Bob", 101), ("female", 1)] and len(project.tracks("pen")) == 2


def test_hundreds_of_fragments_stay_apart_and_small_and_chunks_give_the_whole(project, video):
    frames, animals = np.divmod(np.arange(90_000), 2)
    track, xy = frames // 100 * 2 + animals, XY + 100 * animals[:, None, None]
    table = PoseTable.of(frames, xy, track=track, names=[f"track_{n}" for n in range(900)])
    project.predictions.write_video("m", video, project.add_tracks("Import", "pen", table))
    project.put_labels("Label", "pen", {20_000: FrameLabels((pose(shift=101),)), 19_999: FrameLabels(empty=True)})
    assert sum(path.stat().st_size for path in project.predictions.folder.rglob("*.h5")) < 80 * len(table)
    poses = VideoPoses(project, video, "m")
    assert [track.name for track in poses.tracks] == [f"track_{n}" for n in range(900)] and not poses.most_untracked
    whole, pieces = poses.read(range(45_000)), PoseTable.joined(list(poses.chunks(7001)))
    assert len(whole) == 89_998 and np.array_equal(whole.xy, pieces.xy) and np.array_equal(whole.track, pieces.track)
    assert whole.rows(whole.track == poses.tracks[401].id).xy[:2, 0, 0].tolist() == [111, 110]


def test_the_flies_keep_their_names(project, data):
    imported(project, *(data / "several-animals" / "flies" / name for name in ("clip.mp4", "clip.slp")))
    table = VideoPoses(project, project.videos()[0], None).read()
    assert [table.name(track) for track in table.tracks] == ["female", "male"] and UNTRACKED not in table.track
