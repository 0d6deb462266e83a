"""The analysis of the open video and of all videos, kept up to date while it is on screen."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from core.analysis.quadruped import quadruped
from core.analysis.rows import StudyDetail, StudyRow
from core.analysis.settings import GAIT, OPEN_FIELD, load_settings, save_settings
from core.analysis.study import NOT_LINKED, Study
from core.errors import TleapError, counted
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session
from tleap_gui.state.tasks import Tasks

_DEBOUNCE_MS = 120


class Analysis(QObject):
    changed = Signal()
    """The kind, the settings, the scene or the open video's detail."""
    rows_changed = Signal()
    settings_changed = Signal()
    """Those that the figures depend on, a scene among them."""
    progressed = Signal(str)
    export_failed = Signal(str)

    def __init__(self, session: Session, player: Player, predicted: PredictionCache, jobs: Jobs) -> None:
        super().__init__()
        self._gait: tuple[Skeleton | None, bool] = None, False
        self._session, self._player, self._predicted = session, player, predicted
        self.settings = load_settings(session.project)
        self.scene = Scene()
        self.detail: StudyDetail | None = None
        self.animal = ""
        """Whose detail is shown, where the open video has a row with this label."""
        self.problem = ""
        """Why no video can be measured."""
        self._kind: str | None = None
        self._rows: dict[str, list[StudyRow]] = {}
        self._done: dict[str, int] = {}
        self._watched = self._every_video = False
        self._tasks = Tasks(session.project.folder)
        self._exports = Tasks(session.project.folder)
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._measure)
        session.video_opened.connect(self._video_opened)
        for signal in (session.frame_changed, predicted.relinked):
            signal.connect(lambda: self._invalidate([session.video.id] if session.video else []))
        jobs.job_finished.connect(self._job_finished)
        session.project_changed.connect(self._invalidate)
        session.models_changed.connect(self._invalidate)
        predicted.progress_changed.connect(self._predictions_came)

    def close(self) -> None:
        self._timer.stop()
        self._exports.close()
        self._tasks.close()

    @property
    def has_gait(self) -> bool:
        """The skeleton has hooves, and is not seen from above."""
        if (skeleton := self._session.skeleton) is not self._gait[0]:  # the menus ask at every step
            self._gait = skeleton, False
            if skeleton and skeleton.view != "top":
                with suppress(TleapError):
                    quadruped(skeleton)
                    self._gait = skeleton, True
        return self._gait[1]

    @property
    def kind(self) -> str:
        return self._kind or (GAIT if self.has_gait else OPEN_FIELD)

    @property
    def rows(self) -> list[StudyRow]:
        """Those that are ready, in the order of the videos."""
        return [row for id_ in self._session.videos for row in self._rows.get(id_, ())]

    @property
    def complete(self) -> bool:
        return bool(self._rows) and self._rows.keys() >= self._session.videos.keys()

    def watch(self, watched: bool, every_video: bool = True) -> None:
        self._watched, self._every_video = watched, every_video
        self._invalidate([])

    def set_kind(self, kind: str) -> None:
        self._kind, self.detail = kind, None
        self._invalidate()

    def choose_animal(self, name: str) -> None:
        """Also goes to its first frame, unless it is in view."""
        self.animal, video = name, self._session.video
        for row in self._rows.get(video.id, ()) if video else ():
            if row.label == name and row.frames and self._player.frame not in row.frames:
                self._player.seek(row.frames.start)
        self._invalidate([])

    def change(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)
        with suppress(TleapError):  # a project that cannot be written to can still be analysed
            save_settings(self._session.project, self.settings)
        self.settings_changed.emit()
        self._invalidate()

    def set_scene(self, title: str, **changes: Any) -> None:
        if video := self._session.video:
            self._put_scenes(title, [video], replace(self.scene, **changes))

    def copy_scene(self, to: Callable[[Video], bool]) -> None:
        """Shapes are in pixels, so they go only to videos of the same size."""
        if own := self._session.video:
            wanted = [video for video in self._session.videos.values() if video.id != own.id and to(video)]
            alike = [v for v in wanted if (v.info.width, v.info.height) == (own.info.width, own.info.height)]
            self._put_scenes(f"Copy the arena and scale to {counted(len(alike), 'video')}", alike, self.scene)
            text = f"Copied to {counted(len(alike), 'video')}."
            if others := len(wanted) - len(alike):
                text += f" {others:,} of another size were left alone."
            self._session.notice.emit(text)

    def show(self, frames: range | None, row: StudyRow | None = None) -> None:
        """Go to these frames, and select them unless they are nearly all."""
        if row:
            self._session.open_video(row.video.id)
            self.choose_animal(row.label)
        if frames:
            self._player.seek(frames.start)
            if 1 < len(frames) < 0.9 * self._player.frames:
                self._player.select(frames[0], frames[-1])
            else:
                self._player.deselect()

    def export(self, path: Path, by_bin: bool) -> None:
        """The file dialog has asked before replacing `path`."""
        rows, study = self.rows, partial(Study, kind=self.kind, settings=self.settings)
        self._exports.run(
            lambda project: study(project).write(path, rows, by_bin, overwrite=True),
            lambda _: self._session.notice.emit(f"Wrote {counted(len(rows), 'row')} to {path}"),
            self.export_failed.emit,
        )

    def _put_scenes(self, title: str, videos: Sequence[Video], scene: Scene) -> None:
        self._session.project.put_scenes(title, {video.id: scene for video in videos})
        self._session.labels_changed.emit()  # there is something to undo
        self.settings_changed.emit()
        self._invalidate([video.id for video in videos])

    def _video_opened(self) -> None:
        self.detail = None
        self._invalidate([])

    def _job_finished(self) -> None:
        """It may have linked the animals of a video that is not open."""
        if stale := [id_ for id_, rows in self._rows.items() if rows[0].reason == NOT_LINKED]:
            self._invalidate(stale)

    def _predictions_came(self) -> None:
        done, videos, before = self._predicted.done, self._session.videos, self._done
        self._done = dict(done)
        whole = [id_ for id_, video in videos.items() if done.get(id_) == video.info.frames != before.get(id_)]
        if stale := [id_ for id_ in whole if id_ not in self._rows or not self._rows[id_][0].figures]:
            self._invalidate(stale)

    def _invalidate(self, ids: Sequence[str] | None = None) -> None:
        """By default, all videos."""
        self._rows = {} if ids is None else {id_: row for id_, row in self._rows.items() if id_ not in ids}
        self._tasks.close()  # what is under way would answer an older question
        if self._watched:
            video = self._session.video
            self.scene = self._session.project.scene(video.id) if video else Scene()
            self._timer.start()
            self.changed.emit()

    def _measure(self) -> None:
        video, self.problem = self._session.video, ""
        self._tasks = tasks = Tasks(self._session.project.folder)
        study = partial(Study, kind=self.kind, settings=self.settings)
        todo = [v for v in self._session.videos.values() if v.id not in self._rows and v != video]
        report = tasks.reporter(self.progressed.emit)
        known = self._rows.get(video.id, []) if video else []
        animal = self.animal

        def measure_open(project: Project) -> None:
            assert video is not None
            if known:  # only the detail is wanted, which is too large to keep
                tasks.post(partial(self._detailed, study(project).detail(video, label=animal)))
                return
            rows = []
            for detail in study(project).details(video):
                report(f"Measuring {video.name}")
                rows.append(detail.row)
                if detail.row.label == (animal if animal in detail.labels else rows[0].label):
                    tasks.post(partial(self._detailed, detail))
            tasks.post(partial(self._keep, rows))

        def measure_all(project: Project) -> None:
            import_module("scipy.stats")  # comparing groups needs it, and would load it on the GUI thread
            own = study(project)
            for number, other in enumerate(todo, 1):
                report(f"Measuring {number:,} of {len(todo):,}")
                tasks.post(partial(self._keep, own.rows([other])))

        if video:
            tasks.run(measure_open, lambda _: None, self._failed)
        if self._every_video:
            tasks.run(measure_all, lambda _: self.rows_changed.emit(), self._failed)

    def _keep(self, rows: list[StudyRow]) -> None:
        self._rows[rows[0].video.id] = rows

    def _detailed(self, detail: StudyDetail) -> None:
        self.detail = detail
        self.changed.emit()

    def _failed(self, message: str) -> None:
        self.detail, self.problem = None, message
        self.changed.emit()
        self.rows_changed.emit()
