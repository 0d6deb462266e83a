"""When a hoof is on the ground, from its position across the picture. The ground must be steady."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.analysis.series import odd_window, runs
from core.pose.arrays import Floats, Mask

STANDING_SPEED = 3.1
"""In head lengths a second: the paper's 10 pixels a frame."""
_MEDIAN_SECONDS = 0.17
_EDGE_SHARE = 0.22
"""The paper's limit is about this share of its cows' top hoof speed. A slower swing is timed by the same share."""
_SAME_PRINT = 0.5
"""Head lengths within which two still spans are one stance, parted by a tracking error."""
_CUT_SHARE = 0.5
"""A stance that the track's end cuts off need only be this share of the shortest."""
_LONGEST_BLIND = 0.22
"""A landing or a lifting is not timed if the hoof goes unseen around it for this share of a stance."""


@dataclass(frozen=True)
class StanceLimits:
    seconds: float
    """The shortest."""
    speed: float = STANDING_SPEED
    """The highest, in head lengths a second."""
    time_scale: float = 1.0
    """Under 1 for quicker steps than a cow's."""


@dataclass(frozen=True)
class Stance:
    frames: range
    x: float
    y: float
    landed: float
    lifted: float
    """In seconds; NaN where the track does not show it."""


@dataclass(frozen=True)
class Stride:
    """From one stance of a hoof to its next."""

    before: Stance
    after: Stance
    mid_swing: int
    """The frame on which the hoof is fastest."""

    @property
    def frames(self) -> range:
        return range(self.before.frames.start, self.after.frames.start)

    @property
    def shift(self) -> float:
        return self.after.x - self.before.x


def footfalls(
    xy: Floats, seen: Mask, times: Floats, head: float, limits: StanceLimits
) -> tuple[list[Stance], list[Stride]]:
    """`xy` is one hoof's cleaned (frames, 2), `seen` where that is not filled in, and `head` a length in pixels."""
    stances, strides, sightings = [], [], times[seen]
    for start, stop in runs(np.isfinite(xy[:, 0])).tolist():
        if stop - start > 2:
            own, swings = _unbroken(xy[start:stop], times[start:stop], start, head, limits)
            if own and not seen[start:stop].all():
                usual = np.median([times[stance.frames[-1]] - times[stance.frames[0]] for stance in own])
                blind = max(_LONGEST_BLIND * float(usual), 1.5 * float(np.median(np.diff(times[start:stop]))))
                own = [
                    replace(s, landed=_if_seen(s.landed, sightings, blind), lifted=_if_seen(s.lifted, sightings, blind))
                    for s in own
                ]
            stances += own
            strides += [Stride(*pair, swing) for pair, swing in zip(pairwise(own), swings, strict=True)]
    return stances, strides


def _if_seen(time: float, sightings: Floats, longest: float) -> float:
    """A straight line across a gap spreads a swing over all of it, which would shorten the stance."""
    after = int(sightings.searchsorted(time))
    return time if 0 < after < len(sightings) and sightings[after] - sightings[after - 1] <= longest else np.nan


def _unbroken(
    xy: Floats, times: Floats, first: int, head: float, limits: StanceLimits
) -> tuple[list[Stance], list[int]]:
    from scipy.ndimage import median_filter

    steps = np.diff(times)
    x = median_filter(
        xy[:, 0], odd_window(_MEDIAN_SECONDS * limits.time_scale, float(np.median(steps))), mode="nearest"
    )
    speed, between = np.abs(np.diff(x)) / steps / head, times[:-1] + steps / 2  # from each frame to the next
    spans: list[list[int]] = []
    for start, last in runs(speed <= limits.speed).tolist():
        if spans and abs(x[(start + last) // 2] - x[sum(spans[-1]) // 2]) < _SAME_PRINT * head:
            spans[-1][1] = last
        else:
            spans.append([start, last])
    spans = [
        [start, last]
        for start, last in spans
        if times[last] - times[start] >= limits.seconds * (_CUT_SHARE if start == 0 or last == len(speed) else 1) - 1e-6
    ]
    bounds = [0, *(edge for span in spans for edge in span), len(speed)]
    swings = [slice(*bounds[at : at + 2]) for at in range(0, len(bounds), 2)]

    def edge(swing: slice, inside: range) -> float:
        """Going from a swing into a stance: when the speed falls below the limit."""
        if abs(x[swing.stop] - x[swing.start]) < _SAME_PRINT * head and (swing.start == 0 or swing.stop == len(speed)):
            return np.nan
        limit = (
            min(limits.speed, _EDGE_SHARE * speed[swing].max()) if 0 < swing.start < swing.stop < len(speed) else usual
        )
        slow = next((step for step in inside[: len(inside) // 2] if speed[step] <= limit), inside[0])
        fast = slow - inside.step
        return float(np.interp(limit, speed[[slow, fast]], between[[slow, fast]]))

    peaks = [speed[swing].max() for swing in swings[1:-1]]
    usual = min(limits.speed, _EDGE_SHARE * float(np.median(peaks))) if peaks else limits.speed
    stances = []
    for (start, last), before, after in zip(spans, swings, swings[1:], strict=False):
        landed, lifted = edge(before, range(start, last)), edge(after, range(last - 1, start - 1, -1))
        ends = [
            own if np.isnan(time) else int(between.searchsorted(time))
            for own, time in ((start, landed), (last, lifted))
        ]
        place = np.median(xy[start : last + 1], axis=0).tolist()
        stances.append(Stance(range(first + ends[0], first + ends[1] + 1), place[0], place[1], landed, lifted))
    central = np.abs(np.gradient(xy[:, 0], times))
    return stances, [
        first + swing.start + int(central[swing.start : swing.stop + 1].argmax()) for swing in swings[1:-1]
    ]
