"""How many animals a video has, and whether they stay or pass through."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from core.tracking.tracklets import Bodies, Tracklets

_OFTEN = 0.1
"""So many animals are there as are seen together in this share of the frames that have any."""
_SELDOM, _LASTING_FRAMES = 0.01, 61
"""Or in this share, if they are seen together for a while, as false detections rarely are."""
_CROWD = 10


@dataclass(frozen=True)
class Census:
    animals: int
    """How many are usually in view together, or may be."""
    fixed: bool = False
    """There are never more."""
    passing: bool = False
    """Animals come and go for good, so one that turns up somewhere else is a new one."""


def take_census(bodies: Bodies, tracklets: Tracklets, labelled: int | None) -> Census:
    """`labelled` is how many animals the labelled frames have, if that is always the same."""
    sure = bodies.score >= np.percentile(bodies.score, 75) / 2
    counts = np.unique(bodies.frame[sure], return_counts=True)[1]
    animals = int(np.quantile(counts, 1 - _OFTEN, method="lower"))
    changing_crowd = animals > _CROWD and np.quantile(counts, _OFTEN) < animals / 2
    if changing_crowd or _one_way(bodies, tracklets, animals):
        return Census(int(counts.max()), passing=True)
    if labelled and animals <= labelled:
        return Census(min(labelled, int(counts.max())), fixed=True)
    lasting = np.quantile(median_filter(counts, _LASTING_FRAMES), 1 - _SELDOM, method="lower")
    return Census(max(animals, int(lasting)))


def _one_way(bodies: Bodies, tracklets: Tracklets, animals: int) -> bool:
    """Whether the animals go further in one direction than so many could without leaving."""
    travel = bodies.centre[tracklets.last] - bodies.centre[tracklets.first]
    if not (net := abs(travel.sum())):
        return False
    low, high = np.percentile((bodies.centre * travel.sum().conjugate() / net).real, (1, 99))
    return bool(net > max(1.25 * animals * (high - low), 0.6 * np.abs(travel).sum(), 1))
