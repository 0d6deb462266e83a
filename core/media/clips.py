"""Reading frames together with their neighbours."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from core.errors import TleapError
from core.media.planes import Picture
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image

_KEPT_FRAMES = 12


def neighbours(info: MediaInfo, frame: int, offsets: Sequence[int]) -> list[int | None]:
    """The frame number at each offset, or None where that lies outside the shot. A still has no neighbours."""
    shot = info.shot(frame)
    return [frame + offset if frame + offset in shot or not offset else None for offset in offsets]


class ClipReader:
    """Keeps the last few frames, so that clips which overlap are decoded once. Do not modify a frame."""

    def __init__(self, reader: Reader, info: MediaInfo) -> None:
        self._read = lru_cache(_KEPT_FRAMES)(reader.read)
        self._picture = lru_cache(_KEPT_FRAMES)(reader.picture)
        self.info = info

    def clip(self, frame: int, offsets: Sequence[int]) -> list[Image | None]:
        """An RGB picture for each offset. A neighbour that is missing or unreadable is None."""
        return self._clip(self._read, frame, offsets)

    def pictures(self, frame: int, offsets: Sequence[int]) -> list[Picture | None]:
        """Like `clip`, but video frames may stay in YUV, which saves converting their colours."""
        return self._clip(self._picture, frame, offsets)

    def _clip[Kind](self, read: Callable[[int], Kind], frame: int, offsets: Sequence[int]) -> list[Kind | None]:
        images: list[Kind | None] = []
        for number in neighbours(self.info, frame, offsets):
            try:
                images.append(None if number is None else read(number))
            except TleapError:
                if number == frame:
                    raise
                images.append(None)
        return images
