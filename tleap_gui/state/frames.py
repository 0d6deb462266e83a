"""Decoding for the screen, on a thread of its own."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from core.errors import TleapError, describe
from core.media.opening import Media
from core.media.source import Reader

_CACHE_BYTES = 400 * 2**20
_CACHE_FRAMES = 300
_AHEAD = 6
_BEHIND = 24
"""Stepping back decodes from a keyframe, so it keeps the frames that the next steps will want."""


@dataclass(frozen=True)
class Picture:
    media: Media
    frame: int
    image: QImage | None
    seconds: float | None = None
    error: str = ""


class FrameSource(QObject):
    """Answers only the latest request, so dragging along the timeline never builds a backlog."""

    ready = Signal(Picture)

    def __init__(self) -> None:
        super().__init__()
        self._wanted: tuple[Media, int] | None = None
        self._closed = False
        self._wake = threading.Condition()
        self._open: tuple[Media, Reader] | None = None
        self._cache: OrderedDict[int, Picture] = OrderedDict()
        self._last = 0
        self._thread = threading.Thread(target=self._serve, name="decoder", daemon=True)
        self._thread.start()

    def request(self, media: Media, frame: int) -> None:
        with self._wake:
            self._wanted = media, frame
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._wanted or self._closed)
                wanted, self._wanted = self._wanted, None
            if self._closed or wanted is None:
                break
            self._answer(*wanted)
        self._release()

    def _answer(self, media: Media, frame: int) -> None:
        stepping_back = 0 < self._last - frame <= 2 and media.info.kind == "video"
        self._last = frame
        if stepping_back and frame not in self._cache:
            for earlier in range(max(frame - _BEHIND, 0), frame):
                self._picture(media, earlier)
        self.ready.emit(self._picture(media, frame))
        for later in range(frame + 1, min(frame + _AHEAD, media.info.frames)):
            if self._wanted or self._closed or stepping_back or self._picture(media, later).error:
                break

    def _picture(self, media: Media, frame: int) -> Picture:
        try:
            if self._open is None or self._open[0] is not media:
                self._release()
                self._open = media, media.open()
            if frame not in self._cache:
                self._cache[frame] = _decode(*self._open, frame)
        except (TleapError, OSError) as error:
            return Picture(media, frame, None, error=describe(error))
        self._cache.move_to_end(frame)
        picture = self._cache[frame]
        assert picture.image is not None
        while len(self._cache) > min(_CACHE_FRAMES, 1 + _CACHE_BYTES // picture.image.sizeInBytes()):
            self._cache.popitem(last=False)
        return picture

    def _release(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None
        self._cache.clear()


def _decode(media: Media, reader: Reader, frame: int) -> Picture:
    pixels = reader.read(frame)
    height, width = pixels.shape[:2]
    borrowed = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)
    # RGB32 is the format that Qt scales fastest, and converting makes the image own its pixels.
    return Picture(media, frame, borrowed.convertToFormat(QImage.Format.Format_RGB32), reader.time(frame))
