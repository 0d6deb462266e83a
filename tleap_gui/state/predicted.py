"""The current model's predictions: those of the open video, and how far each video has got."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.jobs.messages import FrameReady
from core.pose.arrays import Floats
from core.pose.predictions import Predictions
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.session import Session


class Predicted(QObject):
    changed = Signal()
    progress_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: tuple[str, str, int] | None = None
        self._parts: dict[range, Predictions] = {}
        self._single: dict[int, Predictions] = {}
        self.confidence: Floats = np.empty(0)
        """For each frame of the open video, the mean; 0 for no animal, and NaN where not yet predicted."""
        self.done: dict[str, int] = {}
        """Predicted frames, by video id."""
        session.video_opened.connect(self._load)
        session.models_changed.connect(self._load)
        session.models_changed.connect(self._count_all)
        session.project_changed.connect(self._count_all)

    def at(self, frame: int) -> Predictions | None:
        """One frame's row, if the model has seen that frame."""
        for part, found in self._parts.items():
            if frame in part:
                return found[frame - part.start : frame - part.start + 1]
        return self._single.get(frame)

    def add_frame(self, event: FrameReady) -> None:
        if self._key and self._key[:2] == (event.model, event.video):
            self._single[event.frame] = event.predictions
            self.changed.emit()

    def part_finished(self, model: str, video: str) -> None:
        session = self._session
        if session.model and session.model.id == model and video in session.videos:
            self._count([session.videos[video]])
            if session.video and session.video.id == video:
                self._load()

    def _load(self) -> None:
        model, video = self._session.model, self._session.video
        key = (model.id, video.id, video.info.frames) if model and video else None
        if key != self._key:
            self._key, self._parts, self._single = key, {}, {}
            self.confidence = np.full(key[2] if key else 0, np.nan)
            self.changed.emit()
        if key and video:
            self._session.tasks.run(partial(_read_parts, key[0], video, set(self._parts)), partial(self._loaded, key))

    def _loaded(self, key: tuple[str, str, int], parts: dict[range, Predictions]) -> None:
        if key == self._key and parts:
            self._parts |= parts
            for part, found in parts.items():
                self.confidence[part.start : part.stop] = found.confidence[:, 0].mean(axis=1)
            self.changed.emit()

    def _count_all(self) -> None:
        if self._session.model is None:
            self._counted(dict.fromkeys(self.done, 0))
        self._count(list(self._session.videos.values()))

    def _count(self, videos: list[Video]) -> None:
        if model := self._session.model:
            self._session.tasks.run(
                lambda project: {video.id: project.predictions.frames_done(model.id, video) for video in videos},
                self._counted,
            )

    def _counted(self, done: dict[str, int]) -> None:
        self.done |= done
        self.progress_changed.emit()


def _read_parts(model: str, video: Video, known: set[range], project: Project) -> dict[range, Predictions]:
    store = project.predictions
    return {part: store.read(model, video, part) for part in store.parts(model, video) if part not in known}
