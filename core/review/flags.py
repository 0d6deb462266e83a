"""Scoring each frame of a video for how much is probably wrong in it, with the reason."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.evaluation.pck import ReferenceLengths
from core.media.source import MediaInfo
from core.pose.arrays import Floats, Ints, Mask
from core.pose.detections import Detections
from core.pose.final import final_poses
from core.pose.geometry import diameter, has_position
from core.pose.labels import FrameLabels, Labels, Origin, State
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Track
from core.review.motion import SWAP_FRAMES, find_jumps, find_swaps, runs, unswapped
from core.review.shape import ShapeModel

CLEAR = 0.5
"""One finding of this weight flags a frame. Its score, the sum of all, is roughly its number of wrong points."""
CHUNK_FRAMES = 20 * SWAP_FRAMES
"""A long video is checked this many frames at a time."""
_LOST_FRAMES = 30
"""A longer run without an animal is taken to be empty."""
_SURE, _FAR = 0.9, 4
"""A label is doubted where the model is this sure, and this many PCK thresholds away."""
_DOUBLED = 0.002
"""In animal sizes."""


class _Cause(IntEnum):
    UNSURE, LEAST_SURE, LOST, OTHERS, LONG, SHORT, SWAPPED, JUMP, DOUBLED, ELSEWHERE = range(10)


_REASONS = {
    _Cause.UNSURE: "Low confidence in {a} ({sure:.0%})",
    _Cause.LEAST_SURE: "Least sure of {a} ({sure:.0%})",
    _Cause.LOST: "No animal found",
    _Cause.OTHERS: "Another animal is in view",
    _Cause.LONG: "{a} to {b} is unusually long",
    _Cause.SHORT: "{a} to {b} is unusually short",
    _Cause.SWAPPED: "{a} and {b} look swapped",
    _Cause.JUMP: "{a} jumps",
    _Cause.DOUBLED: "{a} and {b} are on one spot",
    _Cause.ELSEWHERE: "the model is sure {a} is elsewhere",
}
_FLAG = np.dtype([("score", "f4"), ("weight", "f4"), ("cause", "u1"), ("points", "i2", 2), ("track", "i8")])
"""A frame's score, and its strongest finding."""


class Reason(NamedTuple):
    text: str
    keypoint: int | None
    """The position in the skeleton of the one to look at."""
    track: int


@dataclass(frozen=True, eq=False)
class Flags:
    """A row for each frame, of either the labels or the predictions."""

    rows: NDArray[Any]
    of_labels: bool

    @staticmethod
    def none(frames: int, of_labels: bool) -> "Flags":
        return Flags(np.zeros(frames, _FLAG), of_labels)

    @property
    def scores(self) -> Floats:
        return self.rows["score"]

    @property
    def flagged(self) -> Mask:
        return self.rows["weight"] >= CLEAR

    def __getitem__(self, rows: slice) -> "Flags":
        return Flags(self.rows[rows], self.of_labels)

    def reason(self, row: int, skeleton: Skeleton, tracks: Mapping[int, Track]) -> Reason:
        _, weight, cause, (a, b), track = self.rows[row].tolist()
        text = _REASONS[cause].format(a=skeleton.names[a], b=skeleton.names[b], sure=1 - weight)
        name = (tracks.get(track) or Track.default(track)).name if track > MAIN_TRACK else ""
        whose = (f"Label of {name}" if name else "Label") if self.of_labels else name
        return Reason(f"{whose}: {text}" if whose else text, None if a < 0 else int(a), track)

    def add(self, rows: Ints, track: int, cause: int | Ints, weights: Floats, points: Ints) -> None:
        """`weights` are (rows, findings), and `points` (findings, 2) or (rows, findings, 2). Rows must not repeat."""
        if not weights.size:
            return
        weights = np.where(weights >= CLEAR, weights, 0) if self.of_labels else weights
        each = np.arange(len(rows)), weights.argmax(axis=1)
        found = np.empty(len(rows), _FLAG)
        found["weight"], found["cause"], found["track"] = weights[each], cause, track
        found["points"] = np.broadcast_to(points, (*weights.shape, 2))[each]
        scores, stronger = self.scores[rows] + weights.sum(axis=1), found["weight"] > self.rows["weight"][rows]
        self.rows[rows[stronger]], self.scores[rows] = found[stronger], scores


class _Series(NamedTuple):
    """One track's rows of a table, or untracked ones from different frames."""

    track: int
    table: PoseTable
    open: Mask
    """(rows,): those that can be flagged."""


class PoseChecker:
    """Finds faults, by what a project's labels say that the animal looks like."""

    def __init__(self, skeleton: Skeleton, labels: Labels) -> None:
        poses = [p.only(p.trained) for frames in labels.values() for found in frames.values() for p in found.poses]
        self.skeleton = skeleton
        self._shape = ShapeModel(skeleton, np.array(poses, np.float32).reshape(-1, len(skeleton), 2))
        self._tolerance = skeleton.threshold * ReferenceLengths(skeleton, labels).median
        self._each = np.arange(len(skeleton)).repeat(2).reshape(-1, 2)

    def check(self, labels: Mapping[int, FrameLabels], found: Detections, info: MediaInfo) -> tuple[Flags, Flags]:
        """The flags of the labels and of the predictions, for `found.frames`. `labels` are of those frames too.

        An animal that has labels to train on is judged by those alone.
        """
        final, start = final_poses(labels, found.table), found.frames.start
        table = replace(final.table, frame=final.table.frame - start)
        labelled = (table.state == State.VISIBLE) | (table.state == State.OCCLUDED)
        keyed = (labelled & (table.origin != Origin.INTERPOLATED) & (table.origin != Origin.PROPAGATED)).any(axis=1)
        breaks = [frame - start for frame in info.breaks if frame in found.frames]
        of_labels, of_model = (Flags.none(len(found.frames), kind) for kind in (True, False))

        own = replace(table, xy=np.where(labelled[..., None], table.xy, np.nan)).rows(keyed)
        for series in _series(own, np.ones(len(own), np.bool_)):
            self._in_frame(of_labels, series, info.consecutive)
            self._in_time(of_labels, series, info.consecutive, breaks)
            self._doubled(of_labels, series)
        self._contradicted(of_labels, own, final.detection[keyed], found)

        predicted = (final.detection >= 0) & ~keyed
        for series in _series(table, predicted) if predicted.any() else ():
            self._unsure(of_model, series)
            self._in_frame(of_model, series, info.consecutive)
            self._in_time(of_model, series, info.consecutive, breaks)
        settled = [frame - start for frame, stored in labels.items() if stored.trainable]
        self._missed(of_model, table, found, settled, info.consecutive)
        return of_labels, of_model

    def _unsure(self, flags: Flags, series: _Series) -> None:
        table = series.table.rows(series.open)
        doubt = np.where(table.origin == Origin.PREDICTED, 1 - table.confidence, 0)
        cause = np.where(doubt.max(axis=1) > 1 - _SURE, _Cause.UNSURE, _Cause.LEAST_SURE)
        flags.add(table.frame, series.track, cause, doubt, self._each)

    def _missed(self, flags: Flags, table: PoseTable, found: Detections, settled: list[int], consecutive: bool) -> None:
        there = np.zeros(len(found.frames), np.bool_)
        there[table.frame] = True
        lost, others = found.done & ~there, found.others.copy()
        for run in runs(lost) if consecutive else ():
            between = run.start > 0 and run.stop < len(there) and there[run.start - 1] and there[run.stop]
            lost[run.start : run.stop] = between and len(run) <= _LOST_FRAMES
        lost[settled] = others[settled] = False
        for cause, weight, frames in ((_Cause.LOST, 2, lost), (_Cause.OTHERS, 0.1, others)):
            rows = np.flatnonzero(frames)
            flags.add(rows, UNTRACKED, cause, np.full((len(rows), 1), weight), np.array([[-1, -1]]))

    def _in_frame(self, flags: Flags, series: _Series, consecutive: bool) -> None:
        shape, table = self._shape, series.table.rows(series.open)
        if shape.links:
            strain = shape.strain(series.table.xy, one_animal=consecutive and series.track != UNTRACKED)[series.open]
            link = np.abs(strain).argmax(axis=1)[:, None]
            worst = np.take_along_axis(strain, link, axis=1)
            # A length counts for a little as it nears the limit, and for a whole point well past it.
            weight = np.interp(np.abs(worst), (0.4, 1, 2), (0, CLEAR, 1))
            cause = np.where(worst[:, 0] > 0, _Cause.LONG, _Cause.SHORT)
            flags.add(table.frame, series.track, cause, weight, np.array(shape.links)[link])
        mirrored = 2.0 * (shape.mirrored(table.xy) > 0)
        flags.add(table.frame, series.track, _Cause.SWAPPED, mirrored, np.array(list(shape.sides)))

    def _in_time(self, flags: Flags, series: _Series, consecutive: bool, breaks: list[int]) -> None:
        table, pairs = series.table, self.skeleton.columns(self.skeleton.pairs)
        if not consecutive or series.track == UNTRACKED or not (size := _size(table.xy)) > 0:
            return
        span = range(table.frame[0], table.frame[-1] + 1)
        xy = table.spread(table.xy, span, [series.track])[:, 0]
        # Nothing moves smoothly from one shot into the next.
        xy[[frame - span.start for cut in breaks for frame in (cut - 1, cut) if frame in span]] = np.nan
        swaps = find_swaps(xy, pairs, size)
        jumps, frames = find_jumps(unswapped(xy, pairs, swaps), size), table.frame[series.open]
        flags.add(frames, series.track, _Cause.SWAPPED, 2.0 * swaps[frames - span.start], np.array(pairs))
        flags.add(frames, series.track, _Cause.JUMP, 1.0 * jumps[frames - span.start], self._each)

    def _doubled(self, flags: Flags, series: _Series) -> None:
        """Two points on one spot. A pair may really coincide, seen from the side."""
        xy, pairs = series.table.xy, {frozenset(pair) for pair in self.skeleton.columns(self.skeleton.pairs)}
        links, least = np.full((len(xy), 1, 2), -1), _DOUBLED * _size(xy)
        for b in range(1, xy.shape[1]):
            close = np.linalg.norm(xy[:, :b] - xy[:, b, None], axis=-1) < least
            for row, a in np.argwhere(close).tolist():
                if frozenset((a, b)) not in pairs:
                    links[row] = a, b
        flags.add(series.table.frame, series.track, _Cause.DOUBLED, 1.0 * (links[..., 0] >= 0), links)

    def _contradicted(self, flags: Flags, labels: PoseTable, partners: Ints, found: Detections) -> None:
        usable = (partners >= 0) & ~found.others[labels.frame]
        labels, theirs = labels.rows(usable), found.table.rows(partners[usable])
        far = np.linalg.norm(theirs.xy - labels.xy, axis=-1) > _FAR * self._tolerance
        doubted = replace(labels, confidence=1.0 * (far & (theirs.confidence > _SURE)))
        for track, table, _ in _series(doubted, np.ones(len(doubted), np.bool_)):
            flags.add(table.frame, track, _Cause.ELSEWHERE, table.confidence, self._each)


def chunks(frames: int) -> list[range]:
    return [range(start, min(start + CHUNK_FRAMES, frames)) for start in range(0, frames, CHUNK_FRAMES)]


def with_context(chunk: range, frames: int) -> tuple[range, slice]:
    """The frames to check for a chunk's sake, since motion needs neighbours, and the chunk's place among them."""
    wider = range(max(chunk.start - SWAP_FRAMES, 0), min(chunk.stop + SWAP_FRAMES, frames))
    return wider, slice(chunk.start - wider.start, chunk.stop - wider.start)


def _series(table: PoseTable, open_: Mask) -> Iterator[_Series]:
    tracks, slots = table.tracks, table.slots()
    order = np.argsort(slots, kind="stable")
    for slot, rows in enumerate(np.split(order, np.flatnonzero(np.diff(slots[order])) + 1)):
        if open_[rows].any():
            yield _Series(tracks[slot] if slot < len(tracks) else UNTRACKED, table.rows(rows), open_[rows])


def _size(xy: Floats) -> float:
    whole = xy[2 * has_position(xy).sum(axis=1) > xy.shape[1]]
    return float(np.median([diameter(pose) for pose in whole[:: len(whole) // 30 + 1]])) if len(whole) else np.nan
