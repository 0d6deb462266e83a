"""What an experiment consists of: runs to train, sets to test them on, and where their results are kept."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from core.errors import TleapError
from core.evaluation.bar_sets import BarsByFrame
from core.evaluation.pck import FrameKey, PointErrors, ReferenceLengths, measure_errors
from core.evaluation.trials import Trial, make_trials, trial_poses
from core.pose.geometry import Square
from core.pose.labels import FrameLabels, Labels
from core.pose.models import ModelCard, TrainSettings
from core.project.model_store import ModelStore
from core.project.prediction_store import PredictionStore
from core.project.records import checksum
from core.project.snapshot import Snapshot

FOLDER = "experiments"
CPU_WIDTH = 0.125
CPU_STEPS = {"square": 1000, "frame": 4000}
"""For the cow paper's crops, and for the mouse paper's frames."""


@dataclass(frozen=True)
class ExperimentScale:
    """How far the published networks and schedules are scaled down. The default suits a CPU."""

    full: bool = False
    width: float | None = None
    steps: int | None = None
    as_published: bool = False
    seed: int = 0

    def apply(self, settings: TrainSettings, samples: int) -> TrainSettings:
        """The cow paper's findings are tested under its own recipe. The mouse paper's would take a CPU weeks."""
        exact, can_hold = self.as_published or self.full, "held_rate" in settings.spec.options
        settings = replace(settings, as_published=exact or can_hold, held_rate=can_hold and not exact)
        usual = settings.spec.usual_steps(samples)
        steps = self.steps or (usual if self.full else CPU_STEPS[settings.spec.cut])
        width = (1 if self.full else CPU_WIDTH) if self.width is None else self.width
        return replace(settings, width=width, schedule=steps / usual, seed=self.seed)


@dataclass(frozen=True, eq=False)
class TestSet:
    __test__ = False  # for pytest, which collects classes by this name

    labels: dict[FrameKey, FrameLabels]
    bars: BarsByFrame = field(default_factory=dict)
    crops: dict[FrameKey, Square] = field(default_factory=dict)

    @cached_property
    def trials(self) -> tuple[Trial, ...]:
        return make_trials({key: self.bars.get(key, ()) for key in self.labels}, self.crops, forced=True)


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """One network trained once. Its folder follows from all that it is given, so experiments can share it."""

    settings: TrainSettings
    snapshot: Snapshot
    tests: dict[str, TestSet]
    home: Path

    @cached_property
    def folder(self) -> Path:
        train = {
            video: [(n, checksum(found)) for n, found in frames.items()]
            for video, frames in self.snapshot.train.items()
        }
        given = [self.settings, self.snapshot.skeleton.ids, train, list(self.snapshot.crops.values())]
        digest = hashlib.sha256(msgspec.json.encode(given)).hexdigest()[:12]
        return self.home / "runs" / f"{re.sub('[^a-z0-9]+', '-', self.settings.title.lower())}-{digest}"

    @property
    def models(self) -> ModelStore:
        return ModelStore(self.folder / "models")

    @property
    def predictions(self) -> PredictionStore:
        return PredictionStore(self.folder / "predictions")

    @property
    def samples(self) -> int:
        return sum(map(len, self.snapshot.train.values()))

    def model(self) -> ModelCard | None:
        """None until its training has finished."""
        return next(iter(self.models.cards()), None)

    def errors(self, test: str, lengths: ReferenceLengths) -> PointErrors:
        card = self.model()
        if card is None:
            raise TleapError(f"{self.folder}: this run has not finished.")
        wanted = self.tests[test]
        return measure_errors(wanted.labels, trial_poses(self.predictions, card.id, wanted.trials), lengths)


def by_video(labels: dict[FrameKey, FrameLabels]) -> Labels:
    grouped: Labels = {}
    for video, frame in sorted(labels):
        grouped.setdefault(video, {})[frame] = labels[video, frame]
    return grouped
