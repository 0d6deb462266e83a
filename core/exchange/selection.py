"""The part of a project that an export is of."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from core.errors import TleapError, counted, listing
from core.exchange.matching import video_stem
from core.formats.export_video import ExportVideo, PoseSummary
from core.media.names import readable
from core.pose.geometry import has_position
from core.pose.labels import FrameLabels, Pose
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.project.predictors import ImportedModel, Predictor, covers
from core.project.project import Project
from core.project.records import Video

_KEPT_FRAMES = 50_000
"""Of short videos, this many frames in all are read once and kept."""


@dataclass(frozen=True)
class Export:
    format: str = "csv"
    predictions: bool = False
    """The final poses, which are the predictions with a person's corrections, in place of the labels alone."""
    model: str | None = None
    """Whose predictions; by default, those that the project shows."""
    videos: Sequence[Video] | None = None
    frames: range | None = None
    """For a picture, or a part of a video."""
    all_keyframes: bool = False
    """For CVAT: leave nothing to its interpolation."""
    overwrite: bool = False
    """Replace files that this project did not write."""
    uncorrected: bool = False
    """The model's own predictions, without any label."""


class FinishedLabels(VideoPoses):
    """A video's labels, without the poses that another tool would take for more than they are."""

    def __init__(self, project: Project, video: Video, keep_interpolated: bool) -> None:
        super().__init__(project, video, None)
        self._keep_interpolated = keep_interpolated
        self.partial, self.interpolated = set[int](), set[int]()
        """The frames read so far on which such a pose was left out."""

    def labels(self, frames: range) -> dict[int, FrameLabels]:
        kept = {}
        for frame, labels in super().labels(frames).items():
            if (poses := tuple(pose for pose in labels.poses if self._keeps(frame, pose))) or labels.empty:
                kept[frame] = FrameLabels(poses, labels.empty)
        return kept

    def _keeps(self, frame: int, pose: Pose) -> bool:
        if _is_partial(pose):
            self.partial.add(frame)
        elif pose.positioned.any() and not (self._keep_interpolated or pose.trained.any()):
            self.interpolated.add(frame)
        else:
            return True
        return False


def _is_partial(pose: Pose) -> bool:
    """A correction of a prediction whose other points were not accepted, or a pose that was only just begun.

    Other formats have no "not labelled yet", so its other points would count as absent.
    """
    if pose.source or pose.labelled.all() or not pose.positioned.any():
        return False
    return bool(has_position(pose.only(~pose.labelled)).any() or pose.labelled.sum() == 1)


class Selection:
    """Videos, and whose predictions go with each. `notes` gathers what the user should know."""

    def __init__(self, project: Project, wanted: Export, report: Callable[[str], None]) -> None:
        self.project, self.wanted, self.report = project, wanted, report
        self.skeleton, self._store, models = project.require_skeleton(), project.predictions, project.predictors()
        self.predictions = wanted.predictions or wanted.uncorrected or bool(wanted.model)
        self.videos = list(project.videos() if wanted.videos is None else wanted.videos)
        named = models.named(wanted.model) if wanted.model else None
        self.shown = named or models.shown
        self.models: dict[str, Predictor] = {
            video.id: model
            for video in self.videos
            if (model := named or models.of(video)) and covers(model, video) and self._store.parts(model.id, video)
        }
        """By video id, for those that have predictions."""
        self.notes: list[str] = []
        self._stems: set[str] = set()

    def predicted(self) -> list[Video]:
        """The videos that have predictions and, unless those are wanted uncorrected, the ones with labels."""
        if not self.models:
            self.shown or self.project.require_model()
            raise TleapError(f"{self.project.folder}: the current model has not predicted anything yet.")
        self.note_unpredicted()
        if len(titles := {_title(model) for model in self.models.values()}) > 1:
            self.notes.append(f"The predictions are from several models: {listing(sorted(titles))}.")
        labelled = {} if self.wanted.uncorrected else self.project.labelled_counts()
        return [video for video in self.videos if video.id in self.models or labelled.get(video.id)]

    def labelled(self, also: Sequence[Video] = (), required: bool = True) -> list[Video]:
        counts, ids = self.project.labelled_counts(), {video.id for video in also}
        videos = [video for video in self.videos if counts[video.id] or video.id in ids]
        if required and not videos:
            raise TleapError(f"{self.project.folder}: there are no labels to export.")
        return videos

    def with_media(self, videos: Sequence[Video]) -> list[Video]:
        found = [video for video in videos if self.project.locate(video)]
        lost = listing([video.name for video in videos if not self.project.locate(video)])
        if not found:
            raise TleapError(f"{lost} cannot be found, and this format needs the pictures.")
        if lost:
            self.notes.append(f"Left out, since this format needs their pictures: {lost}.")
        return found

    def final_poses(self, video: Video) -> VideoPoses:
        model = self.models.get(video.id)
        return VideoPoses(self.project, video, model.id if model else None, labels=not self.wanted.uncorrected)

    def poses(self, video: Video) -> VideoPoses:
        """The final poses, or the labels alone if no predictions are wanted."""
        return self.final_poses(video) if self.predictions else VideoPoses(self.project, video, None)

    def stem(self, name: str) -> str:
        """For a file's name: legal everywhere, and unlike any that was given before."""
        stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", video_stem(name))[:100].strip(". ") or "video"
        names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        free = next(own for own in names if own.casefold() not in self._stems)
        self._stems.add(free.casefold())
        return free

    def export_videos(self, videos: Sequence[Video], folder: Path, for_training: bool) -> list[ExportVideo]:
        """As the writers take them, for files in `folder`."""
        found, finished, room = [], [], _KEPT_FRAMES
        for video in videos:
            chunks: Callable[[], Iterator[tuple[range, PoseTable]]]
            if for_training and not self.predictions:
                finished.append(FinishedLabels(self.project, video, keep_interpolated=False))
                chunks = partial(self._chunks, video, finished[-1])
            else:
                chunks = partial(self._chunks, video, None)
            if video.info.frames <= room:  # every writer goes through the poses a second time
                chunks, room = partial(iter, list(chunks())), room - video.info.frames
            summary = PoseSummary.of(table for _, table in chunks())
            if summary.points or self.predictions:
                media = self.project.media(video)
                path = _relative_path(media.path, folder) if media else PurePosixPath(video.name)
                model = _title(self.models.get(video.id)) if self.predictions else ""
                names = video.name, self.stem(video.name)
                found.append(ExportVideo(*names, video.info, media, path, video.membership, model, chunks, summary))
        self.note_left_out(finished)
        if finished and not found:
            raise TleapError(f"{self.project.folder}: it has no finished labels to export. {' '.join(self.notes)}")
        return found

    def note_unpredicted(self) -> None:
        if undone := [
            video.name
            for video in self.videos
            if video.id not in self.models or self._store.missing(self.models[video.id].id, video)
        ]:
            self.notes.append(f"Not predicted, or only in part: {listing(undone)}.")

    def note_left_out(self, labels: Sequence[FinishedLabels]) -> None:
        if frames := sum(len(own.interpolated) for own in labels):
            self.notes.append(f"Left out poses with only interpolated points, on {counted(frames, 'frame')}.")
        if frames := sum(len(own.partial) for own in labels):
            self.notes.append(
                f"Left out poses that are only partly labelled, on {counted(frames, 'frame')}. "
                "Accept or place their other points, or export the predictions with your corrections."
            )

    def _chunks(self, video: Video, labels: VideoPoses | None) -> Iterator[tuple[range, PoseTable]]:
        # A reader keeps its last part of the predictions, so it must not outlive the pass over its video.
        poses = labels or self.poses(video)
        for frames in poses.ranges():
            self.report(f"Exporting {video.name}: {frames.start * 100 // video.info.frames}%")
            yield frames, poses.read(frames)


def _title(model: Predictor | None) -> str:
    if model is None:
        return "T-LEAP Studio"
    return model.title if isinstance(model, ImportedModel) else f"T-LEAP Studio {model.id}"


def _relative_path(media: Path, folder: Path) -> PurePosixPath:
    """A path that climbs above the home folder would spell out the user's name, so then it is only the file's."""
    folder, home = folder.resolve(), Path.home().resolve()
    shared = next((place for place in (folder, *folder.parents) if media.is_relative_to(place)), None)
    if shared is None or shared == shared.parent or shared in home.parents:
        return PurePosixPath(readable(media.name))
    return PurePosixPath(readable(Path(os.path.relpath(media, folder)).as_posix()))
