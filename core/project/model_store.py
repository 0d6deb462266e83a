"""Trained models: one folder each, found by looking, so that one can be copied in from elsewhere."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from core.errors import TleapError
from core.pose.models import BACKBONES, MODEL_FORMAT, ModelCard
from core.project.atomic_write import atomic_write, hidden_draft

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class ModelStore:
    folder: Path

    def cards(self) -> list[ModelCard]:
        """Oldest first. A model that cannot be read must not keep anyone from their labels."""
        cards = (card for card in self._read().values() if isinstance(card, ModelCard))
        return sorted(cards, key=lambda card: card.created)

    def problems(self) -> dict[str, str]:
        """Why a model's folder cannot be used, by its name."""
        return {name: problem for name, problem in self._read().items() if isinstance(problem, str)}

    def weights(self, model: str) -> Path:
        return self.folder / model / WEIGHTS_FILE

    def check_room(self, weights_bytes: int) -> None:
        """Fail now, and not after the training, if a model of this size cannot be stored."""
        try:
            with hidden_draft(self.folder, self.folder) as draft, draft.open("wb") as file:
                file.write(os.urandom(weights_bytes))  # some drives store zeros in no space
                os.fsync(file.fileno())
        except OSError as error:
            raise TleapError(f"{self.folder}: a model cannot be saved here: {error.strerror}.") from error

    def update(self, card: ModelCard) -> None:
        """Only for the training that has just added it."""
        with atomic_write(self.folder / card.id / CARD_FILE) as draft:
            draft.write_bytes(msgspec.json.encode(card))

    def add(self, card: ModelCard, write_weights: Callable[[Path], object]) -> None:
        if not self.folder.parent.is_dir():  # storing would make it again, perhaps where a lost drive was mounted
            raise TleapError(
                f"{self.folder}: the folder has gone, so the model was not stored. Is its drive connected?"
            )
        with atomic_write(self.folder / card.id) as draft:
            draft.mkdir()
            write_weights(draft / WEIGHTS_FILE)
            (draft / CARD_FILE).write_bytes(msgspec.json.encode(card))

    def _read(self) -> dict[str, ModelCard | str]:
        paths = self.folder.glob(f"[!.]*/{CARD_FILE}")
        return {path.parent.name: _read_card(path, path.stat().st_mtime_ns) for path in paths}


class _Version(msgspec.Struct):
    version: int


@lru_cache(maxsize=256)
def _read_card(path: Path, _modified: int) -> ModelCard | str:
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Version).version > MODEL_FORMAT:
            return f"{path}: made by a newer T-LEAP Studio. Update the app to use it."
        card = msgspec.json.decode(data, type=ModelCard)
    except (msgspec.DecodeError, TleapError) as error:
        return f"{path}: the model's description is damaged: {error}"
    if card.backbone not in BACKBONES:
        return f"{path}: the model's description is damaged: there is no backbone '{card.backbone}'."
    return (
        card.upgraded()
        if card.id == path.parent.name
        else f"{path.parent}: this model's folder must be called {card.id}."
    )
