"""The figures of a walk on steady ground, from its footfalls."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.cycles import HOOVES_SLIDE, GaitCycles, hooves_slide
from core.analysis.footfalls import STANDING_SPEED, Stance, StanceLimits, Stride, footfalls
from core.analysis.legs import back_line
from core.analysis.metrics import Metric, Need, Readings, UnmeasurableError, median_metric
from core.analysis.quadruped import Quadruped
from core.analysis.series import bridged, runs
from core.analysis.settings import Settings
from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position

_HEADS_IN_A_BODY = 5.0
"""Stands in for the thresholds' scale where the skeleton has no head."""
_LEAST_TRAVEL, _LEAST_STRIDE = 1.0, 0.7
"""In head lengths."""
_AGREEMENT = 1.6
"""All legs cover the same ground. A missed step doubles one's stride; perspective changes it far less."""
_STANDING_SPEEDS = (0.7, 1.6)
"""As shares of the body's speed: the paper's limit is kept within these, for quick and for slow animals."""
_STRIDES_TO_COMPARE = 2
TOO_FEW_STEPS = "Too few steps: two legs must each make a whole stride."
NO_WALK = "The animal does not walk across the picture."
STRIDES_DISAGREE = "The legs' strides disagree, so a step was missed or legs were mixed up. Review it."
_PER_LEG = {"Stride length": "px", "Stance time": "s", "Swing time": "s"}


class _Leg(NamedTuple):
    point: int
    stances: list[Stance]
    strides: list[Stride]


def back_posture(track: CleanedTrajectory, body: Quadruped, head: float, legs: list[list[int]]) -> Iterator[Metric]:
    """The head's length over the radius of the circle through three points of the back, at each leg's mid-swing
    frames: the median for each leg, and then the largest. An arched and a hollow back score alike."""
    if len(body.back) < 3 or not head:
        return
    posture = np.full(len(track.xy), np.nan)
    if line := back_line(track, body):
        a, b, c = (track.xy[:, point] for point in line)
        twice_area = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0])
        sides = np.prod([np.linalg.norm(side, axis=1) for side in (b - a, c - b, a - c)], axis=0)
        posture = head * 2 * twice_area / np.where(sides > 0, sides, np.nan)
    medians = (median_metric("Back posture", "", ((posture[n], range(n, n + 1)) for n in frames)) for frames in legs)
    yield replace(
        max(medians, key=lambda metric: np.nan_to_num(metric.value, nan=-1)), needs=Need.HEAD | Need.SIDE_VIEW
    )


class Steps:
    """The steps of the sound `hooves` on steady ground. A figure with too few steps behind it is NaN."""

    def __init__(
        self,
        track: CleanedTrajectory,
        body: Quadruped,
        settings: Settings,
        cycles: GaitCycles,
        hooves: list[int],
        head: float,
    ) -> None:
        self._track, self._body, self._head = track, body, head
        self._xy, self._times, self._period = track.xy, track.raw.times, track.raw.period
        self._scale = head or track.raw.body_length / _HEADS_IN_A_BODY
        seen = np.asarray(has_position(track.xy).any(axis=0))
        seen[[hoof for hoof in body.feet if hoof not in hooves]] = False
        self._x = bridged(track.xy[..., 0], self._times)
        self._middle = self._x[:, seen].mean(axis=1)
        if np.ptp(self._middle) < _LEAST_TRAVEL * self._scale:
            raise UnmeasurableError(NO_WALK)
        limits = StanceLimits(settings.shortest_stance_s)
        if cycles.regular:
            # A quick stance spans few frames, and loses more of itself at its ends, so its limit falls faster.
            limits = StanceLimits(
                settings.shortest_stance_s * track.time_scale**2,
                float(np.clip(STANDING_SPEED, *np.multiply(_STANDING_SPEEDS, cycles.speed / self._scale))),
                track.time_scale,
            )
        self.legs = {name: self._leg(point, limits) for name, point in self._name_legs(hooves).items()}
        self._nearness = _nearness(
            bridged(track.xy[:, seen, 1], self._times),
            self._middle,
            np.asarray(has_position(track.xy[:, seen]).all(axis=1)),
        )
        # A short or broken track has no whole cycles, so its stances must show that the ground is steady.
        if not cycles.enough and hooves_slide(self._slips()):
            raise UnmeasurableError(HOOVES_SLIDE)
        usual = [np.median([self._length(own) for own in leg.strides]) for leg in self.legs.values() if leg.strides]
        if len(usual) < 2:
            raise UnmeasurableError(TOO_FEW_STEPS)
        missed = cycles.regular and np.median(usual) > _AGREEMENT * cycles.speed * cycles.period
        if missed or max(usual) > _AGREEMENT * min(usual):
            raise UnmeasurableError(STRIDES_DISAGREE)

    def strides(self) -> Iterator[Metric]:
        length, stance, swing = (self._of_all_legs(title) for title in _PER_LEG)
        yield from (length, stance, swing, Metric("Stride time", "s", stance.value + swing.value, length.frames))
        yield Metric("Speed", "px_per_s", length.value / (stance.value + swing.value), length.frames)

    def symmetry(self) -> Iterator[Metric]:
        """The left-right differences have no sign. Each leg's own figures show which side it is."""
        every = {title: self._by_leg(title) for title in _PER_LEG}
        for title, legs in every.items():
            for end in ("fore", "hind"):
                if (names := {f"left {end}", f"right {end}"}) <= legs.keys():
                    left, right = legs[f"left {end}"], legs[f"right {end}"]
                    enough = all(len(self.legs[name].strides) >= _STRIDES_TO_COMPARE for name in names)
                    difference = abs(left.value - right.value) if enough else np.nan
                    yield replace(left, title=f"{title} difference, {end}", value=difference)
        for legs in every.values():
            yield from legs.values()

    def tracking(self) -> Iterator[Metric]:
        """How far a hind hoof lands behind the print of the fore hoof on its side."""
        # Any further, and it is another print.
        reach = np.median([self._length(stride) for stride in self._strides]) / 2
        for side in (side for side in ("left", "right") if {f"{side} fore", f"{side} hind"} <= self.legs.keys()):
            prints, readings = self.legs[f"{side} fore"].stances, []
            starts = np.array([stance.frames.start for stance in prints])
            for stance in (own for own in self.legs[f"{side} hind"].stances if np.isfinite(own.landed)):
                if (last := int(starts.searchsorted(stance.frames.start)) - 1) >= 0:
                    short = (prints[last].x - stance.x) * self._way(stance.frames) / self._nearness[stance.frames.start]
                    if abs(short) < reach:
                        readings.append((short, stance.frames))
            yield median_metric(f"Tracking distance, {side}", "px", readings)

    def back(self) -> Iterator[Metric]:
        mid_swings = [[stride.mid_swing for stride in leg.strides] for leg in self.legs.values()]
        return back_posture(self._track, self._body, self._head, mid_swings)

    def head(self) -> Iterator[Metric]:
        if not (self._body.head and self._head):
            return
        crown, stances = self._xy[:, self._body.head[1]], [own for leg in self.legs.values() for own in leg.stances]
        x, y = np.array([(own.x, own.y) for own in stances]).T
        ground = np.polynomial.Polynomial.fit(x, y, 1)  # a camera is seldom level
        walking = np.flatnonzero(self._walking & has_position(crown)).tolist()
        heights = ground(crown[walking, 0]) - crown[walking, 1]
        yield median_metric("Head height", "px", zip(heights.tolist(), (range(n, n + 1) for n in walking), strict=True))
        # The largest sine wave in the head's height with a period of a stride or less, in the longest run.
        stride = self._of_all_legs("Stance time").value + self._of_all_legs("Swing time").value
        start, stop = max(
            runs(self._walking & has_position(crown)).tolist(), key=lambda run: run[1] - run[0], default=(0, 1)
        )
        grid = np.arange(self._times[start], self._times[stop - 1], self._period)
        if len(grid) * self._period >= stride:
            height = np.interp(grid, self._times[start:stop], crown[start:stop, 1])
            height -= np.polynomial.Polynomial.fit(grid, height, 1)(grid)
            size = 8 * len(height)  # padded, so that a wave between two frequencies is not taken for a smaller one
            waves = 2 * np.abs(np.fft.rfft(height, size))[np.fft.rfftfreq(size, self._period) >= 0.95 / stride]
            yield Metric("Head bobbing", "px", float(waves.max()) / len(height), range(start, stop))
        else:
            yield Metric("Head bobbing", "px", np.nan)

    @property
    def _strides(self) -> list[Stride]:
        return [stride for leg in self.legs.values() for stride in leg.strides]

    @property
    def _walking(self) -> np.ndarray:
        frames = np.zeros(len(self._times), np.bool_)
        for stride in self._strides:
            frames[stride.before.frames.start : stride.after.frames.stop] = True
        return frames

    def _length(self, stride: Stride) -> float:
        """In pixels at the animal's usual distance from the camera."""
        return abs(stride.shift) / float(self._nearness[stride.mid_swing])

    def _of_all_legs(self, title: str) -> Metric:
        legs = [(own.value, own.frames) for own in self._by_leg(title).values() if own.frames]
        return median_metric(title, _PER_LEG[title], legs if len(legs) > 1 else [], _needs(title))

    def _by_leg(self, title: str) -> dict[str, Metric]:
        def readings(leg: _Leg) -> Readings:
            if title == "Stance time":
                return ((own.lifted - own.landed, own.frames) for own in leg.stances)
            if title == "Swing time":
                swings = ((own.before, own.after) for own in leg.strides)
                return ((b.landed - a.lifted, range(a.frames.stop - 1, b.frames.start + 1)) for a, b in swings)
            return ((self._length(own), own.frames) for own in leg.strides)

        unit, needs = _PER_LEG[title], _needs(title)
        return {name: median_metric(f"{title}, {name}", unit, readings(leg), needs) for name, leg in self.legs.items()}

    def _slips(self) -> list[complex]:
        """In the middle half of each stance, the hoof's way over its way relative to the body."""
        slips = []
        for leg in self.legs.values():
            for frames in (own.frames for own in leg.stances if len(own.frames) > 3):
                ends = [frames[len(frames) // 4], frames[-1 - len(frames) // 4]]
                hoof = complex(*np.diff(self._xy[ends, leg.point], axis=0)[0])
                body = self._xy[ends][:, self._body.back or slice(None), 0]
                ways = np.diff(body, axis=0)[0]
                if np.isfinite(ways).any() and abs(passed := hoof.real - np.nanmean(ways)) > 0.1 * self._scale:
                    slips.append(hoof / passed)
        return slips

    def _leg(self, point: int, limits: StanceLimits) -> _Leg:
        stances, strides = footfalls(self._xy[:, point], self._track.seen(point), self._times, self._scale, limits)
        forwards = [own for own in strides if own.shift * self._way(own.frames) > _LEAST_STRIDE * self._scale]
        return _Leg(point, stances, forwards)

    def _way(self, frames: range) -> float:
        """1 where the body goes right, and -1 where it goes left."""
        return float(np.sign(self._middle[min(frames.stop, len(self._middle) - 1)] - self._middle[frames.start]))

    def _ahead(self, points: Iterable[int]) -> float:
        """How far some points lead the body's middle, whichever way it goes."""
        lead: Floats = self._x[:, list(points)].mean(axis=1) - self._middle
        steps = np.diff(self._middle)
        return float(lead[1:] @ steps / np.abs(steps).sum())

    def _name_legs(self, hooves: list[int]) -> dict[str, int]:
        sound = {pair: [hoof for hoof in pair if hoof in hooves] for pair in self._body.hooves}
        ahead = {pair: self._ahead(own) for pair, own in sound.items() if own}
        first, last = max(ahead, key=ahead.__getitem__), min(ahead, key=ahead.__getitem__)
        ends = {"fore": first, "hind": last} if first != last else {"fore" if ahead[first] > 0 else "hind": first}
        names = {f"{side} {end}": pair[n] for end, pair in ends.items() for n, side in enumerate(("left", "right"))}
        return {name: hoof for name, hoof in names.items() if hoof in hooves}


def _needs(title: str) -> Need:
    return Need.ENOUGH_FRAMES if _PER_LEG[title] == "s" else Need.NOTHING


def _nearness(y: Floats, along: Floats, whole: Mask) -> Floats:
    """For each frame, the pixels that a step forward covers, over the usual.

    On a straight walk at a slant to the camera, that goes with the square of the animal's height in the picture.
    """
    height = np.ptp(y, axis=1)
    if np.ptp(along[whole] if whole.any() else 0) < np.median(height) or not np.median(height):
        return np.ones(len(y))
    trend = np.polynomial.Polynomial.fit(along[whole], height[whole], 1)(along)
    return (trend / np.median(trend[whole])).clip(0.5, 2) ** 2
