"""What the pose network and the locator learn in each step."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import torch
from torch import Tensor

from core.learning.backends.device import Device
from core.learning.data.batches import Batch, Batches
from core.learning.data.prefetch import Prefetcher
from core.learning.training import recipes
from core.learning.training.loop import TrainTask
from core.nets.interface import Network, Targets

_LOCATOR_SHARE = 0.16
_OFFSET_INTERVAL = 4


@dataclass(frozen=True)
class TaskFactory:
    batches: Batches
    device: Device
    pool: Executor
    age: int
    """The steps that the model's ancestors took."""
    warn: Callable[[str], None]

    def pose(self, network: Network, recipe: recipes.Recipe) -> TrainTask:
        return self._task("pose", network, recipe, Batches.crops, 1 - _LOCATOR_SHARE)

    def locator(self, network: Network, recipe: recipes.Recipe) -> TrainTask:
        return self._task("locator", network, recipe, Batches.scenes, _LOCATOR_SHARE)

    def _task(
        self,
        part: str,
        network: Network,
        recipe: recipes.Recipe,
        draw: Callable[[Batches, recipes.Recipe], Batch],
        share: float,
    ) -> TrainTask:
        device = self.device
        prefetcher = Prefetcher(self.batches, draw, recipe, self.pool, device.loaders)

        def loss(steps: int) -> Tensor:
            images, targets, to_frame = prefetcher.next(self.age + steps)
            output = device.run(network, images)
            if recipe.learns_offset and steps % _OFFSET_INTERVAL == 0:
                misses = targets.xy - network.decode(output.detach()).xy.cpu()
                self.batches.offset.note(misses.numpy(), targets.present.numpy(), to_frame)
            return network.loss(output, Targets(*(column.to(device.kind) for column in targets)))

        def shrink() -> bool:
            if size := prefetcher.shrink():
                self.warn(f"Memory ran out, so training goes on with batches of {size}.")
            return size > 0

        scaler = torch.amp.GradScaler(device.kind) if device.precision == torch.float16 else None
        return TrainTask(part, recipe, loss, share, shrink, scaler)
