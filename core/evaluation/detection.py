"""How well whole animals are found: recall, precision, and COCO's mean average precision of keypoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from core.evaluation.pairing import pair_animals
from core.evaluation.pck import FrameKey
from core.pose.arrays import Floats, Mask
from core.pose.geometry import bounds
from core.pose.identity import same_animal
from core.pose.labels import FrameLabels, Pose
from core.pose.table import PoseTable

OKS_SIGMA = 0.025
"""For every keypoint. It is how well people agree on a human eye, and what SLEAP scores animals with."""
_OKS_THRESHOLDS, _RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)


@dataclass(frozen=True)
class DetectionScore:
    labelled: int
    found: int
    """The labelled animals that have a prediction of their own."""
    extra: int
    """Predictions that are of no labelled animal. An animal that nobody labelled counts here."""
    oks_map: float
    """Percent, as are the next two; NaN where there is nothing to count."""
    several: bool
    """Some frame has more than one labelled animal."""

    @property
    def recall(self) -> float:
        return 100 * self.found / self.labelled if self.labelled else nan

    @property
    def precision(self) -> float:
        return 100 * self.found / (self.found + self.extra) if self.found + self.extra else nan


def score_detections(labels: Mapping[FrameKey, FrameLabels], predicted: Mapping[FrameKey, PoseTable]) -> DetectionScore:
    """A label that may not judge a model, such as an accepted one, does not count, and neither does its prediction."""
    labelled = found = extra = most = 0
    scores: list[Floats] = [np.empty(0)]
    hits: list[Mask] = [np.empty((0, len(_OKS_THRESHOLDS)), np.bool_)]
    for key, frame in labels.items():
        poses, table = [pose for pose in frame.poses if pose.positioned.any()], predicted.get(key, PoseTable.empty())
        judging = [pose for pose in poses if pose.scored.any()]
        partners = found_animals(poses, list(table.xy))
        counted = np.ones(len(table), np.bool_)
        counted[[row for animal, row in partners.items() if not poses[animal].scored.any()]] = False
        labelled, most = labelled + len(judging), max(most, len(poses))
        found, extra = found + len(partners) - int((~counted).sum()), extra + len(table) - len(partners)
        order = np.argsort(-table.score, kind="stable")
        order = order[counted[order]]
        scores.append(table.score[order])
        hits.append(_hits(judging, table.xy[order]))
    ranked = np.concatenate(hits)[np.argsort(-np.concatenate(scores), kind="stable")]
    return DetectionScore(labelled, found, extra, _mean_average_precision(ranked, labelled), most > 1)


def found_animals(poses: Sequence[Pose], predicted: Sequence[Floats]) -> dict[int, int]:
    """By position in `poses`, the prediction that is paired with it and is near enough to be the same animal."""
    labels = [pose.only(pose.positioned) for pose in poses]
    return {a: b for a, b in pair_animals(labels, predicted).items() if same_animal(labels[a], predicted[b])}


def keypoint_similarity(pose: Pose, predicted: Floats) -> Floats:
    """COCO's OKS for each of (animals, keypoints, 2), by the area of the box around the label's points."""
    area = np.ptp(bounds(pose.only(pose.positioned)), axis=0).prod() + np.spacing(1)
    squares = np.square(predicted - pose.xy).sum(axis=-1)[:, pose.scored]
    return np.asarray(np.nan_to_num(np.exp(-squares / (2 * area * (2 * OKS_SIGMA) ** 2))).mean(axis=1))


def _hits(poses: Sequence[Pose], predicted: Floats) -> Mask:
    """(predictions, thresholds). The surest prediction chooses first, and takes the most similar label that is free."""
    hits = np.zeros((len(predicted), len(_OKS_THRESHOLDS)), np.bool_)
    if poses and len(predicted):
        free = np.ones((len(_OKS_THRESHOLDS), len(poses)), np.bool_)
        for row, similarity in enumerate(np.column_stack([keypoint_similarity(pose, predicted) for pose in poses])):
            offers = similarity * free
            hits[row] = offers.max(axis=1) >= _OKS_THRESHOLDS
            free[hits[row], offers.argmax(axis=1)[hits[row]]] = False
    return hits


def _mean_average_precision(hits: Mask, labelled: int) -> float:
    """`hits` are of all predictions, surest first."""
    if not labelled:
        return nan
    right = hits.cumsum(axis=0)
    precision = np.vstack([right / np.arange(1, len(hits) + 1)[:, None], np.zeros(len(_OKS_THRESHOLDS))])
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    curves = zip(best_from_here.T, right.T / labelled, strict=True)
    return 100 * float(np.mean([best[np.searchsorted(recall, _RECALLS)] for best, recall in curves]))
