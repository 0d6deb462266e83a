"""Training `TemporalRefiner` on what the trained networks make of occluded clips, beside the labels."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from core.learning.data.augment import change_intensity
from core.learning.data.batches import Batches
from core.learning.data.occluders import paint_occluders
from core.learning.data.orientation import keypoint_order
from core.learning.data.preprocessing import ROI
from core.learning.data.samples import Samples
from core.learning.inference.instances import Instance, track_of
from core.learning.inference.top_down import TopDownPredictor
from core.learning.training.loop import Schedule, fit
from core.nets.model import Model
from core.nets.recipe import Recipe
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.arrays import Floats, Image
from core.pose.geometry import diameter, has_position, pose_distance
from core.pose.identity import SAME_ANIMAL
from core.pose.labels import FrameLabels, Labels
from core.pose.models import PreprocessConfig

_RUN = range(-8, 9)
"""Frames that are looked at together. Each labelled one is an example, and a neighbour of the others."""
_CUT_SHORT = 0.1
"""The share of examples that lose neighbours on one side, as at a video's ends."""
_CROWDED_LOCATOR_STRIDE = 3
_MOST_EXAMPLES = 8000
_FITTING_SHARE = 0.15

Example = tuple[Floats, Floats]
"""A track, and the correction that its middle frame needs."""


@dataclass(frozen=True)
class RefinerExamples:
    predictor: TopDownPredictor
    samples: Samples
    batches: Batches
    labels: Labels
    config: PreprocessConfig
    recipe: Recipe
    rng: np.random.Generator

    def draw(self) -> list[Example]:
        """From a run of frames around one label. The occluders and the light are the same throughout."""
        rng, samples, how = self.rng, self.samples, self.recipe.augmentation
        video, middle = samples.in_context[rng.integers(len(samples.in_context))]
        frames = list(filter(None, samples.clip((video, middle), _RUN)))
        height, width = frames[0].image.shape[:2]
        mirror = self.config.mirror_order is not None and rng.random() < 0.5
        window = self.batches.window(np.array([width, height]) / 2, 1, (width, height), how, mirror)
        order = keypoint_order(self.config, mirror)

        def placed(xy: Floats) -> Floats:
            return window.forward(frames[0].window.forward(xy[order] - self.batches.offset.xy))

        poses = self.labels[video][middle].poses
        aims = placed(poses[rng.integers(len(poses))].xy) if poses else np.empty((0, 2))
        occluders = self.batches.occluders(window, diameter(aims), aims[has_position(aims)], how)
        seed = rng.integers(2**32)
        images = (paint_occluders(window.cut(frame.image), occluders, window) for frame in frames)
        lit = [change_intensity(image, how, np.random.default_rng(seed)) for image in images]
        results = self.predictor.with_whole_limbs(self.predictor.predict_frames(lit, self._rois(lit)))
        found = {frame.key[1]: result.animals for frame, result in zip(frames, results, strict=True) if result}
        return [
            example
            for number in found
            for pose in self.labels[video].get(number, FrameLabels()).poses
            if (example := self._example(placed(pose.only(pose.trained)), number, found))
        ]

    def _rois(self, images: list[Image]) -> list[list[ROI]]:
        """The locator's large pictures of several animals would take most of the time, so it skips frames."""
        stride = _CROWDED_LOCATOR_STRIDE if self.config.animals.several else 1
        located = self.predictor.locate(images[::stride])
        return [located[number // stride] for number in range(len(images))]

    def _example(self, wanted: Floats, number: int, found: dict[int, list[Instance]]) -> Example | None:
        animal = min(found[number], key=lambda animal: pose_distance(animal.xy, wanted), default=None)
        if animal is None or pose_distance(animal.xy, wanted) > SAME_ANIMAL * animal.size:
            return None
        end = self.rng.choice([n for n in TemporalRefiner.offsets if n]) if self.rng.random() < _CUT_SHORT else np.inf
        clip = [found.get(number + offset, []) if offset / end < 1 else [] for offset in TemporalRefiner.offsets]
        track = track_of(animal, clip, self.predictor.peers(found[number]))
        return track, ((wanted - animal.xy) / animal.size).astype(np.float32)


@dataclass
class _RefinerTask:
    network: TemporalRefiner
    recipe: Recipe
    tracks: Tensor
    wanted: Tensor
    part: str = "fusion"
    scaler: torch.amp.GradScaler | None = None

    def backward(self, steps: int) -> Tensor:
        rows = torch.randint(len(self.tracks), (self.recipe.batch,), device=self.tracks.device)
        self.network.zero_grad()
        loss = self.network.loss(self.network(self.tracks[rows]), self.wanted[rows])
        loss.backward()
        return loss.detach()


def train_refiner(
    start: TemporalRefiner, source: RefinerExamples, clips: int, deadline: float, go_on: Callable[[float], bool]
) -> TemporalRefiner | None:
    """From up to so many `clips`. `go_on` is given the seconds left. None if it refuses, or examples are too few."""
    examples: list[Example] = []
    began, clips = time.monotonic(), math.ceil(clips / source.config.animals.usual)  # each animal is an example
    enough = began + (1 - _FITTING_SHARE) * (deadline - began)
    for done in range(1, clips + 1):
        examples += source.draw()
        now = time.monotonic()
        if not go_on(max(min(deadline - now, (now - began) * (clips / (1 - _FITTING_SHARE) / done - 1)), 0)):
            return None
        if len(examples) >= _MOST_EXAMPLES or now >= enough:
            break
    if len(examples) < source.recipe.batch:
        return None
    device = next(start.parameters()).device
    tracks, wanted = (torch.from_numpy(np.stack(column)).to(device) for column in zip(*examples, strict=True))
    # More steps than this learn the examples by heart.
    steps = min(len(examples) // 4, 5 * len(source.samples.in_context), 1200)
    holder, task = cast(Model, nn.ModuleDict({"fusion": start})), _RefinerTask(start, source.recipe, tracks, wanted)
    return fit(holder, [task], Schedule(steps, deadline + 0.5, validations=1, sync_interval=8)).model.fusion
