"""Training `Fusion` on what the trained networks make of occluded clips, beside the labels."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from core.learning.animals import Animal, track_of
from core.learning.batches import Batches
from core.learning.detector import Detector
from core.learning.facing import keypoint_order
from core.learning.loop import Lesson, Schedule, fit
from core.learning.occluders import paint_occluders
from core.learning.recipes import Recipe
from core.learning.samples import Samples
from core.nets.fusion import Fusion
from core.nets.model import Model
from core.pose.arrays import Floats
from core.pose.geometry import SAME_ANIMAL, diameter, has_position, pose_distance
from core.pose.labels import FrameLabels, Labels
from core.pose.models import Framing

_RUN = range(-8, 9)
"""Frames that are looked at together. Each labelled one is an example, and a neighbour of the others."""
_CUT_SHORT = 0.1
"""The share of examples that lose neighbours on one side, as at a video's ends."""
_MOST_EXAMPLES = 8000

Example = tuple[Floats, Floats]
"""A track, and the correction that its middle frame needs."""


@dataclass(frozen=True)
class ContextExamples:
    detector: Detector
    samples: Samples
    batches: Batches
    labels: Labels
    framing: Framing
    recipe: Recipe
    rng: np.random.Generator

    def draw(self) -> list[Example]:
        """From a run of frames around one label. The occluders and the light are the same throughout."""
        rng, samples, how = self.rng, self.samples, self.recipe.augmentation
        video, middle = samples.in_context[rng.integers(len(samples.in_context))]
        frames = list(filter(None, samples.clip((video, middle), _RUN)))
        height, width = frames[0].image.shape[:2]
        mirror = self.framing.mirror_order is not None and rng.random() < 0.5
        window = self.batches.window(np.array([width, height]) / 2, 1, (width, height), how, mirror)
        order = keypoint_order(self.framing, mirror)

        def placed(xy: Floats) -> Floats:
            return window.forward(frames[0].window.forward(xy[order] - self.batches.offset.xy))

        aims = np.concatenate([np.empty((0, 2)), *(placed(pose.xy) for pose in self.labels[video][middle].poses[:1])])
        occluders = self.batches.occluders(window, diameter(aims), aims[has_position(aims)], how)
        seed = rng.integers(2**32)
        images = (paint_occluders(window.cut(frame.image), occluders, window) for frame in frames)
        sights = self.detector.look([how.light(image, np.random.default_rng(seed)) for image in images])
        found = {frame.key[1]: sight.animals for frame, sight in zip(frames, sights, strict=True)}
        return [
            example
            for number in found
            for pose in self.labels[video].get(number, FrameLabels()).poses
            if (example := self._example(placed(pose.only(pose.trained)), number, found))
        ]

    def _example(self, wanted: Floats, number: int, found: dict[int, list[Animal]]) -> Example | None:
        animal = min(found[number], key=lambda animal: pose_distance(animal.xy, wanted), default=None)
        if animal is None or pose_distance(animal.xy, wanted) > SAME_ANIMAL * animal.size:
            return None
        end = self.rng.choice([n for n in Fusion.offsets if n]) if self.rng.random() < _CUT_SHORT else np.inf
        clip = [found.get(number + offset, []) if offset / end < 1 else [] for offset in Fusion.offsets]
        return track_of(animal, clip), ((wanted - animal.xy) / animal.size).astype(np.float32)


def learn_context(
    model: Model, start: Fusion, source: ContextExamples, deadline: float, should_stop: Callable[[], bool]
) -> Fusion | None:
    """None if there were too few examples, or if it was stopped. `start` is on the model's device."""
    examples: list[Example] = []
    enough = deadline - 0.15 * (deadline - time.monotonic())
    while len(examples) < _MOST_EXAMPLES and time.monotonic() < enough and not should_stop():
        examples += source.draw()
    if len(examples) < source.recipe.batch or should_stop():
        return None
    device = next(start.parameters()).device
    tracks, wanted = (torch.from_numpy(np.stack(column)).to(device) for column in zip(*examples, strict=True))

    def loss(_: int) -> Tensor:
        rows = torch.randint(len(tracks), (source.recipe.batch,), device=device)
        return start.loss(start(tracks[rows]), wanted[rows])

    # More steps than this learn the examples by heart.
    schedule = Schedule(deadline + 0.5, min(len(examples) // 4, 5 * len(source.samples.in_context), 1200), 1)
    model.fusion = start
    try:
        lessons = [Lesson("fusion", source.recipe, loss)]
        return fit(model, lessons, schedule, lambda _: None, lambda _: None, lambda: False).model.fusion
    finally:
        model.fusion = None
