"""The open video from end to end, for the timeline: its labelled frames, its flags, and the traces of keypoints.

Flags and traces are worked out in the background, a chunk of frames at a time, and again only where something changed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from core.pose.arrays import Floats, Ints, Mask
from core.pose.detections import Detections, overlap
from core.pose.final import final_poses
from core.pose.labels import Labels, Mark
from core.pose.skeleton import Skeleton
from core.pose.tracks import UNTRACKED
from core.project.project import Project
from core.project.records import Video
from core.review.flags import Flags, PoseChecker, chunks, with_context
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session

_DEBOUNCE_MS = 400
_SAMPLE_FRAMES = 3000
"""Labels from which the animal's usual shape is taken."""


class TimelineData(QObject):
    changed = Signal()

    def __init__(self, session: Session, predicted: PredictionCache) -> None:
        super().__init__()
        self._session, self._predicted = session, predicted
        self.marks: Ints = np.zeros(0, np.uint8)
        self.flagged: Mask = np.zeros(0, np.bool_)
        self.example: Floats | None = None
        """A whole labelled pose of this project."""
        self.traced: tuple[int, tuple[int, ...]] = UNTRACKED, ()
        """A track, and some of its keypoints."""
        self.traces: Floats = np.zeros((2, 0, 0), np.float32)
        """(2, traced keypoints, frames): their final x and y."""
        self._flags: tuple[Flags, ...] = ()
        self._checker: PoseChecker | None = None
        self._unchecked: set[range] = set()
        self._untraced: set[range] = set()
        self._loads, self._busy = 0, False
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._work)
        session.video_opened.connect(self._load)
        session.project_changed.connect(self._project_changed)
        session.marks_loaded.connect(self._show_marks)
        session.frame_changed.connect(self._frame_changed)
        predicted.loaded.connect(self._outdated)

    @property
    def busy(self) -> bool:
        return self._busy or bool(self._unchecked or self._untraced)

    def reason(self, frame: int) -> str:
        """Why a frame is flagged."""
        session = self._session
        for flags in self._flags if self.flagged[frame : frame + 1].any() else ():
            if session.skeleton and flags[frame : frame + 1].flagged.any():
                return flags.reason(frame, session.skeleton, session.tracks).text
        return ""

    def trace(self, track: int, points: tuple[int, ...]) -> None:
        if (track, points) != self.traced:
            self.traced = track, points
            self._clear_traces()
            self._work()
            self.changed.emit()

    def _clear_traces(self) -> None:
        self.traces = np.full((2, len(self.traced[1]), len(self.marks)), np.nan, np.float32)
        self._untraced = set(chunks(self.traces.shape[2])) if self.traces.size else set()

    def _project_changed(self) -> None:
        self._checker = None
        self._load()

    def _load(self) -> None:
        session = self._session
        frames = session.video.info.frames if session.video else 0
        self.marks, self.flagged = np.zeros(frames, np.uint8), np.zeros(frames, np.bool_)
        self._flags, self._loads = (Flags.none(frames, of_labels=True), Flags.none(frames, False)), self._loads + 1
        self._unchecked = set()
        self._clear_traces()
        self._outdated(range(frames))
        self._show_marks()

    def _show_marks(self) -> None:
        marks = self._session.marks
        self.marks[:] = Mark.NONE
        self.marks[np.fromiter(marks, int, len(marks))] = np.frombuffer(bytes(marks.values()), np.uint8)
        self.changed.emit()

    def _frame_changed(self, frame: int) -> None:
        self.marks[frame], self.flagged[frame] = self._session.marks.get(frame, Mark.NONE), False
        self._outdated(range(frame, frame + 1))
        self.changed.emit()

    def _outdated(self, frames: range) -> None:
        total = len(self.marks) if self._session.skeleton else 0
        self._unchecked |= {chunk for chunk in chunks(total) if overlap(with_context(chunk, total)[0], frames)}
        self._untraced |= {chunk for chunk in chunks(total) if self.traces.size and overlap(chunk, frames)}
        self._timer.start()
        self._work()

    def _work(self) -> None:
        """One chunk at a time, so that other tasks get their turn. Checking waits for a pause in the changes."""
        video, skeleton = self._session.video, self._session.skeleton
        if self._busy or not (video and skeleton) or len(self._predicted.seen) != len(self.marks):
            return
        if self._untraced:
            self._untraced.remove(chunk := min(self._untraced, key=lambda chunk: chunk.start))
            work = partial(_trace, video, self._predicted.during(chunk), *self.traced)
            self._run(work, partial(self._traced, chunk, self.traced))
        elif self._unchecked and not self._timer.isActive():
            if self._checker is None:
                self._run(partial(_fit_checker, skeleton), self._checker_fitted)
                return
            self._unchecked.remove(chunk := min(self._unchecked, key=lambda chunk: chunk.start))
            wider, own = with_context(chunk, len(self.marks))
            check = partial(_check, self._checker, video, self._predicted.during(wider))
            self._run(check, partial(self._checked, chunk, own))

    def _run[T](self, work: Callable[[Project], T], then: Callable[[T], None]) -> None:
        def ended(load: int, result: T) -> None:
            self._busy = False
            if load == self._loads:
                then(result)
                self.changed.emit()
            self._work()

        def failed(load: int, message: str) -> None:
            self._busy = False
            if load == self._loads:  # otherwise the project changed under the task
                self._unchecked, self._untraced = set(), set()
                self._session.tasks.failed.emit(message)
            self._work()

        self._busy = True
        self._session.slow_tasks.run(work, partial(ended, self._loads), partial(failed, self._loads))

    def _traced(self, chunk: range, traced: tuple[int, tuple[int, ...]], xy: Floats) -> None:
        if traced == self.traced:
            self.traces[..., chunk.start : chunk.stop] = xy

    def _checker_fitted(self, found: tuple[PoseChecker, Floats | None]) -> None:
        self._checker, self.example = found

    def _checked(self, chunk: range, own: slice, found: tuple[Flags, Flags]) -> None:
        frames = slice(chunk.start, chunk.stop)
        for whole, part in zip(self._flags, found, strict=True):
            whole.rows[frames] = part.rows[own]
        self.flagged[frames] = found[0][own].flagged | found[1][own].flagged


def _trace(video: Video, found: Detections, track: int, points: tuple[int, ...], project: Project) -> Floats:
    table = final_poses(project.video_labels(video.id, found.frames), found.table).table
    return table.spread(table.xy[:, points], found.frames, [track])[:, 0].T


def _check(checker: PoseChecker, video: Video, found: Detections, project: Project) -> tuple[Flags, Flags]:
    return checker.check(project.video_labels(video.id, found.frames), found, video.info)


def _fit_checker(skeleton: Skeleton, project: Project) -> tuple[PoseChecker, Floats | None]:
    labels: Labels = {}
    for video in project.labelled_counts():
        if (wanted := _SAMPLE_FRAMES - sum(map(len, labels.values()))) > 0:
            frames = [frame for frame, mark in project.marks(video).items() if mark > Mark.INTERPOLATED]
            labels[video] = {n: project.frame_labels(video, n) for n in frames[:: len(frames) // wanted + 1]}
    poses = (pose for frames in labels.values() for found in frames.values() for pose in found.poses)
    return PoseChecker(skeleton, labels), next((pose.xy for pose in poses if pose.positioned.all()), None)
