"""The neutral value that every format is read into."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from core.errors import TleapError
from core.pose.arrays import Floats, Ints
from core.pose.geometry import has_position
from core.pose.labels import State
from core.pose.table import MAX_FRAME, PoseTable

Role = Literal["labels", "predictions"]
Style = Literal["skeleton", "loose", "numbered"]
"""In CVAT: a skeleton; one label for each keypoint; or one shape with all points in order."""
ANIMAL = "animal"
"""The kind, where a file does not name one."""
PIXEL_CENTRE = 0.5
"""SLEAP and DeepLabCut put (0, 0) in the middle of the first pixel, and we at its corner."""
ABSENT, OCCLUDED, VISIBLE = 0, 1, 2
"""The values of a point's visibility in COCO, Datumaro, YOLO and Lightning Pose."""


class NotLabelsError(TleapError):
    """A sound file of some other kind. Among other files, it is passed over."""


class NoKeypointsError(TleapError):
    """A label file without keypoints. Beside one that has them, it is only mentioned."""


@dataclass(frozen=True)
class Clip:
    """The poses of one video, or of one set of images."""

    name: str
    poses: PoseTable
    """For a video, by its own frame numbers. Points follow the order of `Annotations.keypoints`."""
    source: str = ""
    """The video's file name or path, where the file gives one."""
    from_video: bool = True
    size: tuple[int, int] | None = None
    """A video's width and height."""
    images: dict[int, str] = field(default_factory=dict)
    """By frame, the image's name, with any folders. It may lack an extension."""
    image_sizes: dict[int, tuple[int, int]] = field(default_factory=dict)
    subset: str = ""
    folder: Path | None = None
    """Where the images are, if the layout says so."""
    shots: frozenset[int] | None = None
    """For images named by their frame numbers: those that begin a new shot, even without a gap before them."""
    task: str = ""
    """Its key among the tasks of a CVAT export."""
    task_id: str = ""
    """Such as 'job 12', where CVAT gave one."""
    offset: int = 0
    """What a CVAT project export adds to the numbers in the frames' names."""
    relative: bool = False
    """Positions are shares of the picture's width and height."""
    fps: float = 0.0
    recording: str = ""
    """The video's own name, where a study knows it by another."""

    def image(self, frame: int) -> str:
        return self.images.get(frame) or frame_name(frame + self.offset)


@dataclass(frozen=True)
class Annotations:
    """All labels, or all of one model's predictions, of one kind of animal in a file."""

    animal: str
    keypoints: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]
    clips: tuple[Clip, ...]
    model: str = ""
    """Whose predictions these are; empty for labels."""
    style: Style = "skeleton"

    @property
    def points(self) -> int:
        return sum(clip.poses.points for clip in self.clips)

    @property
    def used(self) -> list[int]:
        """The keypoints that have a position anywhere."""
        return sorted({int(point) for clip in self.clips for point in np.flatnonzero(clip.poses.placed.any(axis=0))})


@dataclass(frozen=True)
class LabelFile:
    kinds: tuple[Annotations, ...]
    notes: tuple[str, ...] = ()
    """What was left out or assumed, and why."""
    cvat: Callable[[], Path] | None = None
    """Gives the file as CVAT XML, with all that an upload must put back. It is called when an import is applied."""
    format: str = ""
    """As people call it."""


class ReadOptions(NamedTuple):
    scratch: Path
    """A new folder's path, for what is taken out of the file."""
    role: Role | None = None
    """What the user says that the file holds."""


def with_visibility(xy: Floats, visibility: Floats) -> tuple[Floats, Ints]:
    """The positions, with NaN for absent points, and their states. Where `visibility` is NaN, a point is visible."""
    absent = (visibility <= ABSENT) | ~has_position(xy)
    state = np.where(visibility == OCCLUDED, np.uint8(State.OCCLUDED), np.uint8(State.VISIBLE))
    state[absent] = State.ABSENT
    return np.where(absent[..., None], np.nan, xy), state


def frame_name(frame: int) -> str:
    """What CVAT calls a video's frame."""
    return f"frame_{frame:06d}"


def video_frame(image: str) -> int | None:
    """The number in a name that CVAT gave to a video's frame."""
    match = re.fullmatch(r"frame_(\d{6,})(\.png)?", image, re.IGNORECASE)
    return int(match[1]) if match else None


def image_frames(names: Sequence[str]) -> list[int]:
    """For formats that only name their images: a video's frame numbers where the names give them, else the order."""
    numbers = [number for name in names if (number := video_frame(name)) is not None and number <= MAX_FRAME]
    return numbers if len(set(numbers)) == len(names) else list(range(len(names)))


def numbered_keypoints(label: str, count: int) -> tuple[str, ...]:
    """For points that have only their order."""
    return tuple(f"{label}[{number}]" for number in range(count))
