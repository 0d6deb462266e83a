"""Training a model on a snapshot of the labels, from the start or from a parent."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

import torch

from core.errors import TleapError, counted
from core.learning.backends.device import choose_device
from core.learning.backends.weights import save_model
from core.learning.data.samples import SampleCache
from core.learning.inference.tracker import DEFAULT_PRESENCE
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.trainer import Callbacks, Trainer
from core.pose.models import QUICK_MINUTES, ModelCard, TrainSettings
from core.project.model_store import ModelStore
from core.project.records import checksum
from core.project.snapshot import Snapshot


def warm_up() -> None:
    """Load what the libraries would load during the first training."""
    choose_device()
    torch.optim.AdamW([torch.zeros(1)])


def read_ahead(
    snapshot: Snapshot, store: ModelStore, parent: ModelCard, should_stop: Callable[[], bool], cache: SampleCache
) -> None:
    """Put on the shelf what a quick retraining would read."""
    warm_up()
    quiet = Callbacks(lambda _: None, lambda _: None, lambda _: None, should_stop)
    if not should_stop():
        settings = replace(parent.settings.network, minutes=QUICK_MINUTES)
        Trainer(snapshot, settings, time.monotonic(), quiet, (parent, store.weights(parent.id))).load(set(), cache)


def train_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    parent: ModelCard | None,
    started: float,
    callbacks: Callbacks,
    checkpoint: Path | None = None,
    cache: SampleCache | None = None,
) -> ModelCard | None:
    """Train and store a model. The budget counts from `started`, on the monotonic clock.

    Returns None if it was stopped before any training or, with a checkpoint, before the end.
    """
    if parent:
        settings = replace(settings, pretrained=parent.settings.pretrained)
    store.folder.mkdir(parents=True, exist_ok=True)
    resumable = Checkpoint(checkpoint) if checkpoint else None
    run = Trainer(snapshot, settings, started, callbacks, (parent, store.weights(parent.id)) if parent else None)
    history = {video: dict(frames) for video, frames in parent.trained_on.items()} if parent else {}
    checksums = {(id_, n): checksum(found) for id_, frames in snapshot.train.items() for n, found in frames.items()}
    new = {key for key, value in checksums.items() if history.get(key[0], {}).get(key[1]) != value}
    samples = run.load(new, cache or SampleCache())
    if callbacks.should_stop():
        return None
    if not samples.animals:
        raise TleapError(samples.problems[0])
    for problem in dict.fromkeys(samples.problems):
        callbacks.warn(problem)
    used = {sample.key for sample in samples.scenes or samples.animals}
    usable = sum(bool(samples.scenes) or not snapshot.train[id_][frame].empty for id_, frame in checksums)
    if len(used) < usable:
        callbacks.warn(f"Training uses {len(used):,} of {counted(usable, 'frame')}; no more could be read in time.")
    for video, frame in used:
        history.setdefault(video, {})[frame] = checksums[video, frame]

    threads = torch.get_num_threads()
    try:
        trained = run.fit(samples, new, resumable)
        if resumable and not trained.diverged and trained.steps < (settings.steps(len(samples.animals)) or 0):
            return None
        ranges = run.ranges(trained.model, samples)
    finally:
        torch.set_num_threads(threads)  # fitting may have gone down to fewer
    created = datetime.now().astimezone()
    card = ModelCard(
        id=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        settings=settings,
        framing=run.config,
        presence=trained.validation.presence if trained.validation else DEFAULT_PRESENCE,
        keypoints=snapshot.skeleton.ids,
        parent=parent.id if parent else None,
        device=run.device.description,
        seconds=round(time.monotonic() - started, 1),
        steps=trained.steps,
        trained_on=history,
        new_frames=len(new & used),
        validation_pck=trained.validation.pck if trained.validation else None,
        earlier_steps=run.earlier_steps,
        offsets=trained.model.offsets,
        backbone=trained.model.backbone,
        ranges=ranges,
        learning_seconds=round(trained.seconds, 1),
        label_offset=tuple(run.label_offset.xy.round(2).tolist()),
    )
    if not store.folder.is_dir():  # storing would make it again, perhaps where a lost drive was mounted
        raise TleapError(f"{store.folder}: the folder has gone, so the model was not stored. Is its drive connected?")
    store.add(card, partial(save_model, trained.model))
    if resumable:
        resumable.remove()
    return card
