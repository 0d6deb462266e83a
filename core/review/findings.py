"""What is probably wrong with each animal in each frame, and how to say it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.pose.arrays import Floats, Ints, Mask
from core.pose.identity import centres
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, Track

CLEAR = 0.5
"""One finding of this weight flags an animal. Its score, the sum of all, is roughly its number of wrong points."""


class Cause(IntEnum):
    UNSURE, LEAST_SURE, OTHERS, LONG, SHORT, SWAPPED, JUMP, ON_PARTNER, GAP, ONE_SPOT, ELSEWHERE = range(11)
    LOST, MISSING, TOO_FEW, TWICE = range(11, 15)


_REASONS = {
    Cause.UNSURE: "Low confidence in {a} ({sure:.0%})",
    Cause.LEAST_SURE: "Least sure of {a} ({sure:.0%})",
    Cause.OTHERS: "Another animal is in view",
    Cause.LONG: "{a} is too far from {b}",
    Cause.SHORT: "{a} is too close to {b}",
    Cause.SWAPPED: "{a} and {b} look swapped",
    Cause.JUMP: "{a} jumps",
    Cause.ON_PARTNER: "{a} has slipped onto {b}",
    Cause.GAP: "{a} drops out here",
    Cause.ONE_SPOT: "{a} and {b} are on one spot",
    Cause.ELSEWHERE: "the model is sure {a} is elsewhere",
    Cause.LOST: "No animal found",
    Cause.MISSING: "Goes missing here",
    Cause.TOO_FEW: "An animal seems to be missing",
    Cause.TWICE: "Two poses on one animal",
}
_FLAG = np.dtype(
    [
        *[("frame", "i4"), ("track", "i8"), ("centre", "f4", 2)],
        *[("score", "f4"), ("weight", "f4"), ("cause", "u1"), ("points", "i2", 2), ("of_labels", "?")],
    ]
)
"""Which animal it is; then its score, and its strongest finding."""
NO_POINTS = np.array([[-1, -1]])


class Reason(NamedTuple):
    text: str
    keypoint: int | None
    """The position in the skeleton of the one to look at."""
    track: int
    centre: tuple[float, float] | None
    """Where the animal is, or was last seen."""


@dataclass(frozen=True, eq=False)
class Flags:
    """A row for each animal and frame with a finding, in the order of the frames."""

    rows: NDArray[Any]

    @staticmethod
    def joined(parts: Iterable["Flags"]) -> "Flags":
        """The parts must be in order, and share no frame."""
        return Flags(np.concatenate([np.empty(0, _FLAG), *(part.rows for part in parts)]))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | Mask) -> "Flags":
        return Flags(self.rows[rows])

    @property
    def frames(self) -> Ints:
        return self.rows["frame"]

    @property
    def tracks(self) -> Ints:
        return self.rows["track"]

    @property
    def scores(self) -> Floats:
        return self.rows["score"]

    @property
    def flagged(self) -> Mask:
        return self.rows["weight"] >= CLEAR

    @property
    def dismissible(self) -> Mask:
        """Findings that a person answers by looking: of a label, or of the number of animals."""
        return np.asarray(self.rows["of_labels"] | (self.rows["cause"] >= Cause.MISSING))

    def during(self, frames: range) -> "Flags":
        return self[slice(*np.searchsorted(self.frames, (frames.start, frames.stop)))]

    def reason(self, row: int, skeleton: Skeleton, tracks: Mapping[int, Track]) -> Reason:
        _, track, centre, _, weight, cause, (a, b), of_labels = self.rows[row].tolist()
        text = _REASONS[cause].format(a=skeleton.titles[a], b=skeleton.titles[b], sure=1 - weight)
        name = (tracks.get(track) or Track.default(track)).name if track > MAIN_TRACK else ""
        whose = (f"Label of {name}" if name else "Label") if of_labels else name
        place = (float(centre[0]), float(centre[1])) if np.isfinite(centre).all() else None
        return Reason(f"{whose}: {text}" if whose else text, None if a < 0 else int(a), track, place)


class Findings:
    """Gathers what the checks find, in either the labels or the predictions."""

    def __init__(self, of_labels: bool) -> None:
        self._of_labels = of_labels
        self._found = [np.empty(0, _FLAG)]

    def add(self, table: PoseTable, cause: int | Ints, weights: Floats, points: Ints = NO_POINTS) -> None:
        """`weights` are (rows, findings), and `points` (findings, 2) or (rows, findings, 2)."""
        if not weights.size:
            return
        weights = np.where(weights >= CLEAR, weights, 0) if self._of_labels else weights
        rows = np.flatnonzero(weights.any(axis=1))
        strongest = rows, weights[rows].argmax(axis=1)
        found = self._new(table.frame[rows], table.track[rows], np.broadcast_to(cause, len(table))[rows])
        found["centre"], found["points"] = (
            centres(table.xy[rows]),
            np.broadcast_to(points, (*weights.shape, 2))[strongest],
        )
        found["weight"], found["score"] = weights[strongest], weights[rows].sum(axis=1)

    def add_frames(self, frames: Ints, track: int, cause: Cause, weight: float) -> None:
        """A finding that has no pose."""
        found = self._new(frames, track, cause)
        found["centre"], found["points"], found["weight"], found["score"] = np.nan, -1, weight, weight

    def _new(self, frames: Ints, tracks: int | Ints, cause: int | Ints) -> NDArray[Any]:
        self._found.append(found := np.empty(len(frames), _FLAG))
        found["frame"], found["track"], found["cause"], found["of_labels"] = frames, tracks, cause, self._of_labels
        return found

    @staticmethod
    def summed(*sources: "Findings") -> Flags:
        """Each animal's findings as one row. Untracked animals are told apart by their places."""
        rows = np.concatenate([part for source in sources for part in source._found])
        animal = *np.nan_to_num(rows["centre"]).T, rows["of_labels"], rows["track"], rows["frame"]
        # A fault that can be named says more than the low confidence that often comes with it.
        named = (rows["weight"] >= CLEAR) & (rows["cause"] != Cause.UNSURE)
        order = np.lexsort((-rows["weight"], ~named, *animal))
        first = np.ones(len(rows), np.bool_)
        first[1:] = np.any([key[order[1:]] != key[order[:-1]] for key in animal], axis=0)
        strongest = rows[order[first]]
        strongest["score"] = np.add.reduceat(rows["score"][order], np.flatnonzero(first))
        return Flags(strongest)
