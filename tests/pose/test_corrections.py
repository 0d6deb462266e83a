import numpy as np

from core.pose import corrections
from core.pose.labels import FrameLabels, Mark, Origin, State
from tests.helpers import pose

PREDICTED = pose().xy


def test_one_dragged_point_trains_and_the_rest_only_frames_the_animal():
    labels, (animal,) = corrections.as_shown(FrameLabels(), PREDICTED[None])
    corrected = corrections.place(labels.poses[animal], 3, (12, 40))
    assert corrected.trained.tolist() == corrected.scored.tolist() == [False, False, False, True]
    assert corrected.xy.tolist() == [*PREDICTED[:3].tolist(), [12, 40]]


def test_accepted_points_train_but_never_score_and_none_lands_outside_the_frame():
    labels, _ = corrections.as_shown(FrameLabels(), PREDICTED[None])
    accepted = corrections.accept(labels.poses[0], (64, 40))
    assert accepted.trained.tolist() == [True, True, True, False]
    assert not accepted.scored.any()


def test_flagging_a_predicted_point_does_not_let_it_score():
    labels, _ = corrections.as_shown(FrameLabels(), PREDICTED[None])
    flagged = corrections.toggle_occluded(labels.poses[0], 0)
    assert flagged.state[0] == State.OCCLUDED and flagged.trained[0] and not flagged.scored[0]
    assert corrections.toggle_occluded(pose(), 0).scored[0]


def test_only_a_persons_absent_mark_teaches_not_there():
    skipped = pose().changed(0, state=State.ABSENT)
    assert not skipped.known_absent.any()
    assert corrections.toggle_absent(skipped, 0).known_absent[0]


def test_a_prediction_on_another_animal_leaves_the_labelled_one_alone():
    labels, (animal,) = corrections.as_shown(FrameLabels((pose(),)), PREDICTED[None] + 200)
    assert animal == 1
    assert np.array_equal(labels.poses[0].xy, PREDICTED)


def test_a_prediction_dragged_far_away_stays_one_animal():
    labels = FrameLabels()
    for point in range(4):
        labels, (animal,) = corrections.as_shown(labels, PREDICTED[None])
        labels = labels.with_pose(animal, corrections.place(labels.poses[animal], point, PREDICTED[point] + 300))
    assert len(labels.poses) == 1 and labels.poses[0].trained.all()


def test_interpolated_points_train_only_beside_a_keyframe_point():
    between = pose(origin=Origin.INTERPOLATED)
    assert FrameLabels((between,)).mark == Mark.INTERPOLATED and not between.trained.any()
    touched = between.changed(0, origin=Origin.IMPORTED)
    assert touched.trained.all() and touched.scored.sum() == 1


def test_several_predictions_each_go_under_their_own_animal():
    predicted = np.stack([PREDICTED + 400, PREDICTED * np.nan, PREDICTED + 201, PREDICTED + 1])
    labels, own = corrections.as_shown(FrameLabels((pose(), pose(shift=200))), predicted)
    assert own == {0: 3, 1: 2, 2: 0} and np.array_equal(labels.poses[2].xy, PREDICTED + 400)
