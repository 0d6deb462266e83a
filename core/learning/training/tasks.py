"""What a network learns in each step: a batch, its loss, and the gradients."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from core.learning.backends.cuda_graphs import GraphedFunction
from core.learning.backends.device import Device
from core.learning.backends.memory import is_out_of_memory
from core.learning.data.batches import Batches
from core.learning.data.prefetch import Draw, Prefetcher
from core.nets.interface import Network, Targets
from core.nets.recipe import Recipe

_OFFSET_INTERVAL = 4


class TrainTask(Protocol):
    part: str
    """The name of its network within the model."""
    recipe: Recipe
    frequency: float
    """Its steps for each of the first task's."""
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
        frequency: float,
        batches: Batches,
        draw: Draw,
        device: Device,
        earlier_steps: int,
        warn: Callable[[str], None],
    ) -> None:
        self.part, self.recipe, self.frequency = part, recipe, frequency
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
