"""The stages of one training: reading the frames, fitting the networks, and learning the context."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from core.evaluation.pck import FrameKey, ReferenceLengths
from core.learning.backends.device import choose_device
from core.learning.backends.torch_backend import TorchBackend
from core.learning.backends.weights import load_model
from core.learning.data.batches import NEW_SHARE, Batches
from core.learning.data.label_offset import LabelOffset
from core.learning.data.loading import load_samples
from core.learning.data.samples import SampleCache, Samples
from core.learning.inference.top_down import TopDownPredictor
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.checks import frame_checks, trained_errors
from core.learning.training.initialization import StoredModel, initial_model
from core.learning.training.loop import DivergedError, FitProgress, FitResult, Schedule, fit
from core.learning.training.plan import CONTEXT_SHARE, TrainingPlan
from core.learning.training.quick import (
    QUICK_NEW_SHARE,
    finds_animals,
    frames_to_read,
    freeze_early_layers,
    quick_recipe,
)
from core.learning.training.tasks import ImageTask, ReplayTask
from core.learning.training.temporal import RefinerExamples, train_refiner
from core.learning.training.threads import ThreadTuner
from core.learning.training.validation import Validation, validate
from core.nets.encoder import EncoderNetwork
from core.nets.model import Model
from core.nets.recipe import RecipeInputs
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.checks import Checks
from core.pose.models import Comparison, TrainSettings
from core.pose.networks import DEFAULT_NETWORK
from core.project.snapshot import Snapshot

_MOST_ROUNDS, _GOOD_PCK = 3, 90
_CONTEXT_TOLERANCE = 1.01


@dataclass(frozen=True)
class Callbacks:
    say: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    report: Callable[[FitProgress], None] = lambda _: None
    should_stop: Callable[[], bool] = lambda: False


class Trainer:
    """`new` are the training frames that the parent has not seen with these labels."""

    def __init__(
        self,
        snapshot: Snapshot,
        settings: TrainSettings,
        started: float,
        callbacks: Callbacks,
        parent: StoredModel | None,
        new: set[FrameKey],
    ) -> None:
        self._snapshot, self._callbacks, self._new = snapshot, callbacks, new
        self.label_offset = LabelOffset(parent.card.label_offset if parent else (0, 0))
        self.device = choose_device()
        torch.manual_seed(settings.seed)
        self._rng = np.random.default_rng(settings.seed)
        self._lengths = ReferenceLengths(snapshot.skeleton, snapshot.train)
        self.model, self.config = initial_model(
            snapshot, settings, parent, self._lengths.median, self.device.large_batches, callbacks.say, callbacks.warn
        )
        self.model.to(self.device.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]

        video = any(snapshot.media[id_].info.consecutive for id_ in snapshot.train)
        large, float32 = self.device.large_batches, self.device.precision == torch.float32
        inputs = RecipeInputs(settings, self.config, video, large_batches=large, full_precision=float32)
        animals = sum(len(found.poses) for frames in snapshot.train.values() for found in frames.values())
        earlier = parent.card.earlier_steps + parent.card.steps if parent else 0
        if parent and self.config.animals.several and not parent.card.animals.several:
            earlier = 0  # telling animals apart is new to it, and takes a whole training
        if parent and parent.card.framing.body_axis and snapshot.skeleton.without_partner:
            earlier = 0  # so is naming legs left and right, where it has learnt them as near and far
        occluders = inputs.augmentation.occluded > 0
        self.plan = TrainingPlan(settings, started, animals, len(new), earlier, occluders, large)
        self.recipe_inputs = replace(inputs, fine_tuning=self.plan.fine_tuning, animals=animals)

        context = "context" in settings.spec.options and settings.context
        self._refiner, self.model.fusion = self.model.fusion if context else None, None
        self._learns_context = context and not self.plan.quick and (self._refiner is None or self.plan.relearns_context)
        self._last = FitProgress(0, 0, None)

    def load(self, cache: SampleCache, ahead: bool = False) -> Samples:
        """When reading `ahead` of a training, nobody waits."""
        ends = math.inf if ahead else time.monotonic() + self.plan.loading_seconds
        limits = self.plan.frame_limits(self._learns_context and self.recipe_inputs.video)
        hurried = self.plan.quick and not ahead
        enough = frames_to_read(self._snapshot, self._new, limits, cache.samples) if hurried else math.inf

        def go_on(done: int, total: int) -> bool:
            self._callbacks.say(f"Reading labelled frames ({done:,} of {total:,})")
            return time.monotonic() < ends and done < enough and not self._callbacks.should_stop()

        cache.samples = load_samples(
            self._snapshot, self.config, self.model, self._new, self._rng, go_on, limits, cache.samples
        )
        return cache.samples

    def batches(self, samples: Samples) -> Batches:
        share = QUICK_NEW_SHARE if self.plan.quick else NEW_SHARE
        return Batches(samples, self.config, self.label_offset, self._new, self._rng, share)

    def fit(self, samples: Samples, checkpoint: Checkpoint | None) -> FitResult:
        self._callbacks.say("Training")
        deadline = self.plan.deadline(time.monotonic())
        result = self._fit_rounds(samples, deadline, checkpoint)
        if result.diverged:
            self._callbacks.warn("The loss stopped being a number, so training ended early with its best model so far.")
        elif samples.in_context:
            self._train_refiner(result, samples, deadline)
        if self._refiner is None:
            return result
        result.model.fusion = self._refiner
        if not self._learns_context:
            return result
        refined = self._validate(samples, result.model)
        if refined and result.validation and refined.error > _CONTEXT_TOLERANCE * result.validation.error:
            result.model.fusion = None  # on these videos it does harm
            return result
        self._callbacks.report(FitProgress(0, self._last.loss, refined.pck if refined else None))
        return replace(result, validation=refined)

    def compare(self, samples: Samples, result: FitResult, current: StoredModel) -> Comparison | None:
        """A new model against the current one, where it is clearly worse on the same validation frames."""
        card, own = current.card, result.validation
        # On frames that it has trained on, the current model would look better than it is.
        unseen = [key for key in samples.checks if key[1] not in card.trained_on.get(key[0], {})]
        if unseen and unseen != samples.checks:
            samples = replace(samples, checks=unseen)
            own = self._validate(samples, result.model)
        predictor = TopDownPredictor(
            TorchBackend(load_model(*current), self.device),
            card.framing,
            outputs=card.outputs_for(self._snapshot.skeleton.ids),
        )
        other = validate(predictor, samples, self._snapshot, self._lengths, np.array(card.label_offset))
        if not (own and other):
            return None
        if not unseen:
            worse = own.collapsed(other)
        elif card.is_starter and not self.config.starter:
            worse = own.behind(other)
        else:
            worse = own.clearly_worse(other) and own.pck < other.pck - 1
        return Comparison(card.id, own.pck, other.pck, len(own.errors)) if worse else None

    def checks(self, samples: Samples, result: FitResult) -> Checks | None:
        """None without validation frames."""
        last, skeleton = result.validation, self._snapshot.skeleton
        if last is None or last.points is None:
            return None
        rising = bool(result.halfway and last.pck < _GOOD_PCK and result.halfway.clearly_worse(last))
        checks = Checks(skeleton.threshold, skeleton.reference, frame_checks(last.points, skeleton), rising=rising)
        if self.plan.settings.model != DEFAULT_NETWORK:  # the others take seconds for a few crops, or need clips
            return checks
        predictor = self._predictor(result.model)
        trained = trained_errors(predictor, samples, self._snapshot, self._lengths, self.label_offset.xy)
        return replace(checks, trained=frame_checks(trained, skeleton))

    def _fit_rounds(self, samples: Samples, deadline: float, checkpoint: Checkpoint | None) -> FitResult:
        """With no length set, a model that is not yet good, and still improving, trains as long again."""
        result = self._fit_in_safe_precision(samples, deadline, checkpoint)
        before = result.halfway
        for _ in range(_MOST_ROUNDS - 1 if self.plan.open_ended else 0):
            last = result.validation
            improving = last and before and last.pck < _GOOD_PCK and before.clearly_worse(last)
            if not (last and improving) or result.diverged or self._callbacks.should_stop():
                break
            self._callbacks.say("Still improving, so training goes on")
            try:
                more = self._fit_round(samples, deadline, None, result.steps)
            except DivergedError:
                break
            kept = more if more.validation and more.validation.error < last.error else result
            result = replace(kept, steps=result.steps + more.steps, seconds=result.seconds + more.seconds)
            before = last
        return result

    def _fit_in_safe_precision(self, samples: Samples, deadline: float, checkpoint: Checkpoint | None) -> FitResult:
        """Some cards give no numbers in float16."""
        if self.device.precision == torch.float16:
            untrained = deepcopy(self.model)
            try:
                return self._fit_round(samples, deadline, checkpoint)
            except DivergedError:
                self._callbacks.warn("This GPU gave no numbers at half precision, so training starts again at full.")
                self.model, self.device = untrained, replace(self.device, precision=torch.float32)
        return self._fit_round(samples, deadline, checkpoint)

    def _fit_round(self, samples: Samples, deadline: float, checkpoint: Checkpoint | None, done: int = 0) -> FitResult:
        model, plan, callbacks, began = self.model, self.plan, self._callbacks, time.monotonic()
        reserved = plan.context_seconds if samples.in_context else 0
        schedule = Schedule(plan.steps, deadline - reserved, plan.validations, self.device.sync_interval)

        def report(progress: FitProgress) -> None:
            self._last, context = progress, reserved
            if reserved and deadline == math.inf:
                whole = time.monotonic() - began + progress.seconds_left
                context = whole * min(plan.context_clips / plan.steps, CONTEXT_SHARE)
            callbacks.report(progress._replace(seconds_left=progress.seconds_left + context))

        parts = [("pose", model.pose, Batches.crops)]
        if plan.quick:
            freeze_early_layers(model)
        if model.locator and not (plan.quick and finds_animals(self._predictor(model), samples, self._new)):
            parts.append(("locator", model.locator, Batches.frames))
        # A run that can be resumed must repeat exactly, and the number of threads changes the rounding.
        tuner = ThreadTuner(torch.get_num_threads() if self.device.kind == "cpu" and not checkpoint else 1)
        with ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            tasks = []
            for part, network, draw in parts:
                recipe, earlier = network.recipe(self.recipe_inputs), plan.earlier_steps + done
                recipe = quick_recipe(recipe) if plan.quick else recipe
                facts = recipe, self.batches(samples), draw, self.device
                task: ImageTask | ReplayTask
                if isinstance(network, EncoderNetwork) and recipe.reuse > 1:
                    task = ReplayTask(part, network, *facts)
                else:
                    task = ImageTask(part, network, *facts, earlier, callbacks.warn)
                tasks.append(stack.enter_context(closing(task)))
            judge = partial(self._validate, samples)
            return fit(model, tasks, schedule, judge, report, callbacks.should_stop, checkpoint, tuner.after_step)

    def _validate(self, samples: Samples, model: Model) -> Validation | None:
        return validate(self._predictor(model), samples, self._snapshot, self._lengths, self.label_offset.xy)

    def _predictor(self, model: Model) -> TopDownPredictor:
        """Without the labels' offset, which is in frame pixels: the samples' pictures are scaled."""
        return TopDownPredictor(TorchBackend(model, self.device), self.config)

    def _train_refiner(self, result: FitResult, samples: Samples, deadline: float) -> None:
        recipe, predictor = TemporalRefiner.recipe(self.recipe_inputs), self._predictor(result.model)
        labels, clips = self._snapshot.train, self.plan.context_clips
        source = RefinerExamples(predictor, samples, self.batches(samples), labels, self.config, recipe, self._rng)
        start = self._refiner or TemporalRefiner(len(self._snapshot.skeleton)).to(self.device.kind)
        deadline -= 0.2 * min(self.plan.context_seconds, 15)  # for the last validation

        def go_on(seconds_left: float) -> bool:
            self._callbacks.report(FitProgress(seconds_left, self._last.loss, None))
            return not self._callbacks.should_stop()

        try:
            self._refiner = train_refiner(start, source, clips, deadline, go_on) or self._refiner
        except DivergedError:
            self._callbacks.warn("Learning the context failed, so this model answers from single frames.")
            self._refiner = None
