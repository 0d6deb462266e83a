"""The neutral value that every label format is read into and written from."""

from dataclasses import dataclass, field

from core.pose.labels import Pose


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
