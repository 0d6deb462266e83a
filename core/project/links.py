"""The result of linking one model's detections in one video. It lies beside them, and linking again replaces it."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from core.pose.arrays import Ints
from core.pose.detections import Detections
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED, Crossing, track_spans


@dataclass(frozen=True, eq=False)
class Links:
    parts: Ints
    """(parts, 4): each prediction file's first frame, end, number of rows and checksum."""
    ids: Ints
    """(tracks, 3): each track's id, first frame and end."""
    track: Ints
    """For each row of the parts in turn, its row of `ids`, or -1."""
    crossings: tuple[Crossing, ...]
    animals: int | None = None
    """The number that the user gave, which also holds for later linkings of this video."""

    @staticmethod
    def of(
        parts: Sequence[Detections], track: Ints, crossings: Iterable[Crossing], animals: int | None = None
    ) -> "Links":
        """`track` has an id for each row of the parts in turn."""
        spans = track_spans(np.concatenate([part.table.frame for part in parts]), track)
        ids = np.array([(id_, span.start, span.stop) for id_, span in spans.items()], np.int64).reshape(-1, 3)
        rows = np.where(track == UNTRACKED, -1, np.searchsorted(ids[:, 0], track)).astype(np.int32)
        keys = [(part.frames.start, part.frames.stop, len(part.table), _checksum(part.table)) for part in parts]
        return Links(np.array(keys, np.int64), ids, rows, tuple(crossings), animals)

    @property
    def ranges(self) -> list[range]:
        return [range(start, stop) for start, stop in self.parts[:, :2].tolist()]

    @cached_property
    def spans(self) -> dict[int, range]:
        return {id_: range(start, stop) for id_, start, stop in self.ids.tolist()}

    def apply(self, part: Detections) -> Detections:
        """A whole part with its linked tracks. One that was predicted after the linking keeps its own."""
        key = part.frames.start, part.frames.stop, len(part.table), _checksum(part.table)
        if (first := self._first_rows.get(key)) is None:
            return part
        track = np.append(self.ids[:, 0], UNTRACKED)[self.track[first : first + len(part.table)]]
        return replace(part, table=replace(part.table, track=track))

    @cached_property
    def _first_rows(self) -> Mapping[tuple[int, ...], int]:
        firsts = self.parts[:, 2].cumsum() - self.parts[:, 2]
        return dict(zip(map(tuple, self.parts.tolist()), firsts.tolist(), strict=True))

    def write(self, file: Any) -> None:
        file["parts"], file["ids"], file["track"] = self.parts, self.ids, self.track
        file["crossings"] = np.frombuffer(msgspec.json.encode(self.crossings), np.uint8)
        file.attrs["animals"] = self.animals or 0

    @staticmethod
    def read(file: Any) -> "Links":
        crossings = msgspec.json.decode(file["crossings"][:].tobytes(), type=tuple[Crossing, ...])
        return Links(file["parts"][:], file["ids"][:], file["track"][:], crossings, int(file.attrs["animals"]) or None)


def _checksum(table: PoseTable) -> int:
    """Of the frames and scores, which stay the same when the skeleton gains keypoints."""
    return zlib.crc32(table.score.astype(np.float32).tobytes(), zlib.crc32(table.frame.astype(np.int64).tobytes()))
