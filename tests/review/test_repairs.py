import cv2
import numpy as np
import pytest

from core.media.writing import write_video
from core.pose.anatomy import limb_pairs
from core.pose.labels import FrameLabels, Origin, State
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.review import repairs
from core.review.repairs import RepairRange
from tests.helpers import add_model, imported, pose

XY = pose().xy + 30


@pytest.fixture
def scope(project, tmp_path):
    """Twelve frames of a texture that slides right by two pixels each, with a mouse predicted to stand still."""
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (96, 200, 3), np.uint8), (0, 0), 1.5)
    write_video(tmp_path / "a.mp4", (np.ascontiguousarray(texture[:, 40 - 2 * n :][:, :128]) for n in range(12)), 25)
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, tmp_path / "a.mp4")
    (video,), model = project.videos(), add_model(project)
    project.predictions.write(
        model.id, video, 0, Predictions(np.tile(XY, (12, 1, 1, 1)), np.ones((12, 1, 4)), np.zeros(12, bool))
    )
    return RepairRange(video, range(2, 10), anchor=2, model=model.id)


def poses(project, scope):
    return {frame: found.poses for frame, found in project.video_labels(scope.video.id).items()}


def test_an_exchange_covers_labels_and_predictions_of_one_animal_and_is_undone_after_a_restart(project, scope):
    other, own = pose(shift=90), pose(XY).changed(1, state=State.OCCLUDED)
    project.put_labels("Label", scope.video.id, {4: FrameLabels((other, own)), 5: FrameLabels(empty=True)})
    assert repairs.exchange_sides(project, scope, [(1, 2)]) == 7
    found = poses(project, scope)
    assert np.array_equal(found[4][0].xy, other.xy) and np.array_equal(found[4][1].xy, XY[[0, 2, 1, 3]])
    assert found[4][1].state[2] == State.OCCLUDED and found[4][1].scored.all() and found[5] == ()
    assert found[9][0].trained.tolist() == [False, True, True, False] and not found[9][0].scored.any()
    assert np.array_equal(found[9][0].xy[1], XY[2]) and sorted(found) == list(scope.frames)
    with Project(project.folder) as reopened:
        assert reopened.undo().title == "Exchange left and right" and sorted(poses(reopened, scope)) == [4, 5]


def test_interpolation_fills_between_labels_and_touches_none(project, scope):
    nose = np.full((4, 2), np.nan)
    ends = {frame: FrameLabels((pose(np.vstack([XY[:1] + (frame, 0), nose[1:]]), Origin.PLACED),)) for frame in (2, 6)}
    project.put_labels("Label", scope.video.id, ends | {9: FrameLabels((pose(XY, Origin.PLACED),))})
    assert repairs.interpolate(project, scope, range(4)) == 5
    found = poses(project, scope)
    assert [found[frame][0].xy[0, 0] - XY[0, 0] for frame in scope.frames] == pytest.approx([2, 3, 4, 5, 6, 4, 2, 0])
    assert found[4][0].labelled.sum() == 1 and not found[4][0].trained.any() and found[6][0].scored[0]
    assert repairs.interpolate(project, scope, range(4)) == 0


def test_a_correction_follows_the_picture_until_it_meets_a_label(project, scope):
    project.put_labels("Label", scope.video.id, {n: FrameLabels((pose(XY, Origin.PLACED),)) for n in (2, 8)})
    assert repairs.carry_forward(project, scope, [3]) == 5
    found = poses(project, scope)
    assert found[7][0].xy[3] == pytest.approx(XY[3] + (10, 0), abs=0.5) and found[7][0].origin[3] == Origin.PROPAGATED
    assert np.array_equal(found[8][0].xy, XY) and 9 not in found


def test_accepting_a_range_takes_only_what_is_on_screen(project, scope):
    project.put_labels("Label", scope.video.id, {3: FrameLabels((pose(XY + 1),))})
    hidden = RepairRange(scope.video, scope.frames, scope.anchor, model=None)
    assert repairs.accept_range(project, hidden) == 0 and project.undo_title() == "Label"
    assert repairs.accept_range(project, scope) == 7
    found = poses(project, scope)
    assert (found[9][0].origin == Origin.ACCEPTED).all() and np.array_equal(found[3][0].xy, XY + 1)


def test_accepting_a_range_leaves_unsure_points_as_predictions(project, scope):
    found = Predictions(np.tile(XY, (12, 1, 1, 1)), np.full((12, 1, 4), 0.9), np.zeros(12, bool))
    found.confidence[4, 0, 2], found.confidence[5] = 0.49, 0.1
    project.predictions.write(scope.model, scope.video, 0, found)
    project.put_labels("Import", scope.video.id, {4: FrameLabels((pose(XY + 1, Origin.INTERPOLATED),))})
    assert repairs.accept_range(project, scope) == 7
    stored = poses(project, scope)
    assert stored[4][0].trained.tolist() == [True, True, False, True] and stored[6][0].trained.all() and 5 not in stored


def test_a_repair_stays_on_its_track_where_two_animals_change_places(project, scope):
    xy = np.tile(np.stack([XY, XY + (40, 0)]), (12, 1, 1, 1))
    xy[6:] = xy[6:, ::-1].copy()
    project.predictions.write(scope.model, scope.video, 0, Predictions(xy, np.ones((12, 2, 4)), np.zeros(12, bool)))
    assert repairs.accept_range(project, RepairRange(scope.video, scope.frames, 2, 1, scope.model)) == 8
    for frame, (accepted,) in poses(project, scope).items():
        assert accepted.track == 2 and np.array_equal(accepted.xy, xy[frame, 1])


def test_a_limb_is_the_pairs_that_edges_join():
    assert limb_pairs(load_skeleton("cow"), 9) == [(6, 9), (7, 10), (8, 11)] and not limb_pairs(
        load_skeleton("cow"), 12
    )
