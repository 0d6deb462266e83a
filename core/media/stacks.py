"""A TIFF file with a page for each frame, as scientific cameras and ImageJ write them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL.TiffImagePlugin import BITSPERSAMPLE, IMAGEDESCRIPTION, TiffImageFile

from core.errors import TleapError, counted
from core.media.bit_depth import ScalingReader
from core.media.images import DECODING
from core.media.index import DEFAULT_FPS
from core.media.source import TIFF_SUFFIXES, MediaInfo
from core.media.video import fingerprint_video
from core.pose.arrays import Image

_FAILURES = (OSError, ValueError, TypeError, LookupError, SyntaxError, EOFError, Pillow.DecompressionBombError)
"""The ways in which Pillow reports a damaged TIFF."""


class StackReader(ScalingReader):
    def __init__(self, path: Path, pages: int = 0, white_level: float = 0) -> None:
        """If `pages` is 0, the pages are counted."""
        self._path = path
        with self._named_errors("it"):
            self._file = TiffImageFile(path)
        self.declared_pages = _declared_pages(self._file)
        super().__init__(pages or sum(1 for _ in _same_size_pages(self._file)), white_level)

    def decode(self, frame: int) -> Image:
        with self._named_errors(f"frame {frame}"):
            page = self._file
            page.seek(frame)
            if page.mode.startswith(("I", "F")):
                return np.repeat(np.asarray(page)[..., None], 3, axis=2)
            if max(page.tag_v2.get(BITSPERSAMPLE, (1,))) <= 8:
                return np.array(page.convert("RGB"))
            # Pillow keeps only 8 bits of colour. OpenCV keeps all, but is slower: it walks all earlier pages.
            return cv2.imdecodemulti(np.memmap(self._path, mode="r"), DECODING, None, (frame, frame + 1))[1][0]

    def time(self, frame: int) -> float:
        return frame / DEFAULT_FPS

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _named_errors(self, part: str) -> Iterator[None]:
        try:
            yield
        except (*_FAILURES, cv2.error) as error:
            raise TleapError(f"{self._path}: {part} cannot be decoded; the TIFF is damaged or cut short.") from error


def is_stack(path: Path) -> bool:
    """Whether the file is a TIFF with several frames. A second page of another size is only a thumbnail."""
    if path.suffix.casefold() in TIFF_SUFFIXES:
        with suppress(*_FAILURES), TiffImageFile(path) as file:
            return _declared_pages(file) > 1 or 1 in _same_size_pages(file)
    return False


def probe_stack(path: Path) -> MediaInfo:
    with StackReader(path) as reader:
        first, pages = reader.decode(0), reader.frames
        declared = reader.declared_pages
        warning = f"Only {counted(pages, 'page')} of {declared:,} can be read. Save it as BigTIFF or as AVI."
        return MediaInfo(
            "video",
            pages,
            first.shape[1],
            first.shape[0],
            DEFAULT_FPS,
            fingerprint_video(path),
            steady=True,
            warning=warning if pages < declared else "",
            fps_guessed=True,
            white_level=0.0 if first.dtype == np.uint8 else reader.white_level,
        )


def _same_size_pages(file: TiffImageFile) -> Iterator[int]:
    """The page numbers, up to the first page whose size differs from that of page 0."""
    size = file.size
    with suppress(*_FAILURES):
        for page in count():
            file.seek(page)
            if file.size != size:
                return
            yield page


def _declared_pages(file: TiffImageFile) -> int:
    """The number of pages in ImageJ's description, or 0. Its stacks over 4 GB otherwise look like one page."""
    found = re.match(r"ImageJ=.*?^images=(\d+)", str(file.tag_v2.get(IMAGEDESCRIPTION)), re.DOTALL | re.MULTILINE)
    return int(found[1]) if found else 0
