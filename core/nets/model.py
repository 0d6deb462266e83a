"""A whole model: the locator, and the pose network that a model name stands for."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from core.nets.heatmap import HeatmapNet
from core.nets.interface import Network
from core.nets.locator import Locator
from core.nets.pyramid import Pyramid

_POSE_NETWORKS: dict[str, Callable[[int], Network]] = {"fast": HeatmapNet}


class Model(nn.Module):
    def __init__(self, name: str, keypoints: int) -> None:
        super().__init__()
        self.locator: Network = Locator()
        self.pose = _POSE_NETWORKS[name](keypoints)

    def load_backbones(self, weights: Mapping[str, Tensor]) -> None:
        for module in self.modules():
            if isinstance(module, Pyramid):
                module.load_backbone(weights)
