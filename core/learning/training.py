"""Training a model on a snapshot of the labels, from the start or from a parent."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.errors import TleapError, counted
from core.evaluation.pck import FrameKey, ReferenceLengths
from core.learning import recipes
from core.learning.batches import Batch, Batches
from core.learning.checkpoint import Checkpoint
from core.learning.context import ContextExamples, Example
from core.learning.detector import Detector
from core.learning.device import choose_device
from core.learning.framing import choose_framing, poses_by_video, with_sides
from core.learning.loading import load_samples
from core.learning.loop import Lesson, Progress, Schedule, Trained, fit
from core.learning.samples import Samples
from core.learning.tracker import DEFAULT_PRESENCE
from core.learning.validation import Validation, validate
from core.learning.weights import grown, load_model, load_pretrained, save_model
from core.nets.fusion import Fusion
from core.nets.interface import Network
from core.nets.model import Model
from core.pose.models import Framing, ModelCard, TrainSettings
from core.project.model_store import ModelStore
from core.project.records import checksum
from core.project.snapshot import Snapshot

_LOADING_SHARE = 0.4
"""Reading frames may take this much of the budget; training then uses those that were read."""
_LEAST_TRAINING_SHARE = 0.25
"""Training gets this much of the budget even if a slow download has used it all."""
_LOCATOR_SHARE = 0.16
_CONTEXT_SHARE, _CONTEXT_SECONDS = 0.09, 40
"""Learning the context comes last, and takes this much of the budget, up to this long."""
_RELEARN_CONTEXT_SECONDS = 120
"""A shorter retraining keeps its parent's context, which depends on the animals' motion and not on the weights."""
_CONTEXT_FRAMES, _CONTEXT_CHECKS = 40, 25
"""Frames kept as clips for each second that the context gets: to learn from, and to validate on."""
_CONTEXT_EXAMPLES = 8000
_CONTEXT_TOLERANCE = 1.01


@dataclass(frozen=True)
class Listeners:
    say: Callable[[str], None]
    warn: Callable[[str], None]
    report: Callable[[Progress], None]
    should_stop: Callable[[], bool]


def train_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    parent: ModelCard | None,
    started: float,
    listeners: Listeners,
    checkpoint: Path | None = None,
) -> ModelCard | None:
    """Train and store a model. The budget counts from `started`, on the monotonic clock.

    Returns None if it was stopped before any training or, with a checkpoint, before the end.
    """
    if parent:
        settings = replace(settings, pretrained=parent.settings.pretrained)
    resumable = Checkpoint(checkpoint) if checkpoint else None
    run = _Training(snapshot, settings, started, listeners, (parent, store.weights(parent.id)) if parent else None)
    history = {video: dict(frames) for video, frames in parent.trained_on.items()} if parent else {}
    checksums = {(id_, n): checksum(found) for id_, frames in snapshot.train.items() for n, found in frames.items()}
    new = {key for key, value in checksums.items() if history.get(key[0], {}).get(key[1]) != value}
    samples = run.load(new)
    if listeners.should_stop():
        return None
    if not samples.animals:
        raise TleapError(samples.problems[0])
    for problem in dict.fromkeys(samples.problems):
        listeners.warn(problem)
    used = {sample.key for sample in samples.scenes or samples.animals}
    usable = sum(bool(samples.scenes) or not snapshot.train[id_][frame].empty for id_, frame in checksums)
    if len(used) < usable:
        listeners.warn(f"Training uses {len(used):,} of {counted(usable, 'frame')}; no more could be read in time.")
    for video, frame in used:
        history.setdefault(video, {})[frame] = checksums[video, frame]

    trained = run.fit(samples, new, resumable)
    if resumable and trained.steps < (settings.steps(len(samples.animals)) or 0):
        return None
    created = datetime.now().astimezone()
    card = ModelCard(
        id=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        settings=settings,
        framing=run.framing,
        presence=trained.validation.presence if trained.validation else DEFAULT_PRESENCE,
        keypoints=snapshot.skeleton.ids,
        parent=parent.id if parent else None,
        device=choose_device().description,
        seconds=round(time.monotonic() - started, 1),
        steps=trained.steps,
        trained_on=history,
        new_frames=len(new & used),
        validation_pck=trained.validation.pck if trained.validation else None,
        earlier_steps=run.earlier_steps,
        offsets=trained.model.offsets,
    )
    store.add(card, partial(save_model, trained.model))
    if resumable:
        resumable.remove()
    return card


class _Training:
    """The stages of one training, and what they share."""

    def __init__(
        self,
        snapshot: Snapshot,
        settings: TrainSettings,
        started: float,
        listeners: Listeners,
        parent: tuple[ModelCard, Path] | None,
    ) -> None:
        self._snapshot, self._settings, self._listeners = snapshot, settings, listeners
        self._retraining = parent is not None
        self.earlier_steps = parent[0].earlier_steps + parent[0].steps if parent else 0
        self._device = choose_device()
        self._budget = 60 * settings.minutes if settings.schedule is None else np.inf
        self._deadline = started + self._budget
        torch.manual_seed(settings.seed)
        self._rng = np.random.default_rng(settings.seed)
        self._lengths = ReferenceLengths(snapshot.skeleton, snapshot.train)
        self._model, self.framing = self._starting_point(parent)
        self._model.to(self._device.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._video = any(snapshot.media[id_].info.consecutive for id_ in snapshot.train)

        context = settings.model == "fast" and settings.context
        self._fusion, self._model.fusion = self._model.fusion if context else None, None
        self._learns_context = context and (self._fusion is None or self._budget >= _RELEARN_CONTEXT_SECONDS)
        self._context_seconds = min(_CONTEXT_SHARE * self._budget, _CONTEXT_SECONDS) if context and self._video else 0

    def load(self, new: set[FrameKey]) -> Samples:
        ends = time.monotonic() + _LOADING_SHARE * self._budget

        def go_on(done: int, total: int) -> bool:
            self._listeners.say(f"Reading labelled frames ({done:,} of {total:,})")
            return time.monotonic() < ends and not self._listeners.should_stop()

        seconds = self._context_seconds
        context = round(seconds * _CONTEXT_FRAMES * self._learns_context), round(min(seconds, 15) * _CONTEXT_CHECKS)
        return load_samples(self._snapshot, self.framing, self._model, new, self._rng, go_on, context)

    def fit(self, samples: Samples, new: set[FrameKey], checkpoint: Checkpoint | None) -> Trained:
        self._listeners.say("Training")
        model, listeners, batches = self._model, self._listeners, Batches(samples, self.framing, new, self._rng)
        facts = self._settings, self.framing, self._retraining, self._video
        lessons = [self._lesson("pose", model.pose, recipes.pose_recipe(*facts), batches.crops, 1 - _LOCATOR_SHARE)]
        if model.locator:
            recipe = recipes.locator_recipe(*facts)
            lessons.append(self._lesson("locator", model.locator, recipe, batches.scenes, _LOCATOR_SHARE))
        deadline = max(self._deadline, time.monotonic() + _LEAST_TRAINING_SHARE * self._budget)
        after = self._context_seconds * (1 if samples.in_context else 0.25 if self._fusion else 0)
        schedule = Schedule(deadline - after, self._settings.steps(len(samples.animals)))
        last = [Progress(0, np.nan, None)]

        def report(progress: Progress) -> None:
            last[0] = progress
            listeners.report(progress._replace(seconds_left=progress.seconds_left + after))

        def tick() -> bool:
            """While the context is learnt, the time left goes on counting down."""
            listeners.report(Progress(max(deadline - time.monotonic(), 0), last[0].loss, None))
            return listeners.should_stop()

        judge = partial(self._validate, samples)
        plain = fit(model, lessons, schedule, judge, report, listeners.should_stop, checkpoint)
        if samples.in_context:
            self._learn_context(plain.model, samples, batches, deadline - 0.2 * min(after, 15), tick)
        if self._fusion is None:
            return plain
        plain.model.fusion = self._fusion
        result = judge(plain.model)
        if result and plain.validation and result.error > _CONTEXT_TOLERANCE * plain.validation.error:
            plain.model.fusion = None  # on these videos it does harm
            return plain
        listeners.report(Progress(0, last[0].loss, result.pck if result else None))
        return replace(plain, validation=result)

    def _starting_point(self, parent: tuple[ModelCard, Path] | None) -> tuple[Model, Framing]:
        snapshot, settings = self._snapshot, self._settings
        poses = poses_by_video(snapshot.train)
        if parent:
            model = grown(load_model(*parent), parent[0], len(snapshot.skeleton))
            framing = with_sides(parent[0].framing, snapshot.skeleton, [xy for found in poses.values() for xy in found])
        else:
            model = Model(settings, len(snapshot.skeleton), locates=not snapshot.crops)
            sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
            framing = choose_framing(snapshot.skeleton, poses, sides, self._lengths.median, settings.model)
            if settings.pretrained and model.pyramids():
                self._listeners.say("Loading the pretrained weights")
                load_pretrained(model, settings.weights)
        for pyramid in model.pyramids() if settings.pretrained else ():
            pyramid.freeze_stem()
        return model, framing

    def _lesson(
        self,
        part: str,
        network: Network,
        recipe: recipes.Recipe,
        draw: Callable[[recipes.Recipe, str], Batch],
        share: float,
    ) -> Lesson:
        def loss(steps: int) -> Tensor:
            images, targets = draw(recipes.eased(recipe, self.earlier_steps + steps), self._device.kind)
            return network.loss(self._device.run(network, images), targets)

        return Lesson(part, recipe, loss, share)

    def _validate(self, samples: Samples, model: Model) -> Validation | None:
        return validate(Detector(model, self.framing, self._device), samples, self._snapshot, self._lengths)

    def _learn_context(
        self, model: Model, samples: Samples, batches: Batches, deadline: float, tick: Callable[[], bool]
    ) -> None:
        recipe, device = recipes.fusion_recipe(self._settings, self.framing), self._device
        detector = Detector(model, self.framing, device)
        source = ContextExamples(
            detector, samples, batches, self._snapshot.train, self.framing, recipe.augmentation, self._rng
        )
        examples: list[Example] = []
        enough = deadline - 0.15 * (deadline - time.monotonic())
        while len(examples) < _CONTEXT_EXAMPLES and time.monotonic() < enough and not tick():
            examples += source.draw()
        if len(examples) < recipe.batch or self._listeners.should_stop():
            return
        tracks, wanted = (torch.from_numpy(np.stack(column)).to(device.kind) for column in zip(*examples, strict=True))
        fusion = model.fusion = self._fusion or Fusion(len(self._snapshot.skeleton)).to(device.kind)

        def loss(_: int) -> Tensor:
            rows = torch.randint(len(tracks), (recipe.batch,), device=device.kind)
            return fusion.loss(fusion(tracks[rows]), wanted[rows])

        # More steps than this learn the examples by heart.
        schedule = Schedule(deadline + 0.5, min(len(examples) // 4, 5 * len(samples.in_context), 1200), validations=1)
        lessons = [Lesson("fusion", recipe, loss)]
        self._fusion = fit(model, lessons, schedule, lambda _: None, lambda _: None, lambda: False).model.fusion
