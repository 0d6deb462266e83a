"""Running the default model on a CPU with OpenVINO, which needs no torch."""

import hashlib
import queue
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import openvino
from openvino import opset13 as ops

from core.errors import counted
from core.learning.backends.compiled_cache import compiled
from core.learning.backends.graph_cache import core, graph, readers
from core.learning.backends.graph_spec import GraphSpec
from core.learning.backends.interface import DecodedOutput, NetworkPart
from core.learning.hardware import cores
from core.pose.arrays import Floats, Image
from core.pose.models import CONTEXT_OFFSETS, Ranges

_MOST_THREADS = 8
"""More would only wait for the decoder and for Python's lock."""
_KEPT_SHAPES = 8

_Chain = list[openvino.InferRequest]
"""A network, then those that read its output."""


class OpenVinoBackend:
    """With `ranges`, convolutions run in 8-bit integers; else in bfloat16 where the CPU has it, unless `exact`."""

    batched = False

    def __init__(
        self, weights: Mapping[str, Floats], keypoints: int, backbone: str, ranges: Ranges, exact: bool = False
    ) -> None:
        self._weights, self._keypoints, self._backbone = weights, keypoints, backbone
        self._ranges = {} if exact else ranges
        self._digest = _digest(weights, self._ranges)
        native = "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._precision = "bf16" if native and not (exact or ranges) else "f32"
        parts = {name.partition(".")[0] for name in weights}
        self.locates, self.fuses = "locator" in parts, "fusion" in parts
        self.offsets: tuple[int, ...] = CONTEXT_OFFSETS if self.fuses else (0,)
        self.threads = min(cores(), _MOST_THREADS)
        self.precision = "int8" if self._ranges else self._precision
        self.description = f"CPU ({counted(self.threads, 'thread')}; OpenVINO, {self.precision})"
        self._idle: dict[tuple[GraphSpec, bool], queue.SimpleQueue[_Chain]] = defaultdict(queue.SimpleQueue)

    def run(self, part: NetworkPart, images: Sequence[Image], heat: bool = False) -> list[DecodedOutput]:
        return self._each(
            GraphSpec(part, "forward", (1, *images[0].shape), self._keypoints, self._backbone), images, heat
        )

    def fuse(self, tracks: Floats) -> Floats:
        spec = GraphSpec("fusion", "forward", (1, *tracks.shape[1:]), self._keypoints, self._backbone)
        return np.array([shift for (shift,) in self._each(spec, tracks, False)])

    def _each(self, spec: GraphSpec, inputs: Sequence[Image] | Floats, heat: bool) -> list[DecodedOutput]:
        rows = []
        with self._chain(spec, heat) as chain:
            given = chain[0].get_input_tensor().data
            results = [tensor.data for request in chain[1:] or chain for tensor in request.output_tensors]
            for data in inputs:
                given[0] = data
                for request in chain:
                    request.infer(share_outputs=True)
                rows.append(tuple(result[0].copy() for result in results))
        return rows

    @contextmanager
    def _chain(self, spec: GraphSpec, heat: bool) -> Iterator[_Chain]:
        """One that no other thread is using. Small networks run best whole on one core each."""
        if len(self._idle) > _KEPT_SHAPES and (spec, heat) not in self._idle:  # photographs come in every shape
            self._idle.clear()
        idle = self._idle[spec, heat]
        try:
            chain = idle.get_nowait()
        except queue.Empty:
            chain = self._compile(spec, heat)
        yield chain
        idle.put(chain)

    def _compile(self, spec: GraphSpec, heat: bool) -> _Chain:
        # Coordinates need every bit of float32.
        precision = "f32" if spec.part == "fusion" else self._precision
        chain = [compiled((spec, self._digest), precision, partial(self._with_weights, spec)).create_infer_request()]
        for reader in readers(spec, tuple(chain[0].get_output_tensor().shape), heat):
            chain.append(compiled(reader, "f32", partial(graph, reader)).create_infer_request())
            chain[-1].set_input_tensor(chain[0].get_output_tensor())
        return chain

    def _with_weights(self, spec: GraphSpec) -> openvino.Model:
        network = graph(spec)
        if self._ranges:
            _quantise(network, self._weights, self._ranges)
        for parameter in network.get_parameters()[1:]:
            parameter.output(0).replace(ops.constant(self._weights[parameter.get_friendly_name()]).output(0))
            network.remove_parameter(parameter)
        return network


def _digest(weights: Mapping[str, Floats], ranges: Ranges) -> str:
    """Of all that this module puts into a graph."""
    digest = hashlib.sha256(Path(__file__).read_bytes() + repr(sorted(ranges.items())).encode())
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return digest.hexdigest()


def _quantise(network: openvino.Model, weights: Mapping[str, Floats], ranges: Ranges) -> None:
    """Marks each convolution's input and kernel with their ranges, from which OpenVINO makes it an integer one."""
    for parameter in network.get_parameters()[1:]:
        if (name := parameter.get_friendly_name()) not in ranges:
            continue
        (kernel_input,) = parameter.output(0).get_target_inputs()
        data = kernel_input.get_node().input_value(0)
        if data.get_node().get_type_name() == "MaxPool":  # which then runs on bytes too
            data = data.get_node().input_value(0)
        if data.get_node().get_type_name() != "FakeQuantize":
            low, high = ranges[name]
            high = max(high, -low, 1e-6)
            users, rounded = data.get_target_inputs(), _rounded(data, -high * 128 / 127 if low < 0 else 0, high, 256)
            for user in users:
                user.replace_source_output(rounded)
        # Without VNNI, a CPU overflows where large inputs meet large weights, as they do in the first layer.
        levels = 127 if weights[name].shape[1] == 3 else 255
        largest = np.abs(weights[name]).max(axis=(1, 2, 3), keepdims=True).clip(min=1e-12)
        kernel_input.replace_source_output(_rounded(parameter.output(0), -largest, largest, levels))


def _rounded(values: openvino.Output, low: float | Floats, high: float | Floats, levels: int) -> openvino.Output:
    limits = [ops.constant(np.array(limit, np.float32)) for limit in (low, high, low, high)]
    return ops.fake_quantize(values, *limits, levels).output(0)
