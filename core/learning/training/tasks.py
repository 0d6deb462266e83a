"""What a network learns in each step: a batch, its loss, and the gradients."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from core.learning.backends.cuda_graphs import GraphedFunction
from core.learning.backends.device import Device
from core.learning.backends.memory import is_out_of_memory
from core.learning.data.batches import Batches
from core.learning.data.prefetch import Draw, Prefetcher
from core.nets.encoder import EncoderNetwork
from core.nets.interface import Network, Targets
from core.nets.recipe import Recipe

_OFFSET_INTERVAL = 4
_REPLAY_SAMPLES = 384


class TrainTask(Protocol):
    part: str
    """The name of its network within the model."""
    recipe: Recipe
    scaler: torch.amp.GradScaler | None
    """For float16, in which small gradients would vanish."""

    def backward(self, steps: int) -> Tensor:
        """Put a new batch's gradients on the network and return its loss. `steps` are those of the first task."""


class ImageTask:
    """For the pose network or the centroid detector. Close it to end its loaders."""

    def __init__(
        self,
        part: str,
        network: Network,
        recipe: Recipe,
        batches: Batches,
        draw: Draw,
        device: Device,
        earlier_steps: int,
        warn: Callable[[str], None],
    ) -> None:
        self.part, self.recipe = part, recipe
        self.scaler = torch.amp.GradScaler(device.kind) if device.precision == torch.float16 else None
        self._network, self._device, self._offset = network, device, batches.offset
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._earlier_steps, self._warn = earlier_steps, warn
        self._prefetcher = Prefetcher(batches, draw, recipe.batch, device.loaders)
        self._step = GraphedFunction(self._gradients, device.kind)

    def close(self) -> None:
        self._prefetcher.close()
        self._step.clear()

    def backward(self, steps: int) -> Tensor:
        """Where memory runs out, the batch is halved until it fits."""
        while (loss := self._try_batch(steps)) is None:
            self._step.clear()
            torch.cuda.empty_cache()
            self._prefetcher.halve()
            if not self._prefetcher.size:
                raise MemoryError
            self._warn(f"Memory ran out, so training goes on with batches of {self._prefetcher.size}.")
        return loss

    def _try_batch(self, steps: int) -> Tensor | None:
        """None if memory ran out. Returning frees the step's tensors, which an exception would hold on to."""
        try:
            images, targets, to_frame = self._prefetcher.next(
                self.recipe.augmentation.at_step(self._earlier_steps + steps)
            )
            loss, output, gradients = self._step(images, *targets)
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        if self.recipe.learns_offset and steps % (_OFFSET_INTERVAL * self._device.sync_interval) == 0:
            self._offset.note(targets.xy - self._network.decode(output).xy.cpu().numpy(), targets.present, to_frame)
        return loss.clone()

    def _gradients(self, images: Tensor, *targets: Tensor) -> tuple[Tensor, Tensor, list[Tensor | None]]:
        self._network.zero_grad()
        output = self._device.run(self._network, images)
        loss = self._network.loss(output, Targets(*targets))
        (self.scaler.scale(loss) if self.scaler else loss).backward()
        return loss.detach(), output.detach(), [parameter.grad for parameter in self._parameters]


class ReplayTask:
    """For a head on a frozen encoder, which is most of the cost. Each sample is encoded once and used often."""

    scaler: torch.amp.GradScaler | None = None

    def __init__(
        self, part: str, network: EncoderNetwork, recipe: Recipe, batches: Batches, draw: Draw, device: Device
    ) -> None:
        self.part, self.recipe = part, recipe
        self._network, self._batches, self._draw, self._device = network, batches, draw, device
        self._recent: deque[tuple[Tensor, ...]] = deque(maxlen=_REPLAY_SAMPLES)
        self._steps = 0

    def close(self) -> None:
        self._recent.clear()

    def backward(self, steps: int) -> Tensor:
        if self._steps % self.recipe.reuse == 0 or self._steps < 3:  # the first steps must not share one batch
            images, targets, _ = self._draw(self._batches, self.recipe.batch, self.recipe.augmentation)
            pictures, *columns = (torch.from_numpy(array).to(self._device.kind) for array in (images, *targets))
            self._recent += zip(self._device.run(self._network.encoder, pictures).half(), *columns, strict=True)
        self._steps += 1
        chosen = [self._recent[n] for n in torch.randperm(len(self._recent))[: self.recipe.batch].tolist()]
        features, *columns = map(torch.stack, zip(*chosen, strict=True))
        self._network.zero_grad()
        with self._device.autocast():
            output = self._network.head(features.float())
        loss = self._network.loss(output, Targets(*columns))
        loss.backward()
        return loss.detach()
