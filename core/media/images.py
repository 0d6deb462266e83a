"""A folder of images, read as if it were a video."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from core.errors import TleapError, describe
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image

_FINGERPRINT_BYTES = 1 << 16


class FolderReader(Reader):
    def __init__(self, folder: Path, images: Sequence[str]) -> None:
        self._folder = folder
        self._images = images

    def read(self, frame: int) -> Image:
        path = self._folder / self._images[frame]
        try:
            data = np.fromfile(path, np.uint8)  # cv2.imread cannot open accented paths on Windows
        except OSError as error:
            raise TleapError(describe(error)) from error
        try:  # the kind is told from the content, and an EXIF rotation is applied
            image = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        except cv2.error:
            image = None
        if image is None:
            raise TleapError(f"{path}: the image is damaged or of an unknown kind.")
        return image if image.dtype == np.uint8 else _eight_bits(image)

    def time(self, frame: int) -> None:
        return None

    def cheap_frames(self) -> range:
        return range(len(self._images))


def _eight_bits(image: Image) -> Image:
    """Cameras store 12 bits in 16-bit files, which would be all but black if taken at their word."""
    white = 1 if image.dtype.kind == "f" else 4095 if image.max() < 4096 else np.iinfo(image.dtype).max
    return (np.nan_to_num(image * np.float32(255 / white)).clip(0, 255) + 0.5).astype(np.uint8)


def probe_folder(folder: Path, images: Sequence[str]) -> MediaInfo:
    height, width = FolderReader(folder, images).read(0).shape[:2]
    digest = hashlib.sha256()
    for name in images:
        digest.update(f"{name}/{(folder / name).stat().st_size}/".encode(errors="replace"))
    # Uncompressed frames from one camera have equal names and sizes in every folder.
    for name in (images[0], images[-1]):
        with (folder / name).open("rb") as file:
            digest.update(file.read(_FINGERPRINT_BYTES))
    return MediaInfo("images", len(images), width, height, 0.0, digest.hexdigest(), tuple(images), False)
