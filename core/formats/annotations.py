"""The neutral value that every label format is read into and written from."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.pose.arrays import Floats
from core.pose.geometry import has_position
from core.pose.labels import Origin, Pose, State


@dataclass(frozen=True)
class Clip:
    """The labels of one video, or of one set of images."""

    name: str
    frames: dict[int, tuple[Pose, ...]]
    """For a video, by its own frame number. Points follow the order of `Annotations.keypoints`."""
    source: str = ""
    """The video's file name, where the export gives one."""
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


@dataclass(frozen=True)
class Annotations:
    """All labels of one kind of animal in a file."""

    animal: str
    keypoints: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]
    clips: tuple[Clip, ...]

    @property
    def points(self) -> int:
        poses = (pose for clip in self.clips for frame in clip.frames.values() for pose in frame)
        return sum(int(pose.positioned.sum()) for pose in poses)


@dataclass(frozen=True)
class LabelFile:
    kinds: tuple[Annotations, ...]
    """One for each type of skeleton in the file."""
    notes: tuple[str, ...] = ()
    """What was left out, and why."""


def imported_pose(xy: Floats) -> Pose:
    """For formats without states: a point is visible, or absent where it has no position."""
    known = has_position(xy)
    state = np.where(known, State.VISIBLE, State.ABSENT).astype(np.uint8)
    return Pose(np.where(known[:, None], xy, np.nan).astype(np.float32), state, np.full_like(state, Origin.IMPORTED))
