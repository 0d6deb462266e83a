"""What is known about a video or an image folder, and how its frames are read."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from core.media.planes import Picture
from core.pose.arrays import Image

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".wmv", ".h264"}
)
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})


@dataclass(frozen=True)
class MediaInfo:
    kind: Literal["video", "images"]
    frames: int
    width: int
    height: int
    """Of the upright frame; for a folder, of its first image."""
    fps: float = 0.0
    """The mean rate; 0 where there is none."""
    fingerprint: str = ""
    """Empty while the media have never been seen."""
    images: tuple[str, ...] = ()
    """A folder's file names, in frame order."""
    consecutive: bool = True
    """False for unrelated stills."""
    breaks: tuple[int, ...] = ()
    """In rising order, consecutive images that do not follow on from the one before."""
    steady: bool = False
    """The frames are known to be evenly spaced, so their times follow from `fps`."""
    warning: str = ""
    """What is wrong with a file that can be used all the same, as a sentence."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, in the upright frame. Multiply x by it before measuring lengths or angles."""
    fps_guessed: bool = False
    """The file has neither a frame rate nor timestamps. `fps` and frame times serve for playing, not for measuring."""

    def shot(self, frame: int) -> range:
        """The unbroken run of frames that this one is in."""
        if not self.consecutive:
            return range(frame, frame + 1)
        after = bisect_right(self.breaks, frame)
        return range(self.breaks[after - 1] if after else 0, (*self.breaks[after : after + 1], self.frames)[0])


class Reader(ABC):
    """Reads frames in any order, fastest in rising order. For one thread at a time."""

    @abstractmethod
    def read(self, frame: int) -> Image:
        """The upright picture. Frames count from 0, in the order that the decoder gives them."""

    def picture(self, frame: int) -> Picture:
        """The same frame in the form that is cheapest to get. Never write to it."""
        return self.read(frame)

    @abstractmethod
    def time(self, frame: int) -> float | None:
        """Seconds since the first frame; None for images."""

    @abstractmethod
    def cheap_frames(self) -> Sequence[int]:
        """Those that can be read without decoding others."""

    def close(self) -> None:  # noqa: B027 - a folder holds nothing open
        """Release the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
