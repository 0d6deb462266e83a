"""Turning a request into a job. This is the part that reads or writes the project, and needs no torch."""

import time
from collections.abc import Sequence
from dataclasses import replace

from core.errors import TleapError, counted, listing
from core.evaluation.occlusion import OcclusionTest
from core.evaluation.splitting import frames_in, has_seen_test_set, make_split
from core.experiments.planning import plan_experiment
from core.experiments.protocol import ExperimentScale
from core.jobs.messages import ExperimentJob, PredictJob, ReadJob, TrainJob, TrialJob
from core.jobs.prepare_linking import awaits_linking, video_to_link
from core.jobs.starting import begins_with_starter
from core.pose.labels import Labels
from core.pose.models import ModelCard, TrainSettings
from core.pose.splits import Split
from core.project.project import Project
from core.project.records import Video
from core.project.snapshot import Snapshot

MIN_FRAMES = 5
"""Without the starter, for which one is enough."""
_FEWEST_FOR_VALIDATION = 16
"""With the starter. Fewer labels are all needed for training, and a score on one frame would say nothing."""


def prepare_training(
    project: Project, settings: TrainSettings, fresh: bool = False, parent: ModelCard | None = None
) -> TrainJob:
    """Settle the split and take a snapshot. Unless `fresh`, training goes on from `parent` or the current model."""
    asked, current = time.time(), project.current_model()
    chosen, parent = parent, None if fresh else parent or current
    # A retraining keeps the validation frames, also where it begins with the starter again.
    earlier = parent if parent and parent.is_starter and not parent.only_proposes else None
    if parent and (parent.settings.network != settings.network or (parent.is_starter and not chosen)):
        parent = None
    snapshot, moved, from_starter = _snapshot(project, settings, parent, parent or earlier)
    project.freeze_split(moved)
    restarted = parent is not None and has_seen_test_set(project.videos(), parent.trained_on)
    if parent and restarted:
        settings, parent = replace(settings, pretrained=parent.settings.pretrained), None
    return TrainJob(snapshot, settings, project.models, parent, asked, current, restarted, from_starter=from_starter)


def continuation(
    project: Project, settings: TrainSettings, start: str | None, fresh: bool
) -> tuple[TrainSettings, ModelCard | None]:
    """The settings and the parent for going on from the model named `start`. It keeps its network."""
    if start is None:
        return settings, None
    if fresh or not isinstance(parent := project.predictors().named(start), ModelCard):
        raise TleapError(f"{start}: training can go on only from a model that was trained here, and not afresh.")
    if settings != TrainSettings(minutes=settings.minutes, seed=settings.seed, schedule=settings.schedule):
        raise TleapError(f"{start}: going on keeps this model's settings. Give only minutes, a schedule or a seed.")
    return replace(parent.settings, minutes=settings.minutes, seed=settings.seed, schedule=settings.schedule), parent


def prepare_reading(project: Project) -> ReadJob | None:
    """None where there is nothing to retrain. The split stays open."""
    try:
        model = project.require_model()
        return ReadJob(_snapshot(project, model.retraining_settings, model, model)[0], project.models, model)
    except TleapError:
        return None


def _snapshot(
    project: Project, settings: TrainSettings, parent: ModelCard | None, earlier: ModelCard | None
) -> tuple[Snapshot, list[Video], bool]:
    """With the videos whose part in the split it has changed, and whether training begins with the starter.

    `earlier` is the model whose split is to be kept.
    """
    skeleton, videos = project.require_skeleton(), project.videos()
    media = project.found_media(videos)
    labels = {id_: project.video_labels(id_) for id_ in media}

    def labels_in(split: Sequence[Video], part: Split) -> Labels:
        frames = frames_in(split, labels, part)
        return {id_: {n: labels[id_][n] for n in numbers} for id_, numbers in frames.items() if numbers}

    from_starter = begins_with_starter(settings, parent, skeleton, labels_in(videos, Split.TRAIN))
    usable = sum(len(frames) for frames in _animal_frames(videos, labels, Split.TRAIN, Split.VALIDATION))
    if usable < (fewest := 1 if from_starter else MIN_FRAMES):
        missing = [video.name for video in videos if video.id not in media]
        raise TleapError(
            f"{project.folder}: too few labels to train: {counted(usable, 'frame')} outside the test set, "
            f"and it takes at least {fewest}." + (f" Missing media: {listing(missing, 3)}." if missing else "")
        )
    validates = not from_starter or usable >= _FEWEST_FOR_VALIDATION
    split = make_split(videos, labels, earlier.trained_on if earlier else None, validates)
    if not any(_animal_frames(split, labels, Split.TRAIN)):
        raise TleapError(
            f"{project.folder}: too few labels to train: they lie so close together that none is left "
            "beside the validation frames. Label some frames further apart."
        )
    train, validation = labels_in(split, Split.TRAIN), labels_in(split, Split.VALIDATION)
    unlabelled = {
        video.id: parts
        for video in split
        if from_starter and video.id in media and (parts := video.membership.ranges(Split.TRAIN, video.info.frames))
    }
    media = {id_: media[id_] for id_ in (*train, *validation, *unlabelled)}
    moved = [new for new, old in zip(split, videos, strict=True) if new != old]
    return Snapshot(skeleton, media, train, validation, unlabelled=unlabelled), moved, from_starter


def prepare_prediction(project: Project, model: ModelCard, videos: Sequence[Video]) -> PredictJob:
    """A job for those of the videos that have media and are not yet predicted and linked."""
    store = project.predictions
    todo = (video for video in videos if store.missing(model.id, video) or awaits_linking(project, model, video))
    found = tuple((video, media) for video in todo if (media := project.media(video)))
    to_link = tuple(video_to_link(project, model, video) for video, _ in found if video.info.consecutive)
    return PredictJob(model, project.models.weights(model.id), found, store, to_link)


def prepare_trials(project: Project, model: ModelCard, test: OcclusionTest) -> TrialJob:
    """A job for what the model has not yet done of the test."""
    trials, media = test.pending(model.id), {}
    for video in (video for video in test.held.videos if any(trial.video == video.id for trial in trials)):
        if (found := project.media(video)) is None:
            raise TleapError(not_found(video))
        media[video.id] = found
    return TrialJob(model, project.models.weights(model.id), trials, media, project.predictions)


def prepare_experiments(project: Project, names: Sequence[str], size: ExperimentScale) -> ExperimentJob:
    return ExperimentJob(tuple(plan_experiment(project, name, size) for name in dict.fromkeys(names)))


def not_found(video: Video) -> str:
    if video.trajectory_only:
        return f"{video.name}: it is a trajectory without a video, so there is nothing to predict from."
    return f"{video.absolute_path or video.name}: not found. Import it to link it to its labels."


def _animal_frames(videos: Sequence[Video], labels: Labels, *parts: Split) -> list[list[int]]:
    return [
        [frame for frame in frames if not labels[id_][frame].empty]
        for part in parts
        for id_, frames in frames_in(videos, labels, part).items()
    ]
