"""The models' scores, kept up to date while they are on screen."""

from importlib import import_module

from PySide6.QtCore import QObject, QTimer, Signal

from core.errors import TleapError, counted
from core.evaluation.scoring import HeldOut, NothingHeldOutError, Score
from core.pose.models import ModelCard
from core.project.predictors import ImportedModel
from core.project.project import Project
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.session import Session


class ModelScores(QObject):
    changed = Signal()
    watch_changed = Signal()

    def __init__(self, session: Session, jobs: Jobs) -> None:
        super().__init__()
        self._session = session
        self._jobs = jobs
        self.held: HeldOut | None = None
        self.scores: dict[str, Score] = {}
        self.problem = ""
        self.watched = False
        self._stale = True
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._score)
        session.labels_changed.connect(self._invalidate)
        session.models_changed.connect(self._invalidate)
        jobs.job_finished.connect(self._predicted)

    def watch(self, watched: bool) -> None:
        self.watched = watched
        self.watch_changed.emit()
        if self._stale or self._waiting:
            self._invalidate()

    @property
    def _waiting(self) -> bool:
        return any(card.id not in self.scores for card in self._session.models)

    def _predicted(self) -> None:
        if self._waiting:
            self._stale = True
            if self.watched and not self._timer.isActive():
                self._timer.start()

    def _invalidate(self) -> None:
        self._stale = True
        if self.watched:
            self._timer.start()

    def _score(self) -> None:
        self._stale = False
        if self._session.predictors.every:
            self._session.slow_tasks.run(_score_all, self._scored, self._could_not_score)
        else:
            self._could_not_score("Train a model, and its score for each keypoint appears here.")

    def _scored(self, outcome: tuple[HeldOut, dict[str, Score]]) -> None:
        (self.held, self.scores), self.problem = outcome, ""
        if lost := [video.name for video in self.held.videos if not self._session.project.locate(video)]:
            self.problem = f"{lost[0]} is missing, so new models cannot be scored. Import it from its new place."
        if isinstance(shown := self._session.predictors.shown, ImportedModel):
            self.problem = self.held.obstacle(shown)
        for card in reversed(self._session.models):
            if card.id not in self.scores:
                self._jobs.predict(card, self.held.unpredicted(card.id))
        self.changed.emit()

    def _could_not_score(self, message: str) -> None:
        self.held, self.scores, self.problem = None, {}, message
        self.changed.emit()


def _score_all(project: Project) -> tuple[HeldOut, dict[str, Score]]:
    import_module("scipy.stats")  # the charts need it, and would load it on the GUI thread
    try:
        held = HeldOut(project)
    except NothingHeldOutError:
        raise TleapError(_why_no_score(project)) from None
    return held, {card.id: held.score(card) for card in project.predictors().every if not held.obstacle(card)}


def _why_no_score(project: Project) -> str:
    shown, frames = project.predictors().shown, project.labelled_counts().total()
    if isinstance(shown, ModelCard) and shown.only_proposes:
        return "No score yet: these are the starter's proposals. Correct a few frames and train."
    if not frames:
        return "No score yet: a score compares predictions with your labels, and there are none."
    return (
        f"No score yet: of your {counted(frames, 'labelled frame')}, none is held out with points to score. "
        "Frames are held out from 16 on, and only points that you placed, dragged or imported are scored. "
        "Until then, play a video that you have not labelled."
    )
