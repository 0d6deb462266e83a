"""Training, predicting and evaluating in the calling process: for the command line and for notebooks."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from core.errors import TleapError, WeightsUnavailableError
from core.evaluation.bar_sets import BarSet
from core.evaluation.occlusion import BarScore, OcclusionTest
from core.evaluation.scoring import HeldOut, Score
from core.experiments.protocol import ExperimentScale
from core.jobs.cluster import Scheduler, predict_on_cluster
from core.jobs.linking import link_videos
from core.jobs.messages import (
    DescribeJob,
    Event,
    FramesDescribed,
    Job,
    LinkJob,
    LinksReady,
    ModelReady,
    PredictJob,
    ReportReady,
    Warned,
)
from core.jobs.prepare import not_found, prepare_experiments, prepare_prediction, prepare_training, prepare_trials
from core.jobs.prepare_linking import prepare_linking, why_not_linkable
from core.jobs.starting import model_or_starter
from core.pose.models import ModelCard, TrainSettings
from core.pose.splits import Split
from core.project.identities import VideoIdentities
from core.project.predictors import ImportedModel, Predictor
from core.project.project import Project, video_titles
from core.project.records import Video
from core.review.first_frames import Described

if TYPE_CHECKING:
    from core.analysis.study import Study

Listener = Callable[[Event], None]


class Linked(NamedTuple):
    video: str
    tracks: int
    crossings: int
    """Doubtful ones that nobody has checked."""
    untracked: int
    """Detections that were taken for false, or were too many."""


def train(
    project: Project,
    settings: TrainSettings | None = None,
    fresh: bool = False,
    listen: Listener | None = None,
    should_stop: Callable[[], bool] = lambda: False,
    parent: ModelCard | None = None,
) -> ModelCard:
    """Train a model. Unless `fresh`, it starts from `parent` or the current one.

    It becomes current, unless it is clearly worse than the current one: see `ModelCard.worse_than`.
    """
    job = prepare_training(project, settings or TrainSettings(), fresh, parent)
    cards = []

    def note(event: Event) -> None:
        if isinstance(event, ModelReady):
            cards.append(card := event.card)
            project.set_current_model(card.worse_than.model if card.worse_than else card.id)
        if listen:
            listen(event)

    _run(job, note, should_stop)
    if not cards:
        raise TleapError("Stopped before training began, so there is no new model.")
    return next((card for card in reversed(cards) if not card.worse_than), cards[-1])


def predict(
    project: Project,
    videos: Sequence[Video] | None = None,
    model: ModelCard | None = None,
    listen: Listener | None = None,
    scheduler: Scheduler | None = None,
) -> list[str]:
    """Predict what a model has not done yet; by default, the current model or else the starter, and every video.

    With the address of a Dask `scheduler`, its workers do the work.
    Returns a message for each video that could not be read.
    """
    model = model or model_or_starter(project)
    videos = predictable(project) if videos is None else videos
    job = prepare_prediction(project, model, videos)
    missing = [
        not_found(video)
        for video in videos
        if not project.locate(video) and project.predictions.missing(model.id, video)
    ]
    events = _run(job, listen, lambda: False, scheduler) if job.videos else []
    return missing + [event.message for event in events if isinstance(event, Warned)]


def track(
    project: Project, videos: Sequence[Video] | None = None, animals: int | None = None, listen: Listener | None = None
) -> tuple[list[Linked], list[str]]:
    """Link the shown predictions of these videos, or of all that have some. `animals` is as for `prepare_linking`.

    Returns what came of each video that was linked, and a message for each problem.
    """
    job = prepare_linking(project, project.videos() if videos is None else videos, animals)
    if videos is None and not job.videos:
        raise TleapError(f"{project.folder}: no video has predictions to link. Predict, or import predictions, first.")
    problems = [problem for video in videos or () if (problem := why_not_linkable(project, video))]
    events = _run(job, listen, lambda: False)
    done, titles = {event.video for event in events if isinstance(event, LinksReady)}, video_titles(project.videos())
    linked = []
    for wanted in (wanted for wanted in job.videos if wanted.video.id in done):
        identities = VideoIdentities(project, wanted.video, wanted.model)
        assert identities.links is not None
        doubtful, left = sum(not own.checked for own in identities.crossings), int((identities.links.track < 0).sum())
        linked.append(Linked(titles[wanted.video.id], len(identities.spans), doubtful, left))
    return linked, problems + [event.message for event in events if isinstance(event, Warned)]


def predictable(project: Project) -> list[Video]:
    """Every video that has pictures, even if they are missing now."""
    return [video for video in project.videos() if not video.trajectory_only]


def predict_for_review(
    project: Project, listen: Listener | None = None, only: Collection[str] | None = None
) -> list[str]:
    """`predict`, for the videos that the review queue draws on. The starter would take too long, so it is left out."""
    model = project.current_model()
    if model is None or model.is_starter:
        return []
    videos = [video for video in project.videos() if video.membership.holds(Split.TRAIN)]
    return predict(project, [video for video in videos if only is None or video.id in only], None, listen)


def describe(job: DescribeJob, listen: Listener | None = None) -> Described:
    """Nothing, where the encoder is not at hand."""
    with suppress(WeightsUnavailableError):
        return next((e.frames for e in _run(job, listen, lambda: False) if isinstance(e, FramesDescribed)), {})
    return {}


def predict_for_study(
    project: Project, study: "Study", videos: Sequence[Video], listen: Listener | None = None
) -> list[str]:
    """`predict`, for those of the videos that the study measures with a trained model."""
    cards = {video.id: card for video in videos if isinstance(card := study.model_of(video), ModelCard)}
    wanted = [video for video in videos if video.id in cards and video.info.consecutive]
    return predict(project, wanted, cards[wanted[0].id], listen) if wanted else []


def predict_for_report(project: Project, model: str | None, listen: Listener | None = None) -> None:
    """Predict the held-out frames that the report of this model, or of the shown one, scores."""
    evaluate_named(project, [model or shown_model(project).id], listen)


def shown_model(project: Project) -> Predictor:
    return project.predictors().shown or project.require_model()


def evaluate(
    project: Project, models: Sequence[ModelCard] | None = None, listen: Listener | None = None
) -> tuple[HeldOut, list[Score]]:
    """Score models on the held-out frames; by default, the current model and the one before it."""
    if models is None:
        current = project.require_model()
        models = [current, *filter(None, [project.previous_model(current)])]
    held = HeldOut(project)
    for model in models:
        failures = predict(project, held.unpredicted(model.id), model, listen)
        if failures and held.unpredicted(model.id):
            raise TleapError(failures[0])
    return held, [held.score(model) for model in models]


def evaluate_named(
    project: Project, names: Sequence[str] | None, listen: Listener | None = None
) -> tuple[HeldOut, list[Score]]:
    """By default the shown model, and beside it the one before, or beside an imported one the current."""
    known = project.predictors()
    if not names and not isinstance(known.shown, ImportedModel):
        return evaluate(project, None, listen)
    models = [known.named(name) for name in names or ()] or [own for own in (known.shown, known.current) if own]
    held, scores = evaluate(project, [own for own in models if not isinstance(own, ImportedModel)], listen)
    trained = iter(scores)
    return held, [held.score(own) if isinstance(own, ImportedModel) else next(trained) for own in models]


def evaluate_bars(
    project: Project, held: HeldOut, model: Predictor, sets: Sequence[BarSet], listen: Listener | None = None
) -> dict[BarSet, BarScore]:
    """Score a model on the held-out frames under each set of bars. The answers are kept for the next time."""
    if not sets:
        return {}
    if isinstance(model, ImportedModel):
        raise TleapError("Imported predictions cannot be scored under bars: that needs the model itself.")
    test = OcclusionTest(held, sets)
    if (job := prepare_trials(project, model, test)).trials:
        _run(job, listen, lambda: False)
    return test.scores(model.id)


def experiment(
    project: Project,
    names: Sequence[str],
    size: ExperimentScale | None = None,
    listen: Listener | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> list[Path]:
    """Run the papers' experiments, or go on with them. Returns the page of each that was finished."""
    events = _run(prepare_experiments(project, names, size or ExperimentScale()), listen, should_stop)
    return [event.page for event in events if isinstance(event, ReportReady)]


def _run(
    job: Job, listen: Listener | None, should_stop: Callable[[], bool], scheduler: Scheduler | None = None
) -> list[Event]:
    """Returns the job's results and warnings."""
    kept: list[Event] = []

    def emit(event: Event) -> None:
        if isinstance(event, ModelReady | ReportReady | LinksReady | Warned | FramesDescribed):
            kept.append(event)
        if listen:
            listen(event)

    if scheduler and isinstance(job, PredictJob):
        predict_on_cluster(job, scheduler, emit)
    elif isinstance(job, LinkJob):
        link_videos(job, emit, should_stop)
    else:
        from core.jobs.run import Runner

        Runner(emit, should_stop).run(job)
    return kept
