"""Each leg's swinging to and fro beneath the body, which looks the same whether or not the camera moves."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.quadruped import Quadruped
from core.analysis.series import bridged, runs
from core.pose.arrays import Floats, Ints

_LEAST_REACH = 0.1
"""In body lengths: a leg that swings less is not stepping, or is seen from the front."""
_TURN_SHARE = 0.35
"""A hoof turns round where it then goes back by this share of its whole reach."""
_SEARCH_FRAMES = 2001
"""Turning points are judged within so many frames, which keeps the cost in step with the video's length."""
_FEWEST_CYCLES = 4
_ALIKE, _REGULAR_SHARE = 0.25, 0.6
"""A gait is regular if this share of its cycles are within a quarter of the usual length."""
_MOST_DRIFT, _MOST_SLIP = 0.09, 0.2
"""How fast standing hooves may move, as a share of the body's speed: steadily one way, and any way now and then.

Before a fixed camera, real cows reach 0.07 and 0.11.
"""
HOOVES_SLIDE = (
    "The hooves do not stand still in the picture, as with a moving camera or a treadmill, "
    "so steps cannot be placed on the ground."
)


@dataclass(frozen=True)
class Sweep:
    """A hoof's way beneath the body from one turning point to the next: a stance or a swing."""

    frames: range
    seconds: float
    shift: float
    """Pixels to the right, relative to the body."""
    slip: complex
    """In the sweep's middle half, the hoof's way in the picture (x + iy) over its way relative to the body.

    A hoof that stands has 0 before a fixed camera, and 1 before one that follows the animal.
    """


@dataclass(frozen=True)
class GaitCycles:
    cycles: list[tuple[Sweep, Sweep]]
    """Each two sweeps in a row, so they overlap."""

    @staticmethod
    def joined(legs: Iterable["GaitCycles"]) -> "GaitCycles":
        return GaitCycles([cycle for leg in legs for cycle in leg.cycles])

    @cached_property
    def periods(self) -> Floats:
        return np.array([first.seconds + second.seconds for first, second in self.cycles])

    @cached_property
    def period(self) -> float:
        return float(np.median(self.periods))

    @cached_property
    def stances(self) -> list[Sweep]:
        """Of each cycle, the sweep on which the hoof is nearer to standing still."""
        return list(dict.fromkeys(min(cycle, key=lambda sweep: abs(sweep.slip)) for cycle in self.cycles))

    @property
    def stance_seconds(self) -> float:
        return float(np.median([own.seconds for own in self.stances]))

    @property
    def speed(self) -> float:
        """Pixels a second at which the body passes over its standing hooves."""
        return float(np.median([abs(own.shift) / own.seconds for own in self.stances]))

    @property
    def enough(self) -> bool:
        return len(self.cycles) >= _FEWEST_CYCLES

    @property
    def regular(self) -> bool:
        return self.enough and self.share_near(self.period) >= _REGULAR_SHARE

    def share_near(self, period: float) -> float:
        return float(np.mean(np.abs(self.periods / period - 1) < _ALIKE))


def leg_cycles(track: CleanedTrajectory, body: Quadruped) -> dict[int, GaitCycles]:
    """By each hoof's position in the skeleton."""
    trunk = [point for point in (*body.back, *(body.head or ())) if track.kept[:, point].any()]
    travel = _travel(track.xy[:, trunk or slice(None), 0], track.raw.times)
    return {hoof: _cycles(track.xy[:, hoof], travel, track.raw.times, track.raw.body_length) for hoof in body.feet}


def step_time(track: CleanedTrajectory, body: Quadruped) -> float:
    """The usual seconds from one widest gap between a left and a right hoof to the next; NaN from too few steps.

    It is half a stride, and stays so where a model takes left for right.
    """
    times, steps = track.raw.times, []
    for left, right in body.hooves:
        gap = bridged(np.abs(track.kept_xy[:, [left], 0] - track.kept_xy[:, [right], 0]), times)[:, 0]
        for start, stop in runs(np.isfinite(track.xy[:, [left, right], 0]).all(axis=1)).tolist():
            steps += np.diff(times[start + _peaks(gap[start:stop], _LEAST_REACH * track.raw.body_length)]).tolist()
    return float(np.median(steps)) if len(steps) > 2 else np.nan


def hooves_slide(slips: list[complex]) -> bool:
    """`slips` are the velocities of standing hooves, as shares of the body's."""
    if len(slips) < 2:
        return False
    drift = abs(np.median(np.real(slips)))
    slip = np.percentile(np.abs(slips), 75, method="lower")  # never the worst, which may be one tracking error
    return bool(drift > _MOST_DRIFT or slip > _MOST_SLIP)


def _travel(x: Floats, times: Floats) -> Floats:
    """How far some points have gone since the start. It is summed from steps, so a lost point makes no jump."""
    speeds = np.diff(x, axis=0) / np.diff(times)[:, None]
    count = np.isfinite(speeds).sum(axis=1)
    speed = np.nansum(speeds, axis=1) / np.where(count, count, np.nan)
    return np.r_[0, np.cumsum(bridged(speed[:, None], times[1:])[:, 0] * np.diff(times))]


def _cycles(hoof: Floats, travel: Floats, times: Floats, body_length: float) -> GaitCycles:
    reach, cycles = hoof[:, 0] - travel, []
    for start, stop in runs(np.isfinite(reach)).tolist():
        part = reach[start:stop]
        whole = min(float(np.ptp(np.percentile(part, (5, 95)))), body_length)
        least = max(_LEAST_REACH * body_length, _TURN_SHARE * whole, 1e-6)
        peaks = [_peaks(sign * part, least) for sign in (1, -1)]
        turns = pairwise((np.sort(np.concatenate(peaks)) + start).tolist())
        sweeps = [_sweep(hoof, reach, times, a, b) for a, b in turns if abs(reach[b] - reach[a]) >= least]
        cycles += [(a, b) for a, b in pairwise(sweeps) if a.shift * b.shift < 0 and a.frames[-1] == b.frames[0]]
    return GaitCycles(cycles)


def _peaks(values: Floats, prominence: float) -> Ints:
    from scipy.signal import find_peaks

    return np.asarray(find_peaks(values, prominence=prominence, wlen=_SEARCH_FRAMES)[0])


def _sweep(hoof: Floats, reach: Floats, times: Floats, first: int, last: int) -> Sweep:
    shift, part = float(reach[last] - reach[first]), slice(first, last + 1)
    progress = np.maximum.accumulate((reach[part] - reach[first]) / shift)
    before, after = np.interp((0.25, 0.75), progress, hoof[part] @ (1, 1j))
    return Sweep(range(first, last + 1), float(times[last] - times[first]), shift, 2 * (after - before) / shift)
