"""Gathering the points of CVAT shapes into arrays. As objects, a million would take ten times the memory."""

from array import array
from dataclasses import dataclass
from functools import lru_cache
from math import nan
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from core.formats.cvat_stream import Owner, is_set
from core.pose.arrays import Floats, Ints, Mask
from core.pose.labels import Origin, State
from core.pose.table import MAX_PIXELS

_ABSENT = State.ABSENT.value
_FROZEN_FRAMES = 25
"""A track that stands still for longer than this at its end is worth a mention."""


class Shapes(NamedTuple):
    """A row for each live <skeleton> or stand-alone <points>."""

    task: Ints
    frame: Ints
    label: Ints
    group: Ints
    owner: Ints
    """The number of its track or image."""
    length: Ints
    skeleton: Mask
    score: Floats


class Points(NamedTuple):
    shape: Ints
    name: Ints
    state: Ints
    origin: Ints
    xy: Floats


@dataclass(frozen=True, eq=False)
class Gathered:
    names: list[str]
    """What labels, groups and the points' names are numbers for."""
    tasks: list[str]
    shapes: Shapes
    points: Points
    slips: list[tuple[str, int]]
    """What is wrong, and in which shape."""
    automatic: int
    """Shapes whose source is a model."""

    def frozen_shapes(self) -> int:
        """Those in long runs after the last keyframe of a track."""
        owner = self.shapes.owner
        keyed = np.unique(self.points.shape[self.points.origin == Origin.IMPORTED])
        last_key = np.full(owner.max(initial=0) + 1, len(owner))
        last_key[owner[keyed]] = keyed
        tails = np.bincount(owner[np.arange(len(owner)) > last_key[owner]])
        return int(tails[tails > _FROZEN_FRAMES].sum())


class _Numbering(dict[str, int]):
    """Gives each text the next number. Spaces around a text do not count."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[str, int] = {}

    def __missing__(self, text: str) -> int:
        self[text] = self.texts.setdefault(text.strip(), len(self.texts))
        return self[text]


class Gatherer:
    def __init__(self) -> None:
        self._names, self._tasks = _Numbering(), _Numbering()
        self._shapes, self._scores, self._points, self._xy = array("i"), array("f"), array("i"), array("f")
        self._slips: list[tuple[str, int]] = []
        self._unreadable = ""
        self._owners = self._automatic = 0

    def begin(self, owner: Owner) -> None:
        self._owner, self._task = owner, self._tasks[owner.task]
        self._owners += 1

    def add(self, shape: Element) -> None:
        about, before = self._owner.describing(shape), len(self._xy)
        label, number, skeleton = self._names[about.attrib["label"]], len(self._scores), shape.tag == "skeleton"
        if skeleton:
            for child in shape:
                if child.tag == "points":
                    self._add_points(number, self._names[child.attrib["label"]], child)
        else:
            self._add_points(number, label, shape)
        group, length = self._names[about.get("group_id", "")], (len(self._xy) - before) // 2
        self._shapes.extend((self._task, self._owner.frame(shape), label, group, self._owners, length, skeleton))
        self._scores.append(float(about.get("score", 1)))
        self._automatic += about.get("source") == "auto"

    def finish(self) -> Gathered:
        shapes, points = np.asarray(self._shapes).reshape(-1, 7).T, np.asarray(self._points).reshape(-1, 4).T
        if self._slips and 2 * len(self._slips) >= (points[2] != _ABSENT).sum():  # no slip, but another notation
            raise ValueError(self._unreadable)
        return Gathered(
            list(self._names.texts),
            list(self._tasks.texts),
            Shapes(*shapes[:6], shapes[6] > 0, np.asarray(self._scores)),  # type: ignore[call-arg]
            Points(*points, np.asarray(self._xy).reshape(-1, 2)),  # type: ignore[call-arg]
            self._slips,
            self._automatic,
        )

    def _add_points(self, shape: int, name: int, element: Element) -> None:
        get = element.get
        state, origin = _flags(get("outside"), get("occluded"), get("keyframe", "1"))
        if state == _ABSENT:  # its coordinates are leftovers
            self._points.extend((shape, name, state, origin))
            self._xy.extend((nan, nan))
            return
        for pair in element.attrib["points"].strip("; ").split(";"):
            if (xy := position(pair)) is None:
                text = list(self._names.texts)[name]
                self._unreadable = f"'{text}' has the position '{pair[:40]}', which is not x,y in pixels"
                self._slips.append((f"'{text}' has a position that is not x,y", shape))
            self._points.extend((shape, name, state, origin) if xy else (shape, name, 0, 0))
            self._xy.extend(xy or (nan, nan))


def position(pair: str) -> tuple[float, float] | None:
    """From 'x,y'; None for anything else."""
    first, _, second = pair.partition(",")
    try:
        x, y = float(first), float(second)
    except ValueError:
        return None
    return (x, y) if abs(x) + abs(y) < MAX_PIXELS else None


@lru_cache(maxsize=64)
def _flags(outside: str | None, occluded: str | None, keyframe: str) -> tuple[int, int]:
    if is_set(outside):
        return _ABSENT, Origin.IMPORTED.value
    state = State.OCCLUDED if is_set(occluded) else State.VISIBLE
    return state.value, (Origin.IMPORTED if is_set(keyframe) else Origin.INTERPOLATED).value
