"""Turning a network's one definition, in torch, into a graph for OpenVINO. The weights stay outside, as inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import openvino
import torch
from torch import Tensor, nn

from core.learning.backends.graph_spec import GraphSpec
from core.nets.model import Model
from core.pose.models import TrainSettings


class _Call(nn.Module):
    """torch exports modules only. This one hides its network, whose own weights are not wanted."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self._function = function

    def forward(self, *inputs: Tensor) -> Any:
        return self._function(*inputs)


def export(spec: GraphSpec) -> openvino.Model:
    """The first input is the data. Each further one is named as a weight is in a model's file."""
    with torch.random.fork_rng([]):
        model = Model(TrainSettings(), spec.keypoints, spec.part == "locator", spec.part == "fusion", spec.backbone)
    network: Any = model.get_submodule(spec.part).eval()
    if spec.method == "decode":
        return _convert(lambda output: tuple(network.decode(output)), [torch.zeros(spec.shape)])
    if spec.method == "heat":
        return _convert(lambda output: network.heat(output), [torch.zeros(spec.shape)])
    weights = {name: value.clone() for name, value in network.state_dict().items() if value.is_floating_point()}
    pictures = spec.part != "fusion"

    def forward(data: Tensor, *values: Tensor) -> Tensor:
        data = data.permute(0, 3, 1, 2).float() if pictures else data
        return torch.func.functional_call(network, dict(zip(weights, values, strict=True)), data)

    data = torch.zeros(spec.shape, dtype=torch.uint8 if pictures else torch.float32)
    graph = _convert(forward, [data, *weights.values()])
    for parameter, name in zip(graph.get_parameters()[1:], weights, strict=True):
        parameter.set_friendly_name(f"{spec.part}.{name}")
    return graph


def _convert(function: Callable[..., Any], inputs: Sequence[Tensor]) -> openvino.Model:
    with torch.no_grad():
        graph = openvino.convert_model(torch.export.export(_Call(function), tuple(inputs)))
    graph.reshape({number: list(value.shape) for number, value in enumerate(inputs)})
    return graph
