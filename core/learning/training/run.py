"""Training a model on a snapshot of the labels, from the start or from a parent, and storing it."""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

import torch

from core.errors import TleapError, counted
from core.learning.backends.device import choose_device
from core.learning.backends.weights import save_model
from core.learning.data.samples import SampleCache, Samples
from core.learning.inference.tracker import DEFAULT_PRESENCE
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.initialization import StoredModel, taught_outputs
from core.learning.training.int8 import Int8Preparation
from core.learning.training.loop import FitResult
from core.learning.training.trainer import Callbacks, Trainer
from core.pose.models import QUICK_MINUTES, Comparison, ModelCard, TrainSettings
from core.project.model_store import ModelStore
from core.project.records import checksum
from core.project.snapshot import Snapshot

_POOR_PCK = 80


def warm_up() -> None:
    """Load what the libraries would load during the first training."""
    choose_device()
    torch.optim.AdamW([torch.zeros(1)])


def read_ahead(
    snapshot: Snapshot, store: ModelStore, parent: ModelCard, should_stop: Callable[[], bool], cache: SampleCache
) -> None:
    """Put into the cache what a quick retraining would read."""
    warm_up()
    if not should_stop():
        settings, stored = replace(parent.settings.network, minutes=QUICK_MINUTES), StoredModel.of(store, parent)
        trainer = Trainer(snapshot, settings, time.monotonic(), Callbacks(should_stop=should_stop), stored, set())
        trainer.load(cache, ahead=True)


def train_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    start: StoredModel | None,
    current: ModelCard | None,
    started: float,
    callbacks: Callbacks,
    checkpoint: Path | None = None,
    cache: SampleCache | None = None,
) -> ModelCard | None:
    """Train a model, compare it with the `current` one, and store it. A time limit counts from `started`.

    Returns None if it was stopped before any training or, with a checkpoint, before the end.
    """
    parent = start.card if start else None
    if parent:
        settings = replace(settings, pretrained=parent.settings.pretrained)
    history = {video: dict(frames) for video, frames in parent.trained_on.items()} if parent else {}
    checksums = {
        (id_, n): checksum(found, snapshot.skeleton)
        for id_, frames in snapshot.train.items()
        for n, found in frames.items()
    }
    new = {key for key, value in checksums.items() if history.get(key[0], {}).get(key[1]) != value}
    new -= snapshot.proposed
    trainer = Trainer(snapshot, settings, started, callbacks, start, new)
    store.check_room(sum(value.nbytes for value in trainer.model.state_dict().values()))
    int8 = Int8Preparation(trainer, snapshot, callbacks.warn)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int8.export_graphs)
        samples = trainer.load(cache or SampleCache())
    if callbacks.should_stop():
        return None
    if not samples.animals:
        raise TleapError(samples.problems[0])
    for problem in dict.fromkeys(samples.problems):
        callbacks.warn(problem)
    used = {sample.key for sample in samples.scenes or samples.animals}
    usable = sum(bool(samples.scenes) or not snapshot.train[id_][frame].empty for id_, frame in checksums)
    if len(used) < usable and not (trainer.plan.quick and new <= used):
        callbacks.warn(f"Training uses {len(used):,} of {counted(usable, 'frame')}; reading more would take too long.")
    for video, frame in used:
        history.setdefault(video, {})[frame] = checksums[video, frame]

    resumable = Checkpoint(checkpoint) if checkpoint else None
    result = trainer.fit(samples, resumable)
    if resumable and not result.diverged and result.steps < trainer.plan.steps:
        return None
    outputs = taught_outputs(snapshot, parent)
    created = datetime.now().astimezone()
    card = ModelCard(
        id=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        settings=settings,
        framing=trainer.config,
        presence=result.validation.presence if result.validation else DEFAULT_PRESENCE,
        keypoints=snapshot.skeleton.ids,
        parent=parent.id if parent else None,
        device=trainer.device.description,
        seconds=round(time.monotonic() - started, 1),
        steps=result.steps,
        trained_on=history,
        new_frames=len(new & used),
        validation_pck=result.validation.pck if result.validation else None,
        earlier_steps=trainer.plan.earlier_steps,
        offsets=result.model.offsets,
        backbone=result.model.backbone,
        ranges=parent.ranges if parent and trainer.plan.quick else {},  # a few steps hardly move them
        learning_seconds=round(result.seconds, 1),
        label_offset=tuple(trainer.label_offset.xy.round(2).tolist()),
        steps_left=trainer.plan.steps_left(result.steps),
        worse_than=_compared(trainer, samples, result, StoredModel.of(store, current)) if current else None,
        outputs=outputs if None in outputs else None,
        proposed_frames=len(snapshot.proposed & used),
        checks=trainer.checks(samples, result),
    )
    if card.validation_pck is not None and card.validation_pck < _POOR_PCK and not card.steps_left:
        callbacks.warn(
            "This model gets many validation points wrong. Check the labels, correct more frames and retrain."
        )
    # Stored before OpenVINO sees it, so that even a crash there leaves the model.
    store.add(card, partial(save_model, result.model))
    if resumable:
        resumable.remove()
    if not trainer.plan.quick and (ranges := int8.ranges(result.model, samples)):
        card = replace(card, ranges=ranges, seconds=round(time.monotonic() - started, 1))
        store.update(card)
    return card


def _compared(trainer: Trainer, samples: Samples, result: FitResult, current: StoredModel) -> Comparison | None:
    try:
        return trainer.compare(samples, result, current)
    except (TleapError, RuntimeError, MemoryError):  # a damaged or too large model must not cost the new one
        logging.getLogger(__name__).debug("The models cannot be compared", exc_info=True)
        return None
