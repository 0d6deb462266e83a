"""A plain backdrop in place of a video that is not there, so that its points can still be shown."""

from dataclasses import dataclass

import numpy as np

from core.media.opening import Media
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image

_GREY, _GRID_GREY, _GRID_PIXELS = 44, 58, 100


@dataclass(frozen=True)
class BlankMedia(Media):
    def open(self) -> Reader:
        return _BlankReader(self.info)


class _BlankReader(Reader):
    def __init__(self, info: MediaInfo) -> None:
        self._info = info
        self._image = np.full((info.height, info.width, 3), _GREY, np.uint8)
        self._image[::_GRID_PIXELS] = self._image[:, ::_GRID_PIXELS] = _GRID_GREY

    def read(self, frame: int) -> Image:
        return self._image.copy()

    def time(self, frame: int) -> float | None:
        return frame / self._info.fps if self._info.fps else None

    def cheap_frames(self) -> range:
        return range(self._info.frames)
