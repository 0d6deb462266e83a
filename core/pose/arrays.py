"""Names for the array types that the packages pass to each other, and a mean that NumPy's would warn about."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Points = NDArray[np.complexfloating[Any, Any]]
"""Positions as x + iy, so that a distance is an absolute value."""
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[Any]
"""(height, width, 3) RGB, uint8."""


def known_mean(values: NDArray[Any]) -> NDArray[Any]:
    """Over the last axis, without NaN; 0 where there is nothing else."""
    known = ~np.isnan(values)
    return np.asarray(np.where(known, values, 0).sum(axis=-1) / np.maximum(known.sum(axis=-1, dtype=np.float32), 1))


def rearranged(
    values: NDArray[Any], ids: Sequence[int], wanted: Sequence[int], axis: int, blank: float = 0
) -> NDArray[Any]:
    """An array whose axis is for the keypoints `ids`, for those that are `wanted`. What it lacks is `blank`.

    The axis may end before `ids` do.
    """
    known = {id_: position for position, id_ in enumerate(ids[: values.shape[axis]])}
    places = [known.get(id_, -1) for id_ in wanted]
    if places == list(range(values.shape[axis])):
        return values
    result = values.take(places, axis)
    np.moveaxis(result, axis, 0)[np.less(places, 0)] = blank
    return result
