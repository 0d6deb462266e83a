"""The one training loop. It runs for a number of steps, or until a deadline if that comes first."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from core.errors import TleapError
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.tasks import TrainTask
from core.learning.training.validation import Validation
from core.nets.model import Model

_VALIDATION_SHARE = 0.04
"""Validation takes at most this much of the time."""
_REPORT_SECONDS = 0.5
_AVERAGING_INTERVAL = 4


class DivergedError(TleapError):
    def __init__(self) -> None:
        super().__init__(
            "Training failed, because the loss stopped being a number. Your labels and models are safe. "
            "Train a new model instead of retraining, or use another seed."
        )


class FitProgress(NamedTuple):
    seconds_left: float
    loss: float
    pck: float | None
    """Only just after a validation."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    """Of the first task."""
    deadline: float = math.inf
    """On the monotonic clock. The learning rate falls in time for it."""
    validations: int = 6
    sync_interval: int = 1
    """Losses are read once in so many steps, since reading one makes a GPU finish its queue."""


@dataclass(frozen=True)
class FitResult:
    model: Model
    validation: Validation | None
    steps: int
    """All that were taken, also if an earlier model was kept."""
    seconds: float = 0
    """Spent in steps."""
    diverged: bool = False
    """The loss stopped being a number, so this is the best model from before that."""
    halfway: Validation | None = None


class _TaskState:
    """One task with its optimiser, and the copy of its weights that is kept."""

    def __init__(self, task: TrainTask, model: Model, average: Model) -> None:
        self.task = task
        self.steps = 0
        self.losses: list[Tensor] = []
        network = model.get_submodule(task.part).train()
        pairs = zip(average.get_submodule(task.part).state_dict().values(), network.state_dict().values(), strict=True)
        self._kept, self._live = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)
        self._first = [value.clone() for value in self._live if task.recipe.retained]
        self.optimiser = task.recipe.optimiser([value for value in network.parameters() if value.requires_grad])

    def step(self, progress: float, main_steps: int) -> None:
        self.steps += 1
        for group in self.optimiser.param_groups:
            group["lr"] = self.task.recipe.rate(progress, self.steps)
        self.losses.append(self.task.backward(main_steps))
        if scaler := self.task.scaler:
            scaler.step(self.optimiser)
            scaler.update()
        else:
            self.optimiser.step()
        if self.task.recipe.averaged and (self.steps % _AVERAGING_INTERVAL == 0 or self.steps < _AVERAGING_INTERVAL):
            self.average(min(1, 80 / self.steps))  # spans about the last twentieth of the steps so far

    def average(self, weight: float) -> None:
        live, retained = self._live, self.task.recipe.retained
        if retained:
            live = tuple(now.lerp(first, retained) for now, first in zip(live, self._first, strict=True))
        get_ema_multi_avg_fn(1 - weight)(self._kept, live, None)

    def read_losses(self) -> list[float]:
        losses, self.losses = self.losses, []
        return torch.stack(losses).tolist() if losses else []


def fit(
    model: Model,
    tasks: Sequence[TrainTask],
    schedule: Schedule,
    validate: Callable[[Model], Validation | None] = lambda _: None,
    report: Callable[[FitProgress], None] = lambda _: None,
    should_stop: Callable[[], bool] = lambda: False,
    checkpoint: Checkpoint | None = None,
    after_step: Callable[[], None] = lambda: None,
) -> FitResult:
    """Train until the schedule ends, or until told to stop. Returns the last model that was not clearly worse.

    The first task is the one whose steps are counted, whose loss is reported, and that a checkpoint holds.
    """
    average = deepcopy(model)
    states = [_TaskState(task, model, average) for task in tasks]
    main, interval = states[0], 1 / schedule.validations
    if checkpoint:
        main.steps = checkpoint.restore(model, main.optimiser)
    start = reported = may_validate = time.monotonic()
    progress = first_progress = main.steps / schedule.steps
    next_validation, validation_seconds, step_seconds = progress + interval, 0.5, 0.0
    best: FitResult | None = None
    lowest: Validation | None = None
    halfway: Validation | None = None
    loss, finished, diverged = math.nan, False, False
    while not finished:
        began, steps = time.monotonic(), main.steps
        for state in states:
            if state.steps <= steps * state.task.recipe.frequency:
                state.step(progress, steps)
        after_step()
        now = time.monotonic()
        by_clock = (now - start) / max(schedule.deadline - validation_seconds - start, 1e-3)
        progress = min(max(by_clock, main.steps / schedule.steps), 1)
        finished = progress >= 1 or should_stop()
        if finished or main.steps % schedule.sync_interval == 0:
            losses = [state.read_losses() for state in states]
            if diverged := not all(math.isfinite(value) for values in losses for value in values):
                break
            for value in losses[0]:
                loss = value if math.isnan(loss) else 0.9 * loss + 0.1 * value
        step_seconds += time.monotonic() - began
        if main.losses:
            continue
        left = (now - start) * (1 - progress) / (progress - first_progress) + validation_seconds
        left = max(min(schedule.deadline - now, left), 0)
        if checkpoint and progress < 1 and (finished or checkpoint.due):
            checkpoint.save(model, main.optimiser, main.steps)
        if finished or (next_validation <= progress <= 1 - interval / 2 and now >= may_validate):
            for state in states:
                if not state.task.recipe.averaged:
                    state.average(1)
            if diverged := not all(values.isfinite().all() for values in average.state_dict().values()):
                break
            result = validate(average)
            validation_seconds = time.monotonic() - now + 0.2
            next_validation, may_validate = progress + interval, now + validation_seconds / _VALIDATION_SHARE
            halfway = result if progress < 0.6 else halfway
            lowest = result if lowest is None or (result and result.error < lowest.error) else lowest
            if not (result and lowest and result.clearly_worse(lowest)):
                best = FitResult(deepcopy(average), result, main.steps)
            report(FitProgress(left, loss, result.pck if result else None))
        elif now - reported >= _REPORT_SECONDS:
            reported = now
            report(FitProgress(left, loss, None))
    model.zero_grad()
    if best is None:
        raise DivergedError
    return replace(best, steps=main.steps, seconds=step_seconds, diverged=diverged, halfway=halfway)
