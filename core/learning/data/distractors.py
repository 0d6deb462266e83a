"""Places in a picture that a network could take for an animal."""

import cv2
import numpy as np

from core.pose.arrays import Floats, Image


def blobs(image: Image, size: float, rng: np.random.Generator) -> Floats:
    """Random places, most of them on spots of about this size: plain floor is never taken for an animal."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    near, far = (cv2.blur(grey, (side, side)) for side in (int(size / 3) | 1, int(size) | 1))
    odds = np.abs(near - far).ravel().astype(float) + 1
    rows, columns = np.divmod(rng.choice(odds.size, 16, p=odds / odds.sum()), grey.shape[1])
    return np.column_stack([columns, rows]) + 0.5
