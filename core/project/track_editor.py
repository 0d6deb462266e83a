"""A person's identity edits. Each is one undo step, and takes the labels along with their animals."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.errors import TleapError, counted
from core.pose.arrays import Ints
from core.pose.detections import overlap
from core.pose.final import FinalFrame, final_poses
from core.pose.identity import separation
from core.pose.labels import FrameLabels
from core.pose.table import PoseTable
from core.pose.track_edits import Anchor, Pin, Removal, TrackEdits
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Crossing, Track, default_name, is_numbered, track_id
from core.project.identities import VideoIdentities
from core.project.poses import CHUNK_FRAMES, VideoPoses
from core.project.project import Project
from core.project.records import Video

_SEARCH_FRAMES = 150
"""How far from an edit to look for a frame in which its animals are plainly apart."""
_NEAR_FRAMES = 60
"""An edit this close to a crossing is about that crossing."""
_PLAINLY_APART = 0.75
_REMOVAL_ANCHORS = 50
"""At most, for one stretch of a deleted track. Each removes only its own part of what a new model links there."""
_MOST_SHARED = 0.5
"""Two tracks are not one animal if they are both in more than this share of the shorter one's frames."""


class TrackEditor:
    """Tracks are given by id, as they are shown with `model`'s detections. With None, only labels are edited."""

    def __init__(self, project: Project, video: Video, model: str | None) -> None:
        self._project, self._video, self._model = project, video, model
        self._whole = range(video.info.frames)

    def swap(self, first: int, second: int, start: int, stop: int | None = None) -> None:
        """Exchange two tracks from frame `start` on, or up to before `stop`."""
        self._require_two(first, second)
        title = f"Swap {self._track(first).name} and {self._track(second).name}"
        self._rename(title, {first: second, second: first}, self._whole[start:stop])

    def next_crossing(self, tracks: Iterable[int], frame: int) -> int | None:
        """The `stop` for a swap up to the next crossing that any of these tracks enters after this frame."""
        wanted, crossings = set(tracks), self._identities().crossings
        return next((own.frame for own in crossings if own.start > frame and wanted & set(own.tracks)), None)

    def split(self, track: int, frame: int) -> Track:
        """From this frame on, the track is another animal, which is returned."""
        with self._project.edit(title := f"Split {self._track(track).name}"):
            new = self.add()
            self._rename(title, {track: new.id}, self._whole[frame:])
        return new

    def add(self, name: str = "") -> Track:
        """A track that nothing is on yet."""
        identities = self._identities()
        labelled = (pose.track for own in self._project.video_labels(self._video.id).values() for pose in own.poses)
        records = self._project.tracks(self._video.id).values()
        used = {*identities.spans, *(pin.track for pin in identities.edits.pins), *labelled}
        used |= {id_ for track in records for id_ in (track.id, track_id(track.name))}
        # The main track has the colour of the first numbered one.
        new = Track.default(max((max(id_, 1) for id_ in used if id_ == MAIN_TRACK or is_numbered(id_)), default=0) + 1)
        with self._project.edit("Add an animal"):
            self._project.put_tracks("", self._video.id, [new])
            return self.rename(new.id, name) if name.strip() else new

    def join(self, kept: int, other: int) -> None:
        """The two are one animal, with the first one's name. Where both are in a frame, one becomes untracked."""
        self._require_two(kept, other)
        names = f"{self._track(kept).name} and {self._track(other).name}"
        ours, theirs = self._frames_of(kept, other)
        if (shared := len(np.intersect1d(ours, theirs))) > _MOST_SHARED * min(len(ours), len(theirs)):
            raise TleapError(
                f"{names} are both in {counted(shared, 'frame')}, so they are not one animal. "
                "If one of them is a double of the other, delete it."
            )
        identities, (alone, others) = self._identities(), (np.setdiff1d(ours, theirs), np.setdiff1d(theirs, ours))
        pins = [replace(pin, track=kept, joined=True) if pin.track == other else pin for pin in identities.edits.pins]
        for linked, frames in _stretches(identities, other):
            apart = others[(others >= frames.start) & (others < frames.stop)]
            if anchor := _nearest(identities, linked, int(apart[0]) if len(apart) else frames.start):
                pins.append(Pin(anchor, kept, frames.start, joined=True))
        if len(alone) and len(others):
            nearest = int(alone[np.abs(alone - others[0]).argmin()])
            pins += _witnesses(identities, [kept], nearest, backwards=nearest < others[0])
        with self._project.edit(f"Join {names}"):
            self._relabel({other: kept}, self._whole)
            self._store(_with_pins(identities.edits, pins, {other: kept}, self._whole))
            self._project.remove_track(self._video.id, other)

    def rename(self, track: int, name: str) -> Track:
        name, old, identities = name.strip(), self._track(track), self._identities()
        if UNTRACKED in (track, track_id(name)):
            raise TleapError(f"'{name}' cannot be an animal's name: exports use it for poses without a track.")
        shown = {naming.track for own in identities.map.namings.values() for naming in own} | identities.spans.keys()
        taken = {id_: default_name(id_) for id_ in shown}
        taken |= {id_: own.name for id_, own in self._project.tracks(self._video.id).items()}
        if any(id_ != track and own.casefold() == name.casefold() for id_, own in taken.items()):
            raise TleapError(f"Another animal in this video is called {name}. If they are the same, join them.")
        first = min((frames.start for _, frames in _stretches(identities, track)), default=0)
        with self._project.edit(f"Rename {old.name} to {name}"):
            self._project.put_tracks("", self._video.id, [new := replace(old, name=name)])
            self._add(identities, pins=_witnesses(identities, [track], first))
        return new

    def confirm(self, crossing: Crossing) -> None:
        """The animals come out of this crossing under the right names."""
        identities = self._identities()
        pins = _witnesses(identities, crossing.tracks, crossing.start - 1, backwards=True)
        pins += _witnesses(identities, crossing.tracks, crossing.stop)
        with self._project.edit("Confirm a crossing"):
            self._add(identities, pins=[replace(pin, checked=crossing.frame) for pin in pins])

    def delete(self, track: int, start: int = 0, stop: int | None = None) -> None:
        """Remove a track's detections and labels, in the whole video or in these frames."""
        identities, frames = self._identities(), self._whole[start:stop]
        singles = (pin for pin in identities.edits.singles if pin.track == track and pin.frame in frames)
        removals = [Removal(pin.anchor, pin.frame, pin.frame + 1) for pin in singles]
        for linked, stretch in _stretches(identities, track):
            if own := overlap(stretch, frames):
                count = min(len(own) // _SEARCH_FRAMES + 1, _REMOVAL_ANCHORS)
                for begin, end in pairwise(np.linspace(own.start, own.stop, count + 1).astype(int).tolist()):
                    anchor = _nearest(identities, linked, (begin + end) // 2, range(begin, end))
                    removals += [Removal(anchor, begin, end)] if anchor else []
        with self._project.edit(f"Delete {self._track(track).name}"):
            self._change_labels(frames, lambda labels, shown, _: _without(labels, [own == track for own in shown]))
            self._add(identities, removals=removals)
            if frames == self._whole:
                self._project.remove_track(self._video.id, track)

    def remove(self, frame: int, final: FinalFrame, animal: int) -> None:
        """Remove one of a frame's `final.poses`: its label and its detection."""
        with self._project.edit("Remove an animal"):
            if final.label(animal):
                gone = [n == final.label_position(animal) for n in range(len(final.stored.poses))]
                self._project.put_labels("", self._video.id, {frame: _without(final.stored, gone)})
            if animal < len(final.poses) and (row := int(final.final.detection[animal])) >= 0:
                edits = self._project.track_edits(self._video.id)
                removal = Removal(Anchor.of(frame, final.detections.xy, row), frame, frame + 1)
                self._store(replace(edits, removals=(*edits.removals, removal)))

    def assign(self, frame: int, final: FinalFrame, animal: int, track: int) -> None:
        """In this frame alone, one of `final.poses` is on this track. A pose that was on it gets the other's track."""
        old = final.poses[animal].track
        moves = {n: old for n, pose in enumerate(final.poses) if pose.track == track != UNTRACKED} | {animal: track}
        labels, edits = final.stored, self._project.track_edits(self._video.id)
        singles = list(edits.singles)
        for moved, new in moves.items():
            if label := final.label(moved):
                labels = labels.with_pose(final.label_position(moved), replace(label, track=new, inherited=False))
            if (row := int(final.final.detection[moved])) >= 0:
                singles = [pin for pin in singles if pin.frame != frame or pin.anchor.find(final.detections.xy) != row]
                singles.append(Pin(Anchor.of(frame, final.detections.xy, row), new))
        with self._project.edit("Change an animal's track"):
            self._project.put_labels("", self._video.id, {frame: labels})
            self._store(replace(edits, singles=tuple(singles)))

    def _rename(self, title: str, tracks: Mapping[int, int], frames: range) -> None:
        """In these frames, put what is on each key on its value."""
        if not frames:
            return
        identities = self._identities()
        pins = _renamed(identities.edits.pins, tracks, frames)
        for edge in (frames.start, frames.stop):
            for linked in (linked for linked, span in identities.spans.items() if span.stop > edge):
                naming = identities.map.naming(linked, edge)
                if naming.track in tracks and (anchor := _nearest(identities, linked, edge)):
                    track = tracks[naming.track] if edge in frames else naming.track
                    pins.append(Pin(anchor, track, edge, naming.joined, checked=edge))
            # Another linking may go wrong a few frames earlier or later, so note who is who on both sides.
            near = [
                own
                for own in identities.crossings
                if tracks.keys() & own.tracks and own.start - _NEAR_FRAMES <= edge < own.stop + _NEAR_FRAMES
            ]
            crossing = min(near, key=lambda own: abs(own.frame - edge), default=Crossing(edge, edge, edge, (), 0))
            if edge < len(self._whole):
                sides = _witnesses(identities, tracks, min(edge, crossing.start) - 1, backwards=True)
                sides += _witnesses(identities, tracks, max(edge, crossing.stop))
                pins += _renamed(sides, tracks, frames)
        with self._project.edit(title):
            self._relabel(tracks, frames)
            self._store(_with_pins(identities.edits, pins, tracks, frames))

    def _relabel(self, tracks: Mapping[int, int], frames: range) -> None:
        def renamed(labels: FrameLabels, shown: list[int], detected: list[int]) -> FrameLabels:
            # Labels that contradict their detections were right all along: the edit brings those into line.
            if any(theirs in tracks and ours != theirs for ours, theirs in zip(shown, detected, strict=True)):
                return labels
            poses, taken = [], {own for own in shown if own not in tracks}
            for pose, own in zip(labels.poses, shown, strict=True):
                moves = own in tracks and pose.track != UNTRACKED
                poses.append(replace(pose, track=UNTRACKED if tracks[own] in taken else tracks[own]) if moves else pose)
            return replace(labels, poses=tuple(poses))

        self._change_labels(frames, renamed)

    def _change_labels(self, frames: range, change: Callable[[FrameLabels, list[int], list[int]], FrameLabels]) -> None:
        """`change` gets a frame's labels, the track that each is shown on, and the track of each one's detection."""
        identities = self._identities()
        for start in frames[::CHUNK_FRAMES]:
            labels = self._project.video_labels(self._video.id, overlap(range(start, start + CHUNK_FRAMES), frames))
            if not labels:
                continue
            found = identities.shown(range(min(labels), max(labels) + 1)).table
            found = found.rows(np.isin(found.frame, list(labels)))
            final = final_poses(labels, found)
            shown = {frame: [pose.track for pose in own.poses] for frame, own in labels.items()}
            detected = {frame: [UNTRACKED] * len(own.poses) for frame, own in labels.items()}
            partners = np.append(found.track, UNTRACKED)[final.detection]
            columns = final.table.frame, final.label, final.table.track, partners
            for frame, label, ours, theirs in np.column_stack(columns)[final.label >= 0].tolist():
                shown[frame][label], detected[frame][label] = ours, theirs
            changed = {frame: change(own, shown[frame], detected[frame]) for frame, own in labels.items()}
            changed = {frame: own for frame, own in changed.items() if own.poses != labels[frame].poses}
            self._project.put_labels("", self._video.id, changed)

    def _frames_of(self, *tracks: int) -> list[Ints]:
        found: list[list[Ints]] = [[] for _ in tracks]
        for table in VideoPoses(self._project, self._video, self._model).chunks():
            for frames, track in zip(found, tracks, strict=True):
                frames.append(table.frame[table.track == track])
        return [np.concatenate(frames) for frames in found]

    def _add(self, identities: VideoIdentities, pins: Iterable[Pin] = (), removals: Iterable[Removal] = ()) -> None:
        edits = identities.edits
        self._store(replace(edits, pins=(*edits.pins, *pins), removals=(*edits.removals, *removals)))

    def _store(self, edits: TrackEdits) -> None:
        self._project.put_track_edits("", self._video.id, edits)

    def _identities(self) -> VideoIdentities:
        return VideoIdentities(self._project, self._video, self._model)

    def _track(self, id_: int) -> Track:
        return self._project.tracks(self._video.id).get(id_) or Track.default(id_)

    def _require_two(self, first: int, second: int) -> None:
        if first == second or UNTRACKED in (first, second):
            raise TleapError("Choose two different animals that each have a track.")


def _renamed(pins: Iterable[Pin], tracks: Mapping[int, int], frames: range) -> list[Pin]:
    return [replace(pin, track=tracks.get(pin.track, pin.track)) if pin.frame in frames else pin for pin in pins]


def _with_pins(edits: TrackEdits, pins: Iterable[Pin], tracks: Mapping[int, int], frames: range) -> TrackEdits:
    return replace(edits, pins=tuple(pins), singles=tuple(_renamed(edits.singles, tracks, frames)))


def _without(labels: FrameLabels, gone: list[bool]) -> FrameLabels:
    return replace(labels, poses=tuple(pose for pose, goes in zip(labels.poses, gone, strict=True) if not goes))


def _stretches(identities: VideoIdentities, track: int) -> Iterator[tuple[int, range]]:
    """The linked tracks that are shown as this track, each with the frames in which it is."""
    for linked, span in identities.spans.items():
        changes = {naming.start for naming in identities.map.namings.get(linked, ()) if naming.start in span}
        for start, stop in pairwise(sorted({span.start, *changes, span.stop})):
            if identities.map.naming(linked, start).track == track:
                yield linked, range(start, stop)


def _nearest(identities: VideoIdentities, linked: int, frame: int, within: range | None = None) -> Anchor | None:
    """A linked track's first detection from this frame on, or else its first in `within`."""
    frames = overlap(identities.spans[linked], within or identities.spans[linked])
    for ahead in (range(max(frame, frames.start), frames.stop), range(frames.start, min(frame, frames.stop))):
        for start in ahead[::_SEARCH_FRAMES]:
            table = identities.linked(overlap(range(start, start + _SEARCH_FRAMES), ahead)).table
            if len(rows := np.flatnonzero(table.track == linked)):
                return _anchor(table, int(rows[0]))
    return None


def _witnesses(identities: VideoIdentities, tracks: Iterable[int], frame: int, backwards: bool = False) -> list[Pin]:
    """For each shown track, a pin at the nearest frame in one direction in which it stands clear of the others."""
    frames = range(max(frame - _SEARCH_FRAMES, 0), frame + 1) if backwards else range(frame, frame + _SEARCH_FRAMES)
    table, pins = identities.linked(frames).table, []
    table = table.rows(identities.map.kept(table))
    namings = [identities.map.naming(*key) for key in zip(table.track.tolist(), table.frame.tolist(), strict=True)]
    for track in tracks:
        best, clearest = None, -1.0
        for row in sorted((row for row, own in enumerate(namings) if own.track == track), reverse=backwards):
            others = table.xy[(table.frame == table.frame[row]) & (np.arange(len(table)) != row)]
            clear = separation(np.broadcast_to(table.xy[row], others.shape), others).min(initial=_PLAINLY_APART)
            if clear > clearest:
                best, clearest = row, float(clear)
            if clear >= _PLAINLY_APART:
                break
        if best is not None:
            pins.append(Pin(_anchor(table, best), track, joined=namings[best].joined))
    return pins


def _anchor(table: PoseTable, row: int) -> Anchor:
    frame = int(table.frame[row])
    return Anchor.of(frame, table.during(range(frame, frame + 1)).xy, row - int(np.searchsorted(table.frame, frame)))
