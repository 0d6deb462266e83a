"""A folder of images, read as if it were a video."""

import hashlib
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from core.errors import TleapError, describe
from core.media.bit_depth import ScalingReader
from core.media.names import on_disk, readable
from core.media.source import MediaInfo
from core.pose.arrays import Image

DECODING = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
_FINGERPRINT_BYTES = 1 << 16
_CHECKSUM_BLOCKS, _BLOCK_BYTES = 16, 4096


class FolderReader(ScalingReader):
    def __init__(
        self, folder: Path, images: Sequence[str], checksums: Sequence[int] = (), white_level: float = 0
    ) -> None:
        super().__init__(len(images), white_level)
        self._folder, self._images, self._checksums = folder, images, checksums

    def decode(self, frame: int) -> Image:
        path = on_disk(self._folder / self._images[frame])
        try:
            data = path.read_bytes()  # cv2.imread cannot open accented paths on Windows
        except OSError as error:
            raise TleapError(describe(error)) from error
        try:  # the format is recognised by content, and an EXIF rotation is applied
            image = cv2.imdecode(np.frombuffer(data, np.uint8), DECODING)
        except cv2.error:
            image = None
        if image is None:
            raise TleapError(f"{path}: the image is damaged or of an unknown kind.")
        if frame < len(self._checksums) and self._checksums[frame] not in (0, _checksum(io.BytesIO(data))):
            raise TleapError(
                f"{path}: this is no longer the image that was imported. Put that one back, or import the folder again."
            )
        return image

    def time(self, frame: int) -> None:
        return None


def probe_folder(folder: Path, images: Sequence[str]) -> MediaInfo:
    reader = FolderReader(folder, images)
    first = reader.decode(0)
    return MediaInfo(
        "images",
        len(images),
        first.shape[1],
        first.shape[0],
        fingerprint=fingerprint_folder(folder, images),
        images=tuple(map(readable, images)),
        consecutive=False,
        white_level=0.0 if first.dtype == np.uint8 else reader.white_level,
        checksums=tuple(_file_checksum(on_disk(folder / name)) for name in images),
    )


def fingerprint_folder(folder: Path, images: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for name in images:
        digest.update(f"{readable(name)}/{on_disk(folder / name).stat().st_size}/".encode(errors="replace"))
    # Names and sizes are not enough: two folders of uncompressed frames from one camera can agree in both.
    for name in (images[0], images[-1]):
        with on_disk(folder / name).open("rb") as file:
            digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()


def _file_checksum(path: Path) -> int:
    try:
        with path.open("rb", buffering=0) as file:
            return _checksum(file)
    except OSError:  # reported when the image is asked for
        return 0


def _checksum(file: BinaryIO) -> int:
    """A checksum of the file's size and some blocks, so that an import need not read every byte. Never 0."""
    size = file.seek(0, io.SEEK_END)
    value = zlib.crc32(str(size).encode())
    for offset in range(0, size, max(size // _CHECKSUM_BLOCKS, _BLOCK_BYTES)):
        file.seek(offset)
        value = zlib.crc32(file.read(_BLOCK_BYTES), value)
    return value or 1
