"""LEAP and T-LEAP, from Russello, van der Tol and Kootstra (2022)."""

from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.nets.heatmap import HeatmapNetwork, log_tones, pose_augmentation
from core.nets.interface import scaled
from core.nets.recipe import GPU_BATCH, Recipe, RecipeInputs, adamw_recipe
from core.pose.models import TrainSettings
from core.pose.networks import LEAP_BATCH

_ENCODER = (64, 128, 256, 512)


class LeapNet(HeatmapNetwork):
    """With `frames`, T-LEAP: the same layers in 3D. The answer is for the last frame."""

    stride, sigma, window = 1, 2.0, 5

    def __init__(self, keypoints: int, depth: int = 4, frames: int | None = None, width: float = 1) -> None:
        super().__init__(keypoints)
        self.offsets = tuple(range(1 - (frames or 1), 1))
        widths, time = [scaled(channels, width) for channels in _ENCODER[:depth]], frames or 1
        layers: list[nn.Module] = []
        for level, (inputs, outputs) in enumerate(pairwise([3, *widths])):
            if level:
                left = min(time, 2) if level == 1 else 1
                layers.append(_Pool(time, left))
                time = left
            layers += [_Block(channels, outputs, time if frames else None) for channels in (inputs, outputs, outputs)]
        for inputs, outputs in pairwise(reversed(widths[1:])):
            layers += [_up(inputs, outputs), nn.ReLU(True)]
            layers += [_Block(outputs, outputs, time if frames else None) for _ in range(2)]
        self.layers = nn.Sequential(*layers)
        self.up = _up(widths[1], widths[1])
        self.head = nn.Conv2d(widths[1], keypoints, 1)

    @classmethod
    def from_settings(cls, settings: TrainSettings, keypoints: int, backbone: str) -> Self:
        frames = settings.frames if "frames" in settings.spec.options else None
        return cls(keypoints, settings.depth, frames, settings.channel_share)

    @staticmethod
    def recipe(inputs: RecipeInputs) -> Recipe:
        augmentation = replace(pose_augmentation(inputs), backgrounds=0)  # they are kept without the frames before
        return adamw_recipe(inputs.peak_rate, GPU_BATCH if inputs.large_batches else LEAP_BATCH, augmentation)

    def forward(self, images: Tensor) -> Tensor:
        """Earlier frames go in as differences from the last. Left alike, they are long taken for one another."""
        *earlier, last = log_tones(images).split(3, dim=1)
        return self.logits(torch.cat([*(frame - last for frame in earlier), last], dim=1)).float()

    def logits(self, images: Tensor) -> Tensor:
        """The last two layers are both linear, and their product is far cheaper at full resolution."""
        mixing = self.head.weight.flatten(1)
        assert self.up.bias is not None and self.head.bias is not None
        weight, bias = torch.einsum("ko,ioyx->ikyx", mixing, self.up.weight), mixing @ self.up.bias + self.head.bias
        frames = torch.cat(images.split(3, dim=1)).contiguous(memory_format=torch.channels_last)
        return functional.conv_transpose2d(self.layers(frames), weight, bias, 2, 1, 1)


class _Block(nn.Module):
    """Convolution, ReLU, batch norm; in 3D unless `time` is None.

    The batch holds every clip's first frame, then every clip's second, and so on. The 3D kernel is applied slice by
    slice, and never to the padding.
    """

    def __init__(self, inputs: int, outputs: int, time: int | None) -> None:
        super().__init__()
        self._time = time or 1
        convolution = nn.Conv2d(inputs, outputs, 3) if time is None else nn.Conv3d(inputs, outputs, 3)
        # A slice of the kernel for each step in time; the model as a whole may then be made channels-last.
        self.kernel = nn.ParameterList([convolution.weight] if time is None else convolution.weight.unbind(2))
        self.bias = convolution.bias
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, frames: Tensor) -> Tensor:
        return self.norm(self._convolve(frames).relu_())

    def _convolve(self, frames: Tensor) -> Tensor:
        convolve = partial(functional.conv2d, padding=1)
        if self._time == 1:
            return convolve(frames, self.kernel[len(self.kernel) // 2], self.bias)
        (before, now, after), steps = self.kernel, frames.chunk(self._time)
        if self._time == 2:  # Karatsuba's trick: three convolutions do the work of four
            shared = convolve(steps[0] + steps[1], now, self.bias)
            outputs = [convolve(steps[1], after - now).add_(shared), convolve(steps[0], before - now).add_(shared)]
        else:
            outputs = [convolve(step, now, self.bias) for step in steps]
            for t in range(self._time - 1):
                outputs[t] += convolve(steps[t + 1], after)
                outputs[t + 1] += convolve(steps[t], before)
        return torch.cat(outputs)


class _Pool(nn.Module):
    """Halves the picture, and shortens time from `before` frames to `after`."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self._before, self._after = before, after

    def forward(self, frames: Tensor) -> Tensor:
        pooled = functional.max_pool2d(frames, 2)
        if self._before == self._after:
            return pooled
        steps, run = pooled.chunk(self._before), self._before // self._after
        return torch.cat([reduce(torch.maximum, steps[t : t + run]) for t in range(0, self._before, run)])


def _up(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    """In T-LEAP the kernel is 1x3x3 and one frame is left, which is the same thing."""
    return nn.ConvTranspose2d(inputs, outputs, 3, stride=2, padding=1, output_padding=1)
