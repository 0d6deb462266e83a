"""Pasting one labelled animal beside another, since a few labelled frames seldom show animals that touch."""

import math

import cv2
import numpy as np

from core.learning.data.cropping import AffineCrop
from core.learning.data.samples import CropSample
from core.pose.arrays import Floats, Image
from core.pose.geometry import bounds, has_position

_APART = (0.3, 0.8)
"""From centre to centre, in animal sizes. Nearer than this, nothing tells which of two animals a crop is for."""
_BODY_MARGIN = 0.1
"""In animal sizes, how far a body may reach past the outline of its keypoints."""


def paste_neighbour(
    image: Image, centre: Floats, size: float, other: CropSample, rng: np.random.Generator, keep: Floats | None = None
) -> tuple[Image, Floats]:
    """The picture with `other` beside the animal at `centre`, and the centre of the copy. It is for top views.

    The copy passes beneath the animal whose keypoints are `keep`.
    """
    direction, angle = rng.uniform(0, 2 * math.pi, 2)
    place = centre + rng.uniform(*_APART) * size * np.array([math.cos(direction), math.sin(direction)])
    turned = AffineCrop.around(np.zeros(2), size / other.size, (image.shape[1], image.shape[0]), angle)
    window = AffineCrop(turned.linear, place - bounds(other.xy @ turned.linear.T).mean(axis=0), turned.size)
    copy = window.cut(other.image)
    cover = _silhouette(copy, window.forward(other.xy), size, _floor(other.image))
    if keep is not None:
        cover *= 1 - _silhouette(image, keep, size, _floor(image))
    return cv2.blendLinear(copy, image, cover, 1 - cover), place


def _floor(image: Image) -> Floats:
    return np.asarray(np.median(image[::8, ::8], axis=(0, 1)))


def _silhouette(image: Image, xy: Floats, size: float, floor: Floats) -> Floats:
    """From 0 to 1 for each pixel: it lies among these keypoints, and does not look like the floor."""
    outline = np.zeros(image.shape[:2], np.uint8)
    if has_position(xy).any():
        hull = cv2.convexHull(xy[has_position(xy)].astype(np.int32))
        cv2.fillConvexPoly(outline, hull, 1)
        cv2.polylines(outline, [hull], True, 1, max(round(2 * _BODY_MARGIN * size), 1))
    if not outline.any():
        return outline.astype(np.float32)
    contrast = np.abs(image - floor.astype(np.float32)).sum(axis=2)
    body = max(float(np.percentile(contrast[outline > 0], 90)), 1)
    return (4 * contrast / body - 0.6).clip(0, 1) * cv2.blur(outline.astype(np.float32), (3, 3))
