"""A whole model: the pose network that the settings stand for, and what works before and after it."""

from pkgutil import resolve_name

from torch import nn

from core.nets.encoder import Encoder
from core.nets.interface import Network, PoseNetwork
from core.nets.pyramid import Pyramid
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.models import SMALL_BACKBONE, TrainSettings


def pose_network(settings: TrainSettings, keypoints: int, backbone: str = SMALL_BACKBONE) -> Network:
    network: type[PoseNetwork] = resolve_name(settings.spec.implementation)
    return network.from_settings(settings, keypoints, backbone)


class Model(nn.Module):
    """Stored weights are named after its parts: `locator` is the centroid detector, and `fusion` the refiner."""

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
        needs_locator = locates and self.pose.input == "crop"
        self.locator: Network | None = resolve_name(settings.spec.locator)() if needs_locator else None
        self.fusion = TemporalRefiner(keypoints) if fuses else None

    @property
    def offsets(self) -> tuple[int, ...]:
        """The frames that an answer depends on."""
        return (self.fusion or self.pose).offsets

    def encoders(self) -> list[Encoder]:
        """The frozen parts, whose weights are not stored with the model."""
        return [module for module in self.modules() if isinstance(module, Encoder)]

    def pyramids(self) -> list[Pyramid]:
        """The parts that have a backbone to pretrain."""
        return [module for module in self.modules() if isinstance(module, Pyramid)]
