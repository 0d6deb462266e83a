"""Drawing augmented batches from the samples."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from core.evaluation.pck import FrameKey
from core.learning.augment import relight
from core.learning.cropping import Window
from core.learning.facing import keypoint_order
from core.learning.samples import Patch, Samples, Scene
from core.nets.interface import Network, Targets
from core.pose.arrays import Floats, Image, Mask
from core.pose.geometry import has_position
from core.pose.models import Framing

_BATCH_PIXELS = 150_000
"""Within a time budget, many small steps teach more than few large ones."""
_BATCH_LIMITS = (8, 16)
NEW_SHARE = 0.3
"""In retraining, new labels make up this much of each batch, however many old ones there are."""
_SCENE_SIZES = {"top": (96, 96), "side": (112, 80)}
"""The locator learns on windows of the frame, which cost less than the whole."""
_BACKGROUND_SHARE = 0.06
_SIDE_ANGLE = math.radians(12)
_CROP_ZOOM, _SCENE_ZOOM = 0.25, 0.35
"""Up to this much, in natural logarithms."""
_CROP_SHIFT = 0.06
"""A standard deviation, in animal sizes: about how far off the locator is."""

_Example = tuple[Image, Floats, Mask, Mask, Floats, bool]
"""A picture, and one row of each field of `Targets`."""


class Batches:
    def __init__(self, samples: Samples, framing: Framing, new: set[FrameKey], rng: np.random.Generator) -> None:
        self._samples = samples
        self._framing = framing
        self._rng = rng
        self._animal_odds = _odds(samples.animals, new)
        self._scene_odds = _odds(samples.scenes, new)
        self._most_animals = max(len(scene.sizes) for scene in samples.scenes)
        self._scene_size = _SCENE_SIZES[framing.view]

    def draw(self, network: Network, device: str) -> tuple[Sequence[Image], Targets]:
        if network.input == "frame":
            example, count = self._scene, _BATCH_LIMITS[0]
        else:
            example, count = self._crop, int(np.clip(_BATCH_PIXELS / math.prod(self._framing.crop), *_BATCH_LIMITS))
        images, *columns = zip(*(example() for _ in range(count)), strict=True)
        return images, Targets(*(_tensor(column, device) for column in columns))

    def _crop(self) -> _Example:
        rng, samples = self._rng, self._samples
        if samples.backgrounds and rng.random() < _BACKGROUND_SHARE:
            patch = samples.backgrounds[rng.integers(len(samples.backgrounds))]
        else:
            patch = samples.animals[np.searchsorted(self._animal_odds, rng.random())]
        centre = np.array(patch.image.shape[1::-1]) / 2 + rng.normal(0, _CROP_SHIFT * patch.size, 2)
        scale = self._framing.animal_pixels / patch.size * math.exp(rng.uniform(-_CROP_ZOOM, _CROP_ZOOM))
        mirror = self._framing.mirror_order is not None and rng.random() < 0.5
        window = Window.around(centre, scale, self._framing.crop, self._angle(), mirror)
        # A mirror exchanges left and right, but not near and far.
        order = keypoint_order(self._framing, patch.facing < 0 if self._framing.body_axis else mirror)
        xy = window.forward(patch.xy[order])
        if not patch.facing:  # near or far cannot be told, so only unpaired points teach
            xy[np.arange(len(xy)) != keypoint_order(self._framing, exchange=True)] = np.nan
        inside = _inside(xy, window)
        absent = patch.absent[order] | (has_position(xy) & ~inside)
        sizes = np.full(len(xy), patch.size * scale)
        return relight(window.cut(patch.image), rng), np.nan_to_num(xy), inside, absent, sizes, patch.certain

    def _scene(self) -> _Example:
        rng = self._rng
        scene = self._samples.scenes[np.searchsorted(self._scene_odds, rng.random())]
        scale = self._framing.locator_side / max(scene.image.shape) * math.exp(rng.uniform(-_SCENE_ZOOM, _SCENE_ZOOM))
        if len(scene.sizes) and rng.random() < 0.7:
            centre = rng.choice(scene.centres) + rng.uniform(-0.4, 0.4, 2) * self._scene_size / scale
        else:
            centre = rng.uniform(0.1, 0.9, 2) * scene.image.shape[1::-1]
        # The locator knows no left or right, so it may always be mirrored.
        window = Window.around(centre, scale, self._scene_size, self._angle(), rng.random() < 0.5)
        xy, sizes = np.zeros((self._most_animals, 2)), np.zeros(self._most_animals)
        xy[: len(scene.sizes)], sizes[: len(scene.sizes)] = window.forward(scene.centres), scene.sizes * scale
        present = _inside(xy, window) & (sizes > 0)
        return relight(window.cut(scene.image), rng), xy, present, np.zeros_like(present), sizes, scene.empty

    def _angle(self) -> float:
        limit = math.pi if self._framing.view == "top" else _SIDE_ANGLE
        return self._rng.uniform(-limit, limit)


def _odds(samples: Sequence[Scene | Patch], new: set[FrameKey]) -> Floats:
    """The cumulative chance of drawing each sample."""
    is_new = np.array([sample.key in new for sample in samples])
    count = int(is_new.sum())
    boost = NEW_SHARE / (1 - NEW_SHARE) * (len(samples) - count) / max(count, 1)
    cumulative = np.where(is_new, np.clip(boost, 1, 50), 1.0).cumsum()
    return cumulative / cumulative[-1]


def _inside(xy: Floats, window: Window) -> Mask:
    return np.asarray(((xy >= 0) & (xy < window.size)).all(axis=1))


def _tensor(rows: Sequence[object], device: str) -> torch.Tensor:
    array = np.array(rows)
    return torch.from_numpy(array if array.dtype == bool else array.astype(np.float32)).to(device)
