"""The current model's score and the advice on it, worked out in the background."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from core.errors import TleapError
from core.evaluation.scoring import HeldOut
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.project.project import Project
from core.review.advice import Advice, advise
from tleap_gui.state.frame_search import FIRST_FRAMES
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.review import ReviewState
from tleap_gui.state.session import Session

_DEBOUNCE_MS = 1000


class AdviceState(QObject):
    changed = Signal()

    def __init__(self, session: Session, jobs: Jobs, review: ReviewState) -> None:
        super().__init__()
        self._session, self._jobs, self._review = session, jobs, review
        self._advice: Advice | None = None
        self.score = ""
        """As a sentence. Empty until the held-out frames are predicted, and if there are none."""
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(partial(self._refresh, False))
        session.models_changed.connect(self.changed)
        session.models_changed.connect(self._timer.start)
        session.project_changed.connect(self._timer.start)
        session.frame_changed.connect(self._frame_changed)
        jobs.job_finished.connect(self._job_finished)

    @property
    def advice(self) -> Advice | None:
        model = self._model
        return self._advice if self._advice and model and self._advice.model == model.id else None

    @property
    def _model(self) -> ModelCard | None:
        models = self._session.predictors
        return models.own if models.own == models.shown else None

    def close(self) -> None:
        self._timer.stop()

    def outdate(self) -> None:
        self._timer.start()

    def open_frames(self) -> None:
        """They are chosen anew, since some may have been corrected meanwhile."""
        self._refresh(True)

    def _frame_changed(self, frame: int) -> None:
        if (video := self._session.video) and video.membership.of(frame) in (Split.TEST, Split.VALIDATION):
            self._timer.start()

    def _job_finished(self) -> None:
        if not (self._jobs.busy and (self._timer.isActive() or (self.advice and self.score))):
            self._timer.start()

    def _refresh(self, visit: bool) -> None:
        if model := self._model:
            tasks = self._session.slow_tasks
            failed = tasks.failed.emit if visit else lambda _: None  # whoever reads the predictions reports damage
            tasks.run(partial(_assess, model), partial(self._assessed, visit), failed)

    def _assessed(self, visit: bool, found: tuple[Advice, str]) -> None:
        self._advice, self.score = found
        self.changed.emit()
        if visit and self._advice.frames:
            self._review.visit_worst_frames(self._advice.frames)
        elif visit:
            self._review.search(FIRST_FRAMES)


def _assess(model: ModelCard, project: Project) -> tuple[Advice, str]:
    score = ""
    with suppress(TleapError):  # the Results tab says why there is none
        held = HeldOut(project)
        score = held.summary(held.score(model))
    return advise(project, model), score
