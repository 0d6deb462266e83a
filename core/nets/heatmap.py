"""What the pose networks share under our own recipe: the loss, the decoder, the input and the augmentation."""

from dataclasses import replace
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from core.nets.interface import Peaks, PoseNetwork, Targets
from core.nets.recipe import Augmentation, RecipeInputs

_OFFSET_WEIGHT = 1.5
_IDENTITY_WEIGHT = 4.0
_SURE = 0.98
_SPARSE_BOOST = 0.7
"""From 0 to 1. A correction often has one or two points, which beside whole poses would hardly be heard."""
_SHIFT = {"side": 0.06, "top": 0.1}
"""About how far off the centroid detector is."""
_CROWDED_SHIFT = 0.06
"""It looks more closely at several animals. A crop that is further off would be as much a neighbour's."""
_CROWDED_ELASTIC_SHARE = 0.5
"""Strongly bent neighbours run into each other."""
_STRETCH, _ELASTIC = {"side": 0.0, "top": 0.12}, {"side": 0.0, "top": 0.06}
"""From above, an animal stretches, hunches and bends. Neither has been shown to help from the side."""


def pose_augmentation(inputs: RecipeInputs) -> Augmentation:
    view, several = inputs.config.view, inputs.config.animals.several
    return replace(
        inputs.augmentation,
        zoom=0.25,
        backgrounds=0.06,
        stretch=_STRETCH[view],
        shift=_CROWDED_SHIFT if several else _SHIFT[view],
        elastic=_ELASTIC[view] * (_CROWDED_ELASTIC_SHARE if several else 1),
    )


def log_tones(crops: Tensor) -> Tensor:
    """The logarithm brings out ears on dark fur, and turns a change of light into a shift that cancels."""
    tones = (crops + 8).log()
    tones = tones - tones.mean((1, 2, 3), keepdim=True)
    return tones / (tones.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.1)


class HeatmapNetwork(PoseNetwork):
    """Each heat map is a softmax over all places plus one more class, "not in this picture".

    After the heat maps, the output may hold each keypoint's sub-pixel offsets in x, and then in y.
    """

    input: Literal["frame", "crop"] = "crop"
    window = 2
    """Cells on each side of the peak that vote on the position and make up the confidence."""
    stride: int
    """The crop's pixels to one cell of a map."""
    sigma: float
    """Of the target around a label, in crop pixels."""

    def __init__(self, keypoints: int) -> None:
        super().__init__()
        self.keypoints = keypoints

    def loss(self, output: Tensor, targets: Targets[Tensor]) -> Tensor:
        log_heat, log_absent = self._log_probabilities(output)
        cells, inside, centres = self._around(targets.xy / self.stride, output)
        towards = targets.xy[:, :, None] - centres
        wanted = torch.exp(-towards.square().sum(-1) / (2 * self.sigma**2)) * inside
        wanted = wanted / wanted.sum(-1, keepdim=True).clamp(min=1e-9)
        miss = (self._offsets(output, cells) - towards).abs().sum(-1) / self.stride
        # Each map alone is nearly content with a peak on both ears, and takes hundreds of steps to choose. Asking
        # "which keypoint is this?" at each label teaches left from right at once.
        log_identity = output[:, : self.keypoints].flatten(2).log_softmax(1)
        log_chance = (log_heat + _IDENTITY_WEIGHT * log_identity).gather(2, cells)
        placed = (wanted * (_OFFSET_WEIGHT * miss - log_chance)).sum(-1)
        # A background crop in which the network clearly sees an animal may hold an unlabelled one.
        doubted = ~targets.certain & ~targets.present.any(1) & (log_absent.detach().exp().mean(1) < 1 - _SURE)
        absent = targets.absent & ~doubted[:, None]
        losses, points = (placed * targets.present - log_absent * absent).sum(1), (targets.present | absent).sum(1)
        weights = points.clamp(min=1) ** -_SPARSE_BOOST
        return (weights * losses).sum() / (weights * points).sum().clamp(min=1)

    def decode(self, output: Tensor) -> Peaks:
        log_heat, log_absent = self._log_probabilities(output)
        heat, width = log_heat.exp(), output.shape[3]
        # The peak of the smoothed map: where most belief is, not where one cell happens to be highest.
        peak = functional.avg_pool2d(heat.unflatten(2, output.shape[2:]), 3, 1, 1).flatten(2).argmax(2)
        cells, inside, centres = self._around(torch.stack([peak % width, peak // width], dim=-1), output)
        weights = log_heat.gather(2, cells).masked_fill(~inside, -torch.inf).softmax(-1)
        xy = (weights[..., None] * (centres + self._offsets(output, cells))).sum(2)
        return Peaks(xy, (heat.gather(2, cells) * inside).sum(-1).clamp(max=1), 1 - log_absent.exp())

    def heat(self, output: Tensor) -> Tensor:
        return self._log_probabilities(output)[0].exp().unflatten(2, output.shape[2:])

    def _log_probabilities(self, output: Tensor) -> tuple[Tensor, Tensor]:
        logits = functional.pad(output[:, : self.keypoints].flatten(2), (0, 1)).log_softmax(-1)
        return logits[..., :-1], logits[..., -1]

    def _around(self, middle: Tensor, output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The window around each cell: flat indices, which of them are on the map, and their centres."""
        height, width = output.shape[2:]
        steps = torch.arange(-self.window, self.window + 1, device=output.device)
        square = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), dim=-1).flatten(0, 1)
        cell = middle.floor().long()[:, :, None] + square
        x, y = cell[..., 0].clamp(0, width - 1), cell[..., 1].clamp(0, height - 1)
        return y * width + x, (x == cell[..., 0]) & (y == cell[..., 1]), (cell + 0.5) * self.stride

    def _offsets(self, output: Tensor, cells: Tensor) -> Tensor:
        if output.shape[1] == self.keypoints:
            return output.new_zeros(2)
        maps = output[:, self.keypoints :].flatten(2).unflatten(1, (2, -1)).unbind(1)
        return torch.stack([axis.gather(2, cells) for axis in maps], dim=-1) * self.stride
