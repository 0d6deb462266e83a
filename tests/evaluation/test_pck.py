from math import nan

import numpy as np
import pytest

from core.evaluation.pck import ReferenceLengths, measure_errors
from core.pose.labels import FrameLabels, Origin
from core.pose.presets import load_skeleton
from tests.helpers import pose

MOUSE = load_skeleton("mouse")


def errors(poses, predicted):
    labels = FrameLabels(tuple(poses))
    return measure_errors({("a", 0): labels}, {("a", 0): predicted}, ReferenceLengths(MOUSE, {"a": {0: labels}}))


def test_a_point_on_the_threshold_is_correct_and_lengths_come_from_the_labels():
    found = errors([pose()], [pose().xy + np.array([(0, 0), (-4, 0), (4.1, 0), (0, 1)])])
    assert found.pck(0.4) == 75
    assert [found.pck(0.2, found.keypoint == point) for point in range(4)] == [100, 0, 0, 100]
    assert found.worst(found.keypoint == 2, 5) == [(("a", 0), 2, pytest.approx(0.41))]


def test_missing_predictions_and_unpaired_labels_are_wrong():
    assert errors([pose()], []).pck(100) == 0
    assert errors([pose(), pose(shift=100)], [pose(shift=100).xy]).pck(0.1) == 50
    assert errors([pose(), pose(shift=100)], [pose(shift=100).xy, pose().xy]).pck(0.1) == 100


@pytest.mark.parametrize("origin", [Origin.ACCEPTED, Origin.INTERPOLATED])
def test_points_that_no_person_placed_never_count(origin):
    assert errors([pose().changed(np.array([0, 1, 2]), origin=origin)], [pose().xy]).keypoint.tolist() == [3]


def test_a_missing_length_falls_back_to_the_video_then_the_project():
    earless = pose([(1, 1), (nan, nan), (3, 3), (9, 9)])

    def frames(*scales):
        return {n: FrameLabels((pose(pose().xy * scale),)) for n, scale in enumerate(scales)}

    lengths = ReferenceLengths(MOUSE, {"a": frames(1, 2, 9), "b": frames(5, 6), "c": {0: FrameLabels((earless,))}})
    assert [lengths.of("a", pose()), lengths.of("a", earless), lengths.of("d", earless)] == [10, 20, 50]


def test_without_a_pair_the_diagonal_is_used_and_named():
    lengths = ReferenceLengths(MOUSE.with_reference(None), {"a": {0: FrameLabels((pose(),))}})
    assert (lengths.of("a", pose()), lengths.text) == (pytest.approx(np.hypot(10, 40)), "the pose's diagonal")
