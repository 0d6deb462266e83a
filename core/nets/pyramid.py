"""A pretrained backbone with a small feature pyramid on top."""

from collections.abc import Mapping
from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.pose.models import BACKBONES, SMALL_BACKBONE

_PRIOR_LOGIT = -4.0
_STEM = ("conv1", "bn1")


class Pyramid(nn.Module):
    """Merges backbone stages, from the last down to the first. Stage n has a stride of 2 ** (n + 1)."""

    def __init__(
        self,
        stages: tuple[int, ...],
        widths: tuple[int, ...],
        outputs: int,
        scores: int,
        backbone: str = SMALL_BACKBONE,
    ) -> None:
        """The first `scores` of the outputs are logits, which start out low."""
        super().__init__()
        self.stride = 2 ** (stages[0] + 1)
        self.name = backbone
        self.backbone = timm.create_model(
            BACKBONES[backbone], features_only=True, out_indices=stages, zero_init_last=False
        )
        channels = self.backbone.feature_info.channels()  # type: ignore[operator, union-attr]
        self.lateral = nn.ModuleList(_conv(a, b, 1) for a, b in zip(channels, widths, strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.merge = nn.ModuleList(nn.Sequential(_conv(width, width, 3), nn.ReLU(True)) for width in widths[:-1])
        self.head = output_layer(widths[0], outputs, scores)

    def load_backbone(self, weights: Mapping[str, Tensor]) -> None:
        self.backbone.load_state_dict({name: weights[name] for name in self.backbone.state_dict()})

    def load_stem(self, weights: Mapping[str, Tensor]) -> None:
        stem = {name: value for name, value in weights.items() if name.startswith(_STEM)}
        self.backbone.load_state_dict(stem, strict=False)

    def freeze_stem(self) -> None:
        """Pretrained edge filters need no training, and their backward pass is an eighth of a step."""
        for name in _STEM:
            self.backbone.get_submodule(name).requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """`images` are already scaled to a mean of about 0 and a spread of about 1."""
        stages = self.backbone(images)
        merged = self.lateral[-1](stages[-1])
        for level in reversed(range(len(self.merge))):
            coarse = functional.interpolate(self.narrow[level](merged), size=stages[level].shape[2:])
            merged = self.merge[level](self.lateral[level](stages[level]) + coarse)
        return self.head(merged).float()


def output_layer(inputs: int, outputs: int, scores: int) -> nn.Conv2d:
    """The first `scores` of its outputs are logits, which start out low."""
    layer = nn.Conv2d(inputs, outputs, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.zeros(outputs))
    layer.bias.data[:scores] = _PRIOR_LOGIT
    return layer


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs))
