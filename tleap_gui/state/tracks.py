"""The open video from end to end, as arrays: labels, where each point is, and what is flagged."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from core.evaluation.pck import ReferenceLengths
from core.pose.arrays import Floats, Ints, Mask
from core.pose.labels import FrameLabels, Mark
from core.pose.skeleton import Skeleton
from core.project.project import Project
from core.project.records import Video
from core.review.flags import Flags, flag_labels, flag_predictions
from core.review.queue import usual_shape
from core.review.shape import Shape
from tleap_gui.state.predicted import Predicted
from tleap_gui.state.session import Session

_REST_MS = 400
_SAMPLE_FRAMES = 3000
"""Labels from which the animal's usual shape is taken."""


class Tracks(QObject):
    changed = Signal()

    def __init__(self, session: Session, predicted: Predicted) -> None:
        super().__init__()
        self._session, self._predicted = session, predicted
        self.marks: Ints = np.zeros(0, np.uint8)
        self.flagged: Mask = np.zeros(0, np.bool_)
        self.example: Floats | None = None
        """A whole labelled pose of this project."""
        self._labelled: dict[int, FrameLabels] = {}
        self._labels: Floats = np.zeros((0, 0, 2), np.float32)
        self._absent: Mask = np.zeros((0, 0), np.bool_)
        self._flags: list[Flags] = []
        self._norms: tuple[Shape, float] | None = None
        self._edited: set[int] = set()
        self._loads = 0
        self._timer = QTimer(self, singleShot=True, interval=_REST_MS)
        self._timer.timeout.connect(self._flag)
        session.video_opened.connect(self._load)
        session.project_changed.connect(self._project_changed)
        session.frame_changed.connect(self._frame_changed)
        predicted.loaded.connect(self._timer.start)

    def xy(self, frames: slice, points: list[int] | slice = slice(None)) -> Floats:
        """(frames, points, 2) of the first animal: its labels, and the predictions where it has none."""
        labels, predictions = self._labels[frames][:, points], self._predicted.whole
        if len(predictions) != len(self._labels) or predictions.xy.shape[2] != self._labels.shape[1]:
            return labels
        free = np.isnan(labels) & ~self._absent[frames][:, points, None]
        return np.where(free, predictions.xy[frames, 0][:, points], labels)

    def reason(self, frame: int) -> str:
        """Why a frame is flagged."""
        flags = (flags for flags in self._flags if flags.flagged[frame : frame + 1].any())
        return next((found.reason(frame)[0] for found in flags), "") if self.flagged[frame : frame + 1].any() else ""

    def _project_changed(self) -> None:
        self._norms = None
        self._load()

    def _load(self) -> None:
        session, video = self._session, self._session.video
        frames, points = video.info.frames if video else 0, len(session.skeleton or ())
        self.marks, self.flagged, self._flags = np.zeros(frames, np.uint8), np.zeros(frames, np.bool_), []
        self.marks[list(session.marks)] = list(session.marks.values())
        self._labels, self._absent = (
            np.full((frames, points, 2), np.nan, np.float32),
            np.zeros((frames, points), np.bool_),
        )
        self._labelled, self._edited, self._loads = {}, set(), self._loads + 1
        self.changed.emit()
        if video:
            session.slow_tasks.run(partial(self._read, video, self._loads), partial(self._loaded, self._loads))

    def _read(self, video: Video, load: int, project: Project) -> tuple[dict[int, FrameLabels], Floats, Mask] | None:
        if load != self._loads:
            return None
        labels, xy, absent = project.video_labels(video.id), self._labels.copy(), self._absent.copy()
        for frame, found in labels.items() if load == self._loads else ():
            _enter(xy, absent, frame, found)
        return labels, xy, absent

    def _loaded(self, load: int, found: tuple[dict[int, FrameLabels], Floats, Mask] | None) -> None:
        if found and load == self._loads:
            self._labelled, self._labels, self._absent = found
            for frame in self._edited.copy():
                self._frame_changed(frame)
            self._timer.start()
            self.changed.emit()

    def _frame_changed(self, frame: int) -> None:
        assert self._session.video is not None
        self._labelled[frame] = labels = self._session.project.frame_labels(self._session.video.id, frame)
        self.marks[frame], self.flagged[frame] = labels.mark, False
        _enter(self._labels, self._absent, frame, labels)
        self._edited.add(frame)
        self.changed.emit()

    def _flag(self) -> None:
        video, skeleton, load = self._session.video, self._session.skeleton, self._loads
        labels, predictions, done = dict(self._labelled), self._predicted.whole, self._predicted.seen.copy()

        def work(project: Project) -> list[Flags]:
            if not (video and skeleton and load == self._loads and len(done) == video.info.frames):
                return []
            shape, tolerance = self._norms = self._norms or self._learn(project, skeleton)
            flags = [flag_labels(labels, predictions, video.info, skeleton, shape, tolerance)]
            return flags + ([flag_predictions(predictions, done, video.info, skeleton, shape)] if done.any() else [])

        self._session.slow_tasks.run(work, partial(self._flagged, load))

    def _learn(self, project: Project, skeleton: Skeleton) -> tuple[Shape, float]:
        labels, count = {}, 0
        for video in project.labelled_counts():
            labels[video] = project.video_labels(video)
            if (count := count + len(labels[video])) > _SAMPLE_FRAMES:
                break
        poses = (pose for frames in labels.values() for found in frames.values() for pose in found.poses)
        self.example = next((pose.xy for pose in poses if pose.positioned.all()), None)
        return usual_shape(skeleton, labels), skeleton.threshold * ReferenceLengths(skeleton, labels).median

    def _flagged(self, load: int, flags: list[Flags]) -> None:
        if flags and load == self._loads:
            self._flags, self.flagged = flags, np.zeros_like(self.flagged)
            if len(flags) > 1:
                self.flagged = flags[1].flagged & (self.marks < Mark.IMPORTED)
            self.flagged[: len(flags[0].scores)] |= flags[0].flagged
            self.changed.emit()


def _enter(xy: Floats, absent: Mask, frame: int, labels: FrameLabels) -> None:
    pose = next((pose for pose in labels.poses if pose.labelled.any()), None)
    xy[frame], absent[frame] = (pose.only(pose.positioned), pose.known_absent) if pose else (np.nan, labels.empty)
