"""The mouse paper's network: a residual encoder with ASPP in one block, and a decoder with skip fusion."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.nets.interface import Peaks, PoseNetwork, Targets, cell_centres, scaled
from core.nets.recipe import Augmentation, Recipe, RecipeInputs
from core.pose.models import TrainSettings
from core.pose.networks import ASPP_STEPS

STRIDE = 8
UNITS = (3, 4, 6, 3)
_WIDTHS = (64, 128, 256, 512)
_EXPANSION = 4
_DECODER = (256, 128)
_MEAN = (123.68, 116.779, 103.939)
_RADIUS = 8.0
"""Cells within this many pixels of a label are its positive class."""
_OFFSET_UNIT = 4.0
"""Pixels. Huber's delta is one of these."""
_LOSS_WEIGHT = 0.3
"""Makes the published learning rates fit."""
_PRIOR_LOGIT = -7.0
_RATE_CHANGES, _RATES = (10_000, 430_000, 730_000), (0.005, 0.02, 0.002, 0.001)


class AsppUnet(PoseNetwork):
    """`aspp_block` counts from 1; with 0, no block has ASPP."""

    input = "frame"
    mean: Tensor

    def __init__(
        self,
        keypoints: int,
        aspp_block: int = 2,
        rates: Sequence[int] = (1, 2, 4),
        skips: bool = True,
        width: float = 1,
    ) -> None:
        super().__init__()
        self.keypoints = keypoints
        self.register_buffer("mean", torch.tensor(_MEAN)[:, None, None], persistent=False)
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
        return cls(keypoints, settings.aspp_block, settings.aspp_rates, settings.skips, settings.width)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        def rate(progress: float, _: int) -> float:
            return _RATES[bisect_right(_RATE_CHANGES, progress * ASPP_STEPS)]

        return Recipe(_sgd, rate, 1, Augmentation(math.radians(25), zoom=0.25))

    def forward(self, images: Tensor) -> Tensor:
        """It trains on one image at a time, so batch norm is over that image. Prediction does the same."""
        return torch.cat([self._one(image) for image in images.split(1)])

    def _one(self, images: Tensor) -> Tensor:
        features = [self.stem(images - self.mean)]
        for block in self.blocks:
            features.append(block(features[-1]))
        merged = features.pop()
        for level, up in enumerate(self.up):
            merged, shallow = up(merged), features.pop()
            merged = (merged + self.skips[level](shallow) if self.skips else merged).relu()
        return torch.cat([self.classes(merged), self.offset(merged)], dim=1).float()

    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor:
        logits, offsets = self._read(output)
        towards = targets.xy[:, :, None] - cell_centres(output, STRIDE)
        near = (towards.norm(dim=-1) <= _RADIUS) & targets.present[..., None]
        taught = targets.present | targets.absent
        entropy = functional.binary_cross_entropy_with_logits(logits, near.float(), reduction="none").sum(-1)
        huber = functional.huber_loss(offsets, towards / _OFFSET_UNIT, reduction="none").mean(-1)
        return _LOSS_WEIGHT * ((entropy * taught).sum() + (huber * near).sum()) / near.sum().clamp(min=3)

    def decode(self, output: Tensor) -> Peaks:
        logits, offsets = self._read(output)
        peak, cell = logits.max(-1)
        offset = offsets.take_along_dim(cell[..., None, None], dim=2)[:, :, 0]
        return Peaks(cell_centres(output, STRIDE)[cell] + offset * _OFFSET_UNIT, peak.sigmoid(), peak.sigmoid())

    def heat(self, output: Tensor) -> Tensor:
        return output[:, : self.keypoints].sigmoid()

    def _read(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, keypoints, cells), and offsets with a last axis for x and y."""
        maps = output.flatten(2)
        return maps[:, : self.keypoints], torch.stack(maps[:, self.keypoints :].chunk(2, dim=1), dim=-1)


def _sgd(parameters: list[nn.Parameter]) -> torch.optim.SGD:
    """Fused SGD leaves its momentum unset if the gradient scaler skips the first step, as it usually does."""
    sgd = torch.optim.SGD(parameters, momentum=0.9, fused=True)
    for parameter in parameters:
        sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return sgd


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
    norm = nn.BatchNorm2d(outputs, track_running_stats=False)
    return nn.Sequential(convolution, norm, nn.ReLU(True) if relu else nn.Identity())
