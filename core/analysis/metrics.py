"""What an analysis of one video gives."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cache

import numpy as np

from core.errors import TleapError
from core.pose.arrays import Floats

Readings = Iterable[tuple[float, range]]
"""Values, each with the frames that it is from."""
LENGTHS = {"hl": "head lengths", "bl": "body lengths"}
_SYMBOLS = {"deg": "°", "percent": "%"}


class UnmeasurableError(TleapError):
    """This video gives no figures. The message is the reason."""


class Need(Flag):
    """What must be true of a clip for a figure to be right."""

    NOTHING = 0
    FRAME_RATE = auto()
    STEADY_CAMERA = auto()
    """It does not pan, zoom or shake."""
    SAME_VIEW = auto()
    """It is never moved, so that what is drawn on the picture stays in place."""
    SIDE_VIEW = auto()
    """The animal walks square to the camera, or its slant can be corrected."""
    SAME_SIZE = auto()
    """A moving camera neither zooms nor changes its distance, so that a marked length holds."""
    ENOUGH_FRAMES = auto()
    """A stance and a swing each last several frames."""
    HEAD = auto()
    WHOLE_PATH = auto()
    """The animal is seldom lost."""
    NO_JUMPS = auto()
    NO_SWAPS = auto()
    """Two animals keep their names."""
    BODY = auto()
    """An animal is more than one point."""
    NOSES = auto()
    NOSE_AND_TAIL = auto()


NO_FRAME_RATE = (
    "The frame rate is unknown, so there are no times or speeds. Set it with --fps, or under Analysis > Settings."
)


@dataclass(frozen=True)
class Metric:
    title: str
    unit: str
    """As it ends the column's name. It may be one of `LENGTHS`."""
    value: float
    frames: range | None = None
    """Where it can be seen: for a median, the step that is nearest to it."""
    needs: Need = Need.NOTHING

    @property
    def column(self) -> str:
        return _column(self.title, self.unit)

    @property
    def heading(self) -> str:
        return (
            f"{self.title} ({self.symbol.replace('hl', LENGTHS['hl']).replace('bl', LENGTHS['bl'])})"
            if self.unit
            else self.title
        )

    @property
    def symbol(self) -> str:
        return _SYMBOLS.get(self.unit, self.unit.replace("_per_", "/"))

    def shifted(self, frames: int) -> "Metric":
        return replace(self, frames=_shifted(self.frames, frames)) if self.frames else self


@cache  # a herd's table asks for the same few names many thousand times
def _column(title: str, unit: str) -> str:
    return re.sub(r"[\W_]+", "_", f"{title} {unit}".casefold()).strip("_")


def median_metric(title: str, unit: str, readings: Readings, needs: Need = Need.NOTHING) -> Metric:
    known = [reading for reading in readings if np.isfinite(reading[0])]
    if not known:
        return Metric(title, unit, np.nan, needs=needs)
    value = float(np.median([own for own, _ in known]))
    return Metric(title, unit, value, min(known, key=lambda reading: abs(reading[0] - value))[1], needs)


def withhold(metrics: Iterable[Metric], unmet: Mapping[Need, str]) -> tuple[list[Metric], list[str]]:
    """The metrics that hold, and the reasons for the others. One in seconds or per second needs the frame rate."""
    kept, failed = [], Need.NOTHING
    for metric in metrics:
        needs = metric.needs | Need.FRAME_RATE if metric.unit.split("_")[-1] in ("s", "fps") else metric.needs
        if any(need & needs for need in unmet):
            failed |= needs
        elif math.isfinite(metric.value):
            kept.append(metric)
    return kept, [reason for need, reason in unmet.items() if need & failed]


def shown(value: float | None) -> str:
    """With as many digits as a reader needs."""
    if value is None:
        return ""
    return (
        f"{value:,.0f}"
        if abs(value) >= 100 or float(value).is_integer()
        else f"{value:.{1 if abs(value) >= 10 else 2 if abs(value) >= 0.2 else 3}f}"
    )


@dataclass(frozen=True, eq=False)
class Measurement:
    figures: list[Metric] = field(default_factory=list)
    events: dict[str, list[range]] = field(default_factory=dict)
    """By leg or zone, the frames of each stance or visit."""
    bins: list[list[Metric]] = field(default_factory=list)
    """For each time bin. Its first two figures are its start and its end."""
    points: tuple[int, ...] = ()
    """The keypoints that were used."""
    path: Floats | None = None
    """(frames, 2) in pixels, with a row for each of the trajectory's."""
    reasons: list[str] = field(default_factory=list)
    """Why figures are absent, as sentences."""
    distance: Floats | None = None
    """(frames,): pixels to the partner."""

    def shifted(self, frames: int) -> "Measurement":
        """With the frames that it names counted from the video's start, and not from the trajectory's."""
        if not frames:
            return self
        figures, *bins = ([metric.shifted(frames) for metric in own] for own in (self.figures, *self.bins))
        events = {name: [_shifted(span, frames) for span in own] for name, own in self.events.items()}
        return replace(self, figures=figures, events=events, bins=bins)


def _shifted(span: range, frames: int) -> range:
    return range(span.start + frames, span.stop + frames)
