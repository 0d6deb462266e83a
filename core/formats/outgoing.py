"""What the writers of other tools' formats are given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.errors import TleapError
from core.formats.annotations import frame_name
from core.media.opening import Media
from core.media.source import MediaInfo
from core.pose.arrays import Floats
from core.pose.splits import Membership
from core.pose.table import PoseTable


@dataclass(frozen=True)
class Outgoing:
    """One video's labels or predictions, in the order of the project's skeleton."""

    name: str
    """The video's file name, or the image folder's name."""
    stem: str
    """For the names of files: without an extension, and unlike any other video's."""
    info: MediaInfo
    media: Media | None
    poses: PoseTable
    membership: Membership
    model: str = ""
    """Whose predictions these are; empty for labels."""

    @property
    def path(self) -> Path:
        """Where the media are, else only their name."""
        return self.media.path if self.media else Path(self.name)

    def image_stems(self, video_frame: Callable[[int], str] = frame_name) -> dict[int, str]:
        """For each frame with a pose, a name for its picture: an image keeps its own."""
        frames = list(self.poses.frames)
        if not self.info.images:
            return {frame: video_frame(frame) for frame in frames}
        stems = {frame: Path(self.info.images[frame]).stem for frame in frames}
        unique = len({stem.casefold() for stem in stems.values()}) == len(stems)
        return stems if unique else {frame: f"{stem}_{frame}" for frame, stem in stems.items()}

    def save_images(self, paths: dict[int, Path]) -> dict[int, tuple[int, int]]:
        """Write frames as they are shown, in the format of each path's suffix. Returns their sizes."""
        from core.media.writing import write_image

        if self.media is None:
            raise TleapError(f"{self.name} cannot be found, and this format needs its pictures.")
        sizes = {}
        with self.media.open() as reader:
            for frame, path in sorted(paths.items()):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_image(path, image := reader.read(frame))
                sizes[frame] = image.shape[1], image.shape[0]
        return sizes

    def every_frame(self) -> Floats:
        """(frames, animals, keypoints, 3): x, y and confidence, with NaN for no position."""
        dense = self.poses.dense(range(self.info.frames))
        return np.concatenate([dense.xy, dense.confidence[..., None]], axis=-1)


def as_rows(values: Floats) -> Iterator[list[float]]:
    """Each of the first axis as a flat list, rounded so that it prints briefly."""
    for start in range(0, len(values), 1000):
        block = values[start : start + 1000]
        yield from block.reshape(len(block), -1).astype(float).round(4).tolist()


Videos = Iterable[Outgoing]
"""Each is loaded when it is asked for, so go through them once."""
