"""How many animals the labels show in a frame, which decides whether a model finds them all or follows one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.pose.labels import FrameLabels

_SEVERAL_SHARE, _SEVERAL_FRAMES = 0.1, 10
"""This share of the labelled frames with more than one animal, or this many, is no slip of the hand."""
_STRAY_SHARE = 0.02
_CONSTANT_SHARE = 0.8
"""The other frames have fewer: an animal may hide, or be left unlabelled."""


@dataclass(frozen=True)
class AnimalCount:
    usual: int = 1
    """In a labelled frame. It is 2 or more wherever the labels show several animals at all."""
    constant: bool = False
    """There are several, and nearly every labelled frame has just so many."""

    @property
    def several(self) -> bool:
        return self.usual > 1

    @property
    def known(self) -> int:
        """How many every frame is expected to show."""
        return self.usual if self.constant else 0


def count_animals(frames: Iterable[FrameLabels], before: AnimalCount | None = None) -> AnimalCount:
    """`before` is the count of the model that is being retrained. Corrections of single animals never lower it."""
    rows = [(count, is_correction(found)) for found in frames if (count := labelled_animals(found))]
    counts, corrected = np.array(rows, int).reshape(-1, 2).T
    if (counts > 1).sum() < max(min(_SEVERAL_SHARE * len(counts), _SEVERAL_FRAMES), 1):
        return before or AnimalCount()
    most = int(np.quantile(counts[counts > 1], 1 - _STRAY_SHARE, method="higher"))
    whole = counts[(corrected == 0) | (counts >= most)]
    if np.mean(whole == most) >= _CONSTANT_SHARE:
        return AnimalCount(most, constant=True)
    return AnimalCount(max(round(np.median(whole)), 2))


def labelled_animals(labels: FrameLabels) -> int:
    return sum(bool(pose.positioned.any()) for pose in labels.poses)


def is_correction(labels: FrameLabels) -> bool:
    """A person corrected predictions here, and will have left those that were right without a label."""
    return any(pose.anchor for pose in labels.poses)
