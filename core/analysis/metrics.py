"""What an analysis of one video gives."""

import re
from dataclasses import dataclass, field

from core.errors import TleapError
from core.pose.arrays import Floats

_SYMBOLS = {"deg": "°", "percent": "%"}


class UnmeasurableError(TleapError):
    """This video gives no figures. The message is the reason."""


@dataclass(frozen=True)
class Metric:
    title: str
    unit: str
    """As it ends the column's name. `hl` is head lengths."""
    value: float
    frames: range | None = None
    """Where it can be seen: for a median, the step that is nearest to it."""

    @property
    def column(self) -> str:
        return re.sub(r"[\W_]+", "_", f"{self.title} {self.unit}".casefold()).strip("_")

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.symbol.replace('hl', 'head lengths')})" if self.unit else self.title

    @property
    def symbol(self) -> str:
        return _SYMBOLS.get(self.unit, self.unit.replace("_per_", "/"))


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
    """(frames, 2) in pixels."""
