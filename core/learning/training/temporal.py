"""Training `TemporalRefiner` on what the trained networks make of occluded clips, beside the labels."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from core.learning.data.batches import Batches
from core.learning.data.occluders import paint_occluders
from core.learning.data.orientation import keypoint_order
from core.learning.data.samples import Samples
from core.learning.inference.instances import Instance, track_of
from core.learning.inference.top_down import TopDownPredictor
from core.learning.training.loop import Schedule, TrainTask, fit
from core.learning.training.recipes import Recipe
from core.nets.model import Model
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.arrays import Floats
from core.pose.geometry import SAME_ANIMAL, diameter, has_position, pose_distance
from core.pose.labels import FrameLabels, Labels
from core.pose.models import PreprocessConfig

_RUN = range(-8, 9)
"""Frames that are looked at together. Each labelled one is an example, and a neighbour of the others."""
_CUT_SHORT = 0.1
"""The share of examples that lose neighbours on one side, as at a video's ends."""
_MOST_EXAMPLES = 8000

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

        aims = np.concatenate([np.empty((0, 2)), *(placed(pose.xy) for pose in self.labels[video][middle].poses[:1])])
        occluders = self.batches.occluders(window, diameter(aims), aims[has_position(aims)], how)
        seed = rng.integers(2**32)
        images = (paint_occluders(window.cut(frame.image), occluders, window) for frame in frames)
        results = self.predictor.predict_frames([how.intensity(image, np.random.default_rng(seed)) for image in images])
        found = {frame.key[1]: result.animals for frame, result in zip(frames, results, strict=True)}
        return [
            example
            for number in found
            for pose in self.labels[video].get(number, FrameLabels()).poses
            if (example := self._example(placed(pose.only(pose.trained)), number, found))
        ]

    def _example(self, wanted: Floats, number: int, found: dict[int, list[Instance]]) -> Example | None:
        animal = min(found[number], key=lambda animal: pose_distance(animal.xy, wanted), default=None)
        if animal is None or pose_distance(animal.xy, wanted) > SAME_ANIMAL * animal.size:
            return None
        end = self.rng.choice([n for n in TemporalRefiner.offsets if n]) if self.rng.random() < _CUT_SHORT else np.inf
        clip = [found.get(number + offset, []) if offset / end < 1 else [] for offset in TemporalRefiner.offsets]
        return track_of(animal, clip), ((wanted - animal.xy) / animal.size).astype(np.float32)


def train_refiner(
    model: Model, start: TemporalRefiner, source: RefinerExamples, deadline: float, should_stop: Callable[[], bool]
) -> TemporalRefiner | None:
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
        tasks = [TrainTask("fusion", source.recipe, loss)]
        return fit(model, tasks, schedule, lambda _: None, lambda _: None, lambda: False).model.fusion
    finally:
        model.fusion = None
