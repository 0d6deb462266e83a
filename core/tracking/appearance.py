"""What tells the animals apart, learnt without labels: it stays the same within a tracklet and differs between them."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from core.pose.arrays import Floats, Ints, Points
from core.tracking.colours import BodyColours, some_keypoints
from core.tracking.tracklets import Bodies, Tracklets

_MOST_TRAITS = 5
_ROWS_A_TRACKLET = 60
_ALIKE_FRAMES = 10
"""Detections this close in time count as one look at the animal."""
_LASTING = 0.3
"""The share of a trait's variance within tracklets that does not average out, such as that from light or posture."""
_SHRINKAGE = 0.1
_MOST_EVIDENCE = 12.0
"""One tracklet's looks never decide more than this, since it may be of a wet, shaded or half-hidden animal."""


class Belief(NamedTuple):
    """What is known of traits: (..., traits)."""

    mean: Floats
    variance: Floats

    def pick(self, index: object) -> "Belief":
        return Belief(self.mean[index], self.variance[index])  # type: ignore[call-overload]

    def after(self, seen: "Belief") -> "Belief":
        gain = self.variance / (self.variance + seen.variance)
        return Belief(self.mean + gain * (seen.mean - self.mean), np.maximum(self.variance * (1 - gain), _LASTING / 4))


@dataclass(frozen=True, eq=False)
class Appearance:
    seen: Belief
    """For each tracklet."""
    anyone: Belief
    """Of an animal that has not been seen yet."""

    @staticmethod
    def learn(bodies: Bodies, tracklets: Tracklets, colours: BodyColours | None) -> "Appearance":
        # A pose that touches another may have some of that one's points, and its colours.
        lengths = np.diff(tracklets.bounds)
        rows = tracklets.rows[np.arange(len(bodies)) % np.repeat(lengths // _ROWS_A_TRACKLET + 1, lengths) == 0]
        rows = rows[bodies.clear[rows]]
        kinds = [(rows, _build(bodies.points[rows]))]
        if colours:
            kinds.append((colours.rows[bodies.clear[colours.rows]], colours.values[bodies.clear[colours.rows]]))
        found = [_traits(values, tracklets.of_row[rows], bodies.frame[rows], len(tracklets)) for rows, values in kinds]
        mean, variance, spread = (np.concatenate(own, axis=-1) for own in zip(*found, strict=True))
        return Appearance(Belief(mean, variance), Belief(np.zeros_like(spread), spread))

    def cost(self, known: Belief, seen: Belief) -> Floats:
        """The negative logarithm of the odds that what was seen is the known animal, and not just any."""
        odds = (_surprise(known, seen) - _surprise(self.anyone, seen)).sum(axis=-1)
        most = _MOST_EVIDENCE / (1 + seen.variance.min(axis=-1, initial=1e6))  # less from a glimpse
        return np.asarray(most * np.tanh(odds / most))


def _build(points: Points) -> Floats:
    """The distances between keypoints, which need no picture."""
    first, second = np.array(list(combinations(some_keypoints(points.shape[1]), 2)), int).reshape(-1, 2).T
    return np.abs(points[:, first] - points[:, second])


def _traits(features: Floats, tracklet: Ints, frame: Ints, count: int) -> tuple[Floats, Floats, Floats]:
    """Linear discriminants of the tracklets: each one's values, their variances, and the variance between animals."""
    features = features[:, (~np.isnan(features)).sum(axis=0) > len(features) / 4]
    rows = np.bincount(tracklet, minlength=count)
    if not features.size or (freedom := len(features) - np.count_nonzero(rows)) < 3 * features.shape[1]:
        return np.zeros((count, 0)), np.ones((count, 0)), np.ones(0)
    low, high = np.nanpercentile(features, (1, 99), axis=0)
    features, known = features.clip(low, high), ~np.isnan(features)
    features = np.nan_to_num((features - np.nanmean(features, axis=0)) / (np.nanstd(features, axis=0) + 0.005))
    member = csr_array((np.ones(len(tracklet)), (tracklet, np.arange(len(tracklet)))), (count, len(tracklet)))
    counts = member @ known.astype(float)
    means = member @ features / counts.clip(min=1)
    residuals = (features - means[tracklet]) * known
    within = residuals.T @ residuals / freedom
    within += np.diag(_SHRINKAGE * within.diagonal() + 0.01)

    moments = np.unique(np.column_stack([tracklet, frame // _ALIKE_FRAMES]), axis=0)[:, 0]
    looks = np.bincount(moments, minlength=count) * (counts > 0).mean(axis=1) ** 2
    noise = _LASTING + 1 / looks.clip(min=1e-6)
    weights = noise**-2 / (noise**-2).sum()
    means -= weights @ means
    totals, axes = eigh((means.T * weights) @ means, within)
    spread = totals - weights @ noise
    best = np.flatnonzero(spread > _LASTING)[-_MOST_TRAITS:]
    return means @ axes[:, best], np.repeat(noise[:, None], len(best), axis=1), spread[best]


def _surprise(known: Belief, seen: Belief) -> Floats:
    variance = known.variance + seen.variance
    return np.asarray((np.log(variance) + (seen.mean - known.mean) ** 2 / variance) / 2)
