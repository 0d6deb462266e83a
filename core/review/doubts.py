"""Where a model is unsure, from a sample of its stored predictions. Test frames are never looked at."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Ints, Mask
from core.pose.colours import LOW_CONFIDENCE
from core.pose.identity import centres
from core.pose.labels import Mark
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.pose.table import PoseTable
from core.project.project import Project
from core.project.records import Video
from core.review.queue import ReviewItem

_MOST_PARTS, _MOST_ROWS = 200, 200_000
"""In all videos together, though each gets at least one part."""
_GAP_SECONDS, _LEAST_GAP = 0.5, 5
_FATIGUE, _WEAK_VIDEO = 0.8, 2
"""Each further frame of one video counts so much less, and a weak video's so much more."""


@dataclass(frozen=True, eq=False)
class Doubts:
    """Of one video."""

    video: Video
    poses: PoseTable

    @property
    def unsure(self) -> Ints:
        """(keypoints,), as is `points`."""
        return np.asarray((self.poses.placed & (self.poses.confidence < LOW_CONFIDENCE)).sum(axis=0))

    @property
    def points(self) -> Ints:
        return np.asarray(self.poses.placed.sum(axis=0))


def read_doubts(project: Project, model: str, videos: Sequence[Video]) -> list[Doubts]:
    """For those of the videos in which the model has found an animal outside the test set."""
    store, found = project.predictions, []
    for video in videos:
        usable = _frames(video, Split.TRAIN, Split.VALIDATION)
        parts = [part for part in store.parts(model, video) if usable[part.start : part.stop].any()]
        parts = parts[:: len(parts) // max(_MOST_PARTS // len(videos), 1) + 1]
        tables = [store.read_part(model, video, part).table for part in parts]
        table = PoseTable.stacked(tables) if tables else PoseTable.empty()
        rows = np.flatnonzero(usable[table.frame] & table.placed.any(axis=1))
        if len(rows):
            found.append(Doubts(video, table.rows(rows[:: len(rows) * len(videos) // _MOST_ROWS + 1])))
    return found


def frames_to_correct(
    project: Project, doubts: Sequence[Doubts], keypoints: Sequence[int], videos: Collection[str], count: int
) -> list[ReviewItem]:
    """Unlabelled training frames on which the model is least sure of these keypoints, with these videos preferred."""
    skeleton, picks = project.require_skeleton(), []
    for own in (own for own in doubts if project.locate(own.video)):
        video, poses, wanted = own.video, own.poses, list(keypoints) or slice(None)
        free = _frames(video, Split.TRAIN)
        free[[frame for frame, mark in project.marks(video.id).items() if mark > Mark.INTERPOLATED]] = False
        doubt = np.where(poses.placed, 1 - poses.confidence, 0)
        # An animal that is hardly in view has unsure points too, but nobody could correct them.
        in_view = poses.confidence.mean(axis=1)
        scores = (
            doubt[:, wanted].mean(axis=1) * in_view * free[poses.frame] * (_WEAK_VIDEO if video.id in videos else 1)
        )
        gap = max(round(_GAP_SECONDS * video.info.fps), _LEAST_GAP) if video.info.consecutive else 0
        for rank in range(count):
            if not scores[row := int(scores.argmax())] > 0:
                break
            point = int(np.arange(len(skeleton))[wanted][doubt[row, wanted].argmax()])
            picks.append(
                (float(scores[row]) * (_FATIGUE**rank if gap else 1), _item(own, row, point, skeleton, bool(keypoints)))
            )
            scores[np.abs(poses.frame - poses.frame[row]) <= gap] = 0
    return [item for _, item in sorted(picks, key=lambda pick: -pick[0])[:count]]


def _item(doubts: Doubts, row: int, point: int, skeleton: Skeleton, weak: bool) -> ReviewItem:
    poses = doubts.poses
    x, y = centres(poses.xy[row]).tolist()
    reason = f"Check {skeleton.titles[point]}, " + ("a weak keypoint" if weak else "which the model is least sure of")
    return ReviewItem(doubts.video.id, int(poses.frame[row]), reason, point, centre=(x, y))


def _frames(video: Video, *splits: Split) -> Mask:
    """(frames,)."""
    result = np.zeros(video.info.frames, np.bool_)
    for frames in (frames for split in splits for frames in video.membership.ranges(split, len(result))):
        result[frames.start : frames.stop] = True
    return result
