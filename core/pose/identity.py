"""The one place that decides whether two poses are the same animal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.pose.arrays import Floats, Ints, Mask
from core.pose.labels import Pose
from core.pose.tracks import UNTRACKED

SAME_ANIMAL = 0.5
"""Two poses are one animal if their points lie within this share of its size of each other."""
ON_TOP = 0.15
"""Poses this close are one animal even in a huddle, where two animals can be nearer than `SAME_ANIMAL`."""
_SAME_PLACE = 0.01
"""Pixels. Stored positions are rounded."""
_BLOCK_PAIRS = 20_000


class Instances(NamedTuple):
    """Poses to be matched, in the order of their frames."""

    frame: Ints
    track: Ints
    xy: Floats
    """(rows, keypoints, 2)."""


class Ancestry(NamedTuple):
    """What labels remember of the detections that they were made from."""

    anchor: Floats
    """(rows, 2): as `Pose.anchor`, or NaN."""
    untouched: Mask
    """(rows, keypoints): the position is still the detection's. Labels of format 1 have only this."""
    added: Mask
    """(rows,): as `Pose.added`."""


def centres(xy: Floats) -> Floats:
    """(..., 2): the middle of the box around each pose."""
    return np.asarray((np.fmin.reduce(xy, axis=-2) + np.fmax.reduce(xy, axis=-2)) / 2)


def separation(first: Floats, second: Floats) -> Floats:
    """For poses (..., keypoints, 2): the median distance between like points, as a share of the larger pose's size.

    Where they share no point, it is the distance between their centres. It is infinite if either has no position.
    """
    apart = np.sort(np.linalg.norm(first - second, axis=-1))  # NaN comes last
    shared = np.isfinite(apart).sum(axis=-1, keepdims=True)
    median = np.take_along_axis(apart, np.concatenate([(shared - 1) // 2, shared // 2], axis=-1), -1).mean(axis=-1)
    both = np.stack([first, second])
    low, high = np.fmin.reduce(both, axis=-2), np.fmax.reduce(both, axis=-2)
    between = np.linalg.norm(np.subtract(*(low + high)), axis=-1) / 2
    share = np.where(shared[..., 0], median, between) / np.linalg.norm(high - low, axis=-1).max(axis=0).clip(min=1)
    return np.where(np.isnan(share), np.inf, share)


def same_animal(first: Floats, second: Floats) -> Mask:
    """By position alone, for poses (..., keypoints, 2)."""
    return separation(first, second) <= SAME_ANIMAL


def match(first: Instances, second: Instances, ancestry: Ancestry | None = None) -> Ints:
    """For each of `first`, the row of `second` that is the same animal in the same frame, or -1. It is one to one.

    The evidence, strongest first: it was made from the other; they share a track and a place;
    they share a place, the nearest first; they share a track.
    """
    start, stop = (np.searchsorted(second.frame, first.frame, side) for side in ("left", "right"))
    count, partners, taken = stop - start, [-1] * len(first.frame), set()
    rows = np.repeat(np.arange(len(count)), count)
    others = np.arange(len(rows)) + np.repeat(start - count.cumsum() + count, count)
    ranks, apart = np.empty(len(rows), np.int8), np.empty(len(rows))
    for block in (slice(at, at + _BLOCK_PAIRS) for at in range(0, len(rows), _BLOCK_PAIRS)):
        a, b = rows[block], others[block]
        apart[block] = separation(first.xy[a], second.xy[b])
        near = apart[block] <= (np.where(ancestry.added[a], ON_TOP, SAME_ANIMAL) if ancestry else SAME_ANIMAL)
        tracked = (first.track[a] == second.track[b]) & (first.track[a] != UNTRACKED)
        ranks[block] = 2 * near + tracked
        if ancestry:
            kept = ancestry.untouched[a] & (np.abs(first.xy[a] - second.xy[b]).max(axis=2) < _SAME_PLACE)
            anchored = np.abs(ancestry.anchor[a] - centres(second.xy[b])).max(axis=1) < _SAME_PLACE
            ranks[block][anchored | kept.any(axis=1)] = 4
    order = np.lexsort((apart, -ranks))[: np.count_nonzero(ranks)]
    for row, other in zip(rows[order].tolist(), others[order].tolist(), strict=True):
        if partners[row] < 0 and other not in taken:
            partners[row] = other
            taken.add(other)
    return np.array(partners, np.int64)


def match_poses(first: Sequence[Pose], second: Sequence[Pose]) -> dict[int, int]:
    """`match` for the poses of one frame: by position in `first`, the position in `second`."""
    if not first or not second:
        return {}
    ours, theirs = (
        Instances(np.zeros(len(poses), int), np.array([p.track for p in poses]), np.array([p.xy for p in poses]))
        for poses in (first, second)
    )
    return {row: other for row, other in enumerate(match(ours, theirs).tolist()) if other >= 0}


def find_again(track: int, xy: Floats, poses: Sequence[Pose]) -> int | None:
    """Which of another frame's poses is the animal that was at `xy`: the one of its track, else the one in its place.

    A pose of another track is never taken.
    """
    tracks = [pose.track for pose in poses]
    if track != UNTRACKED and track in tracks:
        return tracks.index(track)
    apart = {n: float(separation(xy, pose.xy)) for n, pose in enumerate(poses) if UNTRACKED in (track, pose.track)}
    return min((n for n in apart if apart[n] <= SAME_ANIMAL), key=apart.__getitem__, default=None)
