"""In which frames each track has a pose. It is kept as runs of frames, so many tracks of a long video stay small."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from core.pose.arrays import Floats, Ints
from core.pose.table import PoseTable


@dataclass(frozen=True, eq=False)
class Presence:
    runs: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))
    """(runs, 3): the track, the first frame, and the frame after the last. Each track's are in order."""

    @staticmethod
    def of(table: PoseTable) -> Presence:
        order = np.lexsort((table.frame, table.track))
        track, frame = table.track[order], table.frame[order]
        first = np.ones(len(order), np.bool_)
        first[1:] = (np.diff(track) != 0) | (np.diff(frame) > 1)
        return Presence(np.column_stack([track[first], frame[first], frame[np.roll(first, -1)] + 1]))

    @staticmethod
    def joined(parts: Iterable[Presence]) -> Presence:
        """The parts must be in the order of their frames."""
        return Presence(np.concatenate([Presence().runs, *(part.runs for part in parts)]))

    @property
    def tracks(self) -> list[int]:
        return list(np.unique(self.runs[:, 0]).tolist())

    def shares(self, track: int, edges: Ints) -> Floats:
        """Of the frames between each edge and the next, the share in which the track has a pose."""
        runs = self.runs[self.runs[:, 0] == track, 1:]
        if not len(runs):
            return np.zeros(len(edges) - 1)
        so_far = np.concatenate([[0], np.cumsum(runs[:, 1] - runs[:, 0])]).repeat(2)[1:-1]
        return np.asarray(np.diff(np.interp(edges, runs.ravel(), so_far)) / np.diff(edges))
