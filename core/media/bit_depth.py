"""Showing images of more than 8 bits, with one scale for a whole recording so that it does not flicker."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from core.errors import TleapError
from core.pose.arrays import Image

_SAMPLES = 12
_BRIGHT_PERCENTILE = 99.9
_CAMERA_BITS = (8, 10, *range(12, 65))
_USUAL_WHITE = 4095


def measure_white_level(decode: Callable[[int], Image], frames: int) -> float:
    """From frames spread over a recording; 0 if none of them has more than 8 bits.

    Cameras store 10 to 14 bits in 16-bit files, which would be all but black if taken at their word.
    """
    levels = [0.0]
    for frame in np.unique(np.linspace(0, frames - 1, _SAMPLES).astype(int)).tolist():
        with suppress(TleapError):  # a damaged frame is reported when it is asked for
            if (image := decode(frame)).dtype != np.uint8:
                levels.append(_white_level(image))
    return max(levels)


def eight_bits(image: Image, white_level: float) -> Image:
    scaled = np.nan_to_num(image * np.float32(255 / (white_level or _white_level(image))))
    return (scaled.clip(0, 255) + 0.5).astype(np.uint8)


def _white_level(image: Image) -> float:
    bright = float(np.percentile(np.nan_to_num(image[::2, ::2]), _BRIGHT_PERCENTILE))
    if image.dtype.kind == "f":
        return max(bright, 1)
    # Past 12 bits, a few hot pixels or a glint must not darken all the rest.
    peak = max(bright, min(int(image.max()), _USUAL_WHITE))
    return float(next(2**bits - 1 for bits in _CAMERA_BITS if peak <= 2**bits - 1))
