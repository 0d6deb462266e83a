"""Finding the places where stitching could nearly as well have chosen otherwise."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from core.pose.arrays import Floats, Ints
from core.pose.tracks import Crossing
from core.tracking.appearance import Appearance, Belief
from core.tracking.census import Census
from core.tracking.motion import Motion
from core.tracking.stitching import NEW_ANIMAL, continuation
from core.tracking.tracklets import pairs_between

_LEAST_DOUBT = 0.05
_CAUTION = 2.5
"""Costs are divided by this, since real animals surprise more often than their model does."""
_NEIGHBOURS = 6
"""How many tracklets on each side of a joint show what its animal looks like."""
_AROUND_FRAMES = 10


def find_crossings(animal: Ints, motion: Motion, appearance: Appearance, census: Census) -> list[Crossing]:
    """`animal` is each tracklet's, and the crossings' tracks are those numbers."""
    order = np.argsort(animal, kind="stable")[np.count_nonzero(animal < 0) :]
    owner = animal[order]
    # A joint lies between two tracklets of one animal. At a track's ends it has -1 on one side.
    inner = np.flatnonzero(np.diff(owner) == 0)
    firsts, lasts = np.flatnonzero(np.diff(owner, prepend=-1)), np.flatnonzero(np.diff(owner, append=-1))
    ends = () if census.passing else ((np.full_like(firsts, -1), firsts), (lasts, np.full_like(lasts, -1)))
    before, after = np.concatenate([(inner, inner + 1), *ends], axis=1)
    earlier, later = (np.append(order, -1)[side] for side in (before, after))
    opens, closes = np.append(motion.stop, 0)[earlier], np.append(motion.start, motion.stop.max())[later]
    past, future = (_looks(appearance, order, owner, direction) for direction in (-1, 1))

    def cost(left: Ints, right: Ints) -> Floats:
        """Of going on from the earlier side of one joint to the later side of another."""
        costs, real = np.zeros(len(left)), (earlier[left] >= 0) & (later[right] >= 0)
        left, right = left[real], right[real]
        looks = appearance.cost(appearance.anyone.after(past.pick(before[left])), future.pick(after[right]))
        costs[real] = continuation(motion, earlier[left], later[right], census) + looks
        return costs

    joints, tracks, found = np.argsort(opens, kind="stable"), owner[np.maximum(before, after)], []
    own = cost(np.arange(len(opens)), np.arange(len(opens)))
    for first, second in pairs_between(opens[joints], closes[joints] + 1, opens[joints]):
        a, b = joints[first[first < second]], joints[second[first < second]]
        real = (np.maximum(earlier[a], earlier[b]) >= 0) & (np.maximum(later[a], later[b]) >= 0)
        a, b = a[real], b[real]
        unseen = np.minimum(closes[a], closes[b]) - np.maximum(opens[a], opens[b])
        doubt = _doubt(cost(a, b) + cost(b, a) - own[a] - own[b], unseen)
        for n in np.flatnonzero(doubt >= _LEAST_DOUBT):
            pair = [a[n], b[n]]
            found.append(_crossing(opens[pair].max(), closes[pair].min(), tracks[pair], doubt[n]))
    if census.passing:
        doubt = _doubt(NEW_ANIMAL - own, closes - opens)
        unsure = np.flatnonzero((doubt >= _LEAST_DOUBT) & (closes - opens > _AROUND_FRAMES))
        found += [_crossing(opens[n], closes[n], tracks[[n]], doubt[n]) for n in unsure]
    return _merged(found)


def _looks(appearance: Appearance, order: Ints, owner: Ints, direction: int) -> Belief:
    """For each tracklet of `order`, what it and its animal's next few in one direction show together."""
    seen, place = appearance.seen.pick(order), np.arange(len(order))
    weighted, precision = np.zeros((2, *seen.mean.shape))
    for step in range(_NEIGHBOURS):
        other = (place + direction * step).clip(0, len(order) - 1)
        weight = ((owner[other] == owner) & (other == place + direction * step))[:, None] / seen.variance[other]
        weighted, precision = weighted + weight * seen.mean[other], precision + weight
    return Belief(weighted / precision, 1 / precision)


def _doubt(margin: Floats, unseen: Ints) -> Floats:
    """`unseen` is for how many frames the animals were all out of sight, where they may have done anything."""
    caution = _CAUTION * (1 + np.log1p(unseen / _AROUND_FRAMES))
    return np.asarray(np.minimum(2 * expit(-margin / caution), 1))


def _crossing(opens: int, closes: int, tracks: Ints, doubt: float) -> Crossing:
    start = max(opens - 1, closes - _AROUND_FRAMES)
    return Crossing(int(start), int(closes) + 1, int(closes), tuple(sorted(tracks.tolist())), round(float(doubt), 3))


def _merged(crossings: list[Crossing]) -> list[Crossing]:
    """One for each meeting of the same animals, at its most doubtful frame."""
    merged: list[Crossing] = []
    for crossing in sorted(crossings, key=lambda own: (own.tracks, own.start)):
        if merged and merged[-1].tracks == crossing.tracks and crossing.start < merged[-1].stop + _AROUND_FRAMES:
            old = merged.pop()
            worst = max(old, crossing, key=lambda own: own.doubt)
            crossing = replace(worst, start=old.start, stop=max(old.stop, crossing.stop))
        merged.append(crossing)
    return sorted(merged, key=lambda own: own.frame)
