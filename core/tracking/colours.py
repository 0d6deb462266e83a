"""The colours of animals in a picture, as a few numbers that do not depend on how an animal is turned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.pose.arrays import Floats, Image, Ints, known_mean

_MOST_POINTS = 8


class BodyColours(NamedTuple):
    """Of some of the detections."""

    rows: Ints
    values: Floats
    """(rows, features), from `body_colours`."""


def body_colours(image: Image, xy: Floats) -> Floats:
    """(animals, features): brightness and hue between each keypoint and the middle of the body, or NaN."""
    points = (xy[..., 0] + 1j * xy[..., 1])[:, some_keypoints(xy.shape[1])]
    centre = known_mean(xy[..., 0] + 1j * xy[..., 1])[:, None]
    radius = np.maximum(known_mean(np.abs(points - centre)) / 8, 1)[:, None, None]
    patch = (np.arange(-1, 2)[:, None] + 1j * np.arange(-1, 2)).ravel()
    places = np.nan_to_num(np.hstack([centre, centre + 0.6 * (points - centre)]))[..., None] + radius * patch
    y, x = places.imag.astype(int).clip(0, image.shape[0] - 1), places.real.astype(int).clip(0, image.shape[1] - 1)
    rgb = np.log(image[y, x].mean(axis=2) + 16)
    rgb[:, 1:][np.isnan(points)] = np.nan
    hue = known_mean(np.moveaxis(rgb[..., ::2] - rgb[..., 1:2], 1, 2))
    return np.hstack([rgb.mean(axis=2), hue]).astype(np.float32)


def some_keypoints(keypoints: int) -> Sequence[int]:
    return np.unique(np.linspace(0, keypoints - 1, _MOST_POINTS).round().astype(int)).tolist()
