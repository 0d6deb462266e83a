"""Drawing augmented batches from the samples."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from core.evaluation.pck import FrameKey
from core.learning.data.augment import change_intensity, elastic_deform
from core.learning.data.cropping import AffineCrop
from core.learning.data.distractors import blobs
from core.learning.data.label_offset import LabelOffset
from core.learning.data.neighbours import paste_neighbour
from core.learning.data.occluders import Occluder, draw_occluders, paint_occluders
from core.learning.data.orientation import keypoint_order
from core.learning.data.samples import CropSample, FrameSample, Samples
from core.nets.interface import Targets
from core.nets.recipe import Augmentation
from core.pose.arrays import Floats, Image, Mask
from core.pose.geometry import bounds, has_position
from core.pose.models import PreprocessConfig
from core.pose.networks import Size

NEW_SHARE = 0.3
"""In retraining, new labels make up this much of each batch, however many old ones there are."""
_SCENE_SIZES = {"top": (96, 96), "side": (112, 80)}
"""The locator learns on windows of the frame, which cost less than the whole."""
_STARTER_SCENE_SIZE = (308, 224)
_TEXTURES = 200
_BLOB_PIXELS = 9
"""An animal's size in the small copy of a frame that is searched for things like it."""
_ELASTIC_SHARE = 0.75
"""Bending blurs a little, and prediction sees sharp crops."""
_NEIGHBOUR_SHARE = 0.3
"""Of the samples of several animals, seen from above. From the side, there is no floor to cut a copy from."""

_Example = tuple[Image, Floats, Floats, Mask, Mask, Floats, bool]
"""A picture, its `to_frame`, and one row of each field of `Targets`."""


class Batch(NamedTuple):
    images: Image
    """(batch, height, width, channels)."""
    targets: Targets[np.ndarray[Any, Any]]
    to_frame: Floats
    """(batch, 2, 2): from a step in a picture to the same step in its frame. Only of crops."""


class Batches:
    def __init__(
        self,
        samples: Samples,
        config: PreprocessConfig,
        offset: LabelOffset,
        new: set[FrameKey],
        rng: np.random.Generator,
        new_share: float = NEW_SHARE,
    ) -> None:
        self.offset = offset
        self._samples = samples
        self._config = config
        self._rng = rng
        self._animal_odds = _odds(samples.animals, new, new_share)
        self._scene_odds = _odds(samples.scenes, new, new_share)
        self._scene_rows = max((len(scene.sizes) for scene in samples.scenes), default=0) + 2 * config.animals.several
        """One for each animal. The last two are for a pasted one, and for the region of those without a label."""
        crowded = config.animals.several and config.view == "top"
        self._neighbours = [a for a in samples.animals if crowded and 2 * has_position(a.xy).sum() > len(a.xy)]
        self._scene_size = _STARTER_SCENE_SIZE if config.starter else _SCENE_SIZES[config.view]
        self._textures = [patch.image for patch in samples.backgrounds[:_TEXTURES]]

    def new_seed(self) -> int:
        return int(self._rng.integers(2**63))

    def independent(self, seed: int, offset: Floats) -> "Batches":
        """A copy for a loader, with random numbers of its own and the labels' offset as it now stands."""
        other = copy(self)
        other._rng, other.offset = np.random.default_rng(seed), LabelOffset(tuple(offset))
        return other

    def crops(self, size: int, how: Augmentation) -> Batch:
        """For a pose network."""
        return _batch([self._crop(how) for _ in range(size)])

    def frames(self, size: int, how: Augmentation) -> Batch:
        """For the centroid detector."""
        return _batch([self._scene(how) for _ in range(size)])

    def window(self, centre: Floats, scale: float, size: Size, how: Augmentation, mirror: bool) -> AffineCrop:
        """Turned, zoomed and stretched at random."""
        zoom, angle, along, across = self._rng.uniform(-1, 1, 4) * (how.zoom, how.angle, how.stretch, how.stretch)
        turned = AffineCrop.around(centre, scale * math.exp(zoom), size, angle, mirror)
        linear = turned.linear @ np.array([[1 + along, across], [across, 1 - along]])
        return AffineCrop(linear, np.array(size) / 2 - linear @ centre, size)

    def occluders(self, window: AffineCrop, size: float, aims: Floats, how: Augmentation) -> list[Occluder]:
        wanted = size > 0 and self._rng.random() < how.occluded
        return draw_occluders(window, size, aims, self._textures, self._rng, how.extra_occluders) if wanted else []

    def _crop(self, how: Augmentation) -> _Example:
        rng, samples, config = self._rng, self._samples, self._config
        if samples.backgrounds and rng.random() < how.backgrounds:
            patch = samples.backgrounds[rng.integers(len(samples.backgrounds))]
        else:
            patch = samples.animals[np.searchsorted(self._animal_odds, rng.random())]
        centre = self._aim(patch, how) + rng.normal(0, how.shift * patch.size, 2)
        mirror = config.mirror_order is not None and rng.random() < 0.5
        window = self.window(
            centre, config.animal_pixels / patch.size, (how.patch,) * 2 if how.patch else config.crop, how, mirror
        )
        # A mirror exchanges left and right, but not near and far.
        order = keypoint_order(config, patch.heading < 0 if config.body_axis else mirror)
        xy = window.forward(patch.xy[order] - patch.scale * self.offset.xy)
        if not patch.heading:  # near or far cannot be told, so only unpaired points teach
            xy[np.arange(len(xy)) != keypoint_order(config, exchange=True)] = np.nan
        size = patch.size * window.scale
        occluders = self.occluders(window, size, xy[_inside(xy, window)], how)
        pictures = [window.cut(picture) for picture in (*patch.earlier, patch.image)]
        if has_position(xy).any() and (other := self._neighbour()):
            middle, keep = bounds(xy).mean(axis=0), xy if rng.random() < 0.7 else None
            pictures[-1], _ = paste_neighbour(pictures[-1], middle, size, other, rng, keep)
        image = np.dstack([paint_occluders(picture, occluders, window) for picture in pictures])
        if how.elastic and rng.random() < _ELASTIC_SHARE:
            image, xy = elastic_deform(image, xy, how.elastic * size, rng)
        inside = _inside(xy, window)
        absent = patch.absent[order] | (has_position(xy) & ~inside)
        return (
            change_intensity(image, how, rng),
            np.linalg.inv(patch.scale * window.linear),
            np.nan_to_num(xy),
            inside,
            absent,
            np.full(len(xy), size),
            patch.certain or bool(how.patch),  # a network that sees whole frames expects one animal
        )

    def _aim(self, sample: CropSample, how: Augmentation) -> Floats:
        """A sample is cut around its animal, unless it is a whole frame to take patches from."""
        if not how.patch:
            return np.array(sample.image.shape[1::-1]) / 2
        if self._rng.random() >= how.backgrounds and has_position(sample.xy).any():
            return bounds(sample.xy).mean(axis=0)
        step = max(round(sample.size / _BLOB_PIXELS), 1)
        return step * blobs(np.ascontiguousarray(sample.image[::step, ::step]), sample.size / step, self._rng)[0]

    def _neighbour(self) -> CropSample | None:
        wanted = self._neighbours and self._rng.random() < _NEIGHBOUR_SHARE
        return self._neighbours[self._rng.integers(len(self._neighbours))] if wanted else None

    def _scene(self, how: Augmentation) -> _Example:
        rng = self._rng
        scene = self._samples.scenes[np.searchsorted(self._scene_odds, rng.random())]
        scale = self._config.locator_side / max(scene.image.shape)
        chosen, aimed = 0, len(scene.sizes) > 0 and rng.random() < 0.7
        if aimed:
            chosen = int(rng.integers(len(scene.sizes)))
            centre = scene.centres[chosen] + rng.uniform(-0.4, 0.4, 2) * self._scene_size / scale
        else:
            centre = rng.uniform(0.1, 0.9, 2) * scene.image.shape[1::-1]
        # The locator knows no left or right, so it may always be mirrored.
        window = self.window(centre, scale, self._scene_size, how, rng.random() < 0.5)
        xy, sizes = np.zeros((self._scene_rows, 2)), np.zeros(self._scene_rows)
        xy[: len(scene.sizes)], sizes[: len(scene.sizes)] = window.forward(scene.centres), scene.sizes * window.scale
        image, size = window.cut(scene.image), sizes[chosen]
        if aimed and (other := self._neighbour()):
            (image, xy[-2]), sizes[-2] = paste_neighbour(image, xy[chosen], size, other, rng), size
        present = _inside(xy, window) & (sizes > 0)
        if scene.partial:
            sizes[-1] = 4 * max(self._scene_size)
        occluders = self.occluders(window, size, xy[chosen] + rng.uniform(-0.5, 0.5, (6, 2)) * size, how)
        image = paint_occluders(image, occluders, window)
        return (
            change_intensity(image, how, rng),
            np.full((2, 2), np.nan),
            xy,
            present,
            np.zeros_like(present),
            sizes,
            scene.empty,
        )


def _batch(examples: Sequence[_Example]) -> Batch:
    images, to_frame, *columns = (np.array(column) for column in zip(*examples, strict=True))
    targets = (column if column.dtype == bool else column.astype(np.float32) for column in columns)
    return Batch(images, Targets(*targets), to_frame)


def _odds(samples: Sequence[FrameSample | CropSample], new: set[FrameKey], share: float) -> Floats:
    """The cumulative chance of drawing each sample."""
    is_new = np.array([sample.key in new for sample in samples])
    count = int(is_new.sum())
    boost = share / (1 - share) * (len(samples) - count) / max(count, 1)
    cumulative = np.where(is_new, np.clip(boost, 1, 50), 1.0).cumsum()
    return cumulative / cumulative[-1:]


def _inside(xy: Floats, window: AffineCrop) -> Mask:
    return np.asarray(((xy >= 0) & (xy < window.size)).all(axis=1))
