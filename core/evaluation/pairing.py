"""Which prediction is scored against which label."""

from collections.abc import Sequence

import numpy as np

from core.pose.arrays import Floats
from core.pose.geometry import pair_poses
from core.pose.identity import SAME_ANIMAL, separation


def pair_animals(labels: Sequence[Floats], predicted: Sequence[Floats]) -> dict[int, int]:
    """One to one, by position in each. As many as can be are paired, however far apart the last ones are."""
    if min(len(labels), len(predicted)) <= 1:
        return dict(pair_poses(labels, predicted))
    from scipy.optimize import linear_sum_assignment  # it is slow to load, and most frames hold one animal

    apart = separation(*np.broadcast_arrays(np.array(labels)[:, None], np.array(predicted)))
    # All misses cost nearly the same. Otherwise a missed animal would take its neighbour's prediction,
    # and pass the neighbour on to a stray one.
    cost = apart.clip(max=SAME_ANIMAL) + 1e-6 * apart.clip(max=1e3)
    return {int(a): int(b) for a, b in zip(*linear_sum_assignment(cost), strict=True)}
