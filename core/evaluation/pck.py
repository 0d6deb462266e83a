"""The percentage of correct keypoints: a point is correct within a share of the reference length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from core.evaluation.pairing import pair_animals
from core.pose.anatomy import keypoint_groups
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import diagonal, has_position
from core.pose.labels import FrameLabels, Labels, Pose, State
from core.pose.skeleton import Skeleton

FrameKey = tuple[str, int]
"""Video id and frame."""
_SAMPLE_POSES, _FEWEST_FOR_SIZE = 50, 3


class ReferenceLengths:
    """A pose's reference length, always from the labels: its own, else its video's median.

    Where a video never has both ends labelled, it is the project's median, scaled by the size of the video's animals.
    """

    def __init__(self, skeleton: Skeleton, labels: Labels) -> None:
        self._pair = skeleton.columns([skeleton.reference])[0] if skeleton.reference else None
        lengths = self._measure(labels)
        if not lengths:  # the pair is never labelled
            self._pair = None
            lengths = self._measure(labels)
        self.text = skeleton.reference_text if self._pair else skeleton.with_reference(None).reference_text
        self._medians = {video: float(np.median(found)) for video, found in lengths.items()}
        self.median = float(np.median(np.concatenate(list(lengths.values())))) if lengths else nan
        if self._pair and (lacking := [video for video, frames in labels.items() if frames and video not in lengths]):
            self._medians |= self._by_size(labels, lacking, self._pair)

    @staticmethod
    def _by_size(labels: Labels, videos: Sequence[str], pair: tuple[int, int]) -> dict[str, float]:
        """From the spread of the points that a video does have, against that of the same points in the others."""
        poses = {
            video: [pose.only(pose.positioned) for found in frames.values() for pose in found.poses]
            for video, frames in labels.items()
        }
        others = np.array([xy for own in poses.values() for xy in own[:: len(own) // _SAMPLE_POSES + 1]])
        lengths, medians = np.linalg.norm(others[:, pair[0]] - others[:, pair[1]], axis=1), {}
        for video in (video for video in videos if poses[video]):
            xy = np.array(poses[video])
            if (usual := has_position(xy).mean(axis=0) > 0.5).sum() >= _FEWEST_FOR_SIZE:
                own, theirs = (np.linalg.norm(np.ptp(some[:, usual], axis=1), axis=1) for some in (xy, others))
                if (known := (lengths > 0) & (theirs > 0)).any() and (own > 0).any():
                    medians[video] = float(np.median(own[own > 0]) * np.median(lengths[known] / theirs[known]))
        return medians

    def of(self, video: str, pose: Pose) -> float:
        own = self._own(pose)
        return own if own > 0 else self._medians.get(video, self.median)

    def _own(self, pose: Pose) -> float:
        xy = pose.only(pose.positioned)
        if self._pair:
            return float(np.hypot(*(xy[self._pair[0]] - xy[self._pair[1]])))
        # The diagonal of a few corrected points says nothing of the animal's size.
        return diagonal(xy) if 2 * pose.labelled.sum() >= len(xy) else nan

    def _measure(self, labels: Labels) -> dict[str, list[float]]:
        lengths = {
            video: [own for found in frames.values() for pose in found.poses if (own := self._own(pose)) > 0]
            for video, frames in labels.items()
        }
        return {video: found for video, found in lengths.items() if found}


@dataclass(frozen=True, eq=False)
class PointErrors:
    """One row for each scored point. A missing prediction has an infinite error."""

    frames: Sequence[FrameKey]
    frame: Ints
    """Positions in `frames`."""
    keypoint: Ints
    pixels: Floats
    relative: Floats
    """In reference lengths."""
    occluded: Mask
    xy: Floats
    """Of the label."""

    def __len__(self) -> int:
        return len(self.frame)

    def pck(self, threshold: float, where: Mask | None = None) -> float:
        """Percent; NaN where there are no points."""
        relative = self.relative if where is None else self.relative[where]
        return 100 * float((relative <= threshold).mean()) if len(relative) else nan

    def groups(self, skeleton: Skeleton) -> dict[str, Mask]:
        """The rows of each group of keypoints."""
        return {name: np.isin(self.keypoint, points) for name, points in keypoint_groups(skeleton).items()}

    def keypoints(self, skeleton: Skeleton) -> dict[str, Mask]:
        return {name: self.keypoint == point for point, name in enumerate(skeleton.names)}

    def worst(self, where: Mask, count: int) -> list[tuple[FrameKey, int, float]]:
        """The frames with the largest relative errors among some points, worst first, each with its worst keypoint."""
        rows = np.flatnonzero(where)
        rows = rows[np.argsort(-self.relative[rows], kind="stable")]
        rows = rows[np.sort(np.unique(self.frame[rows], return_index=True)[1])][:count]
        return [(self.frames[self.frame[row]], int(self.keypoint[row]), float(self.relative[row])) for row in rows]


def measure_errors(
    labels: Mapping[FrameKey, FrameLabels], predicted: Mapping[FrameKey, Sequence[Floats]], lengths: ReferenceLengths
) -> PointErrors:
    """Pair predictions with labels one to one in each frame. An unpaired label is wrong."""
    rows = [
        (number, *row)
        for number, (key, found) in enumerate(labels.items())
        for row in _frame_rows(key[0], found, predicted.get(key, ()), lengths)
    ]
    table = np.array(rows, float).reshape(-1, 7)
    frame, keypoint, pixels, relative, occluded = table[:, :5].T
    return PointErrors(
        list(labels), frame.astype(int), keypoint.astype(int), pixels, relative, occluded > 0, table[:, 5:]
    )


def _frame_rows(
    video: str, labels: FrameLabels, predicted: Sequence[Floats], lengths: ReferenceLengths
) -> Iterable[tuple[float, ...]]:
    poses = [pose for pose in labels.poses if pose.positioned.any()]
    partner = pair_animals([pose.only(pose.positioned) for pose in poses], predicted)
    for animal, pose in enumerate(poses):
        answer = predicted[partner[animal]] if animal in partner else np.full_like(pose.xy, nan)
        pixels = np.nan_to_num(np.linalg.norm(answer - pose.xy, axis=1), nan=np.inf)
        length = lengths.of(video, pose)
        for point in np.flatnonzero(pose.scored).tolist():
            yield point, pixels[point], pixels[point] / length, pose.state[point] == State.OCCLUDED, *pose.xy[point]
