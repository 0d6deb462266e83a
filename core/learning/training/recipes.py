"""How each network is trained: optimiser, schedule, batch and augmentation. docs/papers.md gives the sources."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from core.learning.data.augment import jitter_intensity, leap_intensity
from core.pose.arrays import Image
from core.pose.models import ASPP_STEPS, LEAP_BATCH, LEAP_EPOCHS, PreprocessConfig, TrainSettings

_BATCH_PIXELS = 150_000
"""Within a time budget, many small steps teach more than few large ones."""
_BATCH_LIMITS = (8, 16)
_GPU_BATCH = 32
"""On a GPU, a smaller step is no quicker."""
_RATE, _RETRAINING_RATE = 3e-3, 6e-4
_WARM_UP_STEPS = 20
_DECAY = 0.7
"""The rate falls to zero over this last share of the time."""
_SIDE_ANGLE = math.radians(12)
_SHIFT = {"side": 0.06, "top": 0.1}
"""About how far off the locator is."""
_ELASTIC, _TONES = {"side": 0.0, "top": 0.06}, {"side": 0.0, "top": 0.14}
"""Neither has been shown to help from the side."""
_STRETCH = {"side": 0.0, "top": 0.12}
"""From above, an animal stretches and hunches."""
_OCCLUDED = {"side": 0.85, "top": 0.3}
"""Little stands between a ceiling camera and its animal."""
_OCCLUDER_STEPS, _CROWDING_STEPS = (400, 1400), (1400, 3200)
_EXTRA_OCCLUDERS = 3
_LEAP_DROPS = (10, 20, 30, 40)
"""Epochs. A short run has learnt nothing by the first, so by default only the last is kept."""
_ASPP_STAGES = (10_000, 430_000, 730_000)
_ASPP_RATES = (0.005, 0.02, 0.002, 0.001)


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
    elastic_deform: float = 0
    intensity: Callable[[Image, np.random.Generator], Image] = lambda image, _: image
    occluded: float = 0
    """The share of samples that get occluders."""
    extra: int = 0
    """Occluders on top of the usual few."""
    backgrounds: float = 0
    """The share of samples without an animal."""


@dataclass(frozen=True)
class Recipe:
    optimiser: Callable[[list[nn.Parameter]], torch.optim.Optimizer]
    rate: Callable[[float, int], float]
    """From the share of training that is done, and the step."""
    batch: int
    augmentation: Augmentation = Augmentation()
    averaged: bool = False
    """The model that is kept is a running average of the weights."""
    learns_offset: bool = False
    """The labels' offset shows only where samples are turned every way."""


def pose_recipe(
    settings: TrainSettings, config: PreprocessConfig, retraining: bool, video: bool, large_batches: bool = False
) -> Recipe:
    """`large_batches` is for a GPU."""
    if settings.model == "fast":
        view, usual = config.view, _usual(settings, config, video)
        augmentation = replace(
            usual,
            zoom=0.25,
            stretch=_STRETCH[view],
            shift=_SHIFT[view],
            elastic_deform=_ELASTIC[view],
            backgrounds=0.06,
        )
        batch = _GPU_BATCH if large_batches else int(np.clip(_BATCH_PIXELS / math.prod(config.crop), *_BATCH_LIMITS))
        recipe = _own(_RETRAINING_RATE if retraining else _RATE, batch, augmentation)
        return replace(recipe, learns_offset=view == "top")
    if settings.model == "aspp-unet":
        sgd = partial(torch.optim.SGD, momentum=0.9, fused=True)
        return Recipe(sgd, _aspp_rate, 1, Augmentation(math.radians(25), zoom=0.25))
    amsgrad = partial(torch.optim.Adam, amsgrad=True, fused=True)
    rate = partial(_leap_rate, _LEAP_DROPS if settings.as_published else _LEAP_DROPS[-1:])
    return Recipe(amsgrad, rate, LEAP_BATCH, Augmentation(math.radians(10), intensity=leap_intensity))


def centroid_recipe(
    settings: TrainSettings, config: PreprocessConfig, retraining: bool, video: bool, large_batches: bool = False
) -> Recipe:
    usual = _usual(settings, config, video)
    augmentation = replace(usual, zoom=0.35, occluded=0.6 * usual.occluded)
    return _own(
        _RETRAINING_RATE if retraining else _RATE, _GPU_BATCH if large_batches else _BATCH_LIMITS[0], augmentation
    )


def refiner_recipe(settings: TrainSettings, config: PreprocessConfig) -> Recipe:
    """The pose network knows its training frames too well; changing them brings out its usual mistakes."""
    return replace(_own(1e-2, 48, replace(_usual(settings, config, video=True), zoom=0.15)), averaged=False)


def with_occluder_ramp(recipe: Recipe, steps: int) -> Recipe:
    """For a model of this age. Occluders slow a beginner down, so they come in gradually."""
    share = float(np.interp(steps, _OCCLUDER_STEPS, (0, recipe.augmentation.occluded)))
    extra = round(np.interp(steps, _CROWDING_STEPS, (0, _EXTRA_OCCLUDERS)))
    return replace(recipe, augmentation=replace(recipe.augmentation, occluded=share, extra=extra))


def _usual(settings: TrainSettings, config: PreprocessConfig, video: bool) -> Augmentation:
    occluders = settings.model == "fast" and settings.occluders and (video or config.view == "side")
    intensity = partial(jitter_intensity, tones=_TONES[config.view])
    return Augmentation(_angle(config), intensity=intensity, occluded=_OCCLUDED[config.view] * occluders)


def _angle(config: PreprocessConfig) -> float:
    return math.pi if config.view == "top" else _SIDE_ANGLE


def _own(peak: float, batch: int, augmentation: Augmentation) -> Recipe:
    def rate(progress: float, step: int) -> float:
        return peak * min(step / _WARM_UP_STEPS, 1) * min(1, (1 - progress) / _DECAY)

    adamw = partial(torch.optim.AdamW, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    return Recipe(adamw, rate, batch, augmentation, averaged=True)


def _leap_rate(drops: tuple[int, ...], progress: float, _: int) -> float:
    return 1e-3 * 0.1 ** bisect_right(drops, progress * LEAP_EPOCHS)


def _aspp_rate(progress: float, _: int) -> float:
    return _ASPP_RATES[bisect_right(_ASPP_STAGES, progress * ASPP_STEPS)]
