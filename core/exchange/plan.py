"""An import as it would turn out, and carrying it out."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from core.errors import counted
from core.evaluation.splitting import assign_videos
from core.exchange.merging import merge
from core.media.opening import Media
from core.pose.labels import FrameLabels, Pose, State
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.project.project import Project
from core.project.publishing import publishing
from core.project.records import Video


@dataclass(frozen=True)
class Problem:
    level: Literal["error", "warning"]
    """An error's file is left out of the plan. With a warning, the rest of the file is in it."""
    message: str


@dataclass
class Entry:
    """One video or image folder, with the labels for it."""

    video: Video
    path: Path | None
    is_new: bool
    unpacked: bool = False
    """It came out of a zip, so the project keeps a copy."""
    frames: dict[int, FrameLabels] = field(default_factory=dict)

    @property
    def media(self) -> Media | None:
        return Media(self.path, self.video.info) if self.path else None

    def poses(self) -> Iterator[Pose]:
        return (pose for labels in self.frames.values() for pose in labels.poses)

    @property
    def points(self) -> int:
        return sum(int(pose.positioned.sum()) for pose in self.poses())


@dataclass(frozen=True)
class ImportPlan:
    skeleton: Skeleton | None
    entries: list[Entry]
    problems: list[Problem]
    staging: TemporaryDirectory[str]
    """Holds unpacked zips for as long as the plan lives."""

    @property
    def errors(self) -> list[str]:
        return [problem.message for problem in self.problems if problem.level == "error"]

    def summary(self) -> str:
        kinds = [entry.video.info.kind for entry in self.entries]
        nouns = {"video": "video", "images": "image folder"}
        media = " and ".join(counted(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds)
        frames = sum(len(entry.frames) for entry in self.entries)
        if not frames:
            return media or "nothing"
        points = sum(entry.points for entry in self.entries)
        hidden = sum(int((pose.state == State.OCCLUDED).sum()) for e in self.entries for pose in e.poses())
        return f"{media}, with {counted(points, 'point')} ({hidden:,} occluded) on {counted(frames, 'frame')}"


def apply_import(project: Project, plan: ImportPlan, split: Split | None = None) -> list[Video]:
    """Write the plan as one undo step. With `split`, its videos go to training or become the test set.

    Returns the plan's videos as the project now has them.
    """
    videos = [_link(project, entry) for entry in plan.entries]
    title = f"Import {videos[0].name if len(videos) == 1 else counted(len(videos), 'video')}"
    with project.edit(title):
        if plan.skeleton:
            project.set_skeleton(plan.skeleton)
        project.put_videos(title, videos)
        for entry in (entry for entry in plan.entries if entry.frames):
            old = project.video_labels(entry.video.id)
            merged = {n: merge(old[n], new.poses) if n in old else new for n, new in entry.frames.items()}
            project.put_labels(title, entry.video.id, merged)
        if split:
            assign_videos(project, [video.id for video in videos], split, replace_test=split == Split.TEST)
    ids = {video.id for video in videos}
    return [video for video in project.videos() if video.id in ids]


def _link(project: Project, entry: Entry) -> Video:
    if entry.path is None:
        return entry.video
    if not entry.unpacked:
        return project.linked(entry.video, entry.path)
    copy = project.folder / "media" / entry.video.info.fingerprint[:16] / entry.path.name
    if not copy.exists():
        with publishing(copy) as draft:
            (shutil.copytree if entry.path.is_dir() else shutil.copy)(entry.path, draft)
    return project.linked(entry.video, copy)
