"""The cow paper's samples and its two splits, made from any project's videos. The project's own split is not used."""

from dataclasses import dataclass, replace

import numpy as np

from core.errors import TleapError, counted
from core.evaluation.bar_sets import BarPlacer, BarSet
from core.evaluation.pck import FrameKey
from core.experiments.protocol import FOLDER, ExperimentScale, TestSet, TrainingRun, by_video
from core.pose.geometry import Square, length, paper_crop
from core.pose.identity import same_animal
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.project.project import Project
from core.project.records import Video
from core.project.snapshot import Snapshot

SAMPLE_FRAMES = 4
_FEWEST_SAMPLES = 4


@dataclass(frozen=True)
class Sample:
    """Consecutive frames, named by the last, whose pose is the one to find."""

    key: FrameKey
    labels: FrameLabels
    crop: Square
    animal: str


class CoWalk:
    def __init__(self, project: Project, size: ExperimentScale) -> None:
        self.skeleton = project.require_skeleton()
        every = project.videos()
        self.media = project.found_media(every)
        self._size = size
        self._home = project.folder / FOLDER
        videos = (video for video in every if video.id in self.media and video.info.consecutive)
        self.samples = [sample for video in videos for sample in _samples(video, project.video_labels(video.id))]
        if len(self.samples) < _FEWEST_SAMPLES:
            raise TleapError(
                f"{project.folder}: the cow paper's experiments need labelled video, and this project gives "
                f"{counted(len(self.samples), 'sample')} of {SAMPLE_FRAMES} consecutive frames."
            )

    def thirty(self) -> tuple[list[Sample], list[Sample]]:
        """CoWalk-30: a random 80% of all samples to train on, and the rest to test."""
        return self._parted(self.samples, 0.8)

    def ten(self) -> tuple[list[Sample], list[Sample], list[Sample]]:
        """CoWalk-10: of a third of the animals, half the samples to train on and half to test; then all the others."""
        animals = sorted({sample.animal for sample in self.samples})
        order = np.random.default_rng(self._size.seed).permutation(len(animals))
        chosen = {animals[n] for n in order[: max(round(len(animals) / 3), 1)]}
        known = [sample for sample in self.samples if sample.animal in chosen]
        if len(animals) < 2 or len(known) < 2:
            raise TleapError(
                "Known against unknown animals needs labelled video of two or more, with several samples each."
            )
        return *self._parted(known, 0.5), [sample for sample in self.samples if sample.animal not in chosen]

    def test_set(self, samples: list[Sample], bars: BarSet | None = None) -> TestSet:
        labels, crops = {s.key: s.labels for s in samples}, {s.key: s.crop for s in samples}
        return TestSet(labels, BarPlacer(self.skeleton, labels, crops).place(bars) if bars else {}, crops)

    def run(self, settings: TrainSettings, train: list[Sample], tests: dict[str, TestSet]) -> TrainingRun:
        training = self.test_set(train)
        labels = by_video(training.labels)
        snapshot = Snapshot(self.skeleton, {id_: self.media[id_] for id_ in labels}, labels, {}, training.crops)
        return TrainingRun(self._size.apply(settings, len(train)), snapshot, tests, self._home)

    def _parted(self, samples: list[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
        order = np.random.default_rng(self._size.seed).permutation(len(samples))
        first = order < round(share * len(samples))
        return [s for s, pick in zip(samples, first, strict=True) if pick], [
            s for s, pick in zip(samples, first, strict=True) if not pick
        ]


def _samples(video: Video, labels: dict[int, FrameLabels]) -> list[Sample]:
    """Without overlap. A shot that is shorter than a sample is one."""
    poses = {frame: next((p for p in found.poses if p.scored.any()), None) for frame, found in labels.items()}
    scored = {frame: pose for frame, pose in poses.items() if pose}
    usual = float(np.median([length(pose.xy) for pose in scored.values()] or [0]))
    samples: list[Sample] = []
    for frame, pose in scored.items():
        shot = video.info.shot(frame)
        first = frame + 1 - min(SAMPLE_FRAMES, len(shot))
        if first in shot and not (samples and first <= samples[-1].key[1]):
            around = scored[first] if first in scored and same_animal(scored[first].xy, pose.xy) else pose
            only = replace(labels[frame], poses=(pose,))
            samples.append(Sample((video.id, frame), only, paper_crop(around.xy, usual), video.subject or video.id))
    return samples
