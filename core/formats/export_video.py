"""What a writer is given: one video's poses, read a range of frames at a time so that any length fits in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from core.errors import TleapError
from core.formats.annotations import frame_name
from core.media.opening import Media
from core.media.source import MediaInfo
from core.pose.arrays import Floats, Image
from core.pose.splits import Membership
from core.pose.table import PoseTable
from core.pose.tracks import default_name, in_name_order

_DENSE_POINTS = 500_000


@dataclass(frozen=True)
class PoseSummary:
    tracks: dict[int, str]
    """By id, the names of those that have a pose, in the order of the names."""
    untracked: int
    """The most in any one frame."""
    most_in_frame: int
    points: int

    @staticmethod
    def of(tables: Iterable[PoseTable]) -> "PoseSummary":
        names: dict[int, str] = {}
        untracked = most = points = 0
        for table in tables:
            names |= {track: table.name(track) for track in table.tracks}
            untracked, points = max(untracked, table.most_untracked), points + table.points
            most = max(most, int(np.unique(table.frame, return_counts=True)[1].max(initial=0)))
        return PoseSummary({track: names[track] for track in in_name_order(names, names)}, untracked, most, points)

    @property
    def animals(self) -> list[str]:
        """A name for each of `PoseTable.slots`. An untracked one need not be the same animal in the next frame."""
        names = [*self.tracks.values(), *(f"untracked{number + 1}" for number in range(self.untracked))]
        return names or [default_name(0)]


@dataclass(frozen=True)
class ExportVideo:
    """Keypoints are in the order of the project's skeleton."""

    name: str
    """The video's file name, or the image folder's name."""
    stem: str
    """For the names of files: without an extension, and unlike any other video's."""
    info: MediaInfo
    media: Media | None
    relative_path: PurePosixPath
    """Of the media, from the export's folder. Where that would tell of the user's own folders, only their name."""
    membership: Membership
    model: str
    """Whose predictions are among the poses; empty in an export of labels."""
    chunks: Callable[[], Iterator[tuple[range, PoseTable]]]
    """Each call goes through all frames once."""
    summary: PoseSummary

    @property
    def files(self) -> list[str]:
        """The relative path of the video, or of each image."""
        return [str(self.relative_path / image) for image in self.info.images] or [str(self.relative_path)]

    def dense(self) -> Iterator[tuple[range, Floats]]:
        """Every frame, as (frames, animals, keypoints, 3): x, y and confidence, with NaN and 0 for no position."""
        tracks, animals = list(self.summary.tracks), len(self.summary.animals)
        for chunk, table in self.chunks():
            points = np.concatenate([table.xy, table.confidence[..., None]], axis=-1)
            step = max(_DENSE_POINTS // (animals * points.shape[1]), 1)
            for frames in (chunk[start : start + step] for start in range(0, len(chunk), step)):
                block = table.spread(points, frames, tracks, animals - len(tracks))
                block[..., 2] = np.nan_to_num(block[..., 2])
                yield frames, block

    def frames(self) -> Iterator[tuple[int, PoseTable]]:
        """Each frame that has a pose, with its rows."""
        for _, table in self.chunks():
            for frame in np.unique(table.frame).tolist():
                yield frame, table.during(range(frame, frame + 1))

    def images(self) -> Iterator[tuple[int, PoseTable, Image]]:
        """As `frames`, with each one's picture."""
        if self.media is None:
            raise TleapError(f"{self.name} cannot be found, and this format needs its pictures.")
        with self.media.open() as reader:
            for frame, poses in self.frames():
                yield frame, poses, reader.read(frame)

    def image_stem(self, frame: int, video_frame: Callable[[int], str] = frame_name) -> str:
        """A name for a frame's picture: an image keeps its own."""
        if not self.info.images:
            return video_frame(frame)
        stem = PurePosixPath(self.info.images[frame]).stem
        return stem if self._stems_differ else f"{stem}_{frame}"

    @cached_property
    def _stems_differ(self) -> bool:
        return len({PurePosixPath(name).stem.casefold() for name in self.info.images}) == len(self.info.images)


def as_rows(values: Floats) -> Iterator[list[float]]:
    """Each of the first axis as a flat list, rounded so that it prints briefly."""
    return (row.tolist() for row in values.reshape(len(values), -1).astype(float).round(4))
