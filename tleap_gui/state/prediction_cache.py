"""The shown model's predictions: those of the open video, and how far each video has got."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.jobs.messages import FrameReady
from core.pose.arrays import Ints, Mask
from core.pose.detections import Detections
from core.pose.track_edits import TrackEdits, TrackMap
from core.pose.tracks import Crossing
from core.project.identities import VideoIdentities
from core.project.predictors import Predictors
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.session import Session

_Key = tuple[str, str, int, tuple[int, ...]]
"""Model id, video id, the number of frames, and the keypoints' ids."""
_BATCH_FRAMES = 50_000
"""A long video's predictions arrive this many frames at a time."""


@dataclass(frozen=True)
class _Naming:
    """Which detection is which animal. Two are equal if they come from the same linking and the same edits."""

    linking: Hashable = None
    edits: TrackEdits = field(default_factory=TrackEdits)
    parts: int = 0
    """How many there were. An edit takes effect only once its frame is predicted."""
    map: TrackMap = field(default_factory=TrackMap, compare=False)
    crossings: list[Crossing] = field(default_factory=list, compare=False)
    linked: bool = False
    animals: int | None = None


class PredictionCache(QObject):
    changed = Signal()
    loaded = Signal(object)
    """With the range of frames whose stored predictions have changed. A single frame's answer is no such change."""
    relinked = Signal()
    progress_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: _Key | None = None
        self._parts: list[Detections] = []
        """In order. They are linked, but without a person's identity edits, which are applied as they are read."""
        self._naming = _Naming()
        self._single: dict[int, Detections] = {}
        self._reading = self._stale = False
        self.seen: Mask = np.zeros(0, np.bool_)
        """For each frame of the open video, whether the model has been through it."""
        self.uncertainty: Ints = np.zeros((1, 0), np.uint8)
        """(keypoints + 1, frames), of each frame's least sure animal. The last row is for whole poses.

        It is 101 less the confidence in percent. So 0 means no point, and a long video's array costs nothing to make.
        """
        self.done: dict[str, int] = {}
        """Predicted frames, by video id."""
        for signal in (session.video_opened, session.models_changed, session.project_changed):
            signal.connect(self.refresh)
        session.models_changed.connect(self._count_all)
        session.project_changed.connect(self._count_all)

    @property
    def crossings(self) -> list[Crossing]:
        return self._naming.crossings

    @property
    def linked(self) -> bool:
        """False while the tracks are still those that came with the predictions."""
        return self._naming.linked

    @property
    def animals(self) -> int | None:
        """The number that the user gave for linking."""
        return self._naming.animals

    @property
    def first_found(self) -> int | None:
        """The first frame with an animal."""
        return next((int(part.table.frame[0]) for part in self._parts if len(part.table)), None)

    def at(self, frame: int) -> Detections | None:
        """The predictions for a frame, or None if it is not predicted yet."""
        if self.seen[frame : frame + 1].any():
            return self.during(range(frame, frame + 1))
        return self._edited(self._single[frame]) if frame in self._single else None

    def during(self, frames: range) -> Detections:
        """The stored predictions for a range of frames."""
        first = bisect_right(self._parts, frames.start, key=lambda part: part.frames.stop)
        last = bisect_left(self._parts, frames.stop, key=lambda part: part.frames.start)
        return self._edited(Detections.gather(self._parts[first:last], frames, len(self.uncertainty) - 1))

    def add_frame(self, event: FrameReady) -> None:
        card = next((card for card in self._session.models if card.id == event.model), None)
        if card and self._key and self._key[:2] == (event.model, event.video):
            found = event.predictions.rearranged(card.keypoints, self._key[3])
            self._single[event.frame] = Detections.of(event.frame, found)
            self.changed.emit()

    def part_finished(self, model: str, video: str) -> None:
        session = self._session
        if video in session.videos:
            self._count([session.videos[video]])
            if session.video and session.video.id == video:
                self.refresh()

    def note_linking(self, linking: Hashable) -> None:
        if self._parts and not self._reading and linking != self._naming.linking:
            self.refresh()

    def _edited(self, found: Detections) -> Detections:
        return replace(found, table=self._naming.map.apply(found.table))

    def refresh(self) -> None:
        """Read whatever is new: predictions, links and identity edits."""
        session = self._session
        model, video, points = session.shown_model, session.video, session.skeleton.ids if session.skeleton else ()
        key = (model.id if model else "", video.id, video.info.frames, points) if video else None
        if key != self._key:
            frames = video.info.frames if video else 0
            self._key, self._parts, self._single, self._naming = key, [], {}, _Naming()
            self.seen, self.uncertainty = np.zeros(frames, np.bool_), np.zeros((len(points) + 1, frames), np.uint8)
            self._announce(range(frames))
        self._stale = True
        if key and model and video and not self._reading:
            self._reading, self._stale = True, False
            read = partial(_read_parts, model.id, video, {part.frames for part in self._parts}, self._naming.linking)
            session.tasks.run(read, partial(self._loaded, key), self._failed)

    def _loaded(self, key: _Key, found: tuple[_Naming, list[tuple[Detections, Ints]]]) -> None:
        self._reading, before, (naming, parts) = False, self._naming, found
        if key == self._key and (parts or naming != before):
            self._naming, relinked = naming, bool(self._parts) and naming.linking != before.linking
            if relinked:
                self._parts, self.seen[:] = [], False
            self._parts = sorted([*self._parts, *(part for part, _ in parts)], key=lambda part: part.frames.start)
            for part, uncertainty in parts:
                frames = slice(part.frames.start, part.frames.stop)
                self.seen[frames], self.uncertainty[:, frames] = True, uncertainty
            # New parts can bring an edit into effect, which then renames animals in the old ones too.
            only_new = parts and not relinked and naming.edits == before.edits and not naming.edits.pins
            self._announce(
                range(parts[0][0].frames.start, parts[-1][0].frames.stop) if only_new else range(len(self.seen))
            )
            if relinked:
                self.relinked.emit()
        if parts or self._stale:
            self.refresh()

    def _failed(self, message: str) -> None:
        self._reading = False
        self._session.tasks.failed.emit(message)
        if self._stale:
            self.refresh()

    def _announce(self, frames: range) -> None:
        self.changed.emit()
        self.loaded.emit(frames)

    def _count_all(self) -> None:
        self._count(list(self._session.videos.values()))

    def _count(self, videos: list[Video]) -> None:
        if self._session.predictors.every or self.done:
            self._session.slow_tasks.run(partial(_count_frames, self._session.predictors, videos), self._counted)

    def _counted(self, done: dict[str, int]) -> None:
        self.done |= done
        self.progress_changed.emit()


def _count_frames(models: Predictors, videos: list[Video], project: Project) -> dict[str, int]:
    store = project.predictions
    return {video.id: store.frames_done(model.id, video) if (model := models.of(video)) else 0 for video in videos}


def _read_parts(
    model: str, video: Video, known: set[range], linking: Hashable, project: Project
) -> tuple[_Naming, list[tuple[Detections, Ints]]]:
    """The next batch of new parts, each with its columns of `PredictionCache.uncertainty`.

    Those that are `known` are new again if the video was linked since `linking`.
    """
    found, parts, frames = VideoIdentities(project, video, model), [], 0
    for part in found.parts:
        if (part not in known or found.linking != linking) and frames < _BATCH_FRAMES:
            parts.append(found.linked_part(part))
            frames += len(part)
    linked, animals = found.links is not None, found.links.animals if found.links else None
    naming = _Naming(found.linking, found.edits, len(found.parts), found.map, found.crossings, linked, animals)
    return naming, [(part, _uncertainty(part)) for part in parts]


def _uncertainty(part: Detections) -> Ints:
    table, there = part.table, ~np.isnan(part.table.xy[..., 0])
    mean = np.mean(table.confidence, axis=1, where=there)
    sure = np.column_stack([np.where(there, table.confidence, 1.01), mean])
    uncertainty = np.zeros((sure.shape[1], len(part.frames)), np.uint8)
    frames, starts = np.unique(table.frame, return_index=True)
    uncertainty[:, frames - part.frames.start] = np.maximum.reduceat((101 - 100 * sure).round(), starts).T
    return uncertainty
