"""Many poses as one set of arrays: the form in which labels and predictions enter and leave a project."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.predictions import Predictions

MAX_KEYPOINTS = 500
MAX_FRAME = 50_000_000
MAX_ANIMALS = 100
MAX_PIXELS = 1e7
MAX_CELLS = 200_000_000
"""Poses times keypoints, in one file."""


@dataclass(frozen=True, eq=False)
class PoseTable:
    """A row for each animal in each frame, in the order of the frames."""

    frame: Ints
    animal: Ints
    """From 0 within the frame. Where the source tracks animals, one keeps its number."""
    xy: Floats
    """(rows, keypoints, 2); NaN for no position."""
    state: Ints
    origin: Ints
    confidence: Floats
    """(rows, keypoints); 1 for labels."""
    source: Ints
    """As `Pose.source`."""

    @staticmethod
    def of(
        frame: Ints | Sequence[int],
        xy: Floats,
        *,
        state: Ints | None = None,
        origin: Ints | None = None,
        confidence: Floats | None = None,
        animal: Ints | None = None,
    ) -> "PoseTable":
        """From a file's rows, in any order. Those without a position are dropped.

        Without `state`, a point is visible, or absent where it has no position. Raises ValueError past a limit.
        """
        frames, known = np.asarray(frame, np.int64), has_position(xy)
        if xy.shape[1] > MAX_KEYPOINTS:
            raise ValueError(f"it has {xy.shape[1]} keypoints, and the limit is {MAX_KEYPOINTS}")
        if len(outside := frames[(frames < 0) | (frames > MAX_FRAME)]):
            raise ValueError(f"frame {outside[0]} is not between 0 and {MAX_FRAME:,}")
        if (np.abs(xy) > MAX_PIXELS)[known].any():
            raise ValueError("a position is far too large to be in pixels")
        state = np.where(known, State.VISIBLE, State.ABSENT) if state is None else state
        # Some models score a point above 1, and some formats give no score.
        sure = known if confidence is None else known * np.nan_to_num(confidence, nan=1).clip(0, 1)
        table = PoseTable(
            frames,
            np.zeros_like(frames) if animal is None else np.asarray(animal, np.int64),
            np.where(known[..., None], xy, np.nan).astype(np.float32, copy=False),
            state.astype(np.uint8),
            np.full(known.shape, Origin.IMPORTED, np.uint8) if origin is None else origin.astype(np.uint8),
            sure.astype(np.float32),
            np.zeros_like(frames),
        )
        table = table._with_positions().sorted()
        if animal is None or ((np.diff(table.frame) == 0) & (np.diff(table.animal) == 0)).any():
            table = table.renumbered()
        return table

    @staticmethod
    def empty(keypoints: int = 0) -> "PoseTable":
        return PoseTable.of([], np.empty((0, keypoints, 2), np.float32))

    @staticmethod
    def from_frames(frames: Mapping[int, FrameLabels], keypoints: int) -> "PoseTable":
        """Unlabelled points lose the predictions that are kept in them."""
        rows = [(frame, pose) for frame in sorted(frames) for pose in frames[frame].poses]
        xy = np.array([pose.xy for _, pose in rows], np.float32).reshape(-1, keypoints, 2)
        state = np.array([pose.state for _, pose in rows], np.uint8).reshape(-1, keypoints)
        origin = np.array([pose.origin for _, pose in rows], np.uint8).reshape(-1, keypoints)
        xy[state == State.UNLABELLED] = np.nan
        numbers, sources = np.array([(frame, pose.source) for frame, pose in rows], np.int64).reshape(-1, 2).T
        table = PoseTable(numbers, numbers, xy, state, origin, has_position(xy).astype(np.float32), sources)
        return table._with_positions().renumbered()

    @staticmethod
    def from_predictions(predictions: Predictions) -> "PoseTable":
        frame, animal = np.nonzero(predictions.found)
        xy, confidence = predictions.xy[frame, animal], predictions.confidence[frame, animal]
        return PoseTable.of(frame, xy, confidence=confidence, animal=animal)

    @staticmethod
    def joined(tables: Sequence["PoseTable"]) -> "PoseTable":
        """The tables must not share a frame."""
        filled = [table for table in tables if len(table)] or tables[:1]
        if len(filled) == 1:
            return filled[0]
        columns = (np.concatenate([getattr(table, field.name) for table in filled]) for field in fields(PoseTable))
        return PoseTable(*columns).sorted()

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def placed(self) -> Mask:
        """(rows, keypoints)."""
        return has_position(self.xy)

    @property
    def points(self) -> int:
        return int(self.placed.sum())

    @property
    def animals(self) -> int:
        return int(self.animal.max(initial=0)) + 1

    @cached_property
    def frames(self) -> Mapping[int, FrameLabels]:
        return _Frames(self)

    def rows(self, chosen: Mask | Ints | slice) -> "PoseTable":
        if isinstance(chosen, np.ndarray) and chosen.dtype == np.bool_ and chosen.all():
            return self
        return PoseTable(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def _with_positions(self) -> "PoseTable":
        return self.rows(np.asarray(self.placed.any(axis=1)))

    def sorted(self) -> "PoseTable":
        order = np.lexsort((self.animal, self.frame))
        return self if (np.diff(order) > 0).all() else self.rows(order)

    def renumbered(self) -> "PoseTable":
        """With each frame's animals numbered from 0, in their order."""
        return replace(self, animal=np.arange(len(self)) - np.searchsorted(self.frame, self.frame))

    def on_frames(self, numbers: Mapping[int, int]) -> "PoseTable":
        """Only these frames, each under its new number."""
        new = np.array([numbers.get(frame, -1) for frame in self.frame.tolist()], np.int64)
        return replace(self, frame=new).rows(new >= 0).sorted()

    def in_columns(self, columns: Mapping[int, int], keypoints: int) -> "PoseTable":
        """With point n moved to `columns[n]`. The other columns are unlabelled."""
        kept, target = np.array(list(columns.items()), int).reshape(-1, 2).T

        def moved(name: str, blank: float) -> Floats:
            old = getattr(self, name)
            new = np.full((len(self), keypoints, *old.shape[2:]), blank, old.dtype)
            new[:, target] = old[:, kept]
            return new

        blanks = {"xy": np.nan, "state": State.UNLABELLED, "origin": Origin.NONE, "confidence": 0}
        table = replace(self, **{name: moved(name, blank) for name, blank in blanks.items()})  # type: ignore[arg-type]
        return table._with_positions()

    def dense(self, frames: range) -> Predictions:
        """A row for each of these frames, with NaN where the table has none."""
        part = self.rows(slice(*np.searchsorted(self.frame, (frames.start, frames.stop))))
        whole = Predictions.none(len(frames), self.xy.shape[1], self.animals)
        at = part.frame - frames.start, part.animal
        whole.xy[at], whole.confidence[at] = part.xy, part.confidence
        return whole


class _Frames(Mapping[int, FrameLabels]):
    """Makes a frame's labels when they are asked for: a million points as objects would fill the memory."""

    def __init__(self, table: PoseTable) -> None:
        numbers, starts = np.unique(table.frame, return_index=True)
        self._numbers, self._starts = numbers.tolist(), [*starts.tolist(), len(table)]
        self._xy, self._state, self._origin, self._source = table.xy, table.state, table.origin, table.source

    def __getitem__(self, frame: int) -> FrameLabels:
        at = bisect_left(self._numbers, frame)
        if at == len(self._numbers) or self._numbers[at] != frame:
            raise KeyError(frame)
        rows = range(self._starts[at], self._starts[at + 1])
        return FrameLabels(
            tuple([Pose(self._xy[n], self._state[n], self._origin[n], self._source.item(n)) for n in rows])
        )

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)
