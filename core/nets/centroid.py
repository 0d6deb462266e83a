"""Finds animals in a small copy of the frame: a score, a centre and a size at each place."""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from core.nets.interface import Network, Peaks, Targets, cell_centres
from core.nets.pyramid import Pyramid
from core.nets.recipe import GPU_BATCH, Recipe, RecipeInputs, adamw_recipe

_BATCH = 8
_FREQUENCY, _CROWDED_FREQUENCY = 0.4, 0.7
"""Finding an animal is the easier task, so it gets fewer steps than the pose network. Telling neighbours apart
is less easy."""
_USUAL_SIZE = 32.0
_SURE = 0.85
"""A place that scores above this may be an animal that nobody labelled, so it is not taught as background."""


class CentroidNetwork(Network):
    """The loss and the decoder. The output has four maps: a logit, a shift in x and y, and the log of the size."""

    input = "frame"
    stride: int

    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor:
        logits, centres, log_sizes = self._read(output)
        size = targets.size[:, :, None].clamp(min=1)
        apart = torch.cdist(targets.xy, cell_centres(output, self.stride).expand(len(output), -1, -1))
        reach = (0.2 * size).clamp(min=0.8 * self.stride)
        rivals = apart.masked_fill(~targets.present[:, :, None], torch.inf)
        near = (rivals <= reach) & (rivals <= rivals.amin(1, keepdim=True))  # a place votes for one animal only
        # Rows that are not `present` are animals cut by the picture's edge, or regions: neither animal nor background.
        used = targets.size[:, :, None] > 0
        unclear = used & (apart <= torch.where(targets.present[:, :, None], 1.75 * reach, 0.5 * size))
        chance = logits.detach().sigmoid()
        sure = functional.max_pool2d(chance.unflatten(1, output.shape[2:]), 3, 1, 1).flatten(1) > _SURE
        on_animal = (used & (apart <= 0.7 * size)).any(1)
        background = ~unclear.any(1) & ~(sure & ~on_animal & ~targets.certain[:, None])
        background |= ((rivals <= 1.75 * reach).sum(1) > 1) & ~near.any(1)  # the gap between two that touch

        share = near / near.sum(2, keepdim=True).clamp(min=1)
        shift = (centres[:, None] - targets.xy[:, :, None]).abs().sum(-1) / size
        misfit = 4 * shift + 2 * (log_sizes[:, None] - size.log()).abs()
        found = (share * (functional.softplus(-logits)[:, None] + misfit)).sum()
        false_alarms = (background * chance * functional.softplus(logits)).sum()
        return (found + false_alarms) / len(output)

    def decode(self, output: Tensor) -> Peaks:
        """Each place's vote, with (height, width) in place of the rows."""
        logits, centres, log_sizes = self._read(output)
        return Peaks(*(votes.unflatten(1, output.shape[2:]) for votes in (centres, logits.sigmoid(), log_sizes.exp())))

    def heat(self, output: Tensor) -> Tensor:
        return output[:, :1].sigmoid()

    def _read(self, output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each place: the logit, the centre it points at, and the log of the size."""
        maps, stride = output.flatten(2), self.stride
        centres = cell_centres(output, stride) + maps[:, 1:3].transpose(1, 2) * stride
        return maps[:, 0], centres, maps[:, 3] + math.log(_USUAL_SIZE)


class CentroidDetector(CentroidNetwork):
    stride = 8

    def __init__(self) -> None:
        super().__init__()
        self.pyramid = Pyramid((2, 3), (64, 64), outputs=4, scores=1)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        augmentation = replace(inputs.augmentation, zoom=0.35, occluded=0.6 * inputs.augmentation.occluded)
        recipe = adamw_recipe(inputs.peak_rate, GPU_BATCH if inputs.large_batches else _BATCH, augmentation)
        return replace(recipe, frequency=_CROWDED_FREQUENCY if inputs.config.animals.several else _FREQUENCY)

    def forward(self, images: Tensor) -> Tensor:
        # One fixed scale: it learns on windows and runs on whole frames, whose statistics differ.
        return self.pyramid((images - 115) / 58)
