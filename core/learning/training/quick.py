"""What a quick retraining leaves out, so that its few seconds go into learning the corrections."""

from dataclasses import replace

import numpy as np

from core.evaluation.pck import FrameKey
from core.learning.data.loading import FrameLimits
from core.learning.data.samples import Samples
from core.learning.inference.top_down import TopDownPredictor
from core.nets.model import Model
from core.nets.recipe import Recipe
from core.project.snapshot import Snapshot

QUICK_NEW_SHARE = 0.5
_WARM_UP_SPEED = 3
_EARLY_LAYERS = ("conv1", "bn1", "layer1", "layer2")
_OLD_FRAMES = 192
"""To keep the model from forgetting. Its steps would draw few more than these."""
_MOST_CHECKED = 48
_FOUND, _NEAR = 0.4, 0.2
"""The locator's score for an animal, and how far off it may be, in animal sizes."""


def frames_to_read(snapshot: Snapshot, new: set[FrameKey], limits: FrameLimits, cached: Samples | None) -> int:
    """Enough for all that are new, which are read first together with their neighbours, and for validating."""
    with_new = sum(len(snapshot.train[video]) for video in {video for video, _ in new})
    return with_new + limits.validation + max(len(cached.scenes) if cached else 0, _OLD_FRAMES)


def freeze_early_layers(model: Model) -> None:
    """Of the pose network. A step then takes three fifths of the time."""
    for name in _EARLY_LAYERS:
        model.pose.get_submodule(f"pyramid.backbone.{name}").requires_grad_(False)


def quick_recipe(recipe: Recipe) -> Recipe:
    """The usual warm-up would take a third of its steps."""
    return replace(recipe, rate=lambda progress, step: recipe.rate(progress, _WARM_UP_SPEED * step))


def finds_animals(predictor: TopDownPredictor, samples: Samples, new: set[FrameKey]) -> bool:
    """Whether the locator is already right about the new frames, and so has nothing to learn from them."""
    scenes = [scene for scene in samples.scenes if scene.key in new]
    if len(scenes) > _MOST_CHECKED:
        return False
    for scene, rois in zip(scenes, predictor.locate([scene.image for scene in scenes]), strict=True):
        found = np.reshape([roi.centre for roi in rois if roi.score >= _FOUND], (-1, 1, 2))
        near = np.linalg.norm(found - scene.centres.reshape(-1, 2), axis=-1) <= _NEAR * scene.sizes
        if not near.any(axis=0).all() or not (scene.partial or near.any(axis=1).all()):
            return False
    return True
