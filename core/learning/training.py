"""Training a model on a snapshot of the labels, from the start or from a parent."""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.errors import TleapError, counted, describe
from core.evaluation.pck import FrameKey, ReferenceLengths
from core.learning import recipes
from core.learning.batches import Batch, Batches
from core.learning.checkpoint import Checkpoint
from core.learning.context import ContextExamples, Example
from core.learning.detector import Detector
from core.learning.device import choose_device
from core.learning.eager import EagerRuntime
from core.learning.feed import Feed
from core.learning.framing import choose_framing, locator_window, poses_by_video, with_sides
from core.learning.loading import Amounts, load_samples
from core.learning.loop import DivergedError, Lesson, Progress, Schedule, Trained, fit
from core.learning.opening import can_compile
from core.learning.samples import Samples, Shelf
from core.learning.threads import Threads
from core.learning.tracker import DEFAULT_PRESENCE
from core.learning.validation import Validation, validate
from core.learning.weights import grown, load_model, load_pretrained, save_model
from core.nets.fusion import Fusion
from core.nets.interface import Network, Targets
from core.nets.model import Model
from core.pose.models import LARGE_BACKBONE, SMALL_BACKBONE, Framing, ModelCard, Ranges, TrainSettings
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
_LARGE_BACKBONE_MINUTES = 10
_FINISHING_SHARE, _FINISHING_SECONDS = 0.05, 1.5
"""Left at the end for choosing the precision, storing the model, and the first predictions."""
_CALIBRATION_CROPS, _CALIBRATION_SCENES = 48, 16
_VALIDATIONS, _VALIDATION_FRAMES = (2, 12), (32, 128)
"""The fewest and the most. In between, one validation for each 15 seconds of the budget, and one frame a second."""


@dataclass(frozen=True)
class Listeners:
    say: Callable[[str], None]
    warn: Callable[[str], None]
    report: Callable[[Progress], None]
    should_stop: Callable[[], bool]


def warm_up() -> None:
    """Load what the libraries would load during the first training."""
    choose_device()
    torch.optim.AdamW([torch.zeros(1)])


def train_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    store: ModelStore,
    parent: ModelCard | None,
    started: float,
    listeners: Listeners,
    checkpoint: Path | None = None,
    shelf: Shelf | None = None,
) -> ModelCard | None:
    """Train and store a model. The budget counts from `started`, on the monotonic clock.

    Returns None if it was stopped before any training or, with a checkpoint, before the end.
    """
    if parent:
        settings = replace(settings, pretrained=parent.settings.pretrained)
    store.folder.mkdir(parents=True, exist_ok=True)
    resumable = Checkpoint(checkpoint) if checkpoint else None
    run = _Training(snapshot, settings, started, listeners, (parent, store.weights(parent.id)) if parent else None)
    history = {video: dict(frames) for video, frames in parent.trained_on.items()} if parent else {}
    checksums = {(id_, n): checksum(found) for id_, frames in snapshot.train.items() for n, found in frames.items()}
    new = {key for key, value in checksums.items() if history.get(key[0], {}).get(key[1]) != value}
    samples = run.load(new, shelf or Shelf())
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
        backbone=trained.model.backbone,
        ranges=ranges,
        learning_seconds=round(trained.seconds, 1),
    )
    if not store.folder.is_dir():  # storing would make it again, perhaps where a lost drive was mounted
        raise TleapError(f"{store.folder}: the folder has gone, so the model was not stored. Is its drive connected?")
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
        self._deadline = started + self._budget - min(_FINISHING_SHARE * self._budget, _FINISHING_SECONDS)
        self._compiles = can_compile(settings)
        torch.manual_seed(settings.seed)
        self._rng = np.random.default_rng(settings.seed)
        self._lengths = ReferenceLengths(snapshot.skeleton, snapshot.train)
        self._model, self.framing = self._starting_point(parent)
        self._model.to(self._device.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._video = any(snapshot.media[id_].info.consecutive for id_ in snapshot.train)

        context = settings.model == "fast" and settings.context
        self._fusion, self._model.fusion = self._model.fusion if context else None, None
        self._learns_context = context and (self._fusion is None or self._budget >= _RELEARN_CONTEXT_SECONDS)
        wanted = self._learns_context and self._video
        self._context_seconds = min(_CONTEXT_SHARE * self._budget, _CONTEXT_SECONDS) if wanted else 0
        facts = settings, self.framing, self._retraining, self._video, self._device.roomy
        self._pose_recipe, self._locator_recipe = recipes.pose_recipe(*facts), recipes.locator_recipe(*facts)

    def load(self, new: set[FrameKey], shelf: Shelf) -> Samples:
        ends = time.monotonic() + _LOADING_SHARE * self._budget

        def go_on(done: int, total: int) -> bool:
            self._listeners.say(f"Reading labelled frames ({done:,} of {total:,})")
            return time.monotonic() < ends and not self._listeners.should_stop()

        seconds = self._context_seconds
        checks = int(np.clip(self._budget, *_VALIDATION_FRAMES))
        amounts = Amounts(checks, round(seconds * _CONTEXT_FRAMES), round(min(seconds, 15) * _CONTEXT_CHECKS))
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._prepare_graphs)
            shelf.samples = load_samples(
                self._snapshot, self.framing, self._model, new, self._rng, go_on, amounts, shelf.samples
            )
        return shelf.samples

    def ranges(self, model: Model, samples: Samples) -> Ranges:
        if not self._compiles:
            return {}
        from core.learning.precision import integer_ranges

        batches = Batches(samples, self.framing, set(), self._rng)
        crops = batches.crops(replace(self._pose_recipe, batch=_CALIBRATION_CROPS))
        scenes, _ = batches.scenes(replace(self._locator_recipe, batch=_CALIBRATION_SCENES))
        return integer_ranges(model, self._device, crops, scenes)

    def fit(self, samples: Samples, new: set[FrameKey], checkpoint: Checkpoint | None) -> Trained:
        self._listeners.say("Training")
        model, listeners, batches = self._model, self._listeners, Batches(samples, self.framing, new, self._rng)
        deadline = max(self._deadline, time.monotonic() + _LEAST_TRAINING_SHARE * self._budget)
        after = self._context_seconds if samples.in_context else 0
        validations = int(np.clip(self._budget / 15, *_VALIDATIONS))
        schedule = Schedule(deadline - after, self._settings.steps(len(samples.animals)), validations)
        last = [Progress(0, np.nan, None)]

        def report(progress: Progress) -> None:
            last[0] = progress
            listeners.report(progress._replace(seconds_left=progress.seconds_left + after))

        def tick() -> bool:
            """While the context is learnt, the time left goes on counting down."""
            listeners.report(Progress(max(deadline - time.monotonic(), 0), last[0].loss, None))
            return listeners.should_stop()

        judge = partial(self._validate, samples)
        with ThreadPoolExecutor(max(self._device.loaders, 1)) as pool:
            lessons = self._lessons(batches, pool)
            # A run that counts steps must repeat exactly, and the number of threads changes the rounding.
            adapts = self._device.kind == "cpu" and schedule.steps is None
            threads = Threads(torch.get_num_threads() if adapts else 1, torch.set_num_threads)
            plain = fit(model, lessons, schedule, judge, report, listeners.should_stop, checkpoint, threads.took)
        if plain.diverged:
            listeners.warn("The loss stopped being a number, so training ended early with its best model so far.")
        elif samples.in_context:
            self._learn_context(plain.model, samples, batches, deadline - 0.2 * min(after, 15), tick)
        if self._fusion is None:
            return plain
        plain.model.fusion = self._fusion
        if not self._learns_context:
            return plain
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
            model = Model(settings, len(snapshot.skeleton), locates=not snapshot.crops, backbone=self._backbone())
            sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
            framing = choose_framing(snapshot.skeleton, poses, sides, self._lengths.median, settings.model)
            if settings.pretrained and model.pyramids():
                self._listeners.say("Loading the pretrained weights")
                load_pretrained(model, settings.weights)
        for pyramid in model.pyramids() if settings.pretrained else ():
            pyramid.freeze_stem()
        return model, framing

    def _backbone(self) -> str:
        settings = self._settings
        if settings.backbone != "auto":
            return settings.backbone
        usual = settings.model == "fast" and settings.weights is None  # a folder holds the small one's weights
        large = usual and self._device.roomy and settings.minutes >= _LARGE_BACKBONE_MINUTES
        return LARGE_BACKBONE if large else SMALL_BACKBONE

    def _prepare_graphs(self) -> None:
        """Now, while torch is loaded, so that predicting need not load it."""
        if not self._compiles:
            return
        shapes = {(media.info.height, media.info.width) for media in self._snapshot.media.values()}
        wholes = sorted({locator_window(shape, self.framing).size for shape in shapes})[:2]
        try:
            from core.learning.graphs import prepare

            prepare(len(self._snapshot.skeleton), self._model.backbone, self.framing.crop, wholes, self._video)
        except Exception as error:  # a new torch or OpenVINO must not cost anyone their model
            logging.getLogger(__name__).debug("The model cannot be compiled", exc_info=True)
            self._listeners.warn(f"Predicting will be slower, since OpenVINO failed: {describe(error)[:200]}")
            self._compiles = False

    def _lessons(self, batches: Batches, pool: Executor) -> list[Lesson]:
        device, model = self._device, self._model

        def lesson(
            part: str,
            network: Network,
            recipe: recipes.Recipe,
            draw: Callable[[Batches, recipes.Recipe], Batch],
            share: float,
        ) -> Lesson:
            feed = Feed(batches, draw, recipe, pool, device.loaders)

            def loss(steps: int) -> Tensor:
                images, targets = feed.next(self.earlier_steps + steps)
                wanted = Targets(*(column.to(device.kind) for column in targets))
                return network.loss(device.run(network, images), wanted)

            def shrink() -> bool:
                if size := feed.shrink():
                    self._listeners.warn(f"Memory ran out, so training goes on with batches of {size}.")
                return size > 0

            scaler = torch.amp.GradScaler(device.kind) if device.precision == torch.float16 else None
            return Lesson(part, recipe, loss, share, shrink, scaler)

        lessons = [lesson("pose", model.pose, self._pose_recipe, Batches.crops, 1 - _LOCATOR_SHARE)]
        if model.locator:
            lessons.append(lesson("locator", model.locator, self._locator_recipe, Batches.scenes, _LOCATOR_SHARE))
        return lessons

    def _validate(self, samples: Samples, model: Model) -> Validation | None:
        return validate(
            Detector(EagerRuntime(model, self._device), self.framing), samples, self._snapshot, self._lengths
        )

    def _learn_context(
        self, model: Model, samples: Samples, batches: Batches, deadline: float, tick: Callable[[], bool]
    ) -> None:
        recipe, device = recipes.fusion_recipe(self._settings, self.framing), self._device
        detector = Detector(EagerRuntime(model, device), self.framing)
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
        try:
            self._fusion = fit(model, lessons, schedule, lambda _: None, lambda _: None, lambda: False).model.fusion
        except DivergedError:
            self._listeners.warn("Learning the context failed, so this model answers from single frames.")
            self._fusion = model.fusion = None
