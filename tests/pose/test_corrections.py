import numpy as np

from core.pose import corrections
from core.pose.labels import FrameLabels, Mark, Origin, Pose, State
from tests.helpers import pose

PREDICTED = pose().xy
SHOWN = Pose(PREDICTED, np.zeros(4, np.uint8), np.full(4, Origin.PREDICTED, np.uint8))


def test_one_dragged_point_trains_and_the_rest_only_frames_the_animal():
    corrected = corrections.place(SHOWN, 3, (12, 40))
    assert corrected.trained.tolist() == corrected.scored.tolist() == [False, False, False, True]
    assert corrected.xy.tolist() == [*PREDICTED[:3].tolist(), [12, 40]]


def test_accepted_points_train_but_never_score_and_none_lands_outside_the_frame():
    accepted = corrections.accept(SHOWN, (64, 40))
    assert accepted.trained.tolist() == [True, True, True, False]
    assert not accepted.scored.any()


def test_flagging_a_predicted_point_does_not_let_it_score():
    flagged = corrections.toggle_occluded(SHOWN, 0)
    assert flagged.state[0] == State.OCCLUDED and flagged.trained[0] and not flagged.scored[0]
    assert corrections.toggle_occluded(pose(), 0).scored[0]


def test_only_a_persons_absent_mark_is_trained_as_not_there():
    skipped = pose().changed(0, state=State.ABSENT)
    assert not skipped.known_absent.any()
    assert corrections.toggle_absent(skipped, 0).known_absent[0]


def test_interpolated_points_train_only_beside_a_keyframe_point():
    between = pose(origin=Origin.INTERPOLATED)
    assert FrameLabels((between,)).mark == Mark.INTERPOLATED and not between.trained.any()
    touched = between.changed(0, origin=Origin.IMPORTED)
    assert touched.trained.all() and touched.scored.sum() == 1
