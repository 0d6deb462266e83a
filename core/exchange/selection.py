"""The part of a project that an export is of."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from core.errors import TleapError, counted, listing
from core.exchange.matching import video_stem
from core.formats.outgoing import Outgoing
from core.pose.bars import BarKind, behind_bars, shapes_on
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.table import PoseTable
from core.project.predictors import ImportedModel, Predictor, covers
from core.project.project import Project
from core.project.records import Video


class Selection:
    """Videos, and whose predictions go with each. `notes` gathers what the user should know."""

    def __init__(
        self, project: Project, videos: Sequence[Video] | None, model: str | None, report: Callable[[str], None]
    ) -> None:
        self.project, self.skeleton, self.report = project, project.require_skeleton(), report
        self.store, models = project.predictions, project.predictors()
        self.videos = list(project.videos() if videos is None else videos)
        named = models.named(model) if model else None
        self.shown = named or models.shown
        found = {video.id: (own, video) for video in self.videos if (own := named or models.of(video))}
        self.models: dict[str, Predictor] = {
            id_: own for id_, (own, video) in found.items() if covers(own, video) and self.store.parts(own.id, video)
        }
        """By video id, for those that have predictions."""
        self.notes: list[str] = []
        self._stems: set[str] = set()

    def predicted(self) -> list[Video]:
        """The videos that have predictions."""
        if not self.models:
            self.shown or self.project.require_model()
            raise TleapError(f"{self.project.folder}: the current model has not predicted anything yet.")
        undone = [
            video.name
            for video in self.videos
            if video.id not in self.models or self.store.missing(self.models[video.id].id, video)
        ]
        self.notes += [f"Not predicted, or only in part: {listing(undone)}."] * bool(undone)
        if len(titles := {_title(model) for model in self.models.values()}) > 1:
            self.notes.append(f"The predictions are from several models: {listing(sorted(titles))}.")
        return [video for video in self.videos if video.id in self.models]

    def labelled(self, also: Sequence[Video] = ()) -> list[Video]:
        counts = self.project.labelled_counts() + Counter(video.id for video in also)
        if not (videos := [video for video in self.videos if counts[video.id]]):
            raise TleapError(f"{self.project.folder}: there are no labels to export.")
        return videos

    def with_media(self, videos: Sequence[Video]) -> list[Video]:
        found = [video for video in videos if self.project.locate(video)]
        lost = listing([video.name for video in videos if not self.project.locate(video)])
        if not found:
            raise TleapError(f"{lost} cannot be found, and this format needs the pictures.")
        self.notes += [f"Left out, since this format needs their pictures: {lost}."] * bool(lost)
        return found

    def labels(self, video: Video) -> dict[int, FrameLabels]:
        """As they count: those behind a scene bar are occluded."""
        bars, stored = self.project.bars(video), self.project.video_labels(video.id)
        return {n: behind_bars(own, shapes_on(bars, BarKind.SCENE, n)) for n, own in stored.items()} if bars else stored

    def predictions(self, video: Video) -> Predictions | None:
        model = self.models.get(video.id)
        return self.store.read_video(model.id, video)[0] if model else None

    def stem(self, name: str) -> str:
        """For a file's name: legal everywhere, and unlike any that was given before."""
        stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", video_stem(name))[:100].strip(". ") or "video"
        free = next(own for n in count(1) if (own := stem + f" ({n})" * (n > 1)).casefold() not in self._stems)
        self._stems.add(free.casefold())
        return free

    def outgoing(self, videos: Sequence[Video], predictions: bool) -> Iterator[Outgoing]:
        """For other tools. They would take a position that nobody has checked for a label, so they do not get those."""
        unchecked = points = 0
        for video in videos:
            self.report(f"Exporting {video.name}")
            if predictions and (found := self.predictions(video)) is not None:
                poses, model = PoseTable.from_predictions(found), _title(self.models[video.id])
            else:
                labels = self.labels(video)
                poses, model = PoseTable.from_frames(_trained(labels), len(self.skeleton)), ""
                unchecked += sum(bool(own.mark) and not own.empty for own in labels.values()) - len(poses.frames)
            points += poses.points
            if len(poses) or predictions:
                media = self.project.media(video)
                yield Outgoing(video.name, self.stem(video.name), video.info, media, poses, video.membership, model)
        if not (points or predictions):
            raise TleapError(f"{self.project.folder}: all its labels are interpolated. Accept some first.")
        self.notes += [f"Left out {counted(unchecked, 'frame')} with only interpolated points."] * bool(unchecked)


def _title(model: Predictor) -> str:
    return model.title if isinstance(model, ImportedModel) else f"T-LEAP Studio {model.id}"


def _trained(labels: Mapping[int, FrameLabels]) -> dict[int, FrameLabels]:
    return {n: FrameLabels(tuple(pose for pose in own.poses if pose.trained.any())) for n, own in labels.items()}
