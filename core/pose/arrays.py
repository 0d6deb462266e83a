"""Names for the array types that the packages pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[Any]
"""(height, width, 3) RGB, uint8."""
