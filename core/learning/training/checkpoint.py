"""Where a long run has got to, so that it can go on after an interruption."""

import time
from collections import defaultdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from core.errors import TleapError
from core.project.atomic_write import atomic_write

_EVERY_SECONDS = 60


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved = time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved > _EVERY_SECONDS

    def save(self, model: nn.Module, optimiser: torch.optim.Optimizer, steps: int) -> None:
        tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
        for number, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": value for name, value in state.items()}
        tensors["loop/steps"] = torch.tensor(steps)
        with atomic_write(self._path) as draft:
            save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, draft)
        self._saved = time.monotonic()

    def restore(self, model: nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """Returns the steps already taken."""
        if not self._path.exists():
            return 0
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            for path, value in load_file(self._path).items():
                part, name = path.split("/")
                parts[part][name] = value
            model.load_state_dict(parts.pop("model"))
            steps = int(parts.pop("loop")["steps"])
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise TleapError(f"{self._path}: the checkpoint is damaged. Delete it to start this run again.") from error
        parameters = optimiser.param_groups[0]["params"]
        # A fused optimiser reads its state as if it lay in memory just as the parameter does.
        state = {
            int(number): {
                name: torch.empty_like(parameters[int(number)]).copy_(value) if value.ndim else value
                for name, value in values.items()
            }
            for number, values in parts.items()
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return steps

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
