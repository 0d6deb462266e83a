"""Our own predictions, sent to another tool and imported again as labels."""

import numpy as np
import pytest

from core.exchange.exporting import Export, export
from core.pose.labels import FrameLabels
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    points_xml,
    pose,
    poses_of,
    write_dlc_predictions,
    write_numbered,
    write_xml,
)

XY = np.array(list(MOUSE.values())) + np.random.default_rng(0).uniform(0, 2, (10, 4, 2))


def predicted(project, folder, xy=XY):
    write_numbered(folder / "clip.mp4")
    write_dlc_predictions(folder / "clipDLC_net.csv", xy - 0.5)
    imported(project, folder)


def from_cvat(path, xy):
    shapes = (points_xml(dict(zip(MOUSE, own.round(2).tolist(), strict=True))) for own in xy)
    images = (image_xml(n, f'<skeleton label="mouse">{own}</skeleton>') for n, own in enumerate(shapes))
    return write_xml(path, "".join(images), source="clip.mp4")


@pytest.mark.parametrize(
    ("format_", "name"),
    [("cvat", "out"), ("coco", "out"), ("yolo", "out"), ("dlc", "out"), ("sleap", "out.slp"), ("t-leap", "out")],
)
def test_no_format_turns_predictions_into_labels_that_score(project, tmp_path, format_, name):
    predicted(project, tmp_path / "in")
    export(project, tmp_path / name, Export(format_, predictions=True))
    plan = imported(project, tmp_path / name, role="labels")
    assert any("40 points came from this project's predictions" in problem.message for problem in plan.problems)
    poses = [own for _, own in poses_of(project)]
    assert sum(own.positioned.sum() for own in poses) == 40
    assert not any(own.scored.any() or own.trained.any() for own in poses)


def test_a_point_that_was_moved_is_a_label_also_in_a_later_round(project, tmp_path):
    predicted(project, tmp_path / "in")
    edited = XY.copy()
    for point in (1, 2):
        edited[3, point] += 0.3
        imported(project, from_cvat(tmp_path / "job.xml", edited))
    scored = {frame: own for frame, own in poses_of(project) if own.scored.any()}
    assert list(scored) == [3] and scored[3].scored.tolist() == [False, True, True, False] and scored[3].trained.all()


@pytest.mark.parametrize("digits", [0, 3], ids=["whole pixels", "fractions"])
def test_labels_that_a_good_model_comes_close_to_still_score(project, tmp_path, digits):
    predicted(project, tmp_path / "in", XY.round(digits))
    labelled = XY.round(digits) + 1
    labelled[:, 0] -= 0.98 if digits else 1
    assert not imported(project, from_cvat(tmp_path / "job.xml", labelled)).problems
    assert all(own.scored.all() for _, own in poses_of(project))


def test_a_label_that_the_project_has_is_no_prediction(project, tmp_path):
    predicted(project, tmp_path / "in")
    project.put_labels("Place", project.videos()[0].id, {0: FrameLabels((pose(XY[0]),))})
    assert not imported(project, from_cvat(tmp_path / "job.xml", XY[:1])).problems
