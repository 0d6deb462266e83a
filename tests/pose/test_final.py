from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.pose import corrections
from core.pose.final import FinalFrame, final_poses
from core.pose.labels import FrameLabels, Origin, State
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from tests.helpers import pose

XY = pose().xy


def detected(*animals, frame=0):
    """Each animal is a track and a shift."""
    tracks, shifts = np.array(animals).reshape(-1, 2).T
    xy = (XY + shifts[:, None, None]).astype(np.float32)
    sure = np.full((len(xy), 4), 0.75, np.float32)
    return PoseTable.detections(np.full(len(xy), frame), tracks.astype(int), xy, sure, sure[:, 0])


def final(poses, detections):
    return final_poses({0: FrameLabels(tuple(poses))}, detections).table


@pytest.mark.parametrize(
    ("state", "origin", "shift", "source", "confidence"),
    [
        (State.VISIBLE, Origin.PLACED, 2, Origin.PLACED, 1),
        (State.OCCLUDED, Origin.IMPORTED, 2, Origin.IMPORTED, 1),
        (State.VISIBLE, Origin.ACCEPTED, 2, Origin.ACCEPTED, 1),
        (State.VISIBLE, Origin.PROPAGATED, 2, Origin.PROPAGATED, 1),
        (State.VISIBLE, Origin.INTERPOLATED, 0, Origin.PREDICTED, 0.75),
        (State.UNLABELLED, Origin.NONE, 0, Origin.PREDICTED, 0.75),
        (State.UNLABELLED, Origin.PLACED, 0, Origin.PREDICTED, 0.75),
    ],
)
def test_a_persons_label_goes_before_the_prediction_and_that_before_interpolation(
    state, origin, shift, source, confidence
):
    table = final([pose(shift=2).changed(0, state=state, origin=origin)], detected((MAIN_TRACK, 0)))
    assert table.xy[0, 0].tolist() == (XY[0] + shift).tolist() and table.track.tolist() == [MAIN_TRACK]
    assert (table.origin[0, 0], table.confidence[0, 0]) == (source, confidence)


def test_interpolation_fills_only_where_the_model_has_no_point():
    found = detected((MAIN_TRACK, 0))
    found.xy[0, 3] = np.nan
    assert (final([pose(origin=Origin.INTERPOLATED, shift=2)], found).xy[0] - XY)[:, 0].tolist() == [0, 0, 0, 2]


def test_absent_points_and_empty_frames_have_no_position():
    absent = corrections.toggle_absent(pose(), 1)
    assert final([absent], detected((MAIN_TRACK, 0))).placed.tolist() == [[True, False, True, True]]
    assert not len(final_poses({0: FrameLabels(empty=True)}, detected((MAIN_TRACK, 0))).table)


def test_a_remembered_prediction_is_never_given_out():
    shown = FinalFrame.of(0, FrameLabels(), detected((MAIN_TRACK, 0)))
    (stored,) = shown.with_pose(0, corrections.place(shown.poses[0], 3, (12, 40))).poses
    assert np.array_equal(stored.xy[:3], XY[:3]) and final([stored], detected()).placed.sum() == 1
    assert np.array_equal(final([stored], detected((MAIN_TRACK, 1))).xy[0], [*(XY[:3] + 1), (12, 40)])


def test_each_label_finds_its_own_detection_and_another_animal_stays_apart():
    found = final_poses(
        {0: FrameLabels((pose(), pose(shift=200), pose(shift=900)))}, detected((1, 400), (2, 201), (3, 1))
    )
    assert found.table.track.tolist() == [1, 2, 3, UNTRACKED]
    assert (found.label.tolist(), found.detection.tolist()) == ([-1, 1, 0, 2], [0, 1, 2, -1])


def test_a_label_keeps_its_track_where_the_tracker_has_swapped_two_animals():
    table = final([replace(pose(), track=1)], detected((1, 200), (2, 0)))
    assert table.track.tolist() == [1, UNTRACKED] and np.array_equal(table.xy, [XY, XY + 200])


def test_two_labelled_animals_stay_two_where_the_model_has_put_both_detections_on_one():
    labels = [replace(pose(), track=1), replace(pose(shift=200), track=2)]
    table = final(labels, detected((1, 201), (2, 240)))
    assert table.track.tolist() == [1, 2] and np.array_equal(table.xy, [XY, XY + 200])


def test_a_label_replaces_a_prediction_of_its_track_however_far_off():
    assert np.array_equal(final([replace(pose(), track=MAIN_TRACK)], detected((MAIN_TRACK, 500))).xy, [XY])


def test_a_correction_keeps_the_interpolated_points_under_the_prediction_but_does_not_train_on_them():
    shown = FinalFrame.of(0, FrameLabels((pose(origin=Origin.INTERPOLATED, shift=2),)), detected((MAIN_TRACK, 0)))
    (stored,) = shown.with_pose(0, corrections.place(shown.poses[0], 0, (1, 1))).poses
    assert np.array_equal(stored.xy[1:], XY[1:] + 2) and stored.trained.tolist() == [True, False, False, False]


ANIMALS = st.lists(st.integers(0, 60), min_size=1, max_size=4, unique=True)
MOVES = st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3), st.integers(0, 400)), max_size=12)


@given(ANIMALS, st.booleans(), MOVES)
def test_accepting_or_correcting_never_changes_an_animal(shifts, tracked, moves):
    """Not even when the animals overlap, or one is dragged onto another."""
    found = detected(*((n if tracked else UNTRACKED, shift) for n, shift in enumerate(shifts, 1)))
    shown = FinalFrame.of(0, FrameLabels(), found)
    for animal, point, to in moves:
        before = shown.poses[animal := animal % len(shifts)]
        edited = (
            corrections.accept(before, (999, 999)) if point < 0 else corrections.place(before, point, XY[point] + to)
        )
        shown = FinalFrame.of(0, shown.with_pose(animal, edited), found)
        assert [pose.track for pose in shown.poses] == found.track.tolist()
        assert shown.final.detection.tolist() == list(range(len(shifts)))
        assert np.array_equal(shown.poses[animal].xy, edited.xy)


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 90), max_size=3), st.lists(st.integers(0, 90), max_size=3)), min_size=1)
)
def test_many_frames_at_once_give_what_each_gives_alone(frames):
    labels = {n: FrameLabels(tuple(pose(shift=shift) for shift in own)) for n, (own, _) in enumerate(frames)}
    found = [detected(*enumerate(shifts, 1), frame=n) for n, (_, shifts) in enumerate(frames)]
    whole = final_poses(labels, PoseTable.joined(found)).table
    each = PoseTable.joined([final_poses({n: labels[n]}, found[n]).table for n in labels])
    assert np.array_equal(whole.xy, each.xy) and np.array_equal(whole.track, each.track)


@pytest.mark.parametrize(
    ("frames", "track", "names", "expected"),
    [
        ([0, 1], None, (), ["animal", "animal"]),
        ([0, 1], [3, 7], (), ["animal", "animal"]),
        ([0, 1], [0, 1], ("track_0", "track_1"), ["animal", "animal"]),
        ([0, 1], [0, 0], ("Bella",), ["Bella", "Bella"]),
        ([0, 1], [0, 1], ("Bella", "Daisy"), ["Bella", "Daisy"]),
        ([0, 0, 1], None, (), ["", "", ""]),
        ([0, 0, 1], [7, 3, 7], (), ["animal1", "animal2", "animal2"]),
        ([0, 0, 0], [0, 0, 1], ("male", "untracked1"), ["male", "", ""]),
    ],
)
def test_a_files_animals_become_tracks(frames, track, names, expected):
    table = PoseTable.of(frames, np.tile(XY, (len(frames), 1, 1)), track=track, names=names)
    assert [table.name(id_) for id_ in table.track.tolist()] == expected


def test_an_animal_added_against_another_leaves_it_its_detection_and_takes_its_own_from_a_later_model():
    frame = FinalFrame.of(0, FrameLabels(), detected((1, 0)))
    frame = FinalFrame.of(0, frame.with_pose(1, pose(shift=8)), frame.detections)
    labels = frame.with_pose(1, corrections.place(frame.poses[1], 0, (18, 14))).poses
    assert final(labels, detected((1, 0))).track.tolist() == [1, UNTRACKED]
    later = final(labels, detected((1, 0), (2, 9)))
    assert later.track.tolist() == [1, 2] and later.xy[1, 0].tolist() == [18, 14]
