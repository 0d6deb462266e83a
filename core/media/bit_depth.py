"""Showing images of more than 8 bits, with one scale for a whole recording so that it does not flicker."""

from abc import abstractmethod
from contextlib import suppress
from functools import cached_property

import numpy as np

from core.errors import TleapError
from core.media.source import Reader
from core.pose.arrays import Image

_SAMPLES = 12
_BRIGHT_PERCENTILE = 99.9
_CAMERA_BITS = (8, 10, *range(12, 65))
_USUAL_WHITE = 4095


class ScalingReader(Reader):
    """Cameras store 10 to 14 bits in 16-bit files, so scaling from 16 bits would show them nearly black."""

    def __init__(self, frames: int, white_level: float) -> None:
        """A `white_level` of 0 is measured when it is needed."""
        self.frames, self._stored_level = frames, white_level

    @abstractmethod
    def decode(self, frame: int) -> Image:
        """RGB, with as many bits as the file has."""

    def read(self, frame: int) -> Image:
        image = self.decode(frame)
        if image.dtype == np.uint8:
            return image
        scaled = np.nan_to_num(image * np.float32(255 / (self.white_level or _white_level(image))))
        return (scaled.clip(0, 255) + 0.5).astype(np.uint8)

    def cheap_frames(self) -> range:
        return range(self.frames)

    @cached_property
    def white_level(self) -> float:
        """The value shown as white, measured on frames spread over the recording. 0 if they all have 8 bits."""
        if self._stored_level:
            return self._stored_level
        levels = [0.0]
        for frame in np.unique(np.linspace(0, self.frames - 1, _SAMPLES).astype(int)).tolist():
            with suppress(TleapError):  # a damaged frame is reported when it is asked for
                if (image := self.decode(frame)).dtype != np.uint8:
                    levels.append(_white_level(image))
        return max(levels)


def _white_level(image: Image) -> float:
    bright = float(np.percentile(np.nan_to_num(image[::2, ::2]), _BRIGHT_PERCENTILE))
    if image.dtype.kind == "f":
        return max(bright, 1)
    # Above 12 bits the percentile decides, so that a few hot pixels do not darken the whole picture.
    peak = max(bright, min(int(image.max()), _USUAL_WHITE))
    return float(next(2**bits - 1 for bits in _CAMERA_BITS if peak <= 2**bits - 1))
