"""The default pose network: heat maps from a small pretrained backbone."""

import math
from dataclasses import replace
from typing import Self

from torch import Tensor

from core.nets.heatmap import HeatmapNetwork, log_tones, pose_augmentation
from core.nets.pyramid import Pyramid
from core.nets.recipe import GPU_BATCH, Recipe, RecipeInputs, adamw_recipe
from core.pose.models import SMALL_BACKBONE, TrainSettings

_BATCH_PIXELS, _FLOAT32_BATCH_PIXELS, _BATCH_LIMITS = 150_000, 115_000, (8, 16)
"""On a CPU, many small steps teach more than few large ones."""


class FastNet(HeatmapNetwork):
    stride, sigma = 4, 2.2

    def __init__(self, keypoints: int, backbone: str = SMALL_BACKBONE) -> None:
        super().__init__(keypoints)
        self.pyramid = Pyramid((1, 2, 3), (48, 64, 128), 3 * keypoints, keypoints, backbone)

    @classmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self:
        return cls(keypoints, backbone)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        view, (least, most) = inputs.config.view, _BATCH_LIMITS
        pixels = _FLOAT32_BATCH_PIXELS if inputs.full_precision else _BATCH_PIXELS
        batch = min(max(pixels // math.prod(inputs.config.crop), least), most)
        recipe = adamw_recipe(inputs.peak_rate, GPU_BATCH if inputs.large_batches else batch, pose_augmentation(inputs))
        return replace(recipe, learns_offset=view == "top")

    def forward(self, images: Tensor) -> Tensor:
        return self.pyramid(log_tones(images))
