"""The one training loop. Its schedule runs on the clock, so that it ends within the user's budget, or on steps."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from core.errors import TleapError
from core.learning.backends.memory import is_out_of_memory
from core.learning.training.checkpoint import Checkpoint
from core.learning.training.recipes import Recipe
from core.learning.training.validation import Validation
from core.nets.model import Model

_VALIDATION_SHARE = 0.04
_REPORT_SECONDS = 0.5


class DivergedError(TleapError):
    def __init__(self) -> None:
        super().__init__(
            "Training failed, because the loss stopped being a number. Your labels and models are safe. "
            "Train a new model instead of retraining, or use another seed."
        )


class TrainingProgress(NamedTuple):
    seconds_left: float
    loss: float
    pck: float | None
    """Only just after a validation."""


@dataclass(frozen=True)
class TrainTask:
    """What one part of a model learns."""

    part: str
    recipe: Recipe
    loss: Callable[[int], Tensor]
    """On a new batch, given the steps that the first lesson has taken."""
    share: float = 1
    """Of the time, against the other lessons."""
    shrink: Callable[[], bool] = lambda: False
    """Makes the batches smaller, if it can."""
    scaler: torch.amp.GradScaler | None = None
    """For float16, in which small gradients would vanish."""


@dataclass(frozen=True)
class Schedule:
    """Training ends at the deadline, on the monotonic clock, or after so many steps of the first lesson."""

    deadline: float = math.inf
    steps: int | None = None
    validations: int = 12


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    validation: Validation | None
    steps: int
    seconds: float = 0
    """Spent in steps."""
    diverged: bool = False
    """The loss stopped being a number, so this is the best model from before that."""


class _TaskState:
    """One lesson with its optimiser, and the copy of its weights that is kept."""

    def __init__(self, task: TrainTask, model: Model, average: Model) -> None:
        self.task = task
        self.seconds = 0.0
        self.steps = 0
        network = model.get_submodule(task.part).train()
        pairs = zip(average.get_submodule(task.part).state_dict().values(), network.state_dict().values(), strict=True)
        self._kept, self._live = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)
        self.optimiser = task.recipe.optimiser([value for value in network.parameters() if value.requires_grad])

    def step(self, progress: float, main_steps: int) -> float:
        began = time.monotonic()
        self.steps += 1
        for group in self.optimiser.param_groups:
            group["lr"] = self.task.recipe.rate(progress, self.steps)
        while (value := self._descend(main_steps)) is None:
            torch.cuda.empty_cache()
            if not self.task.shrink():
                raise MemoryError
        if self.task.recipe.averaged and (self.steps % 4 == 0 or self.steps < 4):
            self.keep(min(1, 80 / self.steps))  # spans about the last twentieth of the steps so far
        self.seconds += time.monotonic() - began
        return value

    def _descend(self, main_steps: int) -> float | None:
        """The loss; None if memory ran out. Returning frees the step's tensors, which an exception holds on to."""
        try:
            loss, scaler = self.task.loss(main_steps), self.task.scaler
            (scaler.scale(loss) if scaler else loss).backward()
            value = loss.item()  # only now, since asking makes a GPU finish its queue
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None
        else:
            if scaler:
                scaler.step(self.optimiser)
                scaler.update()
            else:
                self.optimiser.step()
            return value
        finally:
            self.optimiser.zero_grad()

    def keep(self, weight: float) -> None:
        torch._foreach_lerp_(self._kept, self._live, weight)  # what torch's own AveragedModel calls


def fit(
    model: Model,
    tasks: Sequence[TrainTask],
    schedule: Schedule,
    validate: Callable[[Model], Validation | None],
    report: Callable[[TrainingProgress], None],
    should_stop: Callable[[], bool],
    checkpoint: Checkpoint | None = None,
    took: Callable[[float], None] = lambda _: None,
) -> TrainingResult:
    """Train until the schedule ends, or until told to stop. Returns the last model that was not clearly worse.

    The first lesson is the one whose loss is reported, whose steps are timed for `took`, and that a checkpoint holds.
    """
    average = deepcopy(model)
    states = [_TaskState(task, model, average) for task in tasks]
    main, interval = states[0], 1 / schedule.validations
    if checkpoint:
        main.steps = checkpoint.restore(model, main.optimiser)
    start = reported = rested = time.monotonic()
    steps, checking = schedule.steps or math.inf, 0.5
    began_at = main.steps / steps
    next_check = began_at + interval
    best: TrainingResult | None = None
    lowest: Validation | None = None
    loss, progress, finished = math.nan, began_at, False
    while not finished:
        state = min(states, key=lambda state: state.seconds / state.task.share)
        before = state.seconds
        if diverged := not math.isfinite(value := state.step(progress, main.steps)):
            break
        if state is main:
            loss = value if math.isnan(loss) else 0.9 * loss + 0.1 * value
            took(state.seconds - before)
        now = time.monotonic()
        progress = min(max((now - start) / max(schedule.deadline - checking - start, 1e-3), main.steps / steps), 1)
        left = max(min(schedule.deadline - now, (now - start) * (1 - progress) / (progress - began_at) + checking), 0)
        finished = progress >= 1 or should_stop()
        if checkpoint and progress < 1 and (finished or checkpoint.due):
            checkpoint.save(model, main.optimiser, main.steps)
        if finished or (next_check <= progress <= 1 - interval / 2 and now >= rested):
            for plain in (other for other in states if not other.task.recipe.averaged):
                plain.keep(1)
            if diverged := not all(values.isfinite().all() for values in average.state_dict().values()):
                break
            result = validate(average)
            checking = time.monotonic() - now + 0.2
            next_check, rested = progress + interval, now + checking / _VALIDATION_SHARE
            lowest = result if lowest is None or (result and result.error < lowest.error) else lowest
            if not (result and lowest and result.clearly_worse(lowest)):
                best = TrainingResult(deepcopy(average), result, main.steps)
            report(TrainingProgress(left, loss, result.pck if result else None))
        elif now - reported >= _REPORT_SECONDS:
            reported = now
            report(TrainingProgress(left, loss, None))
    if best is None:
        raise DivergedError
    return replace(best, seconds=sum(state.seconds for state in states), diverged=diverged)
