"""What a person has said about identities, and the tracks that follow from it.

An edit is stored as a statement, "the animal at this place in this frame is that track", and never as an operation.
A swap that mended one linking therefore does nothing to a later one that got the crossing right.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from core.pose.arrays import Floats, Mask, rearranged
from core.pose.identity import Instances, match
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED, Crossing


@dataclass(frozen=True)
class Anchor:
    """Finds an animal again among any model's detections."""

    frame: int
    poses: tuple[tuple[float | None, ...], ...]
    """x, y, x, y, ... of the animal, and then of the others in view, so that none of those is taken for it."""

    @staticmethod
    def of(frame: int, xy: Floats, animal: int) -> "Anchor":
        """`xy` is (animals, keypoints, 2)."""
        poses = np.roll(xy, -animal, axis=0).reshape(len(xy), -1).astype(float).round(2).tolist()
        return Anchor(frame, tuple(tuple(None if math.isnan(value) else value for value in pose) for pose in poses))

    def rearranged(self, ids: Sequence[int], wanted: Sequence[int]) -> "Anchor":
        xy = np.array(self.poses, float).reshape(len(self.poses), -1, 2)
        return Anchor.of(self.frame, rearranged(xy, ids, wanted, 1, np.nan), 0)

    def find(self, xy: Floats) -> int:
        """Which of one frame's poses is the animal, or -1."""
        stored = np.array(self.poses, np.float32).reshape(len(self.poses), -1, 2)
        keypoints = min(stored.shape[1], xy.shape[1])  # the skeleton may have grown since
        ours, theirs = (
            Instances(np.zeros(len(own), int), np.full(len(own), UNTRACKED), own[:, :keypoints]) for own in (stored, xy)
        )
        return int(match(ours, theirs)[0])


@dataclass(frozen=True)
class Pin:
    """The anchored animal is this track."""

    anchor: Anchor
    track: int
    start: int | None = None
    """The frame from which that holds. Without one, the pin only records who was who at its anchor."""
    joined: bool = False
    """The animal shares the track with another stretch of detections, and does not take it from that."""
    checked: int | None = None
    """The frame at which the person judged it."""

    @property
    def frame(self) -> int:
        return self.anchor.frame if self.start is None else self.start


@dataclass(frozen=True)
class Removal:
    """The anchored detection is no animal, nor is the rest of its linked track from `start` to before `stop`."""

    anchor: Anchor
    start: int
    stop: int


@dataclass(frozen=True)
class TrackEdits:
    pins: tuple[Pin, ...] = ()
    removals: tuple[Removal, ...] = ()
    singles: tuple[Pin, ...] = ()
    """These hold only for the anchored detection, which needs no linked track."""

    def rearranged(self, ids: Sequence[int], wanted: Sequence[int]) -> "TrackEdits":
        """With anchors for the keypoints that are `wanted`, in place of those with `ids`."""

        def moved[Edit: (Pin, Removal)](edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
            return tuple(replace(edit, anchor=edit.anchor.rearranged(ids, wanted)) for edit in edits)

        return self if ids == wanted else TrackEdits(moved(self.pins), moved(self.removals), moved(self.singles))


class Sighting(NamedTuple):
    """What an anchor finds among one model's linked detections."""

    linked: int
    beside: frozenset[int] = frozenset()
    """The linked tracks that are in view with it."""


class Naming(NamedTuple):
    """From this frame on, a linked track is shown as that track."""

    start: int
    track: int
    joined: bool = False


@dataclass(frozen=True, eq=False)
class TrackMap:
    """A person's edits as they apply to one linking: from linked tracks to the tracks that are shown."""

    namings: Mapping[int, Sequence[Naming]] = field(default_factory=dict)
    """By linked track, in the order of their frames. Before the first, a track is shown as itself."""
    removed: Mapping[int, Sequence[range]] = field(default_factory=dict)
    """By linked track."""
    removed_singly: Mapping[int, Sequence[Anchor]] = field(default_factory=dict)
    """By frame. These need no track, so they also hold for detections that are not linked or not stored."""
    singles: Mapping[int, Sequence[Pin]] = field(default_factory=dict)
    """By frame."""

    def naming(self, linked: int, frame: int) -> Naming:
        own = self.namings.get(linked, ())
        at = bisect_right(own, frame, key=lambda naming: naming.start)
        return own[at - 1] if at else Naming(0, linked)

    def apply(self, linked: PoseTable) -> PoseTable:
        if not (self.namings or self.removed or self.removed_singly or self.singles):
            return linked
        track = linked.track.copy()
        for id_ in self.namings.keys() & np.unique(linked.track).tolist():
            starts, tracks, _ = zip(Naming(0, id_), *self.namings[id_], strict=True)
            rows = linked.track == id_
            track[rows] = np.array(tracks)[np.searchsorted(starts, linked.frame[rows], "right") - 1]
        for frame, in_frame in _frames_among(self.singles, linked):
            for pin in self.singles[frame]:
                if (row := pin.anchor.find(linked.xy[in_frame])) >= 0:
                    own = track[in_frame]
                    own[own == pin.track], own[row] = UNTRACKED, pin.track
        return replace(linked, track=track).rows(self.kept(linked)).without_repeats()

    def kept(self, linked: PoseTable) -> Mask:
        kept = np.ones(len(linked), np.bool_)
        for id_ in self.removed.keys() & np.unique(linked.track).tolist():
            for frames in self.removed[id_]:
                rows = slice(*np.searchsorted(linked.frame, (frames.start, frames.stop)))
                kept[rows] &= linked.track[rows] != id_
        for frame, rows in _frames_among(self.removed_singly, linked):
            for anchor in self.removed_singly[frame]:
                if (row := anchor.find(linked.xy[rows])) >= 0:
                    kept[rows.start + row] = False
        return kept

    @staticmethod
    def of(
        edits: TrackEdits,
        sightings: Mapping[Anchor, Sighting],
        spans: Mapping[int, range],
        crossings: Sequence[Crossing],
    ) -> "TrackMap":
        """`spans` and `crossings` are the linking's. An anchor without a sighting has no effect."""
        removed, singly, singles = defaultdict(list), defaultdict(list), defaultdict(list)
        for pin in edits.singles:
            singles[pin.frame].append(pin)
        for removal in edits.removals:
            if removal.stop - removal.start == 1:
                singly[removal.start].append(removal.anchor)
            elif removal.anchor in sightings:
                removed[sightings[removal.anchor].linked].append(range(removal.start, removal.stop))
        pins = ((pin, sightings[pin.anchor]) for pin in edits.pins if pin.anchor in sightings)
        return TrackMap(follow_pins(pins, spans, crossings), dict(removed), dict(singly), dict(singles))


def _frames_among(wanted: Mapping[int, object], table: PoseTable) -> Iterator[tuple[int, slice]]:
    """Those of these frames that the table has, each with its rows."""
    for frame in wanted.keys() & table.frame.tolist() if wanted else ():
        yield frame, slice(*np.searchsorted(table.frame, (frame, frame + 1)))


def follow_pins(
    pins: Iterable[tuple[Pin, Sighting]], spans: Mapping[int, range], crossings: Sequence[Crossing]
) -> dict[int, list[Naming]]:
    """Goes through the video. Where a pin disagrees with the names so far, its animal and the name's holder swap."""
    ordered = sorted(pins, key=lambda pair: (pair[0].frame, pair[0].start is None))
    stated = {(pin.frame, seen.linked, pin.track) for pin, seen in ordered}
    now = {linked: Naming(0, linked) for linked in spans}
    namings: dict[int, list[Naming]] = defaultdict(list)
    settled: dict[int, int] = {}  # by linked track, the last frame at which its name is known
    for pin, (linked, beside) in ordered:
        if (old := now[linked]).track != pin.track:
            displaced = [
                other
                for other, naming in now.items()
                if naming.track == pin.track
                and (other in beside or not (pin.joined or naming.joined))
                and (pin.frame, other, pin.track) not in stated
            ]
            start = pin.start
            if start is None:
                known = max((settled[own] for own in (linked, *displaced) if own in settled), default=None)
                unsure = range(0 if known is None else known + 1, pin.frame + 1)
                start = 0 if known is None else _likely_switch(linked, displaced, unsure, spans[linked], crossings)
            changes = {other: old._replace(start=start) for other in displaced}
            for own, naming in (changes | {linked: Naming(start, pin.track, pin.joined)}).items():
                now[own], settled[own] = naming, pin.frame
                namings[own].append(naming)
        settled[linked] = pin.frame
    return dict(namings)


def _likely_switch(
    linked: int, others: Sequence[int], frames: range, span: range, crossings: Sequence[Crossing]
) -> int:
    """Where among these frames a linking most likely confused a track, which covers `span`, with the others."""
    suspects = [crossing for crossing in crossings if crossing.frame in frames and linked in crossing.tracks]
    if suspects:
        return max(suspects, key=lambda own: (not set(others).isdisjoint(own.tracks), own.doubt)).frame
    return span.start if span.start in frames else frames.stop - 1
