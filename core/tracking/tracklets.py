"""Tracklets: runs of detections that can only be one animal. They end wherever there is any doubt."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.pose.arrays import Floats, Ints, Mask, Points, known_mean

_BLOCK_PAIRS = 100_000
_FURTHEST_STEP = 0.5
"""All lengths here are in body sizes."""
_RIVAL_RATIO, _RIVAL_MARGIN = 2.0, 0.08
"""A link is safe if every other choice is this many times as far, and this much more."""
_TOUCHING = 0.5
"""Between two animals' centres."""


@dataclass(frozen=True, eq=False)
class Bodies:
    """Detections in the order of their frames. Positions are in usual body sizes."""

    frame: Ints
    points: Points
    """(rows, keypoints), with NaN for no position. Each row has at least one."""
    centre: Points
    score: Floats

    @staticmethod
    def of(frame: Ints, xy: Floats, score: Floats) -> "Bodies":
        sample = xy[:: len(xy) // 5000 + 1]
        sizes = np.linalg.norm(np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1), axis=1)
        # A skeleton of one point has no size, so a share of the space that the animals use stands in.
        size = np.percentile(sizes, 70) or np.nanstd(sample, axis=(0, 1)).max() / 4 or 1
        points = (np.ascontiguousarray(xy, np.float32) / np.float32(size)).view(np.complex64)[..., 0]
        return Bodies(frame, points, known_mean(points), score)

    def __len__(self) -> int:
        return len(self.frame)

    def pairs(self, gap: int) -> Iterator[tuple[Ints, Ints]]:
        """In blocks, each row with every row that is `gap` frames later."""
        return pairs_between(self.frame + gap, self.frame + gap + 1, self.frame)

    @cached_property
    def touching(self) -> tuple[Ints, Ints]:
        """Pairs of rows of one frame, in both orders."""
        found = []
        for a, b in self.pairs(0):
            near = (a != b) & (np.abs(self.centre[a] - self.centre[b]) < _TOUCHING)
            found.append(np.stack([a[near], b[near]]))
        first, second = np.concatenate(found, axis=1)
        return first, second

    @cached_property
    def clear(self) -> Mask:
        clear = np.ones(len(self), np.bool_)
        clear[self.touching[0]] = False
        return clear


@dataclass(frozen=True, eq=False)
class Tracklets:
    """Numbered in the order of their first frames."""

    of_row: Ints
    rows: Ints
    """The rows of each tracklet in turn."""
    bounds: Ints
    """(tracklets + 1,): where each one's begin in `rows`."""

    @staticmethod
    def of(count: int, earlier: Ints, later: Ints) -> "Tracklets":
        """From links between rows."""
        graph = coo_array((np.ones(len(earlier), np.bool_), (earlier, later)), (count, count))
        _, firsts, component = np.unique(connected_components(graph, directed=False)[1], True, True)
        of_row = np.argsort(np.argsort(firsts))[component]
        return Tracklets(of_row, np.argsort(of_row, kind="stable"), np.append(0, np.bincount(of_row).cumsum()))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def first(self) -> Ints:
        """Each one's first row."""
        return self.rows[self.bounds[:-1]]

    @cached_property
    def last(self) -> Ints:
        return self.rows[self.bounds[1:] - 1]

    def joined(self, earlier: Ints, later: Ints) -> "Tracklets":
        """With each of these tracklets going on in its partner."""
        same = np.diff(self.of_row[self.rows]) == 0
        before, after = np.append(self.rows[:-1][same], self.last[earlier]), self.rows[1:][same]
        return Tracklets.of(len(self.rows), before, np.append(after, self.first[later]))


def pairs_between(low: Ints, high: Ints, values: Ints) -> Iterator[tuple[Ints, Ints]]:
    """In blocks, each n with the position of each of the sorted `values` from `low[n]` to before `high[n]`."""
    start = np.searchsorted(values, low)
    count = (np.searchsorted(values, high) - start).clip(min=0)
    cuts = np.searchsorted(count.cumsum(), np.arange(_BLOCK_PAIRS, count.sum(), _BLOCK_PAIRS))
    for block in np.split(np.arange(len(low)), cuts):
        own = count[block]
        yield np.repeat(block, own), np.arange(own.sum()) + np.repeat(start[block] - own.cumsum() + own, own)


def safe_tracklets(bodies: Bodies) -> Tracklets:
    """Links detections of neighbouring frames where neither has another that is nearly as close."""
    blocks = []
    for a, b in bodies.pairs(1):
        between = np.abs(bodies.centre[a] - bodies.centre[b])
        near = between < 4 * _FURTHEST_STEP
        steps = np.abs(bodies.points[a[near]] - bodies.points[b[near]])
        blocks.append((a[near], b[near], np.where(np.isnan(steps).all(axis=1), between[near], known_mean(steps))))
    earlier, later, step = map(np.concatenate, zip(*blocks, strict=True))
    rival = np.minimum(_best_other(earlier, step), _best_other(later, step))
    safe = rival > _RIVAL_RATIO * step + _RIVAL_MARGIN
    if safe.any():  # an unusual step may be another animal that appears where this one vanished
        safe &= step < min(_FURTHEST_STEP, 3 * np.percentile(step[safe], 90) + _RIVAL_MARGIN)
    earlier, later = earlier[safe], later[safe]
    # Where an animal comes or goes right beside another, the detection that goes on may be of either.
    (own, other), safe = bodies.touching, np.ones(len(earlier), np.bool_)
    for linked in (earlier, later):
        safe &= ~np.isin(linked, own[~np.isin(other, linked)])
    return Tracklets.of(len(bodies), earlier[safe], later[safe])


def _best_other(group: Ints, cost: Floats) -> Floats:
    """For each entry, the least cost among the others of its group."""
    order = np.lexsort((cost, group))
    groups, costs = group[order], cost[order]
    first = np.searchsorted(groups, groups)
    second = np.where(np.append(groups[1:], -1) == groups, np.append(costs[1:], np.inf), np.inf)
    best = np.empty(len(cost))
    best[order] = np.where(first == np.arange(len(first)), second, costs[first])
    return best
