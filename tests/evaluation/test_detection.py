import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from core.evaluation.detection import OKS_SIGMA, score_detections
from core.evaluation.pairing import pair_animals
from core.pose.geometry import bounds
from core.pose.labels import FrameLabels, Origin
from core.pose.table import PoseTable
from tests.helpers import pose


def at(x):
    return pose().xy + (x, 0)


def scored(labels, predicted):
    table = PoseTable.of([0] * len(predicted), np.array([at(x) for x in predicted]).reshape(-1, 4, 2))
    return score_detections({("a", 0): FrameLabels(tuple(labels))}, {("a", 0): table})


def test_a_double_and_a_stray_are_extra_and_find_no_second_animal():
    score = scored([pose(at(0)), pose(at(100))], [0, 1, 300])
    assert (score.labelled, score.found, score.extra, score.several) == (2, 1, 2, True)
    assert (score.recall, score.precision) == pytest.approx((50, 100 / 3))


def test_without_predictions_nothing_is_found():
    score = scored([pose()], [])
    assert (score.recall, score.oks_map, score.several) == (0, 0, False) and np.isnan(score.precision)


def test_an_accepted_prediction_counts_neither_for_the_model_nor_against_it():
    score = scored([pose(at(0)), pose(at(100), Origin.ACCEPTED)], [100, 0])
    assert (score.labelled, score.found, score.extra, score.oks_map) == (1, 1, 0, 100)


def test_a_missed_animal_does_not_take_its_neighbours_prediction():
    assert pair_animals([at(0), at(50)], [at(48), at(300)]) == {0: 1, 1: 0}


@given(st.integers(0, 2**32 - 1))
def test_the_mean_average_precision_is_that_of_pycocotools(seed):
    rng, labels, predicted, truth, answers = np.random.default_rng(seed), {}, {}, [], []
    for frame in range(4):
        xy = rng.uniform(0, 100, (5, 2)) + rng.normal(0, rng.choice([2, 60]), (rng.integers(1, 7), 1, 2))
        guesses = xy[rng.integers(len(xy), size=rng.integers(1, 9))]
        guesses = guesses + rng.normal(0, 1, guesses.shape) * rng.uniform(0, 5, (len(guesses), 1, 1))
        xy[rng.random(len(xy)) < 0.3, rng.integers(5)] = np.nan
        table = PoseTable.of([frame] * len(guesses), guesses, score=rng.random(len(guesses)))
        labels["a", frame], predicted["a", frame] = FrameLabels(tuple(map(pose, xy))), table
        common = {"image_id": frame, "category_id": 1}
        for own in labels["a", frame].poses:
            low, high = bounds(own.xy)
            points = np.column_stack([np.nan_to_num(own.xy), 2 * own.positioned]).ravel().tolist()
            box = {"bbox": [*low, *(high - low)], "area": (high - low).prod(), "iscrowd": 0}
            truth.append(common | box | {"id": len(truth) + 1, "keypoints": points, "num_keypoints": 5})
        for guess, score in zip(table.xy, table.score.tolist(), strict=True):
            answers.append(common | {"keypoints": np.column_stack([guess, [1] * 5]).ravel().tolist(), "score": score})
    coco = COCO()
    coco.dataset = {"images": [{"id": n} for n in range(4)], "categories": [{"id": 1}], "annotations": truth}
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(answers), "keypoints")
    theirs.params.kpt_oks_sigmas = np.full(5, OKS_SIGMA)
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    assert score_detections(labels, predicted).oks_map == pytest.approx(100 * theirs.stats[0], abs=1e-6)
