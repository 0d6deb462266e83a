"""Scoring each animal in each frame of a video for how much is probably wrong in it, with the reason."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.evaluation.pck import ReferenceLengths
from core.media.source import MediaInfo
from core.pose.anatomy import partners
from core.pose.arrays import Floats, Ints, Mask
from core.pose.detections import Detections
from core.pose.final import final_poses
from core.pose.geometry import diameter, has_position
from core.pose.labels import FrameLabels, Labels, Origin, State
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from core.review import headcount
from core.review.findings import CLEAR, Cause, Findings, Flags
from core.review.motion import SWAP_FRAMES, find_gaps, find_jumps, find_swaps, unswapped
from core.review.shape import ShapeModel

CHUNK_FRAMES = 20 * SWAP_FRAMES
"""A long video is checked this many frames at a time."""
_LONG_ABSENCE = 15
"""An animal that is missing for this many frames counts as wrong in every point. A flicker counts for less."""
_SURE, _FAR = 0.9, 4
"""A label is doubted where the model is this sure, and this many PCK thresholds away."""
_ONE_SPOT, _ON_PARTNER = 0.002, 0.03
"""In animal sizes."""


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
        self._partners = partners(skeleton)

    def check(self, labels: Mapping[int, FrameLabels], found: Detections, info: MediaInfo) -> Flags:
        """The flags of the labels and of the predictions, for `found.frames`. `labels` are of those frames too.

        An animal that has labels to train on is judged by those alone.
        """
        final = final_poses(labels, found.table)
        table, of_labels, of_model = final.table, Findings(of_labels=True), Findings(of_labels=False)
        labelled = (table.state == State.VISIBLE) | (table.state == State.OCCLUDED)
        keyed = (labelled & (table.origin != Origin.INTERPOLATED) & (table.origin != Origin.PROPAGATED)).any(axis=1)

        own = replace(table, xy=np.where(labelled[..., None], table.xy, np.nan)).rows(keyed)
        for series in _series(own, np.ones(len(own), np.bool_)):
            self._in_frame(of_labels, series, info.consecutive)
            self._in_time(of_labels, series, info)
            self._on_one_spot(of_labels, series)
        self._contradicted(of_labels, own, final.detection[keyed], found)

        predicted = (final.detection >= 0) & ~keyed
        for series in _series(table, predicted) if predicted.any() else ():
            self._unsure(of_model, series)
            self._dropouts(of_model, series, info.consecutive)
            self._in_frame(of_model, series, info.consecutive)
            self._in_time(of_model, series, info)
        self._missed(of_model, table, keyed, labels, found, info.consecutive)

        twice = headcount.doubles(table, table.score + keyed)
        for findings, rows in ((of_labels, twice & keyed), (of_model, twice & predicted)):
            findings.add(table.rows(rows), Cause.TWICE, np.full((rows.sum(), 1), len(self.skeleton)))
        return Findings.summed(of_labels, of_model)

    def _unsure(self, findings: Findings, series: _Series) -> None:
        table = series.table.rows(series.open)
        doubt = np.where(table.origin == Origin.PREDICTED, 1 - table.confidence, 0)
        cause = np.where(doubt.max(axis=1) > 1 - _SURE, Cause.UNSURE, Cause.LEAST_SURE)
        findings.add(table, cause, doubt, self._each)

    def _missed(
        self,
        findings: Findings,
        table: PoseTable,
        keyed: Mask,
        labels: Mapping[int, FrameLabels],
        found: Detections,
        consecutive: bool,
    ) -> None:
        start, whole = found.frames.start, len(self.skeleton)
        counts, open_ = np.bincount(table.frame - start, minlength=len(found.frames)), found.done.copy()
        open_[[frame - start for frame, stored in labels.items() if stored.trainable]] = False
        frames = [(Cause.LOST, 2.0, headcount.lost_frames(counts, found.done, consecutive))]
        frames.append((Cause.OTHERS, 0.1, found.others))
        if consecutive and (table.track > MAIN_TRACK).any():
            for series in _series(table, ~keyed & (table.track != UNTRACKED)):
                rows = headcount.last_seen(series.table.frame)
                after = series.table.frame[rows] + 1 - start
                rows = rows[series.open[rows] & open_[after] & (counts[after] > 0)]
                gone, away = series.table.rows(rows), np.diff(series.table.frame)[rows, None] - 1
                weights = np.interp(away, (1, _LONG_ABSENCE), (2, max(whole, 2)))
                findings.add(replace(gone, frame=gone.frame + 1), Cause.MISSING, weights)
        else:
            frames.append((Cause.TOO_FEW, whole, headcount.short_frames(counts, consecutive)))
        for cause, weight, holds in frames:
            findings.add_frames(start + np.flatnonzero(holds & open_), UNTRACKED, cause, weight)

    def _in_frame(self, findings: Findings, series: _Series, consecutive: bool) -> None:
        shape, table = self._shape, series.table.rows(series.open)
        if shape.links:
            strain = shape.strain(series.table.xy, one_animal=consecutive and series.track != UNTRACKED)[series.open]
            link = np.abs(strain).argmax(axis=1)
            worst = np.take_along_axis(strain, link[:, None], axis=1)
            # A length counts for a little as it nears the limit, and for a whole point well past it.
            weight = np.interp(np.abs(worst), (0.4, 1, 2), (0, CLEAR, 1))
            cause = np.where(worst[:, 0] > 0, Cause.LONG, Cause.SHORT)
            self._add_astray(findings, table, cause, weight, shape.culprits(strain, link))
        mirrored = 2.0 * (shape.mirrored(table.xy) > 0)
        findings.add(table, Cause.SWAPPED, mirrored, np.array(list(shape.sides)))

    def _in_time(self, findings: Findings, series: _Series, info: MediaInfo) -> None:
        table, pairs = series.table, self.skeleton.columns(self.skeleton.pairs)
        if not info.consecutive or series.track == UNTRACKED or not (size := _size(table.xy)) > 0:
            return
        span = range(table.frame[0], table.frame[-1] + 1)
        xy = table.spread(table.xy, span, [series.track])[:, 0]
        # Nothing moves smoothly from one shot into the next.
        xy[[frame - span.start for cut in info.breaks for frame in (cut - 1, cut) if frame in span]] = np.nan
        swaps = find_swaps(xy, pairs, size)
        jumps, table = find_jumps(unswapped(xy, pairs, swaps), size), table.rows(series.open)
        findings.add(table, Cause.SWAPPED, 2.0 * swaps[table.frame - span.start], np.array(pairs))
        jumps = jumps[table.frame - span.start]
        suspect = (jumps * (2 - np.nan_to_num(table.confidence))).argmax(axis=1)  # the least sure of several
        self._add_astray(findings, table, Cause.JUMP, 1.0 * jumps, self._each[suspect])

    def _dropouts(self, findings: Findings, series: _Series, consecutive: bool) -> None:
        table = series.table
        if consecutive and series.track != UNTRACKED and not table.placed.all():
            span, open_ = range(table.frame[0], table.frame[-1] + 1), table.rows(series.open)
            gaps = find_gaps(table.spread(table.xy, span, [series.track])[:, 0])[open_.frame - span.start]
            gaps &= open_.state != State.ABSENT
            findings.add(open_, Cause.GAP, CLEAR * gaps, self._each)

    def _add_astray(
        self, findings: Findings, table: PoseTable, cause: int | Ints, weights: Floats, points: Ints
    ) -> None:
        """The first of each row's two `points` is out of place. If it lies on its partner, the reason says so."""
        rows, point = np.arange(len(table)), points[:, 0]
        partner = self._partners[point]
        apart = np.linalg.norm(table.xy[rows, point] - table.xy[rows, partner], axis=1)
        on_partner = (partner != point) & (apart < _ON_PARTNER * _size(table.xy))
        points = np.where(on_partner[:, None], np.column_stack([point, partner]), points)
        findings.add(table, np.where(on_partner, Cause.ON_PARTNER, cause), weights, points[:, None])

    def _on_one_spot(self, findings: Findings, series: _Series) -> None:
        """Two points on one spot. A pair may really coincide, seen from the side."""
        xy, pairs = series.table.xy, {frozenset(pair) for pair in self.skeleton.columns(self.skeleton.pairs)}
        links, least = np.full((len(xy), 1, 2), -1), _ONE_SPOT * _size(xy)
        for b in range(1, xy.shape[1]):
            close = np.linalg.norm(xy[:, :b] - xy[:, b, None], axis=-1) < least
            for row, a in np.argwhere(close).tolist():
                if frozenset((a, b)) not in pairs:
                    links[row] = a, b
        findings.add(series.table, Cause.ONE_SPOT, 1.0 * (links[..., 0] >= 0), links)

    def _contradicted(self, findings: Findings, labels: PoseTable, detections: Ints, found: Detections) -> None:
        usable = (detections >= 0) & ~found.others[labels.frame - found.frames.start]
        labels, theirs = labels.rows(usable), found.table.rows(detections[usable])
        far = np.linalg.norm(theirs.xy - labels.xy, axis=-1) > _FAR * self._tolerance
        findings.add(labels, Cause.ELSEWHERE, 1.0 * (far & (theirs.confidence > _SURE)), self._each)


def chunks(frames: int) -> list[range]:
    return [range(start, min(start + CHUNK_FRAMES, frames)) for start in range(0, frames, CHUNK_FRAMES)]


def with_context(chunk: range, frames: int) -> range:
    """The frames to check for a chunk's sake, since motion needs neighbours."""
    return range(max(chunk.start - SWAP_FRAMES, 0), min(chunk.stop + SWAP_FRAMES, frames))


def _series(table: PoseTable, open_: Mask) -> Iterator[_Series]:
    tracks, slots = table.tracks, table.slots()
    order = np.argsort(slots, kind="stable")
    for slot, rows in enumerate(np.split(order, np.flatnonzero(np.diff(slots[order])) + 1)):
        if open_[rows].any():
            yield _Series(tracks[slot] if slot < len(tracks) else UNTRACKED, table.rows(rows), open_[rows])


def _size(xy: Floats) -> float:
    whole = xy[2 * has_position(xy).sum(axis=1) > xy.shape[1]]
    return float(np.median([diameter(pose) for pose in whole[:: len(whole) // 30 + 1]])) if len(whole) else np.nan
