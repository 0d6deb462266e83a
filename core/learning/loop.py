"""The one training loop. Its schedule runs on the clock, so that it ends within the user's budget."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import torch

from core.errors import TleapError
from core.learning.batches import Batches
from core.learning.device import Device
from core.learning.validation import Validation
from core.nets.interface import Network
from core.nets.model import Model

_LEARNING_RATE = 3e-3
_RETRAINING_RATE = 6e-4
_WARM_UP_STEPS = 20
_DECAY = 0.7
"""The rate falls to zero over this last share of the time."""
_LOCATOR_SHARE = 0.16
"""Of the training time."""
_VALIDATIONS = 12
_VALIDATION_SHARE = 0.04
_REPORT_SECONDS = 0.5
_TOLERANCE = 1.05
"""A later model is preferred unless its validation error is this much higher: small sets are noisy."""


class Progress(NamedTuple):
    loss: float
    pck: float | None
    """Only just after a validation."""


@dataclass(frozen=True)
class Trained:
    model: Model
    validation: Validation | None
    steps: int


class _Learner:
    """One network with its optimiser, and a running average of its weights."""

    def __init__(self, network: Network, average: Network, share: float, rate: float) -> None:
        self.network = network.train()
        self.share = share
        self.seconds = 0.0
        self.steps = 0
        self._rate = rate
        self._pairs = [
            (kept, live)
            for kept, live in zip(average.state_dict().values(), network.state_dict().values(), strict=True)
            if kept.is_floating_point()
        ]
        trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._optimiser = torch.optim.AdamW(trainable, rate, betas=(0.9, 0.99), weight_decay=0.05, fused=True)

    def step(self, batches: Batches, device: Device, progress: float) -> float:
        began = time.monotonic()
        self.steps += 1
        for group in self._optimiser.param_groups:
            group["lr"] = self._rate * min(self.steps / _WARM_UP_STEPS, 1) * min(1, (1 - progress) / _DECAY)
        images, targets = batches.draw(self.network, device.kind)
        loss = self.network.loss(device.run(self.network, images), targets)
        if not math.isfinite(value := loss.item()):
            raise FloatingPointError
        loss.backward()
        self._optimiser.step()
        self._optimiser.zero_grad()
        if self.steps % 4 == 0 or self.steps < 4:
            # The average spans about the last twentieth of the steps so far.
            weight = min(1, 80 / self.steps)
            for kept, live in self._pairs:
                kept.lerp_(live, weight)
        self.seconds += time.monotonic() - began
        return value


def fit(
    model: Model,
    batches: Batches,
    device: Device,
    validate: Callable[[Model], Validation | None],
    deadline: float,
    retraining: bool,
    report: Callable[[Progress], None],
    should_stop: Callable[[], bool],
) -> Trained:
    """Train until `deadline`, on the monotonic clock, or until told to stop. Returns the best model."""
    model = model.to(device.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = deepcopy(model)
    rate = _RETRAINING_RATE if retraining else _LEARNING_RATE
    locator = _Learner(model.locator, average.locator, _LOCATOR_SHARE, rate)
    pose = _Learner(model.pose, average.pose, 1 - _LOCATOR_SHARE, rate)
    start = reported = time.monotonic()
    interval = (deadline - start) / _VALIDATIONS
    next_check, checking = start + interval, 0.5
    best: Trained | None = None
    lowest, loss, finished = math.inf, math.nan, False
    while not finished:
        learner = min(pose, locator, key=lambda learner: learner.seconds / learner.share)
        progress = min((time.monotonic() - start) / max(deadline - checking - start, 1e-3), 1)
        try:
            value = learner.step(batches, device, progress)
        except FloatingPointError:
            if best:
                break
            raise TleapError("Training failed: the loss is no longer a number. Try again.") from None
        if learner is pose:
            loss = value if math.isnan(loss) else 0.9 * loss + 0.1 * value
        now = time.monotonic()
        finished = progress >= 1 or should_stop()
        if finished or next_check <= now <= deadline - interval / 2:
            result = validate(average)
            checking = time.monotonic() - now + 0.2
            next_check = now + max(interval, checking / _VALIDATION_SHARE)
            lowest = min(lowest, result.error) if result else lowest
            if result is None or result.error <= _TOLERANCE * lowest:
                best = Trained(deepcopy(average), result, pose.steps)
            report(Progress(loss, result.pck if result else None))
        elif now - reported >= _REPORT_SECONDS:
            reported = now
            report(Progress(loss, None))
    assert best is not None
    return best
