"""What is drawn on a video's picture for measuring: a known length, an arena, and zones."""

import math
from dataclasses import dataclass

import numpy as np

from core.errors import TleapError
from core.pose.skeleton import name_key

Point = tuple[float, float]
CENTRE, WALL = "centre", "wall"
"""The zones that every arena has."""
_TAKEN = "immobile", "tracked"
"""Other figures begin with these."""


@dataclass(frozen=True)
class Ruler:
    ends: tuple[Point, Point]
    cm: float

    def __post_init__(self) -> None:
        if not (0 < self.cm < math.inf and 0 < math.dist(*self.ends) < math.inf):
            raise TleapError("A known length needs two different points, and more than 0 cm.")


@dataclass(frozen=True)
class Arena:
    corners: tuple[Point, ...]
    """Of its floor, in any order."""
    cm: tuple[float, float] | None = None
    """Its width, which runs across the picture, and its depth."""
    round: bool = False
    """It is the circle within those corners."""
    centre: float = 0.5
    """The centre zone's width, as a share of the arena's."""
    wall: float = 0.15
    """The wall zone's depth, likewise."""

    def __post_init__(self) -> None:
        if len(self.corners) != 4 or not np.isfinite(self.corners).all():
            raise TleapError("An arena has four corners.")
        sides = np.roll(self.clockwise, -1, axis=0) - self.clockwise
        if not (sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1) > 1).all():
            raise TleapError("The arena's corners must each point outwards, and no three may lie in a line.")
        if not (0 < self.centre < 1 and 0 < self.wall < 0.5 and all(0 < side < math.inf for side in self.cm or ())):
            raise TleapError("The arena's sides must be above 0 cm, its centre under 100% and its wall under 50%.")

    @property
    def clockwise(self) -> np.ndarray:
        """From the top left."""
        corners = np.array(self.corners, float)
        ring = corners[np.argsort(np.arctan2(*(corners - corners.mean(axis=0)).T[::-1]))]
        return np.roll(ring, -int(ring.sum(axis=1).argmin()), axis=0)


@dataclass(frozen=True)
class Zone:
    name: str
    corners: tuple[Point, ...]


@dataclass(frozen=True)
class Scene:
    ruler: Ruler | None = None
    arena: Arena | None = None
    zones: tuple[Zone, ...] = ()

    def __post_init__(self) -> None:
        names = [
            name_key(name)
            for name in (*(zone.name for zone in self.zones), *_TAKEN, *((CENTRE, WALL) if self.arena else ()))
        ]
        if len(set(names)) < len(names) or not all(name.strip() for name in names):
            raise TleapError(
                f"Each zone needs a name of its own. These are taken: {', '.join((CENTRE, WALL, *_TAKEN))}."
            )
        if not all(len(zone.corners) > 2 and np.isfinite(zone.corners).all() for zone in self.zones):
            raise TleapError("A zone needs three corners or more.")
