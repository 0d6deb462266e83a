"""Choosing the worst stretches of a video, where a weak model is flagged nearly everywhere."""

import numpy as np

from core.pose.arrays import Floats

MOST_SHOWN = 0.25
_STRETCHES = 40
"""A stretch is about this fraction of the whole."""


def worst_stretches(scores: Floats) -> Floats:
    """`scores` are of consecutive parts of a video. If too many are above 0, all but the worst stretches become 0."""
    most = max(int(MOST_SHOWN * len(scores)), 1)
    if np.count_nonzero(scores) <= most:
        return scores
    reach = len(scores) // (2 * _STRETCHES)
    around = np.convolve(np.pad(scores, reach, "edge"), np.ones(2 * reach + 1), "valid")
    # A lone bad part counts too, though its surroundings are mild.
    badness = np.maximum(around / (2 * reach + 1), scores / 2)
    return np.where(np.isin(np.arange(len(scores)), np.argsort(-badness, kind="stable")[:most]), scores, 0)
