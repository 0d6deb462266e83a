"""Repairing one animal over a range of frames, as one undo step. Each repair returns how many frames it changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.errors import TleapError
from core.pose import corrections
from core.pose.arrays import Floats, Mask
from core.pose.colours import LOW_CONFIDENCE
from core.pose.final import FinalFrame
from core.pose.geometry import diameter, has_position
from core.pose.identity import find_again
from core.pose.labels import FrameLabels, Pose
from core.pose.tracks import MAIN_TRACK
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.records import Video
from core.review.flow import follow_points


@dataclass(frozen=True)
class RepairRange:
    """Frames of a video, and the animal in them that is meant: number `animal` in the frame `anchor`."""

    video: Video
    frames: range
    anchor: int
    animal: int = 0
    model: str | None = None
    """Whose predictions lie under the labels, as on screen."""
    track: int = MAIN_TRACK
    """The animal that is meant, if the anchor frame has no pose of it."""


def exchange_sides(project: Project, scope: RepairRange, pairs: Sequence[tuple[int, int]]) -> int:
    """`pairs` are positions in the skeleton. Exchanged predictions become labels."""
    with _editing(project, scope, "Exchange left and right") as poses:
        poses.update({frame: corrections.exchange(pose, pairs) for frame, pose in poses.items()})
    return poses.changed


def accept_range(project: Project, scope: RepairRange) -> int:
    """Nobody looks at each frame of a range, so points of low confidence stay predictions."""
    size = scope.video.info.width, scope.video.info.height
    with _editing(project, scope, "Accept a range") as poses:
        poses.update({frame: corrections.accept(pose, size, poses.sure(frame)) for frame, pose in poses.items()})
    return poses.changed


def interpolate(project: Project, scope: RepairRange, points: Sequence[int]) -> int:
    """Join each point's labels by straight lines. Only unlabelled and interpolated points change."""
    with _editing(project, scope, "Interpolate") as poses:
        frames = np.array(list(poses))
        for point in points:
            fixed = np.array([pose.labelled[point] and not pose.derived[point] for pose in poses.values()])
            ends = np.flatnonzero(fixed).tolist()
            for first, last in pairwise(ends):
                a, b = (poses[frames[end]].only(poses[frames[end]].positioned)[point] for end in (first, last))
                for frame in frames[first + 1 : last].tolist() if has_position(a + b) else ():
                    share = (frame - frames[first]) / (frames[last] - frames[first])
                    poses[frame] = corrections.propose(poses[frame], point, a + share * (b - a))
    return poses.changed


def carry_forward(project: Project, scope: RepairRange, points: Sequence[int]) -> int:
    """Follow the anchor frame's labels through the pictures after it, until each is lost or meets a label."""
    media = project.media(scope.video)
    if media is None:
        raise TleapError(f"{scope.video.name} cannot be found.")
    frames = range(scope.anchor, min(scope.frames.stop, media.info.shot(scope.anchor).stop))
    start = _Poses(project, replace(scope, frames=frames[:1]))
    pose = start.get(scope.anchor)
    if pose is None or not (points := [point for point in points if pose.positioned[point]]):
        raise TleapError("There is no label on this frame to carry forward. Correct a point first.")
    with media.open() as reader:
        paths = list(follow_points(map(reader.read, frames), pose.xy[points], diameter(pose.xy)))
    with _editing(project, scope, "Carry the correction forward") as poses:
        going = np.ones(len(points), np.bool_)
        for frame, xy in zip(frames[1:], paths, strict=False):
            if frame not in poses:
                break
            going &= has_position(xy) & (~poses[frame].labelled | poses[frame].derived)[points]
            for number in np.flatnonzero(going).tolist():
                poses[frame] = corrections.propose(poses[frame], points[number], xy[number])
    return poses.changed


class _Poses(dict[int, Pose]):
    """The range's animal by frame, as its final pose; blank where it is neither labelled nor predicted."""

    def __init__(self, project: Project, scope: RepairRange) -> None:
        super().__init__()
        self._keypoints, self.changed = len(project.require_skeleton()), 0
        span = range(min(scope.frames.start, scope.anchor), max(scope.frames.stop, scope.anchor + 1))
        stored = project.video_labels(scope.video.id, span)
        found = VideoPoses(project, scope.video, scope.model).detections(span)
        self._frames = {n: FinalFrame.of(n, stored.get(n, FrameLabels()), found.during(range(n, n + 1))) for n in span}
        poses = self._frames[scope.anchor].poses
        first = poses[scope.animal] if scope.animal < len(poses) else Pose.blank(self._keypoints, scope.track)
        self._track, self._animal = first.track, {scope.anchor: min(scope.animal, len(poses))}
        for frames in (range(scope.anchor + 1, span.stop), range(scope.anchor - 1, span.start - 1, -1)):
            self._follow(frames, first.xy)
        self._before = {n: self._pose(n) for n in scope.frames if not self._frames[n].stored.empty}
        self.update(self._before)

    def sure(self, frame: int) -> Mask | bool:
        predicted = self._frames[frame].predicted(self._animal[frame])
        return predicted[1] >= LOW_CONFIDENCE if predicted else False

    def changes(self) -> dict[int, FrameLabels]:
        changed = (frame for frame, pose in self.items() if not _alike(pose, self._before[frame]))
        return {frame: self._frames[frame].with_pose(self._animal[frame], self[frame]) for frame in changed}

    def _pose(self, frame: int) -> Pose:
        poses, animal = self._frames[frame].poses, self._animal[frame]
        return poses[animal] if animal < len(poses) else Pose.blank(self._keypoints, self._track)

    def _follow(self, frames: range, last: Floats) -> None:
        for frame in frames:
            poses = self._frames[frame].poses
            animal = find_again(self._track, last, poses)
            self._animal[frame] = len(poses) if animal is None else animal
            last = last if animal is None else np.where(np.isnan(poses[animal].xy), last, poses[animal].xy)


@contextmanager
def _editing(project: Project, scope: RepairRange, title: str) -> Iterator[_Poses]:
    with project.edit(title):
        poses = _Poses(project, scope)
        yield poses
        changes = poses.changes()
        project.put_labels(title, scope.video.id, changes)
        poses.changed = len(changes)


def _alike(first: Pose, second: Pose) -> bool:
    same = np.array_equal(first.state, second.state) and np.array_equal(first.origin, second.origin)
    return same and np.array_equal(first.xy, second.xy, equal_nan=True)
