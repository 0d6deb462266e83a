"""Scoring a project's models on its held-out frames, from stored predictions."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.errors import TleapError, counted, listing
from core.evaluation.detection import DetectionScore, score_detections
from core.evaluation.pck import FrameKey, PointErrors, ReferenceLengths, measure_errors
from core.evaluation.statistics import stretches
from core.pose.arrays import Floats, Ints
from core.pose.bars import BarKind, behind_bars, shapes_on
from core.pose.labels import FrameLabels
from core.pose.splits import Split
from core.pose.table import PoseTable
from core.project.predictors import ImportedModel, Predictor
from core.project.project import Project, video_titles
from core.project.records import Video

_SAME_SIZE = 1.25


class NothingHeldOutError(TleapError):
    """There are too few labels to keep any from training."""


@dataclass(frozen=True, eq=False)
class Score:
    model: Predictor
    errors: PointErrors
    seen_frames: int
    """Scored frames that this model or an ancestor trained on. Any at all flatter the score."""
    detection: DetectionScore


class HeldOut:
    """The frames that models are compared on: the test set, else the validation set.

    Where only imported predictions can be scored and nothing is held out, it is all labelled frames.
    """

    def __init__(self, project: Project) -> None:
        self.skeleton = project.require_skeleton()
        labels, videos = project.labels(), project.videos()
        self.lengths = ReferenceLengths(self.skeleton, labels)
        self.predictions = project.predictions
        self.titles, self.subjects = video_titles(videos), {video.id: video.subject for video in videos}
        self.bars = {video.id: project.bars(video) for video in videos}
        models = project.predictors()
        splits = [Split.TEST, Split.VALIDATION]
        trained = any(not card.only_proposes for card in models.trained)
        if models.imported and not trained:
            splits.append(Split.TRAIN)
        for split in splits:
            self.split = split
            self.labels: dict[FrameKey, FrameLabels] = {
                (video.id, frame): behind_bars(found, shapes_on(self.bars[video.id], BarKind.SCENE, frame))
                for video in videos
                if video.info.fingerprint or not trained
                for frame, found in labels[video.id].items()
                if video.membership.of(frame) == split and any(pose.scored.any() for pose in found.poses)
            }
            if self.labels:
                break
        else:
            raise NothingHeldOutError(f"{project.folder}: no held-out frame has placed or imported labels to score on.")
        if not self.lengths.median > 0:
            raise TleapError(f"{project.folder}: PCK needs a length, and no pose has two separate points.")
        used = {video for video, _ in self.labels}
        self.videos = [video for video in videos if video.id in used]
        self.tracks = {video: project.tracks(video) for video in used}

    @property
    def description(self) -> str:
        kind = "labelled" if self.split == Split.TRAIN else self.split
        text = f"{counted(len(self.labels), f'{kind} frame')} of {counted(len(self.videos), 'video')}"
        return text if self.split == Split.TEST else f"{text} (there is no test set)"

    def summary(self, score: Score) -> str:
        seen = " It trained on some of them, so that is too high." if score.seen_frames else ""
        pck = score.errors.pck(self.skeleton.threshold)
        return f"{pck:.1f}% of keypoints are correct on {self.description}.{seen}"

    @cached_property
    def _usual_lengths(self) -> tuple[float, float]:
        """The least and the most of the scored videos' median reference lengths, in pixels."""
        lengths = defaultdict[str, list[float]](list)
        for (video, _), found in self.labels.items():
            lengths[video] += [self.lengths.of(video, pose) for pose in found.poses if pose.scored.any()]
        medians = [float(np.median(own)) for own in lengths.values()]
        return min(medians), max(medians)

    @property
    def one_size(self) -> bool:
        """The animals are about as large in all scored videos, so that a figure in pixels holds for them all."""
        return self._usual_lengths[1] <= _SAME_SIZE * self._usual_lengths[0]

    def meaning(self, threshold: float) -> str:
        """What counts as correct, also in the pixels of the scored frames."""
        low, high = (threshold * length for length in self._usual_lengths)
        pixels = (
            f"about {_pixels((low + high) / 2)} pixels"
            if self.one_size
            else f"{_pixels(low)} to {_pixels(high)} pixels, depending on the video"
        )
        return f"Correct means within {threshold:g} × {self.lengths.text}: {pixels}."

    @cached_property
    def stretches(self) -> Ints:
        """For each scored frame, as `statistics.stretches` gives it."""
        return stretches(list(self.labels), {video.id: video.info for video in self.videos})

    def unpredicted(self, model: str) -> list[Video]:
        """The videos that a model must predict before it can be scored."""
        return [
            video
            for video in self.videos
            if any((video.id, frame) in self.labels for gap in self.predictions.missing(model, video) for frame in gap)
        ]

    def obstacle(self, model: Predictor) -> str:
        """Why a model cannot be scored yet; empty if it can."""
        if isinstance(model, ImportedModel):
            lacking = [video.name for video in self.videos if video.id not in model.videos]
            text = f"'{model.title}' cannot be scored until you import its predictions for {listing(lacking)}."
            return text if lacking else ""
        return next(
            (f"{video.name}: model {model.id} has not predicted it yet." for video in self.unpredicted(model.id)), ""
        )

    def score(self, model: Predictor) -> Score:
        if obstacle := self.obstacle(model):
            raise TleapError(obstacle)
        predicted: dict[FrameKey, PoseTable] = {}
        for video in self.videos:
            for part in self.predictions.parts(model.id, video):
                if wanted := [frame for frame in part if (video.id, frame) in self.labels]:
                    found = self.predictions.read_part(model.id, video, part)
                    predicted |= {(video.id, n): found.table.during(range(n, n + 1)).with_positions() for n in wanted}
        seen = sum(frame in model.trained_on.get(video, ()) for video, frame in self.labels)
        errors = measure_errors(self.labels, {key: list(rows.xy) for key, rows in predicted.items()}, self.lengths)
        return Score(model, errors, seen, score_detections(self.labels, predicted))

    def curve_thresholds(self, beyond: float = 0) -> Floats:
        """The papers' range, 0 to 0.5, unless a threshold of interest lies past it."""
        return np.linspace(0, max(0.5, 1.25 * self.skeleton.threshold, 1.25 * beyond), 51)


def _pixels(value: float) -> str:
    return f"{value:.0f}" if value >= 5 else f"{value:.2g}"
