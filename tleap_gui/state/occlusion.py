"""The chosen models' scores under the chosen bar sets."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from core.evaluation.bar_sets import PAPER_SETS, BarSet
from core.evaluation.occlusion import BarScore, OcclusionTest
from core.evaluation.scoring import HeldOut
from core.jobs.prepare import prepare_trials
from core.pose.models import ModelCard
from core.project.project import Project
from tleap_gui.state.jobs import Jobs, QueuedJob
from tleap_gui.state.results import ModelScores
from tleap_gui.state.session import Session

_Scores = dict[str, dict[BarSet, BarScore]]


class OcclusionScores(QObject):
    changed = Signal()

    def __init__(self, session: Session, jobs: Jobs, results: ModelScores) -> None:
        super().__init__()
        self._session, self._jobs, self._results = session, jobs, results
        self.sets = list(PAPER_SETS)
        self._models: list[str] | None = None
        self._test: OcclusionTest | None = None
        self._watched = False
        self.scores: _Scores = {}
        self.problem = ""
        results.changed.connect(self._refresh)
        jobs.job_finished.connect(self._refresh)

    @property
    def models(self) -> list[ModelCard]:
        """The chosen models, with the current one first. By default, only the current one."""
        session = self._session
        chosen = [session.model.id] if self._models is None and session.model else self._models or []
        return sorted((card for card in session.models if card.id in chosen), key=lambda card: card != session.model)

    @property
    def held(self) -> HeldOut | None:
        return self._test.held if self._test else None

    @property
    def unfinished(self) -> list[ModelCard]:
        return (
            [card for card in self.models if len(self.scores.get(card.id, ())) < len(self.sets)] if self._test else []
        )

    @property
    def running(self) -> bool:
        return any(self._jobs.has(("bars", card.id)) for card in self.models)

    def watch(self, watched: bool) -> None:
        self._watched = watched
        self._refresh()

    def choose(self, models: list[str], sets: list[BarSet]) -> None:
        self._models, self.sets = models, sets
        self._refresh()

    def run(self) -> None:
        for card in self.unfinished:
            title = f"Testing {self._session.model_title(card.id)} with bars"
            assert self._test is not None
            self._jobs.add(QueuedJob(("bars", card.id), title, partial(prepare_trials, model=card, test=self._test)))

    def _refresh(self) -> None:
        held = self._results.held
        if held is None:
            self._failed(self._results.problem)
        elif self._watched:
            self._session.slow_tasks.run(partial(_score, held, self.sets, self.models), self._scored, self._failed)

    def _scored(self, outcome: tuple[OcclusionTest, _Scores]) -> None:
        (self._test, self.scores), self.problem = outcome, ""
        self.changed.emit()

    def _failed(self, message: str) -> None:
        self._test, self.scores, self.problem = None, {}, message
        self.changed.emit()


def _score(held: HeldOut, sets: list[BarSet], models: list[ModelCard], _: Project) -> tuple[OcclusionTest, _Scores]:
    test = OcclusionTest(held, sets)
    return test, {card.id: test.scores(card.id) for card in models}
