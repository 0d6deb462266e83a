"""Where a project's predictions come from: its own models, and other tools' models whose output was imported."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from core.errors import TleapError, listing
from core.pose.models import ModelCard
from core.project.records import Video


@dataclass(frozen=True)
class ImportedModel:
    title: str
    created: datetime
    videos: dict[str, int] = field(default_factory=dict)
    """By video id, a checksum of its predictions."""

    @property
    def id(self) -> str:
        return "imported-" + hashlib.sha256(self.title.encode()).hexdigest()[:10]

    @property
    def trained_on(self) -> dict[str, dict[int, int]]:
        """Nothing is known of that."""
        return {}


Predictor = ModelCard | ImportedModel


@dataclass(frozen=True)
class Predictors:
    trained: tuple[ModelCard, ...] = ()
    imported: tuple[ImportedModel, ...] = ()
    """Both are oldest first."""
    current: ModelCard | None = None
    """The one that predicts, and that retraining starts from."""
    chosen: Predictor | None = None
    """The user wants to see this one: an imported model in the current one's place, or the starter in theirs."""

    @property
    def every(self) -> tuple[Predictor, ...]:
        return *self.imported, *self.trained

    @property
    def shown(self) -> Predictor | None:
        return next(iter(self._by_precedence), None)

    @property
    def own(self) -> ModelCard | None:
        """The current model, unless it is the starter as shipped."""
        return self.current if self.current and not self.current.only_proposes else None

    @property
    def _by_precedence(self) -> list[Predictor]:
        return [model for model in (self.chosen, self.own, *reversed(self.imported), self.current) if model]

    def of(self, video: Video) -> Predictor | None:
        """Whose predictions a video shows: the shown model's, if that has or can have any for it."""
        return next((model for model in self._by_precedence if covers(model, video)), None)

    def named(self, name: str) -> Predictor:
        """By its id, or an imported one by its title."""
        found = [model for model in self.every if model.id == name] or [m for m in self.imported if m.title == name]
        if not found:
            names = [*(model.title for model in self.imported), *(card.id for card in self.trained)]
            raise TleapError(
                f"There is no model '{name}' for this project's keypoints. It has: {listing(names) or 'none'}."
            )
        return found[0]


def covers(model: Predictor, video: Video) -> bool:
    return video.id in model.videos if isinstance(model, ImportedModel) else not video.trajectory_only
