"""What is known about a video or an image folder, and how its frames are read."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from core.media.planes import Picture
from core.pose.arrays import Image

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".f4v", ".avi", ".divx", ".mkv", ".webm", ".wmv", ".asf", ".flv"}
    | {".mpg", ".mpeg", ".vob", ".tod", ".ts", ".mts", ".m2ts", ".m2t", ".mxf", ".dv", ".ogv", ".mj2", ".dav", ".cine"}
    | {".h264", ".264", ".avc", ".h265", ".265", ".hevc", ".m2v", ".mjpeg", ".mjpg", ".y4m"}
)
TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
"""A file with one of these suffixes is read as a video if it has several pages."""
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".png", ".jpg", ".jpeg", ".jfif", ".jp2", ".bmp", ".webp", ".pgm", ".ppm"}


@dataclass(frozen=True)
class MediaInfo:
    kind: Literal["video", "images"]
    frames: int
    width: int
    height: int
    """The size of the upright frame. For a folder, that of its first image."""
    fps: float = 0.0
    """The mean rate; 0 where there is none."""
    fingerprint: str = ""
    """A digest of the content. Empty if labels were imported and their media have not been found yet."""
    images: tuple[str, ...] = ()
    """A folder's file names, in frame order. `names.on_disk` finds the files."""
    consecutive: bool = True
    """False for unrelated stills."""
    breaks: tuple[int, ...] = ()
    """In a folder of consecutive images, the frames at which a new shot begins, in rising order."""
    steady: bool = False
    """The frames are known to be evenly spaced, so their times follow from `fps`."""
    warning: str = ""
    """What is wrong with a file that can be used all the same, as a sentence."""
    # A video without media gets its id from this record's repr. New fields need repr=False, or those ids change.
    pixel_aspect: float = field(default=1.0, repr=False)
    """A pixel's width over its height, in the upright frame. Multiply x by it before measuring lengths or angles."""
    fps_guessed: bool = field(default=False, repr=False)
    """The file has neither a frame rate nor timestamps. `fps` and frame times serve for playing, not for measuring."""
    field_pairs: bool = field(default=False, repr=False)
    """Two packets of interlaced video make one frame. Release 0.3.0 counted each, and its labels keep those numbers."""
    white_level: float = field(default=0.0, repr=False)
    """The value that is shown as white in images of more than 8 bits; 0 where it has not been measured."""
    checksums: tuple[int, ...] = field(default=(), repr=False)
    """For noticing a replaced image. In the order of `images`, but it may be shorter; 0 for an image never read."""

    def shot(self, frame: int) -> range:
        """The range of consecutive frames that holds this one."""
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
        """Like `read`, but a video frame may stay in YUV, which saves converting its colours. Do not modify it."""
        return self.read(frame)

    @abstractmethod
    def time(self, frame: int) -> float | None:
        """Seconds since the first frame; None for images."""

    @abstractmethod
    def cheap_frames(self) -> Sequence[int]:
        """The frames that can be read without decoding any other: a video's keyframes, or all images."""

    def close(self) -> None:  # noqa: B027 - a folder holds nothing open
        """Release the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
