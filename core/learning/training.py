"""Training a model on a snapshot of the labels, from the start or from a parent."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import torch

from core.errors import TleapError, counted
from core.evaluation.pck import ReferenceLengths
from core.learning.batches import Batches
from core.learning.detector import Detector
from core.learning.device import choose_device
from core.learning.framing import choose_framing, with_sides
from core.learning.loop import Progress, fit
from core.learning.samples import load_samples, poses_by_video
from core.learning.tracker import DEFAULT_PRESENCE
from core.learning.validation import validate
from core.learning.weights import load_model, load_pretrained, save_model
from core.nets.model import Model
from core.pose.models import ModelCard, TrainSettings
from core.project.model_store import ModelStore
from core.project.records import checksum
from core.project.snapshot import Snapshot

_LOADING_SHARE = 0.4
"""Reading frames may take this much of the budget; training then uses those that were read."""
_LEAST_TRAINING_SHARE = 0.25
"""Training gets this much of the budget even if a slow download has used it all."""


def train_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    parent: ModelCard | None,
    started: float,
    *,
    say: Callable[[str], None],
    warn: Callable[[str], None],
    report: Callable[[Progress], None],
    should_stop: Callable[[], bool],
) -> ModelCard | None:
    """Train and store a model. The budget counts from `started`, on the monotonic clock.

    Returns None if it was stopped before any training.
    """
    budget, device, skeleton = 60 * settings.minutes, choose_device(), snapshot.skeleton
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    lengths = ReferenceLengths(skeleton, snapshot.train)
    poses = poses_by_video(snapshot.train)
    if parent:
        settings = replace(settings, pretrained=parent.settings.pretrained)
        model = load_model(parent, store.weights(parent.id))
        framing = with_sides(parent.framing, skeleton, [xy for found in poses.values() for xy in found])
    else:
        model = Model(settings.model, len(skeleton))
        sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
        framing = choose_framing(skeleton, poses, sides, lengths.median)
        if settings.pretrained:
            say("Loading the pretrained weights")
            load_pretrained(model, settings.weights)

    for pyramid in model.pyramids() if settings.pretrained else ():
        pyramid.freeze_stem()

    history = {video: dict(frames) for video, frames in parent.trained_on.items()} if parent else {}
    checksums = {(id_, n): checksum(found) for id_, frames in snapshot.train.items() for n, found in frames.items()}
    new = {key for key, value in checksums.items() if history.get(key[0], {}).get(key[1]) != value}
    loading_ends = time.monotonic() + _LOADING_SHARE * budget

    def go_on(done: int, total: int) -> bool:
        say(f"Reading labelled frames ({done:,} of {total:,})")
        return time.monotonic() < loading_ends and not should_stop()

    samples = load_samples(snapshot, framing, new, rng, go_on)
    if should_stop():
        return None
    if not samples.animals:
        raise TleapError(samples.problems[0])
    for problem in dict.fromkeys(samples.problems):
        warn(problem)
    used = {scene.key for scene in samples.scenes}
    if len(used) < len(checksums):
        warn(f"Training uses {len(used):,} of {counted(len(checksums), 'frame')}; no more could be read in time.")
    for video, frame in used:
        history.setdefault(video, {})[frame] = checksums[video, frame]

    say("Training")
    trained = fit(
        model,
        Batches(samples, framing, new, rng),
        device,
        lambda model: validate(Detector(model, framing, device), samples.checks, snapshot, lengths),
        max(started + budget, time.monotonic() + _LEAST_TRAINING_SHARE * budget),
        parent is not None,
        report,
        should_stop,
    )
    created = datetime.now().astimezone()
    card = ModelCard(
        id=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        settings=settings,
        framing=framing,
        presence=trained.validation.presence if trained.validation else DEFAULT_PRESENCE,
        keypoints=skeleton.ids,
        parent=parent.id if parent else None,
        device=device.description,
        seconds=round(time.monotonic() - started, 1),
        steps=trained.steps,
        trained_on=history,
        new_frames=len(new & used),
        validation_pck=trained.validation.pck if trained.validation else None,
    )
    store.add(card, partial(save_model, trained.model))
    return card
