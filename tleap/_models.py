"""Training a model, running it, scoring it, and finding where it needs a person."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from core.errors import TleapError
from core.evaluation.bar_sets import parse_bar_sets
from core.exchange.lookup import known_videos, named_videos
from core.jobs import console, local, messages, suggesting
from core.jobs.cluster import Scheduler
from core.jobs.prepare import continuation
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import DEFAULT_NETWORK
from core.project.project import Project
from core.review import advice, queue
from tleap._arguments import Names, as_list, warn
from tleap._results import Evaluation

if TYPE_CHECKING:
    import pandas as pd


def train(
    project: Project,
    model: str = DEFAULT_NETWORK,
    *,
    minutes: float | None = None,
    fresh: bool = False,
    start: str | None = None,
    seed: int = 0,
    progress: bool = True,
    **settings: Any,
) -> ModelCard:
    """Train a model, or retrain the current one. It becomes current unless it is clearly worse.

    Ctrl+C, or interrupting the notebook, stops and keeps the best model so far.

    Args:
        model: The network: fast, starter, leap, t-leap or aspp-unet.
        minutes: A limit on the whole wait. Without it, training goes on until the model is good.
        fresh: Do not start from the current model.
        start: The id of a model to go on from, with its network.
        settings: Other options of `tleap train`, such as `context=False`. `pretrained=False` trains from scratch.
    """
    chosen = TrainSettings(model.casefold(), minutes, seed, **settings)
    fresh = fresh or not chosen.pretrained
    chosen, parent = continuation(project, chosen, start, fresh)
    with console.progress(warnings=False, quiet=not progress) as show, console.interruption() as interrupted:
        warnings = []

        def listen(event: messages.Event) -> None:
            show.event(event)
            if isinstance(event, messages.Warned):
                warnings.append(event.message)

        card = local.train(project, chosen, fresh, listen, interrupted, parent)
    if card.worse_than:
        warnings.append(f"Model {card.id}: {card.worse_than.text} So the current model stays.")
    if card.steps_left:
        warnings.append(f"Model {card.id}: {card.unfinished_text}")
    warn(warnings)
    return card


def predict(
    project: Project, videos: Names | None = None, *, scheduler: Scheduler | None = None, progress: bool = True
) -> None:
    """Predict what the current model has not done yet, and store it in the project. `poses` reads it.

    With no model yet, the starter proposes poses for a four-legged animal seen from the side.

    Args:
        videos: By default all. A path that is new to the project is imported first.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
    """
    chosen = None if videos is None else named_videos(project, as_list(videos))
    with console.progress(warnings=False, quiet=not progress) as show:
        failures = local.predict(project, chosen, None, show.event, scheduler)
    warn(failures)


def track(
    project: Project, videos: Names | None = None, *, animals: int | None = None, progress: bool = True
) -> "pd.DataFrame":
    """Link the shown predictions into a track for each animal. `predict` does this by itself for several animals.

    Returns a row for each video: `video`, `tracks`, doubtful `crossings`, and `untracked` detections.

    Args:
        videos: By default, all that have predictions.
        animals: Never make more tracks than this. The videos remember it, and 0 forgets it.
    """
    import pandas as pd

    chosen = None if videos is None else known_videos(project, as_list(videos))
    with console.progress(warnings=False, quiet=not progress) as show:
        linked, problems = local.track(project, chosen, animals, show.event)
    if problems and not linked:
        raise TleapError(problems[0])
    warn(problems)
    return pd.DataFrame(linked, columns=local.Linked._fields)


def evaluate(
    project: Project, model: str | None = None, *, bars: str | Sequence[str] = (), progress: bool = True
) -> Evaluation:
    """Score a model on the held-out frames, predicting them first where that is needed.

    Args:
        model: A model's id, or the name of imported predictions. By default, the one that the project shows.
        bars: Also score with bars painted over body parts, as "hind,fore", or under the sets "paper", "unseen"
            or "drawn".
    """
    sets = [bar_set for text in as_list(bars) for bar_set in parse_bar_sets(text)]
    with console.progress(warnings=False, quiet=not progress) as show:
        held, (score,) = local.evaluate_named(project, [model or local.shown_model(project).id], show.event)
        barred = local.evaluate_bars(project, held, score.model, sets, show.event)
    if score.seen_frames:
        warn([f"Model {score.model.id} trained on {score.seen_frames} of the scored frames, which flatters it."])
    return Evaluation.of(held, score, barred)


def advise(project: Project, *, predict: bool = True, progress: bool = True) -> advice.Advice:
    """What to do next with the current model: where it is weak, and whether more labels or more time would help.

    `text` has it in sentences, and `suggest(weak=True)` lists the frames to correct. Test frames play no part in it.
    With `predict`, the model first predicts the training videos, so that the weak ones among them can be named.
    """
    project.require_model()
    with console.progress(warnings=False, quiet=not progress) as show:
        warn(local.predict_for_review(project, show.event) if predict else [])
    return advice.advise(project)


def suggest(
    project: Project,
    count: int = queue.DEFAULT_COUNT,
    *,
    videos: Names | None = None,
    weak: bool = False,
    predict: bool = True,
    progress: bool = True,
) -> "pd.DataFrame":
    """The frames that most need a person, worst first, with the columns `video`, `frame`, `image` and `reason`.

    With `predict`, the current model first predicts what it has not done yet. `videos` limits it to those.
    With `weak`, they are the frames for the weak keypoints and videos that `advise` names.
    """
    import pandas as pd

    only = None if videos is None else {video.id for video in known_videos(project, as_list(videos))}
    with console.progress(warnings=False, quiet=not progress) as show:
        failures = local.predict_for_review(project, show.event, only) if predict else []
        entries = suggesting.suggest(
            project, count, show.status, partial(local.describe, listen=show.event), only, weak
        )
    warn(failures)
    return pd.DataFrame(queue.as_rows(project, entries), columns=queue.COLUMNS)
