"""Jobs, and the events that they send back. All are plain data that can cross between processes."""

from dataclasses import dataclass
from pathlib import Path

from core.evaluation.pck import FrameKey
from core.evaluation.trials import Trial
from core.experiments.results import Experiment
from core.media.opening import Media
from core.pose.bars import Bar
from core.pose.labels import FrameLabels
from core.pose.models import ModelCard, TrainSettings
from core.pose.predictions import HeatMaps, Predictions
from core.project.model_store import ModelStore
from core.project.prediction_store import PredictionStore
from core.project.records import Video
from core.project.snapshot import Snapshot
from core.review.first_frames import FrameFeatures


@dataclass(frozen=True)
class TrainJob:
    snapshot: Snapshot
    settings: TrainSettings
    models: ModelStore
    parent: ModelCard | None
    asked: float
    """When the user asked, in seconds since the epoch: a time limit counts from here."""
    current: ModelCard | None = None
    """The model that the new one would replace."""
    restarted: bool = False
    """A retraining was asked for, but the model has trained on what is now the test set."""
    checkpoint: Path | None = None
    """With this, stopping stores no model but where the run has got to."""
    from_starter: bool = False
    """The labels are few, so the starter is adapted first. The job may then give two models."""


@dataclass(frozen=True)
class ReadJob:
    """Load torch and the labelled frames, so that retraining this model can begin at once. Any other job ends it."""

    snapshot: Snapshot
    models: ModelStore
    parent: ModelCard


@dataclass(frozen=True)
class VideoToLink:
    model: str
    video: Video
    media: Media | None
    animals: int | None
    """The user's number."""
    labelled: int | None
    """The number in every labelled frame, where that is always the same."""
    labels: dict[int, FrameLabels]
    """Frames whose labels have tracks."""


@dataclass(frozen=True)
class LinkJob:
    """Link each video's stored detections into tracks, in place of any earlier linking."""

    videos: tuple[VideoToLink, ...]
    predictions: PredictionStore
    only_untracked: bool = False
    """Skip a video whose predictor has given its own tracks."""


@dataclass(frozen=True)
class PredictJob:
    """Predict whatever this model has not yet done of these videos, in this order."""

    model: ModelCard
    weights: Path
    videos: tuple[tuple[Video, Media], ...]
    predictions: PredictionStore
    to_link: tuple[VideoToLink, ...] = ()
    shown: FrameKey | None = None
    """The frame on screen. Its video is predicted from there on, and the frames before it come last."""

    @property
    def linking(self) -> LinkJob:
        """What follows the predicting."""
        return LinkJob(self.to_link, self.predictions, only_untracked=True)


@dataclass(frozen=True)
class FrameJob:
    """Predict one frame at once, without storing it."""

    model: ModelCard
    weights: Path
    video: str
    media: Media
    frame: int
    bars: tuple[Bar, ...] = ()
    heat: bool = False


@dataclass(frozen=True)
class TrialJob:
    """Carry out those of the trials that this model has not done yet."""

    model: ModelCard
    weights: Path
    trials: tuple[Trial, ...]
    media: dict[str, Media]
    predictions: PredictionStore


@dataclass(frozen=True)
class ExperimentJob:
    """Train and test what is not yet done of these experiments, and write their reports."""

    experiments: tuple[Experiment, ...]


@dataclass(frozen=True)
class DescribeJob:
    """Look at these frames through the starter's encoder. With a model, it looks at the animals that this finds."""

    media: dict[str, Media]
    frames: tuple[FrameKey, ...]
    model: tuple[ModelCard, Path] | None
    """With its weights."""


Job = TrainJob | ReadJob | PredictJob | LinkJob | FrameJob | TrialJob | ExperimentJob | DescribeJob


@dataclass(frozen=True)
class DeviceChosen:
    description: str


@dataclass(frozen=True)
class Status:
    text: str


@dataclass(frozen=True)
class Warned:
    """Something was left out, and the job goes on."""

    message: str


@dataclass(frozen=True)
class TrainProgress:
    seconds: float
    seconds_left: float
    loss: float
    validation_pck: float | None


@dataclass(frozen=True)
class ModelReady:
    card: ModelCard


@dataclass(frozen=True)
class PredictProgress:
    video: str
    """Its name."""
    done: int
    total: int


@dataclass(frozen=True)
class PartReady:
    model: str
    video: str


@dataclass(frozen=True)
class LinkProgress:
    video: str
    """Its name."""
    share: float


@dataclass(frozen=True)
class LinksReady:
    model: str
    video: str


@dataclass(frozen=True)
class FrameReady:
    model: str
    video: str
    frame: int
    predictions: Predictions
    bars: tuple[Bar, ...] = ()
    heat: HeatMaps | None = None


@dataclass(frozen=True)
class FramesDescribed:
    frames: dict[FrameKey, FrameFeatures]
    """Those that could be read, and that show an animal if the job had a model."""


@dataclass(frozen=True)
class RunBegan:
    """The events that follow belong to this run of an experiment."""

    title: str
    number: int
    total: int


@dataclass(frozen=True)
class ReportReady:
    experiment: str
    page: Path


@dataclass(frozen=True)
class Finished:
    """Always a worker's last event for a job."""

    error: str | None = None
    needs_weights: bool = False


Event = (
    DeviceChosen
    | Status
    | Warned
    | TrainProgress
    | ModelReady
    | PredictProgress
    | PartReady
    | LinkProgress
    | LinksReady
    | FrameReady
    | FramesDescribed
    | RunBegan
    | ReportReady
    | Finished
)
