"""Choosing one animal in each frame: the one that was being followed, else the surest."""

from collections.abc import Sequence

from core.learning.detector import Animal
from core.pose.arrays import Floats
from core.pose.geometry import pose_distance

FOUND = 0.45
"""The score from which there is an animal."""
_KEPT = 0.25
"""The score that is enough where the followed animal was a moment ago."""
_REACH = 0.5
"""How far an animal can move between frames, in its own sizes."""
_PATIENCE = 8
"""Frames for which a lost animal is awaited before one that stood beside it takes its place."""


class Tracker:
    """Give it a video's frames in order. With `consecutive` off, each frame stands alone."""

    def __init__(self, consecutive: bool, last: Floats | None = None) -> None:
        self._consecutive = consecutive
        self._last = last
        self._others: list[Animal] = []
        self._lost = 0

    def follow(self, animals: Sequence[Animal]) -> tuple[Animal | None, bool]:
        """The frame's animal, and whether there are others. `animals` come surest first."""
        found = [animal for animal in animals if animal.score >= FOUND]
        chosen = self._followed(animals)
        if chosen is None:
            # With no one else about, an animal far from the last one has simply moved fast.
            chosen = next((animal for animal in found if not self._is_bystander(animal)), None)
        self._others = [animal for animal in found if animal is not chosen] or (self._others if self._lost else [])
        self._lost = 0 if chosen else self._lost + 1
        if chosen and self._consecutive:
            self._last = chosen.xy
        elif self._lost >= _PATIENCE or not self._consecutive:
            self._last, self._others = None, []
        return chosen, any(animal is not chosen for animal in found)

    def _followed(self, animals: Sequence[Animal]) -> Animal | None:
        if self._last is None:
            return None
        last = self._last
        near = [
            animal
            for animal in animals
            if animal.score >= _KEPT and pose_distance(animal.xy, last) <= _REACH * animal.size
        ]
        return min(near, key=lambda animal: pose_distance(animal.xy, last), default=None)

    def _is_bystander(self, animal: Animal) -> bool:
        return any(pose_distance(animal.xy, other.xy) <= _REACH * animal.size for other in self._others)
