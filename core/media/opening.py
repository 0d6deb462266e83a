"""Opening media that were probed earlier."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import TleapError, describe
from core.media.source import TIFF_SUFFIXES, MediaInfo, Reader


@dataclass(frozen=True)
class Media:
    """All that a thread or a worker needs to read frames."""

    path: Path
    info: MediaInfo

    def open(self) -> Reader:
        # OpenCV and FFmpeg load here, so that commands which read no pictures start quickly.
        from core.media.images import FolderReader
        from core.media.stacks import StackReader
        from core.media.video import VideoReader, fingerprint_video

        if not self.path.exists():
            raise TleapError(f"{self.path}: not found. Import it from its new place to link it again.")
        if self.info.kind == "images":
            return FolderReader(self.path, self.info.images, self.info.checksums, self.info.white_level)
        try:
            fingerprint = fingerprint_video(self.path)
        except OSError as error:
            raise TleapError(describe(error)) from error
        if fingerprint != self.info.fingerprint:
            raise TleapError(f"{self.path}: this is no longer the video that was imported.")
        if self.path.suffix.casefold() in TIFF_SUFFIXES:
            return StackReader(self.path, self.info.frames, self.info.white_level)
        return VideoReader(self.path, self.info.field_pairs)
