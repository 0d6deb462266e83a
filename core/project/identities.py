"""Reading one model's detections of a video under their identities: linked, and then edited by a person."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, lru_cache

from core.pose.detections import Detections, overlap
from core.pose.table import PoseTable
from core.pose.track_edits import Anchor, Sighting, TrackEdits, TrackMap
from core.pose.tracks import UNTRACKED, Crossing, track_spans
from core.project.project import Project
from core.project.records import Video

_NEARBY = (0, 1, -1, 2, -2, 3, -3, 4, -4)
"""A new model may miss an anchored animal in the very frame."""
_CHECKED_FRAMES = 15
"""A crossing counts as checked if a person judged its animals within this many frames of it."""


class VideoIdentities:
    """As they were when it was made. It keeps no connection, so it can be handed to another thread.

    With `model=None` there are no detections. With `edited=False`, a person's edits are left out.
    """

    def __init__(self, project: Project, video: Video, model: str | None, *, edited: bool = True) -> None:
        self._store, self._video, self._model = project.predictions, video, model or ""
        self.parts = self._store.parts(model, video) if model else []
        self.linking = self._store.linking(self._model, video)
        """Changes whenever `linked_part` would give something else."""
        self.links = self._store.links(model, video) if self.parts and model else None
        self.edits = project.track_edits(video.id) if edited else TrackEdits()
        self._read: dict[range, Detections] = {}

    def linked_part(self, part: range) -> Detections:
        """One of `parts`, before a person's edits."""
        found = self._store.read_part(self._model, self._video, part)
        found = self.links.apply(found) if self.links else found
        removed = self._store.skeleton and self._store.skeleton.removed
        return replace(found, table=found.table.with_positions()) if removed else found

    def linked(self, frames: range) -> Detections:
        first = bisect_right(self.parts, frames.start, key=lambda part: part.stop)
        wanted = self.parts[first : bisect_left(self.parts, frames.stop, key=lambda part: part.start)]
        # The files of the last call are kept, since the next range usually begins in one of them.
        self._read = {part: self._read.get(part) or self.linked_part(part) for part in wanted if overlap(part, frames)}
        return Detections.gather(self._read.values(), frames, self._store.keypoints)

    def shown(self, frames: range) -> Detections:
        found = self.linked(frames)
        return replace(found, table=self.map.apply(found.table))

    @cached_property
    def map(self) -> TrackMap:
        """The first use reads the detections at each edit, unless this process has done so before."""
        pins, removals = self.edits.pins, self.edits.removals
        anchors = {pin.anchor for pin in pins} | {own.anchor for own in removals if own.stop - own.start > 1}
        if not anchors:
            return TrackMap.of(self.edits, {}, {}, ())
        known = self._memo.sightings
        for anchor in sorted((anchor for anchor in anchors if anchor not in known), key=lambda anchor: anchor.frame):
            known[anchor] = self._sight(anchor)
        sightings = {anchor: seen for anchor in anchors if (seen := known[anchor]) and seen.linked in self.spans}
        return TrackMap.of(self.edits, sightings, self.spans, self.links.crossings if self.links else ())

    @cached_property
    def crossings(self) -> list[Crossing]:
        """In the order of their frames, with the tracks as they are shown. Each still concerns a track that is."""
        judged = defaultdict(list)
        for frame, track in sorted((pin.checked, pin.track) for pin in self.edits.pins if pin.checked is not None):
            judged[track].append(frame)
        shown = []
        for crossing in self.links.crossings if self.links else ():
            left = [
                linked
                for linked in crossing.tracks
                if not any(crossing.frame in frames for frames in self.map.removed.get(linked, ()))
            ]
            tracks = tuple(sorted({self.map.naming(linked, crossing.frame).track for linked in left}))
            if len(tracks) >= min(len(crossing.tracks), 2):
                start, stop = crossing.start - _CHECKED_FRAMES, crossing.stop + _CHECKED_FRAMES
                checked = all(bisect_left(judged[own], start) < bisect_left(judged[own], stop) for own in tracks)
                shown.append(replace(crossing, tracks=tracks, checked=checked))
        return shown

    @cached_property
    def spans(self) -> dict[int, range]:
        """By linked track, the frames from its first detection to its last."""
        if self.links:
            return self.links.spans
        if self._memo.spans is None:
            spans: dict[int, range] = {}
            for table in (self.linked_part(part).table for part in self.parts):
                for id_, span in track_spans(table.frame, table.track).items():
                    spans[id_] = range(spans.get(id_, span).start, span.stop)
            self._memo.spans = spans
        return self._memo.spans

    def _sight(self, anchor: Anchor) -> Sighting | None:
        reach = max(_NEARBY)
        around = self.linked(range(max(anchor.frame - reach, 0), anchor.frame + reach + 1)).table
        for offset in _NEARBY:
            table: PoseTable = around.during(range(anchor.frame + offset, anchor.frame + offset + 1))
            if (row := anchor.find(table.xy)) >= 0 and table.track[row] != UNTRACKED:
                return Sighting(int(table.track[row]), frozenset(table.track.tolist()))
        return None

    @cached_property
    def _memo(self) -> "_Memo":
        return _memo(self.linking, len(self.parts), self._store.changed(self._model, self._video))


class _Memo:
    """What has been worked out from one state of the files. Each edit makes a new reader, which must not repeat it."""

    def __init__(self) -> None:
        self.sightings: dict[Anchor, Sighting | None] = {}
        self.spans: dict[int, range] | None = None


@lru_cache(maxsize=16)
def _memo(*_: Hashable) -> _Memo:
    return _Memo()
