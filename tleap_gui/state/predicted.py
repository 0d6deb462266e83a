"""The shown model's predictions: those of the open video, and how far each video has got."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.jobs.messages import FrameReady
from core.pose.arrays import Mask
from core.pose.predictions import Predictions
from core.project.predictors import Predictors
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.session import Session

_Key = tuple[str, str, int, int]
"""Model id, video id, and the numbers of frames and keypoints."""


class Predicted(QObject):
    changed = Signal()
    loaded = Signal()
    """`whole` has changed, and not merely a single frame's answer."""
    progress_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: _Key | None = None
        self._parts: set[range] = set()
        self._single: dict[int, Predictions] = {}
        self.whole = Predictions.none(0, 0)
        """A row for each frame of the open video."""
        self.seen: Mask = np.zeros(0, np.bool_)
        """The rows that the model has filled."""
        self.done: dict[str, int] = {}
        """Predicted frames, by video id."""
        for signal in (session.video_opened, session.models_changed, session.project_changed):
            signal.connect(self._load)
        session.models_changed.connect(self._count_all)
        session.project_changed.connect(self._count_all)

    def at(self, frame: int) -> Predictions | None:
        """One frame's row, if the model has seen that frame."""
        return self.whole[frame : frame + 1] if self.seen[frame : frame + 1].any() else self._single.get(frame)

    def add_frame(self, event: FrameReady) -> None:
        if self._key and self._key[:2] == (event.model, event.video):
            self._single[event.frame] = event.predictions.widened(self._key[3])
            self.changed.emit()

    def part_finished(self, model: str, video: str) -> None:
        session = self._session
        if video in session.videos:
            self._count([session.videos[video]])
            if session.video and session.video.id == video:
                self._load()

    def _load(self) -> None:
        session = self._session
        model, video, points = session.shown_model, session.video, len(session.skeleton or ())
        key = (model.id if model else "", video.id, video.info.frames, points) if video else None
        if key != self._key:
            self._key, self._parts, self._single = key, set(), {}
            self.whole, self.seen = (
                Predictions.none(key[2] if key else 0, points),
                np.zeros(key[2] if key else 0, np.bool_),
            )
            self._announce()
        if key and model and video:
            session.tasks.run(partial(_read_parts, model.id, video, set(self._parts)), partial(self._loaded, key))

    def _loaded(self, key: _Key, parts: dict[range, Predictions]) -> None:
        if key == self._key and parts:
            self._parts |= set(parts)
            self.whole = self.whole.with_parts(parts)
            for part in parts:
                self.seen[part.start : part.stop] = True
            self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self.loaded.emit()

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


def _read_parts(model: str, video: Video, known: set[range], project: Project) -> dict[range, Predictions]:
    store = project.predictions
    return {part: store.read(model, video, part) for part in store.parts(model, video) if part not in known}
