"""Repairing one animal over a range of frames, as one undo step. Each repair returns how many frames it changed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.errors import TleapError
from core.pose import corrections
from core.pose.arrays import Floats
from core.pose.geometry import diameter, has_position, pose_distance, same_animal
from core.pose.labels import FrameLabels, Origin, Pose
from core.project.project import Project
from core.project.records import Video
from core.review.flow import follow_points


@dataclass(frozen=True)
class Stretch:
    """Frames of a video, and the animal in them that is meant: number `animal` in the frame `anchor`."""

    video: Video
    frames: range
    anchor: int
    animal: int = 0
    model: str | None = None
    """Whose predictions lie under the labels, as on screen."""


def exchange_sides(project: Project, stretch: Stretch, pairs: Sequence[tuple[int, int]]) -> int:
    """`pairs` are positions in the skeleton. Exchanged predictions become labels."""
    return _each(project, stretch, "Exchange left and right", lambda pose: corrections.exchange(pose, pairs))


def accept_range(project: Project, stretch: Stretch) -> int:
    size = stretch.video.info.width, stretch.video.info.height
    return _each(project, stretch, "Accept a range", lambda pose: corrections.accept(pose, size))


def interpolate(project: Project, stretch: Stretch, points: Sequence[int]) -> int:
    """Join each point's labels by straight lines. Only unlabelled and interpolated points change."""
    with _editing(project, stretch, "Interpolate") as poses:
        frames = np.array(list(poses))
        for point in points:
            fixed = np.array(
                [pose.labelled[point] and pose.origin[point] != Origin.INTERPOLATED for pose in poses.values()]
            )
            ends = np.flatnonzero(fixed).tolist()
            for first, last in pairwise(ends):
                a, b = (poses[frames[end]].only(poses[frames[end]].positioned)[point] for end in (first, last))
                for frame in frames[first + 1 : last].tolist() if has_position(a + b) else ():
                    share = (frame - frames[first]) / (frames[last] - frames[first])
                    poses[frame] = corrections.propose(poses[frame], point, a + share * (b - a))
    return poses.changed


def carry_forward(project: Project, stretch: Stretch, points: Sequence[int]) -> int:
    """Follow the anchor frame's labels through the pictures after it, until each is lost or meets a label."""
    media = project.media(stretch.video)
    if media is None:
        raise TleapError(f"{stretch.video.name} cannot be found.")
    frames = range(stretch.anchor, min(stretch.frames.stop, media.info.shot(stretch.anchor).stop))
    start = _Poses(project, Stretch(stretch.video, frames[:1], stretch.anchor, stretch.animal, stretch.model))
    pose = start.get(stretch.anchor)
    if pose is None or not (points := [point for point in points if pose.positioned[point]]):
        raise TleapError("There is no label on this frame to carry forward. Correct a point first.")
    with media.open() as reader:
        paths = list(follow_points(map(reader.read, frames), pose.xy[points], diameter(pose.xy)))
    with _editing(project, stretch, "Carry the correction forward") as poses:
        going = np.ones(len(points), np.bool_)
        for frame, xy in zip(frames[1:], paths, strict=False):
            if frame not in poses:
                break
            going &= has_position(xy) & (~poses[frame].labelled | (poses[frame].origin == Origin.INTERPOLATED))[points]
            for number in np.flatnonzero(going).tolist():
                poses[frame] = corrections.propose(poses[frame], points[number], xy[number])
    return poses.changed


class _Poses(dict[int, Pose]):
    """The stretch's animal by frame, as the labeler sees it; blank where it is neither labelled nor predicted."""

    def __init__(self, project: Project, stretch: Stretch) -> None:
        super().__init__()
        self._video, self._blank, self.changed = stretch.video.id, Pose.blank(len(project.require_skeleton())), 0
        span = range(min(stretch.frames.start, stretch.anchor), max(stretch.frames.stop, stretch.anchor + 1))
        stored = project.video_labels(self._video, span)
        predicted = project.predictions.read_video(stretch.model, stretch.video, span)[0] if stretch.model else None
        self._shown = {
            frame: corrections.as_shown(stored.get(frame, FrameLabels()), predicted.xy[frame] if predicted else None)[0]
            for frame in span
        }
        self._animal: dict[int, int] = {}
        for frames in (range(stretch.anchor, span.stop), range(stretch.anchor, span.start - 1, -1)):
            self._follow(frames, stretch.animal)
        self._before = {n: self._pose(n) for n in stretch.frames if not self._shown[n].empty}
        self.update(self._before)

    def changes(self) -> dict[int, FrameLabels]:
        changed = (frame for frame, pose in self.items() if not _alike(pose, self._before[frame]))
        return {frame: self._shown[frame].with_pose(self._animal[frame], self[frame]) for frame in changed}

    def _pose(self, frame: int) -> Pose:
        poses, animal = self._shown[frame].poses, self._animal[frame]
        return poses[animal] if animal < len(poses) else self._blank

    def _follow(self, frames: range, animal: int) -> None:
        self._animal[frames[0]] = min(animal, len(self._shown[frames[0]].poses))
        last: Floats = self._pose(frames[0]).xy
        alone = len(self._shown[frames[0]].poses) <= 1
        for frame in frames[1:]:
            poses = self._shown[frame].poses
            nearest = min(range(len(poses)), key=lambda n: pose_distance(poses[n].xy, last), default=None)
            if nearest is not None and ((alone and len(poses) == 1) or same_animal(poses[nearest].xy, last)):
                self._animal[frame], last = nearest, np.where(np.isnan(poses[nearest].xy), last, poses[nearest].xy)
            else:
                self._animal[frame] = len(poses)


@contextmanager
def _editing(project: Project, stretch: Stretch, title: str) -> Iterator[_Poses]:
    with project.edit(title):
        poses = _Poses(project, stretch)
        yield poses
        changes = poses.changes()
        project.put_labels(title, stretch.video.id, changes)
        poses.changed = len(changes)


def _each(project: Project, stretch: Stretch, title: str, change: Callable[[Pose], Pose]) -> int:
    with _editing(project, stretch, title) as poses:
        poses.update({frame: change(pose) for frame, pose in poses.items()})
    return poses.changed


def _alike(first: Pose, second: Pose) -> bool:
    same = np.array_equal(first.state, second.state) and np.array_equal(first.origin, second.origin)
    return same and np.array_equal(first.xy, second.xy, equal_nan=True)
