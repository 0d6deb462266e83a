"""Placing doubtful points where the rest of their limbs, and the frames around them, say that they are.

Points are complex numbers in animal sizes. Each function finds the least of a sum of squares: of speeds, of
accelerations and of changes in the bones, and of how far a doubtful point is from where the network put it.
The weights were chosen on horse01 to horse24 of horse-walk.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from core.pose.arrays import Floats, Mask, Points

_Term = tuple[Floats, Floats]
"""A sum of squares, as its matrix over the frames and its matrix over a frame's points."""
_TOGETHER, _APART = np.array([[1, 1], [1, 1]]), np.array([[1, -1], [-1, 1]])
"""The squares of left plus right, and of left minus right."""


def filled_middles(middles: Points, doubtful: Mask, holds: Floats) -> Points:
    """Of the points halfway between left and right, (frames, joints), which no exchange of the two can move.

    `holds` is how firmly each doubtful one keeps its place.
    """
    frames, joints = middles.shape
    each, bones, speed = np.eye(joints), _squared_differences(joints, 1), _squared_differences(frames, 1)
    return _solve(
        [(speed, 0.4 * each + 0.5 * bones), (_squared_differences(frames, 2), each)], middles, doubtful, holds
    )


def filled_in_stills(points: Points, doubtful: Mask, holds: Floats) -> Points:
    """Of (frames, side, joints), once left and right are settled. A lost bone is laid parallel to its partner."""
    frames, _, joints = points.shape
    return _solve([(np.eye(frames), np.kron(_APART, _squared_differences(joints, 1)))], points, doubtful, holds)


def filled_in_video(points: Points, doubtful: Mask, holds: Floats) -> Points:
    """The same, for consecutive frames."""
    frames, _, joints = points.shape
    terms = [(_squared_differences(frames, order), part) for order, part in enumerate(_point_terms(joints))]
    return _solve(terms, points, doubtful, holds)


@lru_cache
def _point_terms(joints: int) -> tuple[Floats, Floats, Floats]:
    """For positions, speeds and accelerations. One leg swings forward as the other goes back, so their sum is slow."""
    each, bones = np.eye(joints), _squared_differences(joints, 1)
    return (
        np.kron(_APART, 0.05 * bones),
        np.kron(_TOGETHER, 0.12 * each + 0.6 * bones) + np.kron(_APART, 0.01 * each + bones),
        np.kron(0.4 * _TOGETHER + 0.75 * _APART, each),
    )


@lru_cache
def _squared_differences(length: int, order: int) -> Floats:
    differences = np.diff(np.eye(length), order, axis=0)
    return differences.T @ differences


def _solve(terms: Sequence[_Term], points: Points, doubtful: Mask, holds: Floats) -> Points:
    """Only the doubtful points are unknowns, and they are few."""
    if not doubtful.any():
        return points
    flat = points.reshape(len(points), -1)
    frame, point = np.nonzero(doubtful.reshape(flat.shape))
    matrix, slope = np.diag(holds[doubtful]), np.zeros((2, len(frame)))
    parts = np.stack([flat.real, flat.imag])
    for in_time, in_frame in terms:
        matrix += in_time[frame][:, frame] * in_frame[point][:, point]
        slope += (in_time[frame] @ parts * in_frame[point]).sum(axis=-1)
    filled = points.copy()
    filled[doubtful] -= np.linalg.solve(matrix, slope.T) @ (1, 1j)
    return filled
