"""From the locator's votes, one for each place in the frame, to the animals that they are for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.learning.data.preprocessing import ROI
from core.pose.arrays import Floats
from core.pose.table import MAX_ANIMALS

_BEST_CANDIDATE, _OTHER_CANDIDATE = 0.02, 0.15
"""The locator's scores above which a place is worth a look by the pose network."""
_NEIGHBOURS = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)


class Grouping(NamedTuple):
    most: int
    apart: float
    """In animal sizes, as is the next. Centres that are nearer are one animal's."""
    agreement: float
    """Only a vote that lies this near to a place's own refines it. One further off is for a neighbour."""


ALONE, CROWDED = Grouping(3, 0.5, math.inf), Grouping(MAX_ANIMALS, 0.22, 0.2)


def find_centroids(centres: Floats, chances: Floats, sizes: Floats, grouping: Grouping) -> Iterator[ROI]:
    """The surest first, in the pixels of the locator's picture. Each array begins with (height, width)."""
    least = max(min(float(chances.max()), _OTHER_CANDIDATE), _BEST_CANDIDATE)
    cells = np.array(np.nonzero(chances >= least))[..., None]
    around = cells + _NEIGHBOURS
    inside = around.clip(0, np.array(chances.shape)[:, None, None] - 1)
    own, others = tuple(cells), tuple(inside)
    agree = np.linalg.norm(centres[others] - centres[own], axis=-1) <= grouping.agreement * sizes[own]
    weights = chances[others].clip(min=1e-6) ** 2 * agree * (around == inside).all(axis=0)
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights[..., None] * centres[others]).sum(axis=1)
    size, chance = np.exp((weights * np.log(sizes[others])).sum(axis=1)), chances[own][:, 0]
    for _ in range(grouping.most):
        if not chance.any():
            return
        best = chance.argmax()
        yield ROI(centre[best], float(size[best]), float(chance[best]))
        chance = chance * (np.linalg.norm(centre - centre[best], axis=1) > grouping.apart * size[best])
