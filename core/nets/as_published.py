"""The papers' networks with the papers' own losses, decoders and recipes."""

import math
from bisect import bisect_right
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn
from torch.func import replace_all_batch_norm_modules_
from torch.nn import functional

from core.nets.aspp_unet import AsppUnet
from core.nets.interface import Peaks, Targets, cell_centres
from core.nets.leap import LeapNet
from core.nets.recipe import Augmentation, Recipe, RecipeInputs
from core.pose.models import TrainSettings
from core.pose.networks import ASPP_STEPS, LEAP_BATCH, LEAP_EPOCHS

_LEAP_SIGMA = 5.0
_LEAP_RATE_DROPS = (10, 20, 30, 40)
"""Epochs."""

_MEAN_COLOUR = (123.68, 116.779, 103.939)
_RADIUS = 8.0
"""Cells within this many pixels of a label are its positive class."""
_OFFSET_UNIT = 4.0
"""Pixels. Huber's delta is one of these."""
_LOSS_WEIGHT = 0.3
"""Makes the published learning rates fit."""
_RATE_CHANGES, _RATES = (10_000, 430_000, 730_000), (0.005, 0.02, 0.002, 0.001)


class PublishedLeapNet(LeapNet):
    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        drops = _LEAP_RATE_DROPS[-1:] if inputs.settings.held_rate else _LEAP_RATE_DROPS

        def rate(progress: float, _: int) -> float:
            return 1e-3 * 0.1 ** bisect_right(drops, progress * LEAP_EPOCHS)

        amsgrad = partial(torch.optim.Adam, amsgrad=True, fused=True)
        return Recipe(amsgrad, rate, LEAP_BATCH, Augmentation(math.radians(10), intensity="leap"))

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(images / 255)

    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor:
        height, width = output.shape[2:]
        x, y = (
            torch.exp(-(((torch.arange(side, device=at.device)[:, None] + 0.5 - at[:, None]) / _LEAP_SIGMA) ** 2) / 2)
            for side, at in zip((width, height), targets.xy.unbind(-1), strict=True)
        )
        wanted = (y * targets.present[:, None])[:, :, None] * x[:, None]
        taught = (targets.present | targets.absent)[:, None, None]
        return functional.mse_loss(_maps(output) * taught, wanted, reduction="sum") / len(output)

    def decode(self, output: Tensor) -> Peaks:
        peak, cell = _maps(output).flatten(1, 2).max(1)
        xy = torch.stack([cell % output.shape[3], cell // output.shape[3]], dim=-1) + 0.5
        return Peaks(xy, peak, torch.ones_like(peak))

    def heat(self, output: Tensor) -> Tensor:
        return _maps(output).permute(0, 3, 1, 2)


def _maps(output: Tensor) -> Tensor:
    """(batch, height, width, keypoints). The authors' softmax runs across keypoints, not across pixels."""
    return output.permute(0, 2, 3, 1).softmax(-1, dtype=torch.float32)


class PublishedAsppUnet(AsppUnet):
    """It trains on one whole frame at a time, so batch norm is over that frame. Prediction does the same."""

    mean: Tensor

    @classmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self:
        network = super().from_settings(settings, keypoints, backbone)
        network.register_buffer("mean", torch.tensor(_MEAN_COLOUR)[:, None, None], persistent=False)
        replace_all_batch_norm_modules_(network)  # leaves them without running statistics
        return network

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        def rate(progress: float, _: int) -> float:
            return _RATES[bisect_right(_RATE_CHANGES, progress * ASPP_STEPS)]

        return Recipe(_sgd, rate, 1, Augmentation(math.radians(25), zoom=0.25))

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([self.maps(image - self.mean) for image in images.split(1)])

    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor:
        logits, offsets = self._read(output)
        towards = targets.xy[:, :, None] - cell_centres(output, self.stride)
        near = (towards.norm(dim=-1) <= _RADIUS) & targets.present[..., None]
        taught = targets.present | targets.absent
        entropy = functional.binary_cross_entropy_with_logits(logits, near.float(), reduction="none").sum(-1)
        huber = functional.huber_loss(offsets, towards / _OFFSET_UNIT, reduction="none").mean(-1)
        return _LOSS_WEIGHT * ((entropy * taught).sum() + (huber * near).sum()) / near.sum().clamp(min=3)

    def decode(self, output: Tensor) -> Peaks:
        logits, offsets = self._read(output)
        peak, cell = logits.max(-1)
        offset = offsets.take_along_dim(cell[..., None, None], dim=2)[:, :, 0]
        return Peaks(cell_centres(output, self.stride)[cell] + offset * _OFFSET_UNIT, peak.sigmoid(), peak.sigmoid())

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
