"""Decoding for the screen, on a thread of its own, ahead of where the user is going."""

import threading
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from core.errors import TleapError, describe
from core.media.opening import Media
from core.media.source import Reader
from core.pose.arrays import Image

_CACHE_BYTES = 500 * 2**20
_CACHE_FRAMES = 300
_AHEAD = 8
_BEHIND = 40
"""Going back means decoding from a keyframe, so it is done for this many steps at once."""
_STEP = 2
"""A move back by up to this many frames is taken for stepping."""


@dataclass(frozen=True)
class DecodedFrame:
    media: Media
    frame: int
    image: QImage | None
    seconds: float | None = None
    error: str = ""


class FrameSource(QObject):
    """Answers only the latest request, so dragging along the timeline never builds a backlog."""

    ready = Signal(DecodedFrame)

    def __init__(self) -> None:
        super().__init__()
        self._wake = threading.Condition()
        """Guards all below, except the reader, which only the thread touches."""
        self._media: Media | None = None
        self._frame = 0
        self._backwards = False
        self._awaited = False
        self._plan: list[int] = []
        self._cache: dict[int, DecodedFrame] = {}
        self._closed = False
        self._open: tuple[Media, Reader] | None = None
        self._thread = threading.Thread(target=self._serve, name="decoder", daemon=True)
        self._thread.start()

    def request(self, media: Media, frame: int) -> DecodedFrame | None:
        """Returns the picture if it is cached. Otherwise the signal `ready` delivers it later."""
        with self._wake:
            if media is not self._media:
                self._media, self._frame, self._cache, self._plan = media, frame, {}, []
            self._backwards, self._frame = 0 < self._frame - frame <= _STEP, frame
            picture = self._cache.get(frame)
            self._awaited, self._plan = picture is None, self._planned(media, frame)
            self._wake.notify()
            return picture

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()
        self._thread.join()

    def _planned(self, media: Media, frame: int) -> list[int]:
        """The frames to decode, in order."""
        room = _capacity(media)
        if not self._backwards:
            wanted = range(frame, min(frame + min(_AHEAD, room), media.info.frames))
        elif media.info.images:
            wanted = range(frame, max(frame - min(_AHEAD, room), -1), -1)
        else:
            behind = min(_BEHIND, 2 * room // 3)
            missing = next((n for n in range(frame, max(frame - behind // 2, -1), -1) if n not in self._cache), None)
            if missing is not None and missing in self._plan:
                return [n for n in self._plan if n <= frame]  # it is under way
            wanted = range(0) if missing is None else range(max(missing - behind + 1, 0), missing + 1)
        return [n for n in wanted if n not in self._cache]

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._plan or self._closed)
                if self._closed or self._media is None:
                    break
                media, frame = self._media, self._plan[0]
                asked = frame == self._frame
            picture = self._picture(media, frame)
            with self._wake:
                if media is not self._media:
                    continue
                # After an error, only the frame that is waited for is still worth a try.
                self._plan = [n for n in self._plan if n != frame and (picture.image or n == self._frame)]
                if picture.image:
                    self._keep(picture)
                # While the timeline is dragged, a picture that is a little late is better than none.
                wanted = self._awaited and (asked or frame == self._frame)
                self._awaited &= frame != self._frame
            if wanted:
                self.ready.emit(picture)
        self._release()

    def _keep(self, picture: DecodedFrame) -> None:
        self._cache[picture.frame] = picture
        if len(self._cache) > _capacity(picture.media):
            way = -1 if self._backwards else 1
            del self._cache[max(self._cache, key=lambda n: max(way * (n - self._frame), 8 * way * (self._frame - n)))]

    def _picture(self, media: Media, frame: int) -> DecodedFrame:
        try:
            if self._open is None or self._open[0] is not media:
                self._release()
                self._open = media, media.open()
            return _decode(*self._open, frame)
        except (TleapError, OSError) as error:
            return DecodedFrame(media, frame, None, error=describe(error))

    def _release(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


def _capacity(media: Media) -> int:
    return min(_CACHE_FRAMES, 3 + _CACHE_BYTES // max(4 * media.info.width * media.info.height, 1))


def _decode(media: Media, reader: Reader, frame: int) -> DecodedFrame:
    pixels = reader.read(frame)
    return DecodedFrame(media, frame, as_qimage(pixels), reader.time(frame))


def as_qimage(pixels: Image) -> QImage:
    height, width = pixels.shape[:2]
    # RGB32 is the format that Qt scales fastest. OpenCV fills it, since Qt would hold the GIL meanwhile.
    image = QImage(width, height, QImage.Format.Format_RGB32)
    cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA, np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4))
    return image
