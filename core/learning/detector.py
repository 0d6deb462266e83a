"""From whole frames to the animals in them: locate, crop, and find the keypoints."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from core.learning.cropping import Window
from core.learning.device import Device
from core.learning.facing import facing, keypoint_order
from core.nets.interface import Network
from core.nets.model import Model
from core.pose.arrays import Floats, Image
from core.pose.geometry import SAME_ANIMAL, pose_distance
from core.pose.models import Framing

BATCH_FRAMES = 16
_BEST_CANDIDATE, _OTHER_CANDIDATE = 0.02, 0.15
"""The locator's scores above which a place is worth a look by the pose network."""


@dataclass(frozen=True, eq=False)
class Animal:
    """In frame pixels."""

    xy: Floats
    confidence: Floats
    size: float
    score: float
    """From 0 to 1: how sure both networks are that this is an animal."""


class Detector:
    def __init__(self, model: Model, framing: Framing, device: Device) -> None:
        self._model = model.to(device.kind, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._framing = framing
        self._device = device

    def detect(self, frames: Sequence[Image]) -> list[list[Animal]]:
        """For each frame, the possible animals, surest first."""
        framing = self._framing
        wholes = [Window.whole(frame, framing.locator_side, multiple=16) for frame in frames]
        places = [
            (number, whole.back(centre), float(size) / whole.scale, float(score))
            for number, (whole, found) in enumerate(
                zip(wholes, self._run(self._model.locator, frames, wholes), strict=True)
            )
            for rank, (centre, score, size) in enumerate(zip(*found, strict=True))
            if score >= (_OTHER_CANDIDATE if rank else _BEST_CANDIDATE)
        ]
        crops = [Window.around(centre, framing.animal_pixels / size, framing.crop) for _, centre, size, _ in places]
        poses = self._run(self._model.pose, [frames[place[0]] for place in places], crops)
        animals: list[list[Animal]] = [[] for _ in frames]
        for (number, _, size, score), crop, (xy, confidence, in_view) in zip(places, crops, poses, strict=True):
            sure = float(np.sqrt(score * in_view.mean()))
            order = keypoint_order(framing, facing(xy, framing, confidence) < 0)
            animals[number].append(Animal(crop.back(xy[order]), confidence[order], size, sure))
        return [_distinct(found) for found in animals]

    @torch.inference_mode()
    def _run(self, network: Network, frames: Sequence[Image], windows: Sequence[Window]) -> list[tuple[Floats, ...]]:
        """The decoded output for each window. Windows of one size share a batch."""
        by_size = defaultdict(list)
        for number, window in enumerate(windows):
            by_size[window.size].append(number)
        results: dict[int, tuple[Floats, ...]] = {}
        for numbers in by_size.values():
            output = self._device.run(network, [windows[n].cut(frames[n]) for n in numbers])
            rows = zip(*(values.cpu().numpy() for values in network.decode(output)), strict=True)
            results.update(zip(numbers, rows, strict=True))
        return [results[number] for number in range(len(windows))]


def _distinct(animals: list[Animal]) -> list[Animal]:
    """Two places on one animal give the same pose twice."""
    kept: list[Animal] = []
    for animal in sorted(animals, key=lambda animal: -animal.score):
        if all(pose_distance(animal.xy, other.xy) > SAME_ANIMAL / 2 * other.size for other in kept):
            kept.append(animal)
    # An animal that is only partly in view has unsure points, which puts it behind a whole one.
    return sorted(kept, key=lambda animal: -animal.score * animal.confidence.mean())
