"""Running a model in torch: on a GPU, while it trains, and for the papers' networks."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from core.learning.backends.cuda_graphs import GraphedFunction
from core.learning.backends.device import Device
from core.learning.backends.interface import DecodedOutput, NetworkPart
from core.learning.backends.memory import is_out_of_memory
from core.nets.model import Model
from core.pose.arrays import Floats, Image

_BATCH_PIXELS, _GPU_BATCH_PIXELS = 1 << 19, 1 << 22
_GPU_THREADS = 3
"""While one waits for the GPU, the others cut crops."""


class TorchBackend:
    """With `graphs`, a CUDA card replays recorded kernels. That pays for a backend that is used for long."""

    batched = True

    def __init__(self, model: Model, device: Device, graphs: bool = False) -> None:
        self._model = model.to(device.kind, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._device = device
        self._pixels = _GPU_BATCH_PIXELS if device.large_batches else _BATCH_PIXELS
        self.description, self.offsets = device.description, model.offsets
        self.locates, self.fuses = model.locator is not None, model.fusion is not None
        self.threads = _GPU_THREADS if device.loaders else 1
        self._lock = threading.Lock()  # MPS crashes if two threads use it at once, and a graph has one set of inputs
        self._graphs = graphs and device.kind == "cuda"
        self._functions: dict[tuple[str, bool], GraphedFunction[list[Tensor]]] = {}

    def run(self, part: NetworkPart, images: Sequence[Image], heat: bool = False) -> list[DecodedOutput]:
        rows: list[DecodedOutput] = []
        while len(rows) < len(images):
            area = images[0].shape[0] * images[0].shape[1]
            batch = images[len(rows) : len(rows) + max(self._pixels // area, 1)]
            try:
                rows += zip(*self._call(part, heat, np.asarray(batch)), strict=True)
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self._pixels = len(batch) // 2 * area
                self._functions.clear()
        return rows

    def fuse(self, tracks: Floats) -> Floats:
        return self._call("fusion", False, tracks)[0]

    @torch.inference_mode()
    def _call(self, part: str, heat: bool, batch: Image | Floats) -> list[Floats]:
        count = len(batch)
        if self._graphs:  # each size of batch needs a graph of its own
            batch = batch[np.arange(1 << (count - 1).bit_length()).clip(max=count - 1)]
        with self._lock:
            if (part, heat) not in self._functions:
                function = partial(self._forward, part, heat)
                self._functions[part, heat] = GraphedFunction(function, self._device.kind, self._graphs)
            columns = [values[:count].cpu().numpy() for values in self._functions[part, heat](batch)]
            if self._device.precision != torch.float16 or all(np.isfinite(values).all() for values in columns):
                return columns
            self._device = replace(self._device, precision=torch.float32)  # some cards give NaN in float16
            self._functions.clear()
        return self._call(part, heat, batch[:count])

    def _forward(self, part: str, heat: bool, batch: Tensor) -> list[Tensor]:
        network = getattr(self._model, part)
        if part == "fusion":
            return [network(batch)]
        output = self._device.run(network, batch)
        return [*network.decode(output), network.heat(output)] if heat else list(network.decode(output))
