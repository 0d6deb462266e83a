"""Collecting the points of a file's shapes into arrays. As objects, a million would take ten times the memory."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from core.formats.track_marks import animal_name, track_mark
from core.pose.arrays import Floats, Ints, Mask
from core.pose.labels import Origin, State

_FROZEN_FRAMES = 25
"""A track that stands still for longer than this at its end is worth a mention."""


class ShapeRows(NamedTuple):
    """A row for each skeleton or stand-alone set of points."""

    task: Ints
    frame: Ints
    label: Ints
    group: Ints
    owner: Ints
    """The number of its track or image."""
    length: Ints
    track: Ints
    """The number of its track in the file, or -1."""
    animal: Ints
    """The animal's name, or -1."""
    skeleton: Mask
    score: Floats


class PointRows(NamedTuple):
    shape: Ints
    name: Ints
    state: Ints
    origin: Ints
    xy: Floats


@dataclass(frozen=True, eq=False)
class CollectedShapes:
    names: list[str]
    """What labels, groups and the names of points and animals are numbers for."""
    tasks: list[str]
    shapes: ShapeRows
    points: PointRows
    images: dict[str, dict[int, str]]
    """By task and frame."""
    sizes: dict[str, dict[int, tuple[int, int]]]
    mistakes: list[tuple[str, int]]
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


class ShapeCollector:
    """Begin an image or a track. Then, for each of its shapes, add the points and end the shape."""

    def __init__(self) -> None:
        self._names, self._tasks, self._tracks = _Numbering(), _Numbering(), _Numbering()
        self._track = -1
        self._shapes, self._scores, self._points, self._xy = array("i"), array("f"), array("i"), array("f")
        self._images: dict[str, dict[int, str]] = defaultdict(dict)
        self._sizes: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
        self._mistakes: list[tuple[str, int]] = []
        self._unreadable = ""
        self._task = self._owners = self._shape_start = 0
        self.automatic = 0
        self.others = Counter[str]()
        """The shapes that are not keypoints, by kind."""

    def begin_track(self, task: str) -> None:
        self._task = self._tasks[task]
        self._owners += 1
        self._track = self._tracks[f"element {self._owners}"]

    def begin_image(self, task: str, frame: int, name: str, size: tuple[int, int]) -> None:
        if frame in self._images[task]:
            raise ValueError(f"two images have the id {frame}")
        self._task, self._track = self._tasks[task], -1
        self._owners += 1
        self._images[task][frame] = name
        if all(size):
            self._sizes[task][frame] = size

    def add_point(self, name: str, state: int, origin: int, xy: tuple[float, float] = (nan, nan)) -> None:
        self._points.extend((len(self._scores), self._names[name], state, origin))
        self._xy.extend(xy)

    def add_unreadable_point(self, name: str, text: str) -> None:
        self._unreadable = f"'{name.strip()}' has the position '{text[:40]}', which is not x,y in pixels"
        self._mistakes.append((f"'{name.strip()}' has a position that is not x,y", len(self._scores)))
        self.add_point(name, State.UNLABELLED, Origin.NONE)

    def end_shape(
        self, frame: int, label: str, group: str, skeleton: bool, attributes: Mapping[str, object], score: float = 1
    ) -> None:
        length, self._shape_start = (len(self._xy) - self._shape_start) // 2, len(self._xy)
        self._shapes.extend((self._task, frame, self._names[label], self._names[group], self._owners, length))
        mark, name = (track_mark(attributes), animal_name(attributes, label)) if attributes else ("", "")
        track = self._tracks[mark] if mark and self._track < 0 else self._track
        self._shapes.extend((track, self._names[name] if name else -1, skeleton))
        self._scores.append(score)

    def finish(self) -> CollectedShapes:
        shapes, points = np.asarray(self._shapes).reshape(-1, 9).T, np.asarray(self._points).reshape(-1, 4).T
        if self._mistakes and 2 * len(self._mistakes) >= (points[2] != State.ABSENT).sum():  # another notation
            raise ValueError(self._unreadable)
        return CollectedShapes(
            list(self._names.texts),
            list(self._tasks.texts),
            ShapeRows(*shapes[:8], shapes[8] > 0, np.asarray(self._scores)),  # type: ignore[call-arg]
            PointRows(*points, np.asarray(self._xy).reshape(-1, 2)),  # type: ignore[call-arg]
            self._images,
            self._sizes,
            self._mistakes,
            self.automatic,
        )
