"""An import as it would turn out, and carrying it out."""

import shutil
import weakref
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

from core.errors import counted, listing
from core.evaluation.splitting import assign_videos
from core.exchange.merging import merge
from core.exchange.originals import keep_original
from core.formats.annotations import Role
from core.media.opening import Media
from core.pose.labels import FrameLabels, State
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.pose.table import PoseTable
from core.project.atomic_write import atomic_write
from core.project.predictors import ImportedModel
from core.project.project import Project, backdrop
from core.project.provenance import CvatLink
from core.project.records import Video


class Staging:
    """A temporary folder that goes with its last user. A `TemporaryDirectory` would warn of a leak then."""

    def __init__(self) -> None:
        self.folder = Path(mkdtemp(prefix="tleap-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


@dataclass(frozen=True)
class Choices:
    """What the user can decide about an import."""

    role: Role | None = None
    """Take the files as this, whatever they seem to hold."""
    animal: str = ""
    """Which of a file's skeletons to take."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """By a file's name for a keypoint, the project's; empty to leave it out."""
    by_order: bool = False
    """Match the other keypoints by their order."""
    model: str = ""
    """A name for the model that imported predictions came from."""


@dataclass(frozen=True)
class Problem:
    level: Literal["error", "warning"]
    """An error's file is left out of the plan. With a warning, the rest of the file is in it."""
    message: str


@dataclass
class Entry:
    """One video or image folder, with the poses for it, in the order of the plan's skeleton."""

    video: Video
    path: Path | None
    is_new: bool
    unpacked: bool = False
    """It came out of another file, so the project keeps a copy."""
    labels: PoseTable = field(default_factory=PoseTable.empty)
    predictions: dict[str, PoseTable] = field(default_factory=dict)
    """By the model's title."""
    links: list[tuple[Callable[[], Path], CvatLink]] = field(default_factory=list)
    """Each with its `LabelFile.cvat`, which it is yet to get a copy of."""

    @property
    def media(self) -> Media | None:
        return backdrop(self.video, self.path)

    @property
    def frames(self) -> Mapping[int, FrameLabels]:
        return self.labels.frames

    @property
    def points(self) -> int:
        return self.labels.points


@dataclass(frozen=True)
class ImportPlan:
    skeleton: Skeleton | None
    entries: list[Entry]
    problems: list[Problem]
    staging: Staging
    """Holds unpacked zips for as long as the plan lives."""
    formats: tuple[str, ...] = ()
    animals: dict[str, int] = field(default_factory=dict)
    """The kinds that the user can choose among, with their numbers of points."""
    unmatched: dict[str, str | None] = field(default_factory=dict)
    """Keypoint names that need a mapping, each with a guess."""
    mappings: dict[str, dict[str, int | None]] = field(default_factory=dict)
    """By animal, what the project is to remember."""

    @property
    def errors(self) -> list[str]:
        return [problem.message for problem in self.problems if problem.level == "error"]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(title for entry in self.entries for title in entry.predictions))

    def summary(self) -> str:
        kinds = [entry.video.info.kind for entry in self.entries]
        nouns = {"video": "video", "images": "image folder"}
        media = " and ".join(counted(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds)
        parts = []
        if frames := sum(len(entry.frames) for entry in self.entries):
            points = sum(entry.points for entry in self.entries)
            hidden = sum(int((entry.labels.state == State.OCCLUDED).sum()) for entry in self.entries)
            parts.append(f"{counted(points, 'point')} ({hidden:,} occluded) on {counted(frames, 'frame')}")
        if frames := sum(len(table.frames) for entry in self.entries for table in entry.predictions.values()):
            parts.append(
                f"the predictions of {listing([repr(m) for m in self.models], 2)} on {counted(frames, 'frame')}"
            )
        return f"{media}, with {', and '.join(parts)}" if parts else media or "nothing"


def apply_import(project: Project, plan: ImportPlan, split: Split | None = None) -> list[Video]:
    """Write the plan as one undo step. With `split`, its videos go to training or become the test set.

    Returns the plan's videos as the project now has them.
    """
    # Files come first. Until the edit names them, they count for nothing.
    videos = [_link(project, entry) for entry in plan.entries]
    copies = {path: keep_original(project, path) for path in {p for entry in plan.entries for p, _ in entry.links}}
    title = f"Import {videos[0].name if len(videos) == 1 else counted(len(videos), 'video')}"
    with project.edit(title):
        if plan.skeleton:
            project.set_skeleton(plan.skeleton)
        project.put_videos(title, videos)
        for entry in plan.entries:
            if len(entry.labels):
                project.add_labels(title, entry.video.id, entry.labels, merge)
            if entry.links:
                project.provenance.add_links(
                    entry.video.id, [replace(own, file=copies[path]) for path, own in entry.links]
                )
        for model in _store_predictions(project, plan, title):
            project.put_imported_model(title, model)
        for animal, mapping in plan.mappings.items():
            project.provenance.remember_mapping(animal, mapping)
        if split:
            assign_videos(project, [video.id for video in videos], split, replace_test=split == Split.TEST)
    ids = {video.id for video in videos}
    return [video for video in project.videos() if video.id in ids]


def table_checksum(table: PoseTable, skeleton: Skeleton) -> int:
    order = skeleton.stored_order
    names = "".join(sorted(table.names.values())).encode()
    return zlib.crc32(table.frame.tobytes() + table.xy[:, order][table.placed[:, order]].tobytes() + names)


def _store_predictions(project: Project, plan: ImportPlan, edit: str) -> list[ImportedModel]:
    models, store = {model.title: model for model in project.predictors().imported}, project.predictions
    for entry in plan.entries:
        for title, table in entry.predictions.items():
            model = models.setdefault(title, ImportedModel(title, datetime.now(UTC)))
            if entry.video.id not in model.videos or not store.parts(model.id, entry.video):
                store.write_video(model.id, entry.video, project.add_tracks(edit, entry.video.id, table))
                model.videos[entry.video.id] = table_checksum(table, project.require_skeleton())
    return [models[title] for title in plan.models]


def _link(project: Project, entry: Entry) -> Video:
    if entry.path is None:
        return entry.video
    if not entry.unpacked:
        return project.linked(entry.video, entry.path)
    copy = project.folder / "media" / entry.video.info.fingerprint[:16] / entry.path.name
    if not copy.exists():
        with atomic_write(copy) as draft:
            (shutil.copytree if entry.path.is_dir() else shutil.copy)(entry.path, draft)
    return project.linked(entry.video, copy)
