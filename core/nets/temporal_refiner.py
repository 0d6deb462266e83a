"""Temporal context for the default model: corrects a pose from the poses in the frames around it.

A post stands still while the animal walks on, so what it hides now was in view a moment ago, or soon
will be. Each frame's pose is found once; this small network only decides how far to trust each.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from core.nets.recipe import Recipe, RecipeInputs, adamw_recipe
from core.pose.models import CONTEXT_OFFSETS

_WIDTH = 64
_PIXEL = 1 / 128
"""Of an animal's size: distances are judged in these."""
_INPUTS = 6


class TemporalRefiner(nn.Module):
    offsets = CONTEXT_OFFSETS

    def __init__(self, keypoints: int) -> None:
        super().__init__()
        self.read = nn.Linear(_INPUTS * len(self.offsets), _WIDTH)
        self.keypoint = nn.Parameter(torch.zeros(keypoints, _WIDTH))
        self.think = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, _WIDTH), nn.GELU())
        self.weigh = nn.Linear(_WIDTH, 4 * len(self.offsets))
        for parameter in self.weigh.parameters():
            nn.init.zeros_(parameter)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        """The pose network knows its training frames too well; changing them brings out its usual mistakes."""
        return replace(adamw_recipe(1e-2, 48, replace(inputs.augmentation, zoom=0.15)), averaged=False)

    def forward(self, tracks: Tensor) -> Tensor:
        """From (batch, offsets, keypoints, 4) to each point's correction, (batch, keypoints, 2).

        The last axis holds x and y less those of the middle frame, in animal sizes; the confidence; and 1
        if the frame has the animal. The answer is a sum of those differences, so it is 0 without neighbours.
        """
        moved, confidence, seen = tracks.split([2, 1, 1], dim=-1)
        body = moved.sort(2).values.narrow(2, (moved.shape[2] - 1) // 2, 1).expand_as(moved)  # the median
        rightwards = body[:, -1:, :, :1] >= body[:, :1, :, :1]
        scale = torch.cat([rightwards * 2.0 - 1, torch.ones_like(seen[:, :1])], dim=-1) / (4 * _PIXEL)
        doubt = (1.0001 - confidence).log() / 3
        facts = torch.cat([(moved * scale).asinh(), ((moved - body) * scale).asinh(), doubt, seen], dim=-1)
        weights = self.weigh(self.think(self.read(facts.transpose(1, 2).flatten(2)) + self.keypoint))
        own, shared = weights.unflatten(2, (-1, 2, 2)).transpose(1, 2).unbind(3)
        return (own * moved + shared * body).sum(1) / 2

    def loss(self, correction: Tensor, wanted: Tensor) -> Tensor:
        """`wanted` is NaN for unlabelled points. A far miss counts little more than a near one."""
        known = wanted.isfinite().all(-1)
        squared = (correction - wanted.nan_to_num()).square().sum(-1) / (5 * _PIXEL) ** 2
        return (squared.log1p() * known).sum() / known.sum().clamp(min=1)
