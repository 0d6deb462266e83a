"""Training from few labels: adapt the starter, let it propose poses on other frames, and teach them to `fast`."""

import time
from collections.abc import Iterator

from core.errors import WeightsUnavailableError, counted
from core.learning.data.samples import SampleCache
from core.learning.inference.loading import load_predictor
from core.learning.training.adaptation import starter_for
from core.learning.training.initialization import StoredModel
from core.learning.training.proposals import with_proposals
from core.learning.training.run import train_model
from core.learning.training.trainer import Callbacks
from core.learning.training.validation import FEWEST_FRAMES
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import STARTER
from core.project.model_store import ModelStore
from core.project.snapshot import Snapshot

_PROPOSED_FRAMES = 300
_MANY_STILLS, _MANY_VIDEO_FRAMES = 1000, 300
"""With more unlabelled frames than these, the starter is too slow to be the model."""
_TEACHING_FACTOR = 3
"""Teaching `fast` takes at least so many times as long as adapting did."""
_LEAST_TEACHING_MINUTES = 2
_PROPOSING_SHARE = 0.3


def train_from_starter(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    start: StoredModel | None,
    current: ModelCard | None,
    started: float,
    callbacks: Callbacks,
    cache: SampleCache,
) -> Iterator[ModelCard]:
    """Yields each model once it is stored: the adapted starter and then, where that pays and time allows, `fast`.

    The starter is always adapted anew, so that an early mistake in the labels leaves no trace once it is corrected.
    """
    limit = None if settings.minutes is None else 60 * settings.minutes
    goes_on = settings.model != STARTER and (settings.minutes or _LEAST_TEACHING_MINUTES) >= _LEAST_TEACHING_MINUTES
    goes_on = goes_on and (_needs_speed(snapshot) or sum(map(len, snapshot.validation.values())) >= FEWEST_FRAMES)
    callbacks.say("Loading the starter")
    adapting = TrainSettings(STARTER, settings.minutes, settings.seed, schedule=settings.schedule)
    try:
        teacher = train_model(snapshot, adapting, store, starter_for(snapshot), current, started, callbacks)
    except WeightsUnavailableError as error:
        if settings.model == STARTER:
            raise
        callbacks.warn(f"Training goes on without the starter, so it needs more labels to be good. {error}")
    else:
        if teacher is None:
            return
        yield teacher
        if not goes_on or callbacks.should_stop() or (limit and limit < (1 + _TEACHING_FACTOR) * teacher.seconds):
            return
        current = current if teacher.worse_than else teacher
        ends = time.monotonic() + _PROPOSING_SHARE * (limit or float("inf"))

        def go_on(done: int, total: int) -> bool:
            callbacks.say(f"The starter is marking unlabelled frames to learn from ({100 * done // total}%)")
            return time.monotonic() < ends and not callbacks.should_stop()

        predictor = load_predictor(teacher, store.weights(teacher.id))
        snapshot = with_proposals(snapshot, predictor, teacher.presence, _PROPOSED_FRAMES, go_on)
        callbacks.say(f"Teaching a faster model from {counted(len(snapshot.proposed), 'more frame')}")
    if card := train_model(snapshot, settings, store, start, current, started, callbacks, cache=cache):
        yield card


def _needs_speed(snapshot: Snapshot) -> bool:
    work = 0.0
    for video, parts in snapshot.unlabelled.items():
        frames = sum(map(len, parts)) - len(snapshot.train.get(video, ()))
        work += frames / (_MANY_VIDEO_FRAMES if snapshot.media[video].info.consecutive else _MANY_STILLS)
    return work > 1
