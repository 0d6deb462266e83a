"""A whole model: the locator, and the pose network that a model name stands for."""

from collections.abc import Callable

from torch import nn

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

    def pyramids(self) -> list[Pyramid]:
        """The parts that have a backbone to pretrain."""
        return [module for module in self.modules() if isinstance(module, Pyramid)]
