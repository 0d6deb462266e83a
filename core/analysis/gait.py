"""Gait traits of a quadruped that walks past a fixed camera, after Russello et al. 2024."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.footfalls import Stance, Stride, footfalls
from core.analysis.metrics import Measurement, Metric, UnmeasurableError
from core.analysis.quadruped import Quadruped
from core.analysis.series import bridged, runs
from core.analysis.settings import Settings
from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position

_HEADS_IN_A_BODY = 5.0
"""Stands in for the thresholds' scale where the skeleton has no head."""
_LEAST_TRAVEL, _LEAST_STRIDE = 1.0, 0.7
"""In head lengths."""
_LEAST_FPS = 8
_AGREEMENT = 1.6
"""All legs cover the same ground. A missed step doubles one's stride; perspective changes it far less."""
_PER_LEG = {"Stride length": "px", "Stance time": "s", "Swing time": "s"}

_Samples = Iterable[tuple[float, range]]
"""Values, each with the frames that it is from."""


class _Leg(NamedTuple):
    point: int
    stances: list[Stance]
    strides: list[Stride]


def measure_gait(
    track: CleanedTrajectory, body: Quadruped, settings: Settings, cm_per_pixel: float | None = None
) -> Measurement:
    """Lengths are across the picture, so a walk at a slant to the camera comes out short."""
    if track.raw.period > 1 / _LEAST_FPS:
        raise UnmeasurableError(f"Steps cannot be timed at under {_LEAST_FPS} frames a second.")
    walk = _Walk(track, body, settings)
    figures: list[Metric] = []
    for figure in (*walk.strides(), *walk.tracking(), *walk.back(), *walk.head(), *walk.symmetry()):
        if figure.unit.startswith("px"):
            scales = {"hl": walk.head_length and 1 / walk.head_length, "cm": cm_per_pixel}
            figures += [
                replace(figure, unit=unit + figure.unit[2:], value=figure.value * by)
                for unit, by in scales.items()
                if by
            ]
        else:
            figures.append(figure)
    figures.append(Metric("Strides", "", sum(len(leg.strides) for leg in walk.legs.values())))
    figures += [Metric("Head length", "px", walk.head_length)] * bool(walk.head_length)
    events = {name.capitalize(): [stance.frames for stance in leg.stances] for name, leg in walk.legs.items()}
    points = (*(leg.point for leg in walk.legs.values()), *(body.head or ()), *body.back)
    return Measurement([figure for figure in figures if np.isfinite(figure.value)], events, points=points)


class _Walk:
    def __init__(self, track: CleanedTrajectory, body: Quadruped, settings: Settings) -> None:
        self._xy, self._times, self._body, self._period = track.xy, track.raw.times, body, track.raw.period
        lengths = (
            np.linalg.norm(np.subtract(*np.moveaxis(track.xy[:, list(body.head)], 1, 0)), axis=1)
            if body.head
            else np.empty(0)
        )
        self.head_length = float(np.nanmedian(lengths)) if np.isfinite(lengths).any() else 0.0
        self._scale = self.head_length or track.raw.body_length / _HEADS_IN_A_BODY
        seen = np.asarray(has_position(track.xy).any(axis=0))
        if not self._scale or not seen[np.ravel(body.hooves)].all():
            raise UnmeasurableError("A hoof is never seen with enough confidence.")
        self._x = bridged(track.xy[..., 0], self._times)
        self._middle = self._x[:, seen].mean(axis=1)
        if np.ptp(self._middle) < _LEAST_TRAVEL * self._scale:
            raise UnmeasurableError("The animal does not walk across the picture. The camera must stand still.")
        self.legs = {name: self._leg(point, settings) for name, point in self._name_legs().items()}
        self._nearness = _nearness(
            bridged(track.xy[:, seen, 1], self._times),
            self._middle,
            np.asarray(has_position(track.xy[:, seen]).all(axis=1)),
        )
        usual = [np.median([self._length(own) for own in leg.strides]) for leg in self.legs.values() if leg.strides]
        if len(usual) < 2 or not all(leg.stances for leg in self.legs.values()):
            raise UnmeasurableError("Too few steps: every hoof must stand once, and two must make a whole stride.")
        if max(usual) > _AGREEMENT * min(usual):
            raise UnmeasurableError(
                "The legs' strides disagree, so a step was missed or legs were mixed up. Review it."
            )

    def strides(self) -> Iterator[Metric]:
        length, stance, swing = (self._of_all_legs(title) for title in _PER_LEG)
        yield from (length, stance, swing, Metric("Stride time", "s", stance.value + swing.value, length.frames))
        yield Metric("Speed", "px_per_s", length.value / (stance.value + swing.value), length.frames)

    def symmetry(self) -> Iterator[Metric]:
        """The left-right differences have no sign. Each leg's own figures show which side it is."""
        every = {title: self._by_leg(title) for title in _PER_LEG}
        for title, legs in every.items():
            for end in (end for end in ("fore", "hind") if f"left {end}" in legs):
                left, right = legs[f"left {end}"], legs[f"right {end}"]
                yield Metric(f"{title} difference, {end}", left.unit, abs(left.value - right.value), left.frames)
        for legs in every.values():
            yield from legs.values()

    def tracking(self) -> Iterator[Metric]:
        """How far a hind hoof lands behind the print of the fore hoof on its side."""
        reach = (
            np.median([self._length(stride) for stride in self._strides]) / 2
        )  # any further, and it is another print
        for side in ("left", "right") if len(self.legs) == 4 else ():
            prints, samples = self.legs[f"{side} fore"].stances, []
            starts = np.array([stance.frames.start for stance in prints])
            for stance in (own for own in self.legs[f"{side} hind"].stances if np.isfinite(own.landed)):
                if (last := int(starts.searchsorted(stance.frames.start)) - 1) >= 0:
                    short = (prints[last].x - stance.x) * self._way(stance.frames) / self._nearness[stance.frames.start]
                    samples += [(short, stance.frames)] * bool(abs(short) < reach)
            yield _median(f"Tracking distance, {side}", "px", samples)

    def back(self) -> Iterator[Metric]:
        """The head's length over the radius of the circle through three points of the back, at mid-swing:
        the median for each leg, and then the largest. An arched and a hollow back score alike."""
        points = [point for point in self._body.back if np.isfinite(self._x[0, point])]
        if len(points) < 3 or not self.head_length:
            return
        ahead = {point: self._ahead([point]) for point in points}
        first, *inner, last = sorted(points, key=ahead.__getitem__)
        middle = min(inner, key=lambda point: abs(2 * ahead[point] - ahead[first] - ahead[last]))
        a, b, c = (self._xy[:, point] for point in (first, middle, last))
        twice_area = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0])
        sides = np.prod([np.linalg.norm(side, axis=1) for side in (b - a, c - b, a - c)], axis=0)
        posture = self.head_length * 2 * twice_area / np.where(sides > 0, sides, np.nan)
        legs = (
            _median(
                "Back posture", "", ((posture[s.mid_swing], range(s.mid_swing, s.mid_swing + 1)) for s in leg.strides)
            )
            for leg in self.legs.values()
        )
        yield max(legs, key=lambda figure: np.nan_to_num(figure.value, nan=-1))

    def head(self) -> Iterator[Metric]:
        if not (self._body.head and self.head_length):
            return
        crown, stances = self._xy[:, self._body.head[1]], [own for leg in self.legs.values() for own in leg.stances]
        x, y = np.array([(own.x, own.y) for own in stances]).T
        ground = np.polynomial.Polynomial.fit(x, y, 1)  # a camera is seldom level
        walking = np.flatnonzero(self._walking & has_position(crown)).tolist()
        heights = ground(crown[walking, 0]) - crown[walking, 1]
        yield _median("Head height", "px", zip(heights.tolist(), (range(n, n + 1) for n in walking), strict=True))
        # The largest sine wave in the head's height with a period of a stride or less, in the longest stretch.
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
        return _median(
            title, _PER_LEG[title], [(own.value, own.frames) for own in self._by_leg(title).values() if own.frames]
        )

    def _by_leg(self, title: str) -> dict[str, Metric]:
        def samples(leg: _Leg) -> _Samples:
            if title == "Stance time":
                return ((own.lifted - own.landed, own.frames) for own in leg.stances)
            if title == "Swing time":
                swings = ((own.before, own.after) for own in leg.strides)
                return ((b.landed - a.lifted, range(a.frames.stop - 1, b.frames.start + 1)) for a, b in swings)
            return ((self._length(own), own.frames) for own in leg.strides)

        return {name: _median(f"{title}, {name}", _PER_LEG[title], samples(leg)) for name, leg in self.legs.items()}

    def _leg(self, point: int, settings: Settings) -> _Leg:
        stances, strides = footfalls(self._xy[:, point], self._times, self._scale, settings.shortest_stance_s)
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

    def _name_legs(self) -> dict[str, int]:
        pairs = sorted(self._body.hooves, key=self._ahead)
        ends = (
            {"fore": pairs[-1], "hind": pairs[0]}
            if len(pairs) > 1
            else {"fore" if self._ahead(pairs[0]) > 0 else "hind": pairs[0]}
        )
        return {f"{side} {end}": pair[n] for end, pair in ends.items() for n, side in enumerate(("left", "right"))}


def _nearness(y: Floats, along: Floats, whole: Mask) -> Floats:
    """For each frame, the pixels that a step forward covers, over the usual.

    On a straight walk at a slant to the camera, that goes with the square of the animal's height in the picture.
    """
    height = np.ptp(y, axis=1)
    if np.ptp(along[whole] if whole.any() else 0) < np.median(height) or not np.median(height):
        return np.ones(len(y))
    trend = np.polynomial.Polynomial.fit(along[whole], height[whole], 1)(along)
    return (trend / np.median(trend[whole])).clip(0.5, 2) ** 2


def _median(title: str, unit: str, samples: _Samples) -> Metric:
    known = [sample for sample in samples if np.isfinite(sample[0])]
    if not known:
        return Metric(title, unit, np.nan)
    value = float(np.median([own for own, _ in known]))
    return Metric(title, unit, value, min(known, key=lambda sample: abs(sample[0] - value))[1])
