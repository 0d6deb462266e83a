"""Carrying a pose into a frame that the network has skipped, by following the picture around each keypoint."""

import math
from dataclasses import replace

import cv2
import numpy as np

from core.learning.data.cropping import AffineCrop
from core.learning.inference.instances import Instance
from core.media.planes import Picture, Planes
from core.pose.arrays import Floats, Image

_WINDOW, _REACH = 13, 20
"""In pixels at the network's scale, as is the next: the patch that is followed, and how far it is looked for."""
_AGREEMENT = 2.8
"""The PCK threshold is about 6.5."""
_DETOUR = 6.5
"""A match that lies further from a point's straight path may be its twin, such as the other ear."""
_MOST_CHANGE = 12
"""Grey levels by which a patch may differ on average from its match."""

Seen = tuple[Picture, Instance]


def carried(before: Seen, after: Seen, frame: Picture, share: float, animal_pixels: float) -> Instance | None:
    """The pose in a frame that lies this `share` of the way between two others.

    Each point is followed into it from both, by Lucas and Kanade's method. None unless the two agree on every point.
    """
    first, last = before[1], after[1]
    scale, both = animal_pixels / first.size, np.concatenate([first.xy, last.xy])
    low, high = both.min(axis=0), both.max(axis=0)
    width, height = (math.ceil(side) + 2 * _REACH for side in (high - low) * scale)
    crop = AffineCrop.around((low + high) / 2, scale, (width, height))
    target, guess = _grey(crop, frame), crop.forward(first.xy + share * (last.xy - first.xy))
    ends = []
    for picture, animal in (before, after):
        if (end := _followed(_grey(crop, picture), target, crop.forward(animal.xy), guess)) is None:
            return None
        ends.append(end)
    if np.hypot(*(ends[1] - ends[0]).T).max() > _AGREEMENT or np.hypot(*(ends[0] - guess).T).max() > _DETOUR:
        return None
    confidence = first.confidence + share * (last.confidence - first.confidence)
    return replace(first, xy=crop.back(ends[0] + share * (ends[1] - ends[0])), confidence=confidence)


def _grey(crop: AffineCrop, picture: Picture) -> Image:
    return crop.cut(picture.planes[0]) if isinstance(picture, Planes) else crop.cut(picture)[..., 1].copy()


def _followed(source: Image, target: Image, xy: Floats, guess: Floats) -> Floats | None:
    start, end = ((points - 0.5).astype(np.float32) for points in (xy, guess))  # OpenCV counts from a pixel's centre
    found, known, change = cv2.calcOpticalFlowPyrLK(
        source, target, start, end, winSize=(_WINDOW, _WINDOW), maxLevel=1, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return found + 0.5 if known.all() and change.max() <= _MOST_CHANGE else None
