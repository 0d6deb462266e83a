"""The starter: small heads on a frozen encoder, one to find the animals and one for their keypoints."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import torch
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from core.nets import encoder
from core.nets.centroid import CentroidNetwork
from core.nets.encoder import Encoder, EncoderNetwork
from core.nets.heatmap import HeatmapNetwork
from core.nets.pyramid import output_layer
from core.nets.recipe import GPU_BATCH, Augmentation, Recipe, RecipeInputs, adamw_recipe
from core.pose.models import TrainSettings
from core.pose.networks import PATCH

_WIDTH, _FINE_WIDTH, _LOCATOR_WIDTH = 128, 48, 64
_DROPOUT = 0.1
_RATE = 1.5e-3
_ANIMALS_TO_REFINE, _ANIMALS_TO_LEARN = 15, 4
"""With fewer labelled animals the rate is lower, or the head would learn them by heart and forget the rest. It is far
lower where the head knows all the keypoints already."""
_RETAINED, _FEW_ANIMALS = 0.4, 50
_LOCATOR_FREQUENCY = 0.25
_CPU_BATCH, _CPU_REUSE = 8, 8
"""On a CPU, encoding a sample costs as much as five steps of the head on it."""


class StarterNet(EncoderNetwork, HeatmapNetwork):
    stride, sigma = PATCH // 2, 4.5

    def __init__(self, keypoints: int) -> None:
        super().__init__(keypoints)
        self.encoder = Encoder()
        blocks = [block(_WIDTH) for block in (_Convolution, _Attention, _Convolution, _Attention, _Convolution)]
        finer = nn.Sequential(
            nn.Conv2d(_WIDTH, 4 * _FINE_WIDTH, 1),
            nn.PixelShuffle(2),
            nn.GELU(),
            nn.Conv2d(_FINE_WIDTH, _FINE_WIDTH, 3, padding=1),
            nn.GELU(),
        )
        self.head = _Head(_WIDTH, blocks, finer, _FINE_WIDTH, 3 * keypoints, keypoints)

    @classmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self:
        return cls(keypoints)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        top = inputs.config.view == "top"
        changes = {"zoom": 0.2, "shift": 0.07 if top else 0.04, "stretch": 0.08, "elastic": 0.06 if top else 0}
        return _recipe(inputs, replace(inputs.augmentation, backgrounds=0.05, **changes))  # type: ignore[arg-type]


class StarterCentroidDetector(EncoderNetwork, CentroidNetwork):
    stride = PATCH

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        blocks = [block(_LOCATOR_WIDTH) for block in (_Convolution, _Attention, _Convolution)]
        self.head = _Head(_LOCATOR_WIDTH, blocks, nn.Identity(), _LOCATOR_WIDTH, outputs=4, scores=1)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        return replace(_recipe(inputs, replace(inputs.augmentation, zoom=0.5)), frequency=_LOCATOR_FREQUENCY)


def _recipe(inputs: RecipeInputs, augmentation: Augmentation) -> Recipe:
    """The encoder sees past most occluders as it is, so few are drawn."""
    augmentation = replace(augmentation, occluded=0.3 * augmentation.occluded)
    rate = _RATE * min(inputs.animals / (_ANIMALS_TO_REFINE if inputs.fine_tuning else _ANIMALS_TO_LEARN), 1)
    batch, reuse = (GPU_BATCH, 1) if inputs.large_batches else (_CPU_BATCH, _CPU_REUSE)
    retained = _RETAINED if inputs.fine_tuning and inputs.animals <= _FEW_ANIMALS else 0
    return replace(adamw_recipe(rate, batch, augmentation), reuse=reuse, retained=retained)


class _Head(nn.Module):
    """From the encoder's features to maps. The first `scores` of the outputs are logits, which start out low."""

    def __init__(
        self, width: int, blocks: Sequence[nn.Module], finish: nn.Module, last_width: int, outputs: int, scores: int
    ) -> None:
        super().__init__()
        self.project = nn.Linear(len(encoder.LAYERS) * encoder.WIDTH, width)
        self.place = nn.Linear(3, width, bias=False)
        self.drop = nn.Dropout2d(_DROPOUT)
        self.blocks = nn.Sequential(*blocks)
        self.norm, self.finish = nn.LayerNorm(width), finish
        self.out = output_layer(last_width, outputs, scores)

    def forward(self, features: Tensor) -> Tensor:
        # Where each cell lies, since a crop's pose belongs to the animal at its centre.
        sides = (torch.linspace(-1, 1, side, device=features.device) for side in features.shape[1:3])
        y, x = torch.meshgrid(*sides, indexing="ij")
        cells = self.project(features) + self.place(torch.stack([x, y, x * x + y * y], dim=-1))
        cells = self.drop(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.out(self.finish(self.norm(self.blocks(cells)).permute(0, 3, 1, 2))).float()


class _Convolution(nn.Module):
    """A residual block on (batch, height, width, channels), as is the next."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.GELU(), nn.Conv2d(width, width, 1))

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.layers(self.norm(cells).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class _Attention(nn.Module):
    """Whether a leg is a left or a right one depends on where the head is, which may be far away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = Block(width, width // 32, mlp_ratio=2)

    def forward(self, cells: Tensor) -> Tensor:
        return self.block(cells.flatten(1, 2)).view(cells.shape)
