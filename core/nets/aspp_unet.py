"""The mouse paper's network: a residual encoder with ASPP in one block, and a decoder with skip fusion."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import torch
from torch import Tensor, nn

from core.nets.heatmap import HeatmapNetwork, pose_augmentation
from core.nets.interface import scaled
from core.nets.recipe import Recipe, RecipeInputs, adamw_recipe
from core.pose.models import TrainSettings
from core.pose.networks import ASPP_MULTIPLE

UNITS = (3, 4, 6, 3)
_WIDTHS = (64, 128, 256, 512)
_EXPANSION = 4
_DECODER = (256, 128)
_PRIOR_LOGIT = -7.0
_PATCH_ANIMALS = 1.4
"""The side of a training patch, in animal sizes."""
_MOSAIC = 4, 3
"""Patches across and down in one training picture."""


class AsppUnet(HeatmapNetwork):
    """`aspp_block` counts from 1; with 0, no block has ASPP."""

    input = "frame"
    stride, sigma = 8, 4.0

    def __init__(
        self,
        keypoints: int,
        aspp_block: int = 2,
        rates: Sequence[int] = (1, 2, 4),
        skips: bool = True,
        width: float = 1,
    ) -> None:
        super().__init__(keypoints)
        widths, decoder = ([scaled(channels, width) for channels in part] for part in (_WIDTHS, _DECODER))
        self.stem = nn.Sequential(_conv(3, widths[0], 7, stride=2), nn.MaxPool2d(3, 2, 1))
        self.blocks, inputs = nn.ModuleList(), widths[0]
        for number, (units, inner) in enumerate(zip(UNITS, widths, strict=True), 1):
            block, used = nn.Sequential(), rates if number == aspp_block else ()
            for unit in range(units):
                block.append(_Unit(inputs, inner, 2 if number > 1 and unit == 0 else 1, used))
                inputs = _EXPANSION * inner
            self.blocks.append(block)
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(a, b, 3, 2, 1, 1) for a, b in zip((inputs, decoder[0]), decoder, strict=True)
        )
        shallow = zip((widths[2], widths[1]), decoder, strict=True) if skips else ()
        self.skips = nn.ModuleList(nn.Conv2d(_EXPANSION * a, b, 1) for a, b in shallow)
        self.classes = nn.Conv2d(decoder[-1], keypoints, 1)
        self.classes.bias = nn.Parameter(torch.full((keypoints,), _PRIOR_LOGIT))
        self.offset = nn.Conv2d(decoder[-1], 2 * keypoints, 1)

    @classmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self:
        return cls(keypoints, settings.aspp_block, settings.aspp_rates, settings.skips, settings.channel_share)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        side = ASPP_MULTIPLE * max(round(_PATCH_ANIMALS * inputs.config.animal_pixels / ASPP_MULTIPLE), 2)
        augmentation = replace(pose_augmentation(inputs), patch=side, shift=0.12, backgrounds=0.3)
        recipe = adamw_recipe(inputs.peak_rate, math.prod(_MOSAIC) * (3 if inputs.large_batches else 1), augmentation)
        return replace(recipe, learns_offset=inputs.config.view == "top")

    def forward(self, images: Tensor) -> Tensor:
        """Training sets its patches side by side. Alone, they would teach the deep layers to lean on the padding."""
        tones = ((images + 8).log() - 4.6) / 0.7
        (across, down), (count, _, height, width) = _MOSAIC, images.shape
        if not self.training or count % (across * down):
            return self.maps(tones)
        tiles = tones.permute(0, 2, 3, 1).reshape(-1, down, across, height, width, 3).transpose(2, 3)
        maps = self.maps(tiles.reshape(-1, down * height, across * width, 3).permute(0, 3, 1, 2))
        return maps.unflatten(3, (across, -1)).unflatten(2, (down, -1)).permute(0, 2, 4, 1, 3, 5).flatten(0, 2)

    def maps(self, images: Tensor) -> Tensor:
        """For each keypoint a logit, then each one's offset in x, and in y."""
        features = [self.stem(images)]
        for block in self.blocks:
            features.append(block(features[-1]))
        merged = features.pop()
        for level, up in enumerate(self.up):
            merged, shallow = up(merged), features.pop()
            merged = (merged + self.skips[level](shallow) if self.skips else merged).relu()
        return torch.cat([self.classes(merged), self.offset(merged)], dim=1).float()


class _Unit(nn.Module):
    """A bottleneck unit. With `rates`, ASPP takes the place of its 3x3 convolution."""

    def __init__(self, inputs: int, inner: int, stride: int, rates: Sequence[int]) -> None:
        super().__init__()
        outputs = _EXPANSION * inner
        middle = _Aspp(inner, stride, rates) if rates else _conv(inner, inner, 3, stride)
        self.branch = nn.Sequential(_conv(inputs, inner, 1), middle, _conv(inner, outputs, 1, relu=False))
        nn.init.zeros_(self.branch.get_parameter("2.1.weight"))  # each unit starts as its shortcut
        changes = inputs != outputs or stride > 1
        self.shortcut = _conv(inputs, outputs, 1, stride, relu=False) if changes else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return (self.branch(features) + self.shortcut(features)).relu_()


class _Aspp(nn.Module):
    def __init__(self, channels: int, stride: int, rates: Sequence[int]) -> None:
        super().__init__()
        dilated = (_conv(channels, channels, 3, stride, rate) for rate in rates)
        self.branches = nn.ModuleList([_conv(channels, channels, 1, stride), *dilated])
        self.overall = nn.Conv2d(channels, channels, 1)  # one value a channel cannot be normalised
        self.merge = _conv((len(rates) + 2) * channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        maps = [branch(features) for branch in self.branches]
        overall = self.overall(features.mean((2, 3), keepdim=True)).relu() + torch.zeros_like(maps[0])
        return self.merge(torch.cat([*maps, overall], dim=1))


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1, rate: int = 1, relu: bool = True) -> nn.Sequential:
    convolution = nn.Conv2d(
        inputs, outputs, kernel, stride if kernel > 1 else 1, rate * (kernel // 2), rate, bias=False
    )
    if kernel == 1 and stride > 1:
        # The same as a stride, which with few channels corrupts memory in PyTorch's bfloat16 backward pass on a CPU.
        convolution.register_forward_pre_hook(lambda _, given: given[0][..., ::stride, ::stride])
    norm = nn.BatchNorm2d(outputs)
    return nn.Sequential(convolution, norm, nn.ReLU(True) if relu else nn.Identity())
