"""A whole model: the pose network that the settings stand for, and what works before and after it."""

from torch import nn

from core.nets.aspp_unet import AsppUnet
from core.nets.centroid import CentroidDetector
from core.nets.heatmap import HeatmapNet
from core.nets.interface import Network
from core.nets.leap import LeapNet
from core.nets.pyramid import Pyramid
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.models import SMALL_BACKBONE, TrainSettings


def pose_network(settings: TrainSettings, keypoints: int, backbone: str = SMALL_BACKBONE) -> Network:
    match settings.model:
        case "leap":
            return LeapNet(keypoints, settings.depth, None, settings.width)
        case "t-leap":
            return LeapNet(keypoints, settings.depth, settings.frames, settings.width)
        case "aspp-unet":
            return AsppUnet(keypoints, settings.aspp_block, settings.aspp_rates, settings.skips, settings.width)
    return HeatmapNet(keypoints, backbone)


class Model(nn.Module):
    def __init__(
        self,
        settings: TrainSettings,
        keypoints: int,
        locates: bool = True,
        fuses: bool = False,
        backbone: str = SMALL_BACKBONE,
    ) -> None:
        """Without `locates`, a network that takes crops must be told where to cut them."""
        super().__init__()
        self.backbone = backbone
        self.pose = pose_network(settings, keypoints, backbone)
        self.locator: Network | None = CentroidDetector() if locates and self.pose.input == "crop" else None
        self.fusion = TemporalRefiner(keypoints) if fuses else None

    @property
    def offsets(self) -> tuple[int, ...]:
        """The frames that an answer depends on."""
        return (self.fusion or self.pose).offsets

    def pyramids(self) -> list[Pyramid]:
        """The parts that have a backbone to pretrain."""
        return [module for module in self.modules() if isinstance(module, Pyramid)]
