"""Trained models: one folder each, found by looking, so that one can be copied in from elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from core.errors import TleapError
from core.pose.models import MODEL_FORMAT, ModelCard
from core.project.publishing import publishing

_CARD = "model.json"
_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class ModelStore:
    folder: Path

    def cards(self) -> list[ModelCard]:
        """Oldest first."""
        paths = self.folder.glob(f"[!.]*/{_CARD}")
        cards = (_read_card(path, path.stat().st_mtime_ns) for path in paths)
        return sorted(cards, key=lambda card: card.created)

    def weights(self, model: str) -> Path:
        return self.folder / model / _WEIGHTS

    def add(self, card: ModelCard, write_weights: Callable[[Path], None]) -> None:
        with publishing(self.folder / card.id) as draft:
            draft.mkdir()
            write_weights(draft / _WEIGHTS)
            (draft / _CARD).write_bytes(msgspec.json.encode(card))


class _Version(msgspec.Struct):
    version: int


@lru_cache(maxsize=256)
def _read_card(path: Path, _modified: int) -> ModelCard:
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Version).version > MODEL_FORMAT:
            raise TleapError(f"{path}: made by a newer T-LEAP Studio. Update the app to use it.")
        card = msgspec.json.decode(data, type=ModelCard)
    except msgspec.DecodeError as error:
        raise TleapError(f"{path}: the model's description is damaged: {error}") from error
    if card.id != path.parent.name:
        raise TleapError(f"{path.parent}: this model's folder must be called {card.id}.")
    return card
