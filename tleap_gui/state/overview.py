"""The open video from end to end, for the timeline: its labelled frames, tracks, flags and traces of keypoints.

The last three are worked out in the background, a chunk of frames at a time, and again only where something changed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from core.pose.arrays import Floats, Ints
from core.pose.detections import Detections, overlap
from core.pose.final import final_poses
from core.pose.labels import Labels, Mark
from core.pose.skeleton import Skeleton
from core.pose.tracks import MAIN_TRACK, UNTRACKED, in_name_order
from core.project.project import Project
from core.project.records import Video
from core.review.findings import Flags
from core.review.flags import PoseChecker, chunks, with_context
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.presence import Presence
from tleap_gui.state.session import Session

_DEBOUNCE_MS = 400
_TRACE_FRAMES = 1000
"""Labels are read this many frames at a time. With more in memory, collecting garbage holds up the window."""
_SAMPLE_FRAMES = 3000
"""Labels from which the animal's usual shape is taken."""


class TimelineData(QObject):
    changed = Signal()
    tracks_changed = Signal()

    def __init__(self, session: Session, predicted: PredictionCache) -> None:
        super().__init__()
        self._session, self._predicted = session, predicted
        self.marks: Ints = np.zeros(0, np.uint8)
        self.flags = Flags.joined([])
        """Only the clear ones."""
        self.presence = Presence()
        self.tracks: list[int] = []
        """Those that have a pose, in the order of their names. UNTRACKED comes last, if it stands beside named ones."""
        self.traced: tuple[int, tuple[int, ...]] = UNTRACKED, ()
        """A track, and some of its keypoints."""
        self.traces: Floats = np.zeros((2, 0, 0), np.float32)
        """(2, traced keypoints, frames): their final x and y."""
        self._flags: dict[int, Flags] = {}
        self._presence: dict[int, Presence] = {}
        """Both are by each chunk's first frame. The lanes stay as they are until their new chunks have come."""
        self._edited: set[int] = set()
        """Frames whose flags are from before an edit."""
        self._unlisted: set[range] = set()
        self._checker: PoseChecker | None = None
        self._unchecked: set[range] = set()
        self._untraced: set[range] = set()
        self._loads, self._busy = 0, False
        self._editing = False
        """The last change was to one frame. More are likely to follow, so the tracks wait for a pause too."""
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._work)
        session.video_opened.connect(self._video_opened)
        session.project_changed.connect(self._project_changed)
        session.marks_loaded.connect(self._show_marks)
        session.frame_changed.connect(self._frame_changed)
        predicted.loaded.connect(self._outdated)

    @property
    def busy(self) -> bool:
        return self._busy or bool(self._unlisted or self._unchecked or self._untraced)

    def reason(self, frame: int, track: int) -> str:
        """Why a frame is flagged: for this track if it is, else for the worst of the others."""
        session, flags = self._session, self.flags.during(range(frame, frame + 1))
        if not (session.skeleton and len(flags)) or frame in self._edited:
            return ""
        row = np.lexsort((flags.scores, flags.tracks == track))[-1]
        return flags.reason(int(row), session.skeleton, session.tracks).text

    def trace(self, track: int, points: tuple[int, ...]) -> None:
        if (track, points) != self.traced:
            self.traced = track, points
            self._clear_traces()
            self._work()
            self.changed.emit()

    def _clear_traces(self) -> None:
        self.traces = np.full((2, len(self.traced[1]), len(self.marks)), np.nan, np.float32)
        self._untraced = set(chunks(self.traces.shape[2])) if self.traces.size else set()

    def _video_opened(self) -> None:
        self._presence = {}
        self._load()

    def _project_changed(self) -> None:
        self._checker = None
        self._load()

    def _load(self) -> None:
        session = self._session
        frames = session.video.info.frames if session.video else 0
        if frames != len(self.marks) or not session.skeleton:
            self._presence = {}
        self.marks, self._loads = np.zeros(frames, np.uint8), self._loads + 1
        self._unlisted, self._unchecked = set(), set()
        self._list_tracks()
        self.flags, self._flags, self._edited = Flags.joined([]), {}, set()
        self._clear_traces()
        self._outdated(range(frames))
        self._show_marks()

    def _show_marks(self) -> None:
        marks = self._session.marks
        self.marks[:] = Mark.NONE
        self.marks[np.fromiter(marks, int, len(marks))] = np.frombuffer(bytes(marks.values()), np.uint8)
        self.changed.emit()

    def _frame_changed(self, frame: int) -> None:
        self.marks[frame] = self._session.marks.get(frame, Mark.NONE)
        self._edited.add(frame)
        self._outdated(range(frame, frame + 1))
        self.changed.emit()

    def _outdated(self, frames: range) -> None:
        total = len(self.marks) if self._session.skeleton else 0
        self._unchecked |= {chunk for chunk in chunks(total) if overlap(with_context(chunk, total), frames)}
        self._unlisted |= {chunk for chunk in chunks(total) if overlap(chunk, frames)}
        self._untraced |= {chunk for chunk in chunks(total) if self.traces.size and overlap(chunk, frames)}
        self._editing = len(frames) == 1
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
        elif self._unlisted and not (self._editing and self._timer.isActive()):
            self._unlisted.remove(chunk := min(self._unlisted, key=lambda chunk: chunk.start))
            self._run(partial(_list, video, self._predicted.during(chunk)), partial(self._listed, chunk))
        elif self._unchecked and not self._timer.isActive():
            if self._checker is None:
                self._run(partial(_fit_checker, skeleton), self._checker_fitted)
                return
            self._unchecked.remove(chunk := min(self._unchecked, key=lambda chunk: chunk.start))
            wider = with_context(chunk, len(self.marks))
            check = partial(_check, self._checker, video, self._predicted.during(wider))
            self._run(check, partial(self._checked, chunk))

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
                self._unlisted, self._unchecked, self._untraced = set(), set(), set()
                self._session.tasks.failed.emit(message)
            self._work()

        self._busy = True
        self._session.slow_tasks.run(work, partial(ended, self._loads), partial(failed, self._loads))

    def _traced(self, chunk: range, traced: tuple[int, tuple[int, ...]], xy: Floats) -> None:
        if traced == self.traced:
            self.traces[..., chunk.start : chunk.stop] = xy

    def _checker_fitted(self, checker: PoseChecker) -> None:
        self._checker = checker

    def _checked(self, chunk: range, found: Flags) -> None:
        if chunk not in self._unchecked:
            self._edited = {frame for frame in self._edited if frame not in chunk}
        self._flags[chunk.start] = found[found.flagged].during(chunk)
        self.flags = Flags.joined(self._flags[start] for start in sorted(self._flags))

    def _listed(self, chunk: range, found: Presence) -> None:
        self._presence[chunk.start] = found
        self._list_tracks()

    def _list_tracks(self) -> None:
        self.presence = Presence.joined(self._presence[start] for start in sorted(self._presence))
        ids, names = self.presence.tracks, {id_: track.name for id_, track in self._session.tracks.items()}
        self.tracks = in_name_order((id_ for id_ in ids if id_ != UNTRACKED), names)
        if UNTRACKED in ids and max(ids) > MAIN_TRACK:
            self.tracks.append(UNTRACKED)
        self.tracks_changed.emit()


def _list(video: Video, found: Detections, project: Project) -> Presence:
    return Presence.of(final_poses(project.video_labels(video.id, found.frames), found.table).table.with_positions())


def _trace(video: Video, found: Detections, track: int, points: tuple[int, ...], project: Project) -> Floats:
    parts = []
    for start in found.frames[::_TRACE_FRAMES]:
        frames = overlap(range(start, start + _TRACE_FRAMES), found.frames)
        table = final_poses(project.video_labels(video.id, frames), found.table.during(frames)).table
        parts.append(table.spread(table.xy[:, points], frames, [track])[:, 0])
    return np.concatenate(parts).T


def _check(checker: PoseChecker, video: Video, found: Detections, project: Project) -> Flags:
    return checker.check(project.video_labels(video.id, found.frames), found, video.info)


def _fit_checker(skeleton: Skeleton, project: Project) -> PoseChecker:
    labels: Labels = {}
    for video in project.labelled_counts():
        if (wanted := _SAMPLE_FRAMES - sum(map(len, labels.values()))) > 0:
            frames = [frame for frame, mark in project.marks(video).items() if mark > Mark.INTERPOLATED]
            labels[video] = {n: project.frame_labels(video, n) for n in frames[:: len(frames) // wanted + 1]}
    return PoseChecker(skeleton, labels)
