"""Painting test bars into a copy of a frame."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from core.pose.arrays import Image
from core.pose.bars import Bar

GREY = 128
_GRAIN_SIZE = (64, 512)
"""Of the wood's tile, across and along. Its width spans the bar."""
_LIGHT_WOOD, _DARK_WOOD = np.array([182, 138, 88]), np.array([84, 54, 30])


def paint_bars(image: Image, bars: Sequence[Bar]) -> Image:
    """A pixel is painted if its centre lies on a bar, by the test that also says which points are under one."""
    painted = image.copy() if bars else image
    for bar in bars:
        left, top = np.floor(bar.corners.min(axis=0)).clip(0, image.shape[1::-1]).astype(int)
        right, bottom = np.ceil(bar.corners.max(axis=0)).clip(0, image.shape[1::-1]).astype(int)
        x, y = np.arange(left, right, dtype=np.float32) + 0.5 - bar.x, np.arange(top, bottom)[:, None] + 0.5 - bar.y
        across, along = (x * dx + y * dy for dx, dy in bar.axes)
        inside = (np.abs(across) <= bar.width / 2) & (np.abs(along) <= bar.height / 2)
        painted[top:bottom, left:right][inside] = GREY
        if bar.look == "wood":
            scale = _GRAIN_SIZE[0] / bar.width
            columns, rows = ((place[inside] * scale).astype(int) for place in (across, along))
            painted[top:bottom, left:right][inside] = _wood()[rows % _GRAIN_SIZE[1], columns % _GRAIN_SIZE[0]]
    return painted


@cache
def _wood() -> Image:
    """Wavy growth rings with streaks, the same every time."""
    rng, (width, height) = np.random.default_rng(0), _GRAIN_SIZE
    waves, streaks = (
        cv2.resize(rng.random(cells), _GRAIN_SIZE, interpolation=cv2.INTER_CUBIC)
        for cells in ((8, 3), (12, width // 2))
    )
    rings = np.sin(2 * math.pi * (3 * np.arange(width) / width + 1.5 * waves))
    shade = (0.3 + 0.22 * rings + 0.4 * streaks).clip(0, 1).reshape(height, width, 1)
    return (_LIGHT_WOOD + shade * (_DARK_WOOD - _LIGHT_WOOD)).astype(np.uint8)
