"""How well one tracklet continues another, by place, speed and posture. The scales come from the video itself."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.pose.arrays import Floats, Ints, Points, known_mean
from core.tracking.tracklets import Bodies, Tracklets, pairs_between

_GAPS = 2 ** np.arange(12)
"""In frames: where the scales are measured."""
_SAMPLES, _FEWEST_SAMPLES = 4000, 20
_SPEED_ROWS = 4
_WIDER = 1.5
"""Tracklets hold the calm stretches, and what happens between them is less regular."""
_LEAST_SCALE = 0.02
_STAYS, _JUMPS = 0.1, 0.003
"""The chances that an animal comes back about where it vanished, and that it comes back anywhere at all."""
_TURNS = 0.03
"""The chance that its posture says nothing, as when a pose is back to front."""
_BRIDGED_FRAMES = 5
_BRIDGE_MARGIN = 5.0
_LARGEST_TANGLE = 200


class Motion:
    """Costs are negative logarithms of odds, against an animal that could be anywhere in any posture."""

    def __init__(self, bodies: Bodies, tracklets: Tracklets) -> None:
        self._bodies, self._tracklets = bodies, tracklets
        self._place = np.argsort(tracklets.rows)
        """Where each row is in `tracklets.rows`."""
        self.start, self.stop = bodies.frame[tracklets.first], bodies.frame[tracklets.last] + 1
        self._leaving, self._arriving = self._speed(tracklets.last, -1), self._speed(tracklets.first, 1)
        self._area = float((np.ptp(bodies.centre.real) + 1) * (np.ptp(bodies.centre.imag) + 1))
        rng = np.random.default_rng(0)
        rows = rng.integers(len(bodies), size=min(_SAMPLES, 4 * len(bodies)))
        self._any_posture = max(float(np.mean(self._change(rows, np.roll(rows, 1))[1])), 0.25)
        self._reach, self._drift, self._turn = self._scales(rows).T

    def cost(self, earlier: Ints, later: Ints) -> Floats:
        """For pairs of tracklets, of which the earlier has ended when the later begins."""
        gap = self.start[later] - self.stop[earlier] + 1
        reach, drift, turn = (np.interp(gap, _GAPS, own) for own in (self._reach, self._drift, self._turn))
        shift, posture, shared = self._change(self._tracklets.last[earlier], self._tracklets.first[later])
        miss = np.abs(shift - reach * (self._leaving[earlier] + self._arriving[later]) / 2)
        unsure = 0.3 * (1 - shared) ** 2  # two parts of an animal say little of where the whole has gone
        near = (1 - _STAYS) * _density(miss, np.hypot(drift, unsure)) + _STAYS * _density(np.abs(shift), 0.7)
        alike = (1 - _TURNS) * _density(posture, turn) / _density(posture, self._any_posture) + _TURNS
        return np.asarray(np.log(gap) - np.log(near * self._area + _JUMPS) - shared * np.log(alike))

    def detour(self, earlier: Ints, later: Ints) -> Floats:
        """How far the later begins from where the earlier would be if it had stood still, or gone on as it went."""
        shift = self._change(self._tracklets.last[earlier], self._tracklets.first[later])[0]
        ahead = self._leaving[earlier] * (self.start[later] - self.stop[earlier] + 1)
        share = ((shift * ahead.conjugate()).real / (np.abs(ahead) ** 2 + 1e-9)).clip(0, 1)
        return np.asarray(np.abs(shift - share * ahead))

    def _change(self, earlier: Ints, later: Ints) -> tuple[Points, Floats, Floats]:
        """Between rows: the shift, how far the points move apart from it, and the share of points that both have."""
        before, after = self._bodies.points[earlier], self._bodies.points[later]
        moves = after - before
        count = (~np.isnan(moves)).sum(axis=-1)
        shift = np.where(count, known_mean(moves), self._bodies.centre[later] - self._bodies.centre[earlier])
        most = np.maximum((~np.isnan(before)).sum(axis=-1), (~np.isnan(after)).sum(axis=-1))
        return shift, known_mean(np.abs(moves - shift[..., None])), count / most

    def _along(self, rows: Ints, steps: int) -> Ints:
        """The rows this many further on in their tracklets, or as far as those go."""
        own, bounds = self._tracklets.of_row[rows], self._tracklets.bounds
        return self._tracklets.rows[(self._place[rows] + steps).clip(bounds[own], bounds[own + 1] - 1)]

    def _speed(self, rows: Ints, direction: int) -> Points:
        """A frame's shift, from the rows after these or before them. It is nearer to 0 where those are few."""
        others = self._along(rows, direction * _SPEED_ROWS)
        frames = self._bodies.frame[others] - self._bodies.frame[rows]
        return np.asarray(self._change(rows, others)[0] * frames / (frames**2 + 1))

    def _scales(self, rows: Ints) -> Floats:
        """For each of `_GAPS`: for how many frames a speed holds, and the usual errors of place and posture."""
        scales = [(0.0, 0.1, 0.1)]
        for gap in _GAPS.tolist():
            later = self._along(rows, gap)
            whole = self._place[later] - self._place[rows] == gap
            reach, drift, turn = scales[-1]
            if len(np.unique(rows[whole])) < _FEWEST_SAMPLES * gap**0.5:
                drift, turn = 1.6 * drift, 1.4 * turn
            else:
                shift, posture, _ = self._change(rows[whole], later[whole])
                speed = (self._speed(rows[whole], -1) + self._speed(later[whole], 1)) / 2
                reach = float(np.clip(np.vdot(speed, shift).real / (np.vdot(speed, speed).real + 1e-9), 0, gap))
                # The upper quartile, since animals that rest for most of a video still move when they meet.
                measured = _WIDER * np.percentile([np.abs(shift - reach * speed), posture], 75, axis=1)
                drift, turn = np.maximum(measured, (drift, turn) if gap > 1 else _LEAST_SCALE).tolist()
            drift = max(drift, _LEAST_SCALE * gap**0.5)
            scales.append((reach, min(drift, self._area**0.5 / 2), min(turn, self._any_posture)))
        return np.array(scales[1:])


def bridge_gaps(tracklets: Tracklets, motion: Motion) -> Tracklets:
    """Joins tracklets across a few frames, where the best assignment has no close rival."""
    blocks = []
    for a, b in pairs_between(motion.stop, motion.stop + _BRIDGED_FRAMES, motion.start):
        cost = motion.cost(a, b)
        blocks.append((a[cost < 0], b[cost < 0], cost[cost < 0]))
    earlier, later, cost = map(np.concatenate, zip(*blocks, strict=True))
    graph = coo_array((cost, (earlier, later + len(tracklets))), (2 * len(tracklets),) * 2)
    tangle = connected_components(graph, directed=False)[1][earlier]
    sizes = np.bincount(tangle)
    safe = (sizes[tangle] == 1) & (cost < -_BRIDGE_MARGIN)
    for edges in np.split(np.argsort(tangle, kind="stable"), sizes.cumsum()):
        if 1 < len(edges) <= _LARGEST_TANGLE:
            rows, columns = (np.unique(own[edges], return_inverse=True)[1] for own in (earlier, later))
            safe[edges] = _undisputed(rows, columns, cost[edges])
    return tracklets.joined(earlier[safe], later[safe])


def _undisputed(rows: Ints, columns: Ints, cost: Floats) -> list[bool]:
    """Which of these edges every good assignment needs. Leaving an end without a partner costs 0."""
    matrix = np.zeros((rows.max() + 1, columns.max() + 1))
    matrix[rows, columns] = cost
    chosen = linear_sum_assignment(matrix)
    least, needed = matrix[chosen].sum(), set()
    for edge in zip(*chosen, strict=True):
        without = matrix.copy()
        without[edge] = 0
        if without[linear_sum_assignment(without)].sum() > least + _BRIDGE_MARGIN:
            needed.add(edge)
    return [edge in needed for edge in zip(rows, columns, strict=True)]


def _density(distance: Floats, scale: Floats | float) -> Floats:
    """Student's t in the plane, with two degrees of freedom: animals bolt, and detections slip."""
    return np.asarray(1 / (np.pi * scale**2 * (1 + (distance / scale) ** 2) ** 2))
