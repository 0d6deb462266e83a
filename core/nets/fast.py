"""The default pose network: heat maps from a small pretrained backbone."""

import math
from dataclasses import replace
from typing import Self

from torch import Tensor

from core.nets.heatmap import HeatmapNetwork
from core.nets.pyramid import Pyramid
from core.nets.recipe import GPU_BATCH, Recipe, RecipeInputs, adamw_recipe
from core.pose.models import SMALL_BACKBONE, TrainSettings

_BATCH_PIXELS, _FLOAT32_BATCH_PIXELS, _BATCH_LIMITS = 150_000, 115_000, (8, 16)
"""On a CPU, many small steps teach more than few large ones."""
_SHIFT = {"side": 0.06, "top": 0.1}
"""About how far off the centroid detector is."""
_CROWDED_SHIFT = 0.06
"""It looks more closely at several animals. A crop that is further off would be as much a neighbour's."""
_CROWDED_ELASTIC_SHARE = 0.5
"""Strongly bent neighbours run into each other."""
_STRETCH, _ELASTIC = {"side": 0.0, "top": 0.12}, {"side": 0.0, "top": 0.06}
"""From above, an animal stretches, hunches and bends. Neither has been shown to help from the side."""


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
        several = inputs.config.animals.several
        augmentation = replace(
            inputs.augmentation,
            zoom=0.25,
            backgrounds=0.06,
            stretch=_STRETCH[view],
            shift=_CROWDED_SHIFT if several else _SHIFT[view],
            elastic=_ELASTIC[view] * (_CROWDED_ELASTIC_SHARE if several else 1),
        )
        pixels = _FLOAT32_BATCH_PIXELS if inputs.full_precision else _BATCH_PIXELS
        batch = min(max(pixels // math.prod(inputs.config.crop), least), most)
        recipe = adamw_recipe(inputs.peak_rate, GPU_BATCH if inputs.large_batches else batch, augmentation)
        return replace(recipe, learns_offset=view == "top")

    def forward(self, images: Tensor) -> Tensor:
        # The logarithm brings out ears on dark fur, and turns a change of light into a shift that cancels.
        tones = (images + 8).log()
        tones = tones - tones.mean((1, 2, 3), keepdim=True)
        return self.pyramid(tones / (tones.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.1))
