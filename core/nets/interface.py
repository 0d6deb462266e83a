"""What the training loop and the prediction pipeline ask of a network.

Images are (batch, 3, height, width) RGB floats from 0 to 255. A network with several `offsets` gets 3
channels for each. Coordinates are pixels of those images, with (0, 0) at the first pixel's top-left corner.
"""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor, nn

from core.nets.recipe import Recipe, RecipeInputs
from core.pose.models import TrainSettings


class Targets[Array](NamedTuple):
    """For a pose network, a row for each keypoint. For the locator, a row for each animal."""

    xy: Array
    """(batch, rows, 2)."""
    present: Array
    """(batch, rows): teach this position."""
    absent: Array
    """(batch, rows): teach "not in this picture". A row that is neither gives no loss."""
    size: Array
    """(batch, rows): the animal's size."""
    certain: Array
    """(batch,): no unlabelled animal can be in the picture."""


class Peaks(NamedTuple):
    """From a pose network, a row for each keypoint. From the locator, a vote for each place in its map."""

    xy: Tensor
    confidence: Tensor
    extra: Tensor
    """From a pose network, the chance that the point is in the picture. From the locator, the size."""


class Network(nn.Module, ABC):
    input: Literal["frame", "crop"]
    offsets: tuple[int, ...] = (0,)
    """The frames that it is given, counted from the one that it answers for."""

    @staticmethod
    @abstractmethod
    def recipe(inputs: RecipeInputs) -> Recipe: ...

    @abstractmethod
    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor: ...

    @abstractmethod
    def decode(self, output: Tensor) -> Peaks: ...

    @abstractmethod
    def heat(self, output: Tensor) -> Tensor:
        """(batch, maps, height, width), spanning the image: how much the network believes in each place."""


class PoseNetwork(Network):
    """One of `core.pose.networks.NETWORKS`."""

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self: ...


def cell_centres(output: Tensor, stride: int) -> Tensor:
    """(cells, 2): the x and y of each place in an output map, row by row."""
    height, width = output.shape[2:]
    y, x = torch.meshgrid(*(torch.arange(n, device=output.device) for n in (height, width)), indexing="ij")
    return (torch.stack([x, y], dim=-1).flatten(0, 1) + 0.5) * stride


def scaled(channels: int, width: float) -> int:
    """A published number of channels, for a network of this share of the published width."""
    return max(round(channels * width), 1)
