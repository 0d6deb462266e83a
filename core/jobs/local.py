"""Training, predicting and evaluating in the calling process: for the command line and for notebooks."""

from collections.abc import Callable, Sequence
from pathlib import Path

from core.errors import TleapError
from core.evaluation.bar_sets import BarSet
from core.evaluation.occlusion import BarScore, OcclusionTest
from core.evaluation.scoring import HeldOut, Score
from core.experiments.protocol import Size
from core.jobs.cluster import Scheduler, predict_on_cluster
from core.jobs.messages import Event, Job, ModelReady, PredictJob, ReportReady, Warned
from core.jobs.prepare import not_found, prepare_experiments, prepare_prediction, prepare_training, prepare_trials
from core.pose.models import ModelCard, TrainSettings
from core.project.project import Project
from core.project.records import Video

Listener = Callable[[Event], None]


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
    for event in _run(job, listen, should_stop):
        if isinstance(event, ModelReady):
            worse = event.card.worse_than
            project.set_current_model(worse.model if worse else event.card.id)
            return event.card
    raise TleapError("Stopped before training began, so there is no new model.")


def predict(
    project: Project,
    videos: Sequence[Video] | None = None,
    model: ModelCard | None = None,
    listen: Listener | None = None,
    scheduler: Scheduler | None = None,
) -> list[str]:
    """Predict what a model has not done yet; by default, the current model and every video.

    With the address of a Dask `scheduler`, its workers do the work.
    Returns a message for each video that could not be read.
    """
    model = model or project.require_model()
    videos = predictable(project) if videos is None else videos
    job = prepare_prediction(project, model, videos)
    missing = [
        not_found(video)
        for video in videos
        if not project.locate(video) and project.predictions.missing(model.id, video)
    ]
    events = _run(job, listen, lambda: False, scheduler) if job.videos else []
    return missing + [event.message for event in events if isinstance(event, Warned)]


def predictable(project: Project) -> list[Video]:
    """Every video that has pictures, even if they are missing now."""
    return [video for video in project.videos() if not video.trajectory_only]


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


def evaluate_bars(
    project: Project, held: HeldOut, model: ModelCard, sets: Sequence[BarSet], listen: Listener | None = None
) -> dict[BarSet, BarScore]:
    """Score a model on the held-out frames under each set of bars. The answers are kept for the next time."""
    test = OcclusionTest(held, sets)
    if (job := prepare_trials(project, model, test)).trials:
        _run(job, listen, lambda: False)
    return test.scores(model.id)


def experiment(
    project: Project,
    names: Sequence[str],
    size: Size | None = None,
    listen: Listener | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> list[Path]:
    """Run the papers' experiments, or go on with them. Returns the page of each that was finished."""
    events = _run(prepare_experiments(project, names, size or Size()), listen, should_stop)
    return [event.page for event in events if isinstance(event, ReportReady)]


def _run(
    job: Job, listen: Listener | None, should_stop: Callable[[], bool], scheduler: Scheduler | None = None
) -> list[Event]:
    """Returns the job's results and warnings."""
    kept: list[Event] = []

    def emit(event: Event) -> None:
        if isinstance(event, ModelReady | ReportReady | Warned):
            kept.append(event)
        if listen:
            listen(event)

    if scheduler and isinstance(job, PredictJob):
        predict_on_cluster(job, scheduler, emit)
    else:
        from core.jobs.run import Runner

        Runner(emit, should_stop).run(job)
    return kept
