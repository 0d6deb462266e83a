"""The list of animals to check, kept up to date while it is on screen, and the work that feeds it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from core.analysis.lameness.model import load_model
from core.analysis.lameness.page import write_page
from core.analysis.lameness.results import Screening
from core.analysis.lameness.screening import screen, write_screening
from core.analysis.lameness.training import train
from core.errors import counted
from core.exchange.tagging import SCORE, ScoreColumns, Tagged, tag_from_table
from core.jobs.screening import Day, import_day, to_predict
from core.jobs.starting import model_or_starter
from core.pose.models import ModelCard
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session
from tleap_gui.state.tasks import Tasks

_DEBOUNCE_MS = 120


class Lameness(QObject):
    changed = Signal()
    status_changed = Signal()
    told = Signal(str, str)
    """What came of the user's request, and the details that must not be missed."""
    page_written = Signal(Path)
    closing = Signal()
    """The last chance to store what is typed."""

    def __init__(self, session: Session, predicted: PredictionCache, jobs: Jobs) -> None:
        super().__init__()
        self._session, self._jobs = session, jobs
        self.screening: Screening | None = None
        self.score_tag = SCORE
        self.lame_from: float | None = None
        """Both are those of the stored model, if there is one."""
        self.problem = ""
        """Why there is no list."""
        self.stale = True
        self.busy = False
        """The scores are being learnt, or a folder is being imported."""
        self._status = ""
        self._watched = False
        self._screens, self._requests = Tasks(session.project.folder), Tasks(session.project.folder)
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._screen)
        for signal in (
            session.project_changed,
            session.models_changed,
            session.frame_changed,
            predicted.relinked,
            jobs.job_finished,
        ):
            signal.connect(self.invalidate)
        jobs.changed.connect(self.status_changed)

    def close(self) -> None:
        self._timer.stop()
        self._screens.close()
        self._requests.close()

    @property
    def status(self) -> str:
        """What the list is waiting for."""
        jobs = self._jobs
        waiting = f", and {counted(len(jobs.queue), 'more job')}" if jobs.queue else ""
        return f"{jobs.status} ({jobs.progress:.0%}){waiting}" if jobs.busy and not self.busy else self._status

    def watch(self, watched: bool) -> None:
        self._watched = watched
        if watched and self.stale:
            self.invalidate()

    def invalidate(self) -> None:
        self.stale = True
        self._screens.close()  # what is under way would answer an older question
        if self._watched and not self.busy:
            self._timer.start()
            self._say("Updating the list…")

    def set_tag(self, video: Video, tag: str, value: str) -> None:
        self._session.set_tags(f"Set the {tag}", {video.id: {tag: value}})

    def read_scores(self, path: Path, columns: ScoreColumns) -> None:
        def done(tagged: Tagged) -> None:
            self._tell(f"{counted(tagged.videos, 'video')} got a score.", tagged.notes)

        self._session.bulk_edit(partial(tag_from_table, path=path, columns=columns), done)

    def train(self, tag: str, lame_from: float | None) -> None:
        def work(project: Project, report: Callable[[str], None]) -> list[str]:
            return list(train(project, tag, lame_from, report=report).notes)

        self._request("Learning from the scores…", work, partial(self._tell, "It has learnt from your scores."))

    def screen_folder(self, folder: Path) -> None:
        """Import its new videos and queue their predictions. The list fills as those finish."""

        def work(project: Project, report: Callable[[str], None]) -> tuple[Day, list[Video], ModelCard | None]:
            day = import_day(project, folder, report=report)
            report("Loading the model that finds the keypoints…")
            wanted = to_predict(project, day.videos)
            return day, wanted, model_or_starter(project) if wanted else None

        def predict(found: tuple[Day, list[Video], ModelCard | None]) -> None:
            day, wanted, model = found
            if model:
                self._jobs.predict(model, wanted, asked=True)
            self._tell(f"Found {counted(len(day.videos), 'video')}, {day.new:,} of them new.", day.notes)

        self._request("Looking for videos…", work, predict)

    def export(self, path: Path, table: bool = False) -> None:
        """As a page, or as a CSV table. The file dialog has asked before replacing `path`."""
        if not (screening := self.screening):
            return
        self._requests.run(
            lambda project: (write_screening if table else write_page)(project, screening, path, overwrite=True),
            lambda _: self._session.notice.emit(f"Wrote {path}") if table else self.page_written.emit(path),
            self._session.tasks.failed.emit,
        )

    def _request[T](
        self, status: str, work: Callable[[Project, Callable[[str], None]], T], then: Callable[[T], object]
    ) -> None:
        def ended(report: Callable[[], object]) -> None:
            self.busy = False
            self._say("")
            self._session.reload()
            report()

        if self.busy:
            return
        self.busy = True
        self.invalidate()
        self._timer.stop()
        self._say(status)
        report = self._requests.reporter(self._say)
        self._requests.run(
            lambda project: work(project, report),
            lambda result: ended(lambda: then(result)),
            lambda message: ended(lambda: self._session.tasks.failed.emit(message)),
        )

    def _screen(self) -> None:
        self._screens = Tasks(self._session.project.folder)
        report = self._screens.reporter(self._say)

        def work(project: Project) -> tuple[Screening, str, float | None]:
            model = load_model(project)
            tag, lame_from = (model.score_tag, model.lame_from) if model else (SCORE, None)
            return screen(project, report=report), tag, lame_from

        def keep(found: tuple[Screening, str, float | None]) -> None:
            screening, self.score_tag, self.lame_from = found
            self._screened(screening, "")

        self._screens.run(work, keep, partial(self._screened, None))

    def _screened(self, screening: Screening | None, problem: str) -> None:
        self.screening, self.problem, self.stale = screening, problem, False
        self._say("")
        self.changed.emit()

    def _say(self, status: str) -> None:
        self._status = status
        self.status_changed.emit()

    def _tell(self, outcome: str, notes: list[str]) -> None:
        if notes:
            self.told.emit(outcome, "\n".join(notes))
        self._session.notice.emit(outcome)
