"""How a network is trained: its optimiser, learning rate, batch size and augmentation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import nn

from core.pose.models import PreprocessConfig, TrainSettings

GPU_BATCH = 32
"""On a GPU, a smaller step is no quicker."""
_RATE, _FINE_TUNING_RATE = 3e-3, 6e-4
_WARM_UP_STEPS = 20
_DECAY = 0.7
"""The rate falls to zero over this last share of the training."""
_ANGLE = {"side": math.radians(12), "top": math.pi}
_TONE_CURVE = {"side": 0.0, "top": 0.14}
"""It has not been shown to help from the side."""
_OCCLUDED = {"side": 0.85, "top": 0.3}
"""Little stands between a ceiling camera and its animal."""
_OCCLUDER_STEPS, _CROWDING_STEPS = (400, 1400), (1400, 3200)
_EXTRA_OCCLUDERS = 3


@dataclass(frozen=True)
class Augmentation:
    angle: float = 0
    """Up to this many radians either way."""
    zoom: float = 0
    """Up to this much, in natural logarithms."""
    stretch: float = 0
    """Up to this share longer one way, and as much shorter across it."""
    shift: float = 0
    """A standard deviation, in animal sizes, as is the next."""
    elastic: float = 0
    intensity: Literal["none", "jitter", "leap"] = "none"
    """Our own changes of light, colour and focus, or the cow paper's."""
    tone_curve: float = 0
    """How far the jitter's tone curve strays from a straight line, as a share of the range."""
    occluded: float = 0
    """The share of samples that get occluders."""
    extra_occluders: int = 0
    backgrounds: float = 0
    """The share of samples without an animal."""
    patch: int = 0
    """For a network that sees whole frames: learn from squares with this side, most of them around the animal."""

    def at_step(self, steps: int) -> "Augmentation":
        """For a model that has trained this long. Occluders slow a new model down, so they come in gradually."""
        share = float(np.interp(steps, _OCCLUDER_STEPS, (0, self.occluded)))
        extra = round(np.interp(steps, _CROWDING_STEPS, (0, _EXTRA_OCCLUDERS)))
        return replace(self, occluded=share, extra_occluders=extra)


@dataclass(frozen=True)
class Recipe:
    optimiser: Callable[[list[nn.Parameter]], torch.optim.Optimizer]
    rate: Callable[[float, int], float]
    """From the share of training that is done, and the step."""
    batch: int
    augmentation: Augmentation = Augmentation()
    averaged: bool = False
    """The model that is kept is a running average of the weights."""
    retained: float = 0
    """This share of the weights that it began with is mixed into that average, so that it forgets less."""
    learns_offset: bool = False
    """The labels' offset shows only where samples are turned every way."""
    frequency: float = 1
    """Its steps for each of the pose network's."""
    reuse: int = 1
    """For a network with a frozen encoder: how often the features of each sample are learnt from."""


@dataclass(frozen=True)
class RecipeInputs:
    """What a recipe may depend on."""

    settings: TrainSettings
    config: PreprocessConfig
    video: bool = False
    """Some labels are on consecutive frames."""
    fine_tuning: bool = False
    """The model has had most of its training already."""
    large_batches: bool = False
    animals: int = 0
    """How many are labelled."""
    full_precision: bool = False
    """The device works in float32, as most laptops do, where a sample costs about three times as much."""

    @property
    def augmentation(self) -> Augmentation:
        """What our own networks share."""
        view, settings = self.config.view, self.settings
        occludes = "occluders" in settings.spec.options and settings.occluders and (self.video or view == "side")
        occluded = _OCCLUDED[view] if occludes else 0
        return Augmentation(_ANGLE[view], intensity="jitter", tone_curve=_TONE_CURVE[view], occluded=occluded)

    @property
    def peak_rate(self) -> float:
        return _FINE_TUNING_RATE if self.fine_tuning else _RATE


def adamw_recipe(peak_rate: float, batch: int, augmentation: Augmentation) -> Recipe:
    def rate(progress: float, step: int) -> float:
        return peak_rate * min(step / _WARM_UP_STEPS, 1) * min(1, (1 - progress) / _DECAY)

    adamw = partial(torch.optim.AdamW, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    return Recipe(adamw, rate, batch, augmentation, averaged=True)
