"""CUDA graphs: a function's kernels are recorded once and then replayed, so that the card does not wait for Python."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

_CALLS_BEFORE_CAPTURE = 2
"""Recording costs several calls' time, which a shape that comes only once would never pay back."""
_KEPT_GRAPHS = 12

Array = np.ndarray[Any, Any]


class GraphedFunction[Result]:
    """Calls a function of tensors with arrays. On any device but CUDA, that is all it does.

    The function must not read values back from the card. Its result is overwritten by the next call.
    """

    def __init__(self, function: Callable[..., Result], device: str, record: bool = True) -> None:
        self._function = function
        self._device = device
        self._records = record and device == "cuda"
        self._calls: Counter[tuple[tuple[int, ...], ...]] = Counter()
        self._graphs: dict[tuple[tuple[int, ...], ...], tuple[torch.cuda.CUDAGraph, list[Tensor], Result]] = {}

    def __call__(self, *arrays: Array) -> Result:
        tensors, shapes = [torch.from_numpy(array) for array in arrays], tuple(array.shape for array in arrays)
        if shapes not in self._graphs:
            tensors = [tensor.to(self._device) for tensor in tensors]
            self._calls[shapes] += 1
            if not self._records or self._calls[shapes] <= _CALLS_BEFORE_CAPTURE:
                return self._function(*tensors)
            self._capture(shapes, tensors)
        else:
            for fixed, tensor in zip(self._graphs[shapes][1], tensors, strict=True):
                fixed.copy_(tensor.pin_memory(), non_blocking=True)
        graph, _, result = self._graphs[shapes]
        graph.replay()
        return result

    def clear(self) -> None:
        """Give the graphs' memory back."""
        self._graphs.clear()
        self._calls.clear()

    def _capture(self, shapes: tuple[tuple[int, ...], ...], inputs: list[Tensor]) -> None:
        if len(self._graphs) >= _KEPT_GRAPHS:
            self.clear()
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # libraries set themselves up for each stream, which must not be recorded
            self._function(*inputs)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = self._function(*inputs)
        self._graphs[shapes] = graph, inputs, result
