"""Following points from picture to picture by optical flow."""

from collections.abc import Iterator

import cv2
import numpy as np

from core.pose.arrays import Floats, Image

_WINDOW = 0.05
"""Of the animal's size. A wider one holds more background than hoof."""
_WINDOW_PIXELS = (11, 41)
_LEVELS = 3
_RETURN = 0.15
"""A point is lost unless following it back ends within this share of the window from where it began."""


def follow_points(images: Iterator[Image], xy: Floats, size: float) -> Iterator[Floats]:
    """`xy` is in the first picture. Yields the points in each later one, NaN once lost, until all are."""
    side = int(np.clip(_WINDOW * size, *_WINDOW_PIXELS)) | 1
    greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images)
    before, points = next(greys), xy.astype(np.float32) - 0.5  # OpenCV puts (0, 0) at the first pixel's centre
    held = np.ones(len(xy), np.bool_)

    def flow(first: Image, second: Image, start: Floats) -> tuple[Floats, Floats]:
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            first, second, start, start.copy(), winSize=(side, side), maxLevel=_LEVELS
        )
        return np.asarray(end, np.float32), np.asarray(found, np.float32).ravel()

    for after in greys:
        if after.shape != before.shape:
            return
        moved, found = flow(before, after, points)
        back, _ = flow(after, before, moved)
        inside = ((moved >= 0) & (moved < after.shape[::-1])).all(axis=1)
        held &= (found > 0) & inside & (np.linalg.norm(back - points, axis=1) <= _RETURN * side)
        if not held.any():
            return
        before, points = after, moved
        yield np.where(held[:, None], points + 0.5, np.nan)
