"""More looks at an animal in a still, which has no neighbouring frames to correct it.

From above, an animal is the same when turned or mirrored, but the network's mistakes are not.
"""

import math

import numpy as np

from core.pose.arrays import Floats
from core.pose.models import PreprocessConfig

View = tuple[float, bool, float]
"""An angle, whether it is mirrored, and a zoom."""
_TOP_VIEWS = tuple((n * math.pi / 4, n % 2 == 1, (0.9, 1, 0.8)[n % 3]) for n in range(1, 8))
"""Wider views show more of a curled animal's tail."""
_AGREEMENT = 0.12
"""Answers this close, in animal sizes, count as the same."""


def extra_views(config: PreprocessConfig) -> tuple[View, ...]:
    """The starter gets fewer, since each costs so much more."""
    if config.cut != "animal":
        return ()
    if config.view == "top":
        return _TOP_VIEWS[2::2] if config.starter else _TOP_VIEWS
    return ((0, True, 1),) if config.starter else ()


def consensus(xy: Floats, confidence: Floats, size: float) -> tuple[Floats, Floats]:
    """From (looks, keypoints, ...), the mean of the answers that agree most, and a confidence that falls with dissent.

    A plain mean would put a point halfway between two ears.
    """
    apart = np.square(xy[:, None] - xy).sum(axis=-1) / (_AGREEMENT * size) ** 2
    near = np.exp(-apart / 2)
    surest = (near * confidence**2).sum(axis=1).argmax(axis=0)
    weights = np.take_along_axis(near, surest[None, None], axis=0)[0] * (confidence**2 + 1e-12)
    agreed = (xy * weights[..., None]).sum(axis=0) / weights.sum(axis=0)[:, None]
    support = np.exp(-np.square(xy - agreed).sum(axis=-1) / (_AGREEMENT * size) ** 2 / 2)
    return agreed, (support * confidence).mean(axis=0)
