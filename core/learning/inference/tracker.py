"""Choosing one animal in each frame: the one that was being followed, else the surest."""

from collections.abc import Sequence

import numpy as np

from core.learning.inference.instances import FAINT, Instance
from core.pose.arrays import Floats
from core.pose.geometry import pose_distance

DEFAULT_PRESENCE, DEFAULT_CROWD_PRESENCE = 0.45, 0.35
_PRESENCE_MARGIN = 0.65
_LEAST_PRESENCE = 0.3
_FEWEST_TO_CALIBRATE = 16
_MOST_PRESENCE, _SOFTNESS = 0.7, 0.04
_MISS_COST = 2
"""In false finds. Many of those are animals that nobody labelled, and one is quicker to delete than to draw."""
_REACH = 0.5
"""How far an animal can move between frames, in its own sizes."""
_PATIENCE = 8
"""Frames for which a lost animal is awaited before one that stood beside it takes its place."""


def calibrate_presence(scores: Sequence[float]) -> float:
    """The score from which there is an animal: well below what the model gives held-out animals.

    A well-trained model is sure of real animals, so it can afford to doubt a stain on the floor.
    """
    low = _PRESENCE_MARGIN * float(np.percentile(scores, 2)) if scores else DEFAULT_PRESENCE
    return max(low if len(scores) >= _FEWEST_TO_CALIBRATE else min(low, DEFAULT_PRESENCE), _LEAST_PRESENCE)


def separating_presence(right: Sequence[float], wrong: Sequence[float]) -> float:
    """For a model of several animals: the score that best parts its finds of held-out animals from its other finds."""
    if len(right) < _FEWEST_TO_CALIBRATE:
        return DEFAULT_CROWD_PRESENCE
    choices = np.arange(FAINT, _MOST_PRESENCE, 0.01)
    # A soft step leaves a margin on both sides, so that no single find decides.
    missed, refused = (1 / (1 + np.exp((np.array(scores)[:, None] - choices) / _SOFTNESS)) for scores in (right, wrong))
    cost = _MISS_COST * missed.sum(axis=0) + (1 - refused).sum(axis=0) + np.abs(choices - DEFAULT_CROWD_PRESENCE)
    return float(choices[cost.argmin()])


class SingleAnimalTracker:
    """Give it a video's frames in order. With `consecutive` off, each frame stands alone."""

    def __init__(self, presence: float, consecutive: bool, last: Floats | None = None) -> None:
        self._presence = presence
        self._consecutive = consecutive
        self._last = last
        self._others: list[Instance] = []
        self._lost = 0

    def follow(self, animals: Sequence[Instance]) -> tuple[Instance | None, bool]:
        """The frame's animal, and whether there are others. `animals` come surest first."""
        found = [animal for animal in animals if animal.score >= self._presence]
        # With no one else about, an animal far from the last one has simply moved fast.
        newcomer = next((animal for animal in found if not self._is_bystander(animal)), None)
        chosen = self._followed(animals) or newcomer
        if self._consecutive:
            self._remember(chosen, [animal for animal in animals if animal is not chosen])
        return chosen, any(animal is not chosen for animal in found)

    def _remember(self, chosen: Instance | None, others: list[Instance]) -> None:
        if chosen:
            self._last, self._others, self._lost = chosen.xy, others, 0
        elif self._last is not None and self._lost < _PATIENCE:
            self._others, self._lost = others or self._others, self._lost + 1
        else:
            self._last, self._others = None, []

    def _followed(self, animals: Sequence[Instance]) -> Instance | None:
        if self._last is None:
            return None
        apart = {animal: pose_distance(animal.xy, self._last) for animal in animals if animal.score >= FAINT}
        near = (animal for animal, distance in apart.items() if distance <= _REACH * animal.size)
        return min(near, key=apart.__getitem__, default=None)

    def _is_bystander(self, animal: Instance) -> bool:
        return any(pose_distance(animal.xy, other.xy) <= _REACH * animal.size for other in self._others)
