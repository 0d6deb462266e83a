"""Names for the array types that the packages pass to each other, and a mean that NumPy's would warn about."""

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
