"""The stages of one training, and how they share its time: reading, fitting, the context, and the precision."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from core.errors import describe
from core.evaluation.pck import FrameKey, ReferenceLengths
from core.learning.backends.device import choose_device
from core.learning.backends.torch_backend import TorchBackend
from core.learning.data.batches import Batches
from core.learning.data.label_offset import LabelOffset
from core.learning.data.loading import FrameLimits, load_samples
from core.learning.data.preprocessing import centroid_crop
from core.learning.data.samples import SampleCache, Samples
from core.learning.inference.loading import can_compile
from core.learning.inference.top_down import TopDownPredictor
from core.learning.training import recipes
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.initialization import Parent, initial_model
from core.learning.training.loop import DivergedError, Schedule, TrainingProgress, TrainingResult, fit
from core.learning.training.tasks import TaskFactory
from core.learning.training.temporal import RefinerExamples, train_refiner
from core.learning.training.threads import ThreadTuner
from core.learning.training.validation import Validation, validate
from core.nets.model import Model
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.models import Ranges, TrainSettings
from core.project.snapshot import Snapshot

_LOADING_SHARE = 0.4
"""Reading frames may take this much of the budget; training then uses those that were read."""
_LEAST_TRAINING_SHARE = 0.25
"""Training gets this much of the budget even if a slow download has used it all."""
_CONTEXT_SHARE, _CONTEXT_SECONDS = 0.09, 40
"""Learning the context comes last, and takes this much of the budget, up to this long."""
_RELEARN_CONTEXT_SECONDS = 120
"""A shorter retraining keeps its parent's context, which depends on the animals' motion and not on the weights."""
_CONTEXT_FRAMES, _CONTEXT_CHECKS = 40, 25
"""Frames kept as clips for each second that the context gets: to learn from, and to validate on."""
_CONTEXT_TOLERANCE = 1.01
_FINISHING_SHARE, _FINISHING_SECONDS = 0.06, 1.8
"""Left at the end for choosing the precision, storing the model, and the first predictions."""
_CALIBRATION_CROPS, _CALIBRATION_SCENES = 48, 16
_VALIDATIONS, _VALIDATION_FRAMES = (2, 12), (32, 128)
"""The fewest and the most. In between, one validation for each 15 seconds of the budget, and one frame a second."""


@dataclass(frozen=True)
class Callbacks:
    say: Callable[[str], None]
    warn: Callable[[str], None]
    report: Callable[[TrainingProgress], None]
    should_stop: Callable[[], bool]


class Trainer:
    def __init__(
        self, snapshot: Snapshot, settings: TrainSettings, started: float, callbacks: Callbacks, parent: Parent | None
    ) -> None:
        self._snapshot, self._settings, self._callbacks = snapshot, settings, callbacks
        self._retraining = parent is not None
        self.earlier_steps = parent[0].earlier_steps + parent[0].steps if parent else 0
        self.label_offset = LabelOffset(parent[0].label_offset if parent else (0, 0))
        self.device = choose_device()
        self._budget = 60 * settings.minutes if settings.schedule is None else np.inf
        self._deadline = started + self._budget - min(_FINISHING_SHARE * self._budget, _FINISHING_SECONDS)
        self._compiles = can_compile(settings)
        torch.manual_seed(settings.seed)
        self._rng = np.random.default_rng(settings.seed)
        self._lengths = ReferenceLengths(snapshot.skeleton, snapshot.train)
        self._model, self.config = initial_model(
            snapshot, settings, parent, self._lengths.median, self.device.large_batches, callbacks.say
        )
        self._model.to(self.device.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._video = any(snapshot.media[id_].info.consecutive for id_ in snapshot.train)

        context = settings.model == "fast" and settings.context
        self._fusion, self._model.fusion = self._model.fusion if context else None, None
        self._learns_context = context and (self._fusion is None or self._budget >= _RELEARN_CONTEXT_SECONDS)
        wanted = self._learns_context and self._video
        self._context_seconds = min(_CONTEXT_SHARE * self._budget, _CONTEXT_SECONDS) if wanted else 0
        facts = settings, self.config, self._retraining, self._video, self.device.large_batches
        self._pose_recipe, self._centroid_recipe = recipes.pose_recipe(*facts), recipes.centroid_recipe(*facts)

    def load(self, new: set[FrameKey], cache: SampleCache) -> Samples:
        ends = time.monotonic() + _LOADING_SHARE * self._budget

        def go_on(done: int, total: int) -> bool:
            self._callbacks.say(f"Reading labelled frames ({done:,} of {total:,})")
            return time.monotonic() < ends and not self._callbacks.should_stop()

        seconds = self._context_seconds
        checks = int(np.clip(self._budget, *_VALIDATION_FRAMES))
        limits = FrameLimits(checks, round(seconds * _CONTEXT_FRAMES), round(min(seconds, 15) * _CONTEXT_CHECKS))
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._prepare_graphs)
            cache.samples = load_samples(
                self._snapshot, self.config, self._model, new, self._rng, go_on, limits, cache.samples
            )
        return cache.samples

    def ranges(self, model: Model, samples: Samples) -> Ranges:
        if not self._compiles:
            return {}
        from core.learning.backends.quantization import calibrate_int8

        batches = Batches(samples, self.config, self.label_offset, set(), self._rng)
        crops = batches.crops(replace(self._pose_recipe, batch=_CALIBRATION_CROPS))
        scenes = batches.scenes(replace(self._centroid_recipe, batch=_CALIBRATION_SCENES)).images
        return calibrate_int8(model, self.device, crops, scenes)

    def fit(self, samples: Samples, new: set[FrameKey], checkpoint: Checkpoint | None) -> TrainingResult:
        self._callbacks.say("Training")
        model, callbacks = self._model, self._callbacks
        batches = Batches(samples, self.config, self.label_offset, new, self._rng)
        deadline = max(self._deadline, time.monotonic() + _LEAST_TRAINING_SHARE * self._budget)
        after = self._context_seconds if samples.in_context else 0
        validations = int(np.clip(self._budget / 15, *_VALIDATIONS))
        schedule = Schedule(deadline - after, self._settings.steps(len(samples.animals)), validations)
        last = [TrainingProgress(0, np.nan, None)]

        def report(progress: TrainingProgress) -> None:
            last[0] = progress
            callbacks.report(progress._replace(seconds_left=progress.seconds_left + after))

        def tick() -> bool:
            """While the context is learnt, the time left goes on counting down."""
            callbacks.report(TrainingProgress(max(deadline - time.monotonic(), 0), last[0].loss, None))
            return callbacks.should_stop()

        judge = partial(self._validate, samples)
        with ThreadPoolExecutor(max(self.device.loaders, 1)) as pool:
            teach = TaskFactory(batches, self.device, pool, self.earlier_steps, callbacks.warn)
            tasks = [teach.pose(model.pose, self._pose_recipe)]
            tasks += [teach.locator(model.locator, self._centroid_recipe)] if model.locator else []
            # A run that counts steps must repeat exactly, and the number of threads changes the rounding.
            adapts = self.device.kind == "cpu" and schedule.steps is None
            threads = ThreadTuner(torch.get_num_threads() if adapts else 1, torch.set_num_threads)
            plain = fit(model, tasks, schedule, judge, report, callbacks.should_stop, checkpoint, threads.took)
        if plain.diverged:
            callbacks.warn("The loss stopped being a number, so training ended early with its best model so far.")
        elif samples.in_context:
            self._train_refiner(plain.model, samples, batches, deadline - 0.2 * min(after, 15), tick)
        if self._fusion is None:
            return plain
        plain.model.fusion = self._fusion
        if not self._learns_context:
            return plain
        result = judge(plain.model)
        if result and plain.validation and result.error > _CONTEXT_TOLERANCE * plain.validation.error:
            plain.model.fusion = None  # on these videos it does harm
            return plain
        callbacks.report(TrainingProgress(0, last[0].loss, result.pck if result else None))
        return replace(plain, validation=result)

    def _prepare_graphs(self) -> None:
        """Now, while torch is loaded, so that predicting need not load it."""
        if not self._compiles:
            return
        shapes = {(media.info.height, media.info.width) for media in self._snapshot.media.values()}
        wholes = sorted({centroid_crop(shape, self.config).size for shape in shapes})[:2]
        try:
            from core.learning.backends.graph_cache import prepare

            prepare(len(self._snapshot.skeleton), self._model.backbone, self.config.crop, wholes, self._video)
        except Exception as error:  # a new torch or OpenVINO must not cost anyone their model
            logging.getLogger(__name__).debug("The model cannot be compiled", exc_info=True)
            self._callbacks.warn(f"Predicting will be slower, since OpenVINO failed: {describe(error)[:200]}")
            self._compiles = False

    def _validate(self, samples: Samples, model: Model) -> Validation | None:
        return validate(self._predictor(model), samples, self._snapshot, self._lengths, self.label_offset.xy)

    def _predictor(self, model: Model) -> TopDownPredictor:
        """Without the labels' offset, which is in frame pixels: the samples' pictures are scaled."""
        return TopDownPredictor(TorchBackend(model, self.device), self.config)

    def _train_refiner(
        self, model: Model, samples: Samples, batches: Batches, deadline: float, tick: Callable[[], bool]
    ) -> None:
        recipe, predictor = recipes.refiner_recipe(self._settings, self.config), self._predictor(model)
        source = RefinerExamples(predictor, samples, batches, self._snapshot.train, self.config, recipe, self._rng)
        start = self._fusion or TemporalRefiner(len(self._snapshot.skeleton)).to(self.device.kind)
        try:
            self._fusion = train_refiner(model, start, source, deadline, tick) or self._fusion
        except DivergedError:
            self._callbacks.warn("Learning the context failed, so this model answers from single frames.")
            self._fusion = None
