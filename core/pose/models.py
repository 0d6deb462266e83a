"""Settings that a model is trained with, and the record that is kept of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from core.errors import TleapError

MODEL_FORMAT = 1
MODEL_NAMES = ("fast",)
DEFAULT_MINUTES = 5.0

Size = tuple[int, int]
"""(width, height) in pixels."""


@dataclass(frozen=True)
class TrainSettings:
    model: str = MODEL_NAMES[0]
    minutes: float = DEFAULT_MINUTES
    """The whole wait, start-up and validation included."""
    seed: int = 0
    weights: str | None = None
    """A folder with the backbone's model.safetensors, instead of the download."""
    pretrained: bool = True

    def __post_init__(self) -> None:
        if self.model not in MODEL_NAMES:
            raise TleapError(f"There is no model called '{self.model}'. Choose: {', '.join(MODEL_NAMES)}.")
        if not 0 < self.minutes < float("inf"):
            raise TleapError("The time budget must be above 0 minutes.")


@dataclass(frozen=True)
class Framing:
    """How pictures are scaled for the networks. It follows from the labels, and retraining keeps it."""

    locator_side: int
    """The frame's longer side as the locator sees it."""
    crop: Size
    animal_pixels: float
    """The animal's size within the crop."""
    view: Literal["side", "top"]
    mirror_order: tuple[int, ...] | None
    """The keypoint order that exchanges left and right. Without it, samples are never mirrored."""
    body_axis: tuple[float, ...] | None
    """Each keypoint's place along an animal seen from the side, which tells the way it faces."""


@dataclass(frozen=True)
class ModelCard:
    id: str
    created: datetime
    settings: TrainSettings
    framing: Framing
    presence: float
    """The score, from 0 to 1, below which the answer is "no animal"."""
    keypoints: tuple[int, ...]
    """The skeleton's ids, in the order of the model's outputs."""
    parent: str | None
    device: str
    seconds: float
    steps: int
    trained_on: dict[str, dict[int, int]]
    """By video id and frame, a checksum of the labels that this model or an ancestor last trained on."""
    new_frames: int
    """Frames whose labels the parent had not trained on."""
    validation_pck: float | None
    """Percent, at the skeleton's threshold."""
    version: int = MODEL_FORMAT
