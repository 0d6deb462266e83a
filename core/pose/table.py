"""Many poses as one set of arrays: the form in which labels and predictions enter and leave a project."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.tracks import MAIN_TRACK, UNTRACKED, default_name, in_name_order, track_id

MAX_KEYPOINTS = 500
MAX_FRAME = 50_000_000
MAX_ANIMALS = 100
MAX_PIXELS = 1e7
MAX_CELLS = 200_000_000
"""Poses times keypoints, in one file."""
_COLUMNS = "frame", "track", "xy", "state", "origin", "confidence", "score", "source"


@dataclass(frozen=True, eq=False)
class PoseTable:
    """A row for each animal in each frame, in the order of the frames."""

    frame: Ints
    track: Ints
    """A track's id, at most once in a frame, or UNTRACKED."""
    xy: Floats
    """(rows, keypoints, 2); NaN for no position."""
    state: Ints
    origin: Ints
    confidence: Floats
    """(rows, keypoints); 1 for labels."""
    score: Floats
    """(rows,): how sure the model is of the animal as a whole; 1 for labels."""
    source: Ints
    """As `Pose.source`."""
    names: Mapping[int, str] = field(default_factory=dict)
    """By track id. A track that is not in it has its default name."""

    @staticmethod
    def of(
        frame: Ints | Sequence[int],
        xy: Floats,
        *,
        state: Ints | None = None,
        origin: Ints | None = None,
        confidence: Floats | None = None,
        score: Floats | Sequence[float] | None = None,
        track: Ints | Sequence[int] | None = None,
        names: Sequence[str] = (),
    ) -> "PoseTable":
        """From a file's rows, in any order. Those without a position are dropped.

        Without `state`, a point is visible, or absent where it has no position. Raises ValueError past a limit.
        `track` is the file's number for each row's animal, from 0, or UNTRACKED; `names[n]` is what it calls number n.
        Without `score`, it is the mean confidence of the row's points.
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
        mean = sure.sum(axis=1) / known.sum(axis=1).clip(min=1)
        table = PoseTable(
            frames,
            np.full_like(frames, UNTRACKED) if track is None else np.asarray(track, np.int64),
            np.where(known[..., None], xy, np.nan).astype(np.float32, copy=False),
            state.astype(np.uint8),
            np.full(known.shape, Origin.IMPORTED, np.uint8) if origin is None else origin.astype(np.uint8),
            sure.astype(np.float32),
            (mean if score is None else np.where(np.isnan(score), mean, score)).astype(np.float32),
            np.zeros_like(frames),
        ).with_positions()
        order = np.lexsort((table.track, table.frame))
        return (table if (np.diff(order) > 0).all() else table.rows(order))._identified(names)

    def _identified(self, names: Sequence[str]) -> "PoseTable":
        """With track ids in place of a file's own numbers."""
        numbers, rows = np.unique(self.track, return_inverse=True)
        given = {n: names[n].strip() for n in numbers.tolist() if 0 <= n < len(names) and names[n].strip()}
        # Trackers break a lone animal's path into many tracks, and number them.
        named = {id_: name for name in given.values() if (id_ := track_id(name)) != UNTRACKED}
        chosen = {name for name in named.values() if not re.fullmatch(r"track[ _]?[0-9]+", name, re.IGNORECASE)}
        numbered = any(re.fullmatch(r"animal([2-9]|[1-9][0-9]+)", name) for name in chosen)
        if len(chosen) <= 1 and not numbered and np.diff(self.frame).all():
            own = dict.fromkeys([MAIN_TRACK], *chosen) if chosen else {}
            return replace(self, track=np.full_like(self.frame, MAIN_TRACK), names=own)
        count = np.cumsum(numbers >= 0).tolist()
        ids = [
            UNTRACKED if n < 0 else track_id(given[n]) if n in given else rank
            for n, rank in zip(numbers.tolist(), count, strict=True)
        ]
        table = replace(self, track=np.array(ids, np.int64)[rows], names=named)
        return table.without_repeats()

    @staticmethod
    def empty(keypoints: int = 0) -> "PoseTable":
        none, xy = np.empty(0, np.int64), np.empty((0, keypoints, 2), np.float32)
        return PoseTable.detections(none, none, xy, np.empty((0, keypoints), np.float32), np.empty(0, np.float32))

    @staticmethod
    def from_frames(frames: Mapping[int, FrameLabels], keypoints: int) -> "PoseTable":
        """Unlabelled points lose the predictions that are kept in them."""
        rows = [(frame, pose) for frame in sorted(frames) for pose in frames[frame].poses]
        xy = np.array([pose.xy for _, pose in rows], np.float32).reshape(-1, keypoints, 2)
        state = np.array([pose.state for _, pose in rows], np.uint8).reshape(-1, keypoints)
        origin = np.array([pose.origin for _, pose in rows], np.uint8).reshape(-1, keypoints)
        xy[state == State.UNLABELLED] = np.nan
        keys = [(frame, pose.track, pose.source) for frame, pose in rows]
        numbers, tracks, sources = np.array(keys, np.int64).reshape(-1, 3).T
        sure, scores = has_position(xy).astype(np.float32), np.ones(len(rows), np.float32)
        return PoseTable(numbers, tracks, xy, state, origin, sure, scores, sources).with_positions()

    @staticmethod
    def detections(frame: Ints, track: Ints, xy: Floats, confidence: Floats, score: Floats) -> "PoseTable":
        """From rows that are in order and have their track ids already."""
        origin = np.where(np.isnan(xy[..., 0]), np.uint8(Origin.NONE), np.uint8(Origin.PREDICTED))
        return PoseTable(frame, track, xy, np.zeros_like(origin), origin, confidence, score, np.zeros_like(frame))

    @staticmethod
    def stacked(tables: Sequence["PoseTable"]) -> "PoseTable":
        """One after the other, whatever their frames."""
        filled = [table for table in tables if len(table)] or tables[:1]
        names = {track: name for table in tables for track, name in table.names.items()}
        if len(filled) == 1:
            return replace(filled[0], names=names)
        columns = {name: np.concatenate([getattr(table, name) for table in filled]) for name in _COLUMNS}
        return PoseTable(**columns, names=names)

    @staticmethod
    def joined(tables: Sequence["PoseTable"]) -> "PoseTable":
        """The tables must not share a frame."""
        return PoseTable.stacked(tables).sorted()

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def placed(self) -> Mask:
        """(rows, keypoints)."""
        return has_position(self.xy)

    @property
    def points(self) -> int:
        return int(self.placed.sum())

    @cached_property
    def tracks(self) -> list[int]:
        """The ids of those that have a row, in the order of their names."""
        return in_name_order(np.unique(self.track[self.track != UNTRACKED]).tolist(), self.names)

    def name(self, track: int) -> str:
        """Empty for UNTRACKED."""
        return self.names.get(track) or default_name(track)

    @property
    def most_untracked(self) -> int:
        """In any one frame."""
        return int(np.unique(self.frame[self.track == UNTRACKED], return_counts=True)[1].max(initial=0))

    def slots(self, tracks: Sequence[int] | None = None) -> Ints:
        """Each row's place along an axis of animals: `tracks` first, then the untracked of its frame.

        It is -1 for any other track. A place after the tracks' is not the same animal from frame to frame.
        """
        places = {track: place for place, track in enumerate(self.tracks if tracks is None else tracks)}
        ids, rows = np.unique(self.track, return_inverse=True)
        slots = np.array([places.get(track, -1) for track in ids.tolist()], np.int64)[rows]
        frames = self.frame[loose := self.track == UNTRACKED]
        slots[loose] = len(places) + np.arange(len(frames)) - np.searchsorted(frames, frames)
        return slots

    def spread(self, column: NDArray[Any], frames: range, tracks: Sequence[int], untracked: int = 0) -> NDArray[Any]:
        """One of the table's arrays as (frames, animals, ...), with NaN, or 0 for integers, where it has no row.

        The animals are `tracks`, and then this many places for untracked poses.
        """
        shape = len(frames), len(tracks) + untracked, *column.shape[1:]
        whole, slots = np.full(shape, np.nan if column.dtype.kind == "f" else 0, column.dtype), self.slots(tracks)
        kept = (slots >= 0) & (slots < shape[1]) & (self.frame >= frames.start) & (self.frame < frames.stop)
        whole[self.frame[kept] - frames.start, slots[kept]] = column[kept]
        return whole

    @property
    def animals(self) -> int:
        """How many places `slots` uses."""
        return max(len(self.tracks) + self.most_untracked, 1)

    @cached_property
    def frames(self) -> Mapping[int, FrameLabels]:
        return _Frames(self)

    def rows(self, chosen: Mask | Ints | slice) -> "PoseTable":
        if isinstance(chosen, np.ndarray) and chosen.dtype == np.bool_ and chosen.all():
            return self
        return PoseTable(**{name: getattr(self, name)[chosen] for name in _COLUMNS}, names=self.names)

    def during(self, frames: range) -> "PoseTable":
        return self.rows(slice(*np.searchsorted(self.frame, (frames.start, frames.stop))))

    def with_positions(self) -> "PoseTable":
        return self.rows(np.asarray(self.placed.any(axis=1)))

    def sorted(self) -> "PoseTable":
        return self if (np.diff(self.frame) >= 0).all() else self.rows(np.argsort(self.frame, kind="stable"))

    def without_repeats(self) -> "PoseTable":
        """Where a frame has a track more than once, all but the first of those rows become untracked."""
        order, track = np.lexsort((self.track, self.frame)), self.track.copy()
        track[order[1:][(np.diff(self.frame[order]) == 0) & (np.diff(track[order]) == 0)]] = UNTRACKED
        return replace(self, track=track)

    def on_tracks(self, ids: Mapping[int, int]) -> "PoseTable":
        """With these tracks under new ids."""
        old, rows = np.unique(self.track, return_inverse=True)
        track = np.array([ids.get(id_, id_) for id_ in old.tolist()], np.int64)[rows]
        names = {ids.get(id_, id_): name for id_, name in self.names.items()}
        return replace(self, track=track, names=names).without_repeats()

    def on_frames(self, numbers: Mapping[int, int]) -> "PoseTable":
        """Only these frames, each under its new number."""
        new = np.array([numbers.get(frame, -1) for frame in self.frame.tolist()], np.int64)
        return replace(self, frame=new).rows(new >= 0).sorted().without_repeats()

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
        return table.with_positions()


class _Frames(Mapping[int, FrameLabels]):
    """Makes a frame's labels when they are asked for: a million points as objects would fill the memory."""

    def __init__(self, table: PoseTable) -> None:
        numbers, starts = np.unique(table.frame, return_index=True)
        self._numbers, self._starts = numbers.tolist(), [*starts.tolist(), len(table)]
        self._arrays = table.xy, table.state, table.origin, table.source, table.track

    def __getitem__(self, frame: int) -> FrameLabels:
        at = bisect_left(self._numbers, frame)
        if at == len(self._numbers) or self._numbers[at] != frame:
            raise KeyError(frame)
        rows = range(self._starts[at], self._starts[at + 1])
        xy, state, origin, source, track = self._arrays
        return FrameLabels(tuple([Pose(xy[n], state[n], origin[n], source.item(n), track.item(n)) for n in rows]))

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)
