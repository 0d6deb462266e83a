"""Deriving picture sizes and the camera's view from the labels, so that nobody has to set them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from core.learning.data.cropping import AffineCrop
from core.learning.data.orientation import body_axis
from core.media.planes import Picture
from core.pose.anatomy import limb_chains
from core.pose.animal_count import AnimalCount
from core.pose.arrays import Floats
from core.pose.geometry import PAPER_CROP_LENGTHS, Square, bounds, diameter, has_position, paper_crop
from core.pose.labels import Labels
from core.pose.models import PreprocessConfig
from core.pose.naming import mirror_order
from core.pose.networks import ASPP_MULTIPLE, DEFAULT_NETWORK, NETWORKS, PATCH, STARTER, NetworkSpec, Size
from core.pose.skeleton import Skeleton

MIN_ANIMAL = 16.0
"""Frame pixels. A single keypoint has no size of its own."""
_TOLERANCE_PIXELS = 6.5
"""The PCK threshold spans this much of the crop, within the next limits."""
_ANIMAL_PIXELS = (64, 128)
_MARGIN = 0.12
_MARGIN_PIXELS = 8
_LOCATOR_SIDE = 192
_LOCATOR_ANIMAL = (16, 48)
_MAX_LOCATOR_SIDE, _MAX_FRAME_SIDE = 768, 1280
_CROWDED_LOCATOR_ANIMAL = 36
"""Two animals that lie side by side then have their centres about two of the locator's cells apart."""
_CROWDED_ANIMAL_PIXELS = 80
"""From above. Each animal costs a crop, and more steps gain more than finer pictures do."""
_BOTH_SIDES_SHARE = 0.65
_STARTER_SIDE_VIEW = (280, 224), 224.0
"""The crop and the animal's size in it."""
_STARTER_TOLERANCE_PIXELS, _STARTER_ANIMAL_PIXELS = 10, (112, 168)
_STARTER_LOCATOR_SIDE, _STARTER_LOCATOR_ANIMAL = 392, 48


class ROI(NamedTuple):
    """Where to crop, in frame pixels: `size` becomes the config's `animal_pixels`."""

    centre: Floats
    size: float
    score: float = 1
    angle: float | None = None
    """In radians. With one, the crop is the narrow one of `following`, and is turned by so much."""


def animal_roi(xy: Floats, usual: float, config: PreprocessConfig) -> ROI:
    if config.cut == "square":
        return square_roi(paper_crop(xy, usual))
    return ROI(bounds(xy).mean(axis=0), animal_size(xy, usual))


def square_roi(square: Square) -> ROI:
    return ROI(np.array([square.x, square.y]), square.side / PAPER_CROP_LENGTHS)


def frame_roi(image: Picture, config: PreprocessConfig) -> ROI:
    """The whole picture, fitted into the crop."""
    extent = np.array(image.shape[1::-1])
    return ROI(extent / 2, config.animal_pixels * float((extent / config.crop).max()))


def centroid_crop(shape: Sequence[int], config: PreprocessConfig) -> AffineCrop:
    """For a frame of this height and width."""
    return AffineCrop.whole(shape, config.locator_side, PATCH if config.starter else 16)


def poses_by_video(labels: Labels) -> dict[str, list[Floats]]:
    """Each animal that teaches: its labels, together with the prediction that was shown."""
    return {
        video: [pose.xy for found in frames.values() for pose in found.poses if pose.trained.any()]
        for video, frames in labels.items()
    }


def usual_size(poses: Iterable[Floats]) -> float:
    """The median size of the poses that have most of their points; NaN without any."""
    sizes = [diameter(xy) for xy in poses if 2 * has_position(xy).sum() > len(xy)]
    return max(float(np.median(sizes)), MIN_ANIMAL) if sizes else math.nan


def animal_size(xy: Floats, usual: float) -> float:
    """The size that an animal is cropped by. A curled-up or partly labelled one is not really smaller."""
    own = diameter(xy)
    return max(own, math.sqrt(own * usual) if 2 * has_position(xy).sum() > len(xy) else usual, MIN_ANIMAL)


def choose_preprocessing(
    skeleton: Skeleton,
    poses: Mapping[str, Sequence[Floats]],
    frame_sizes: Mapping[str, Size],
    reference: float,
    network: NetworkSpec = NETWORKS[DEFAULT_NETWORK],
    animals: AnimalCount | None = None,
) -> PreprocessConfig:
    """`poses` and the frames' sizes are by video id. `reference` is the usual reference length."""
    every = [xy for found in poses.values() for xy in found]
    usual = float(np.nan_to_num(usual_size(every), nan=MIN_ANIMAL))
    tolerance = np.nan_to_num(skeleton.threshold * reference / usual, nan=1)
    pixels = float(np.clip(_TOLERANCE_PIXELS / tolerance, *_ANIMAL_PIXELS))
    animals = animals if animals and network.several_animals else AnimalCount()
    # In a few labelled frames, a group that walks or rests together can point one way even from above.
    view = skeleton.view or ("top" if animals.several and _shows_both_sides(every, skeleton) else _view(every))
    if animals.several and view == "top":
        pixels = min(pixels, _CROWDED_ANIMAL_PIXELS)

    extent = np.ones(2)
    if view == "side":  # a walking animal is longer than it is tall, and padding costs time
        extent = np.percentile([np.ptp(bounds(xy), axis=0) / animal_size(xy, usual) for xy in every], 95, axis=0)
    sides = (np.maximum(extent, 0.4) + 2 * _MARGIN) * pixels + 2 * _MARGIN_PIXELS
    width, height = (16 * round(side / 16) for side in sides)

    share = float(np.median([animal_size(xy, usual) / max(frame_sizes[id_]) for id_ in poses for xy in poses[id_]]))
    seen = np.clip(share * _LOCATOR_SIDE, *_LOCATOR_ANIMAL)
    seen = max(seen, _CROWDED_LOCATOR_ANIMAL) if animals.several else seen
    locator_side = min(round(seen / share), _MAX_LOCATOR_SIDE)
    config = PreprocessConfig(locator_side, (width, height), pixels, view, None, None, animals=animals)
    if network is NETWORKS[STARTER]:
        pixels = float(np.clip(_STARTER_TOLERANCE_PIXELS / tolerance, *_STARTER_ANIMAL_PIXELS))
        side = PATCH * round((1 + 2 * _MARGIN) * pixels / PATCH + 1)
        crop, pixels = _STARTER_SIDE_VIEW if view == "side" else ((side, side), pixels)
        whole = round(np.clip(_STARTER_LOCATOR_ANIMAL / share, _STARTER_LOCATOR_SIDE, _MAX_LOCATOR_SIDE))
        config = replace(config, locator_side=whole, crop=crop, animal_pixels=pixels, starter=True)
    elif network.crop:  # as published, and neither paper mirrors
        lengths = PAPER_CROP_LENGTHS if network.cut == "square" else 1
        return replace(config, crop=network.crop, animal_pixels=network.crop[0] / lengths, cut=network.cut)
    elif network.cut == "frame":
        frame = np.array(frame_sizes[max(poses, key=lambda id_: len(poses[id_]))])
        longer = min(pixels / share, frame.max(), _MAX_FRAME_SIDE)
        width, height = (ASPP_MULTIPLE * math.ceil(side / ASPP_MULTIPLE) for side in frame * longer / frame.max())
        fitted = frame.max() / (frame / (width, height)).max()
        config = replace(config, crop=(width, height), animal_pixels=float(share * fitted), cut="frame")
    return with_sides(config, skeleton, every)


def with_sides(config: PreprocessConfig, skeleton: Skeleton, poses: Sequence[Floats]) -> PreprocessConfig:
    """The config for the skeleton's left/right pairs and edges, which the user may have changed since it was made."""
    config, order = replace(config, limbs=limb_chains(skeleton)), mirror_order(skeleton)
    if order == config.mirror_order:
        return config
    axis = body_axis(poses, order, always=config.starter) if order and config.view == "side" else None
    return replace(config, mirror_order=order, body_axis=axis)


def _shows_both_sides(poses: Sequence[Floats], skeleton: Skeleton) -> bool:
    """Whether the two of a left/right pair mostly lie on opposite sides of the body's midline."""
    pairs = skeleton.columns(skeleton.pairs)
    z = np.array(poses[:: len(poses) // 500 + 1]) @ (1, 1j)
    middle = np.delete(z, np.array(pairs, int).ravel(), axis=1)
    if not pairs or middle.shape[1] < 2:
        return False
    lengths = np.nansum(np.abs(middle[:, :, None] - middle[:, None]), axis=0)
    first, last = (middle[:, end, None] for end in divmod(int(lengths.argmax()), len(lengths)))
    sides = ((z - first) * (last - first).conj()).imag[:, pairs].prod(axis=-1)
    return bool((sides < 0).sum() > _BOTH_SIDES_SHARE * np.isfinite(sides).sum())


def _view(poses: Sequence[Floats]) -> Literal["side", "top"]:
    """From above, an animal points in any direction. From the side, its long axis keeps one."""
    stacked = np.array(poses[:: len(poses) // 500 + 1])
    z = stacked[..., 0] + 1j * stacked[..., 1]
    between = np.nan_to_num(z[:, :, None] - z[:, None])
    first, second = divmod(int(np.abs(between).sum(axis=0).argmax()), z.shape[1])
    axes = between[:, first, second] ** 2  # squaring makes leftwards and rightwards alike
    return "side" if abs(axes.sum()) > 0.7 * np.abs(axes).sum() else "top"
