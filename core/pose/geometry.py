"""Sizes of poses and distances between them. A pose is (keypoints, 2), with NaN for no position."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.pose.arrays import Floats, Mask

PAPER_CROP_LENGTHS = 1.4
"""The paper adds 100 pixels at each end of a cow, and its crops average 700."""


class Square(NamedTuple):
    x: float
    y: float
    side: float


def has_position(xy: Floats) -> Mask:
    return np.asarray(np.isfinite(xy).all(axis=-1))


def within(xy: Floats, size: tuple[int, int]) -> Mask:
    """The points inside a picture of this width and height."""
    return np.asarray(((xy >= 0) & (xy <= size)).all(axis=-1))


def bounds(xy: Floats) -> Floats:
    """[[left, top], [right, bottom]]; NaN for a pose without positions."""
    return np.stack([np.fmin.reduce(xy), np.fmax.reduce(xy)])


def diagonal(xy: Floats) -> float:
    low, high = bounds(xy)
    return float(np.hypot(*(high - low)))


def diameter(xy: Floats) -> float:
    """The largest distance between two points, which does not change as the animal turns."""
    points = xy[has_position(xy)]
    return float(np.linalg.norm(points[:, None] - points, axis=-1).max(initial=0))


def pose_distance(first: Floats, second: Floats) -> float:
    """The median distance between like points; between the centres where there are none."""
    shared = has_position(first) & has_position(second)
    if shared.any():
        return float(np.median(np.linalg.norm(first[shared] - second[shared], axis=-1)))
    apart = float(np.linalg.norm(bounds(first).mean(axis=0) - bounds(second).mean(axis=0)))
    return apart if np.isfinite(apart) else np.inf


def pair_poses(first: Sequence[Floats], second: Sequence[Floats]) -> list[tuple[int, int]]:
    """Pair two sets of poses one to one, with the least distance in all."""
    if not len(first) or not len(second):
        return []
    cost = np.array([[pose_distance(a, b) for b in second] for a in first])
    if min(cost.shape) == 1:
        return [divmod(int(cost.argmin()), len(second))]
    # SciPy takes a third of a second to load, and most frames hold one animal.
    from scipy.optimize import linear_sum_assignment

    return [(int(a), int(b)) for a, b in zip(*linear_sum_assignment(cost.clip(max=1e9)), strict=True)]


def length(xy: Floats) -> float:
    """The longer side of the box around a pose."""
    return float(np.ptp(bounds(xy), axis=0).max())


def paper_crop(xy: Floats, usual_length: float = 0) -> Square:
    """The cow paper's square around a pose.

    `usual_length` stands in where too few points are known to span the animal.
    """
    whole = 2 * has_position(xy).sum() > len(xy)
    x, y = bounds(xy).mean(axis=0).tolist()
    return Square(x, y, PAPER_CROP_LENGTHS * max(length(xy), 0 if whole else usual_length, 1))
