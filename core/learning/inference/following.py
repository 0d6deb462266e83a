"""Where to crop the next frame of a video, so that the locator is needed only now and then."""

import math
from collections.abc import Sequence

from core.learning.data.preprocessing import ROI
from core.learning.inference.instances import FAINT, Instance
from core.pose.arrays import Floats
from core.pose.geometry import bounds

_CLEAR = 0.7
"""The score from which an animal is plain enough to follow."""
_PLACED, _MOST_POINTS = 0.15, 0.75
"""A pose gives its own centre if this share of its points have this confidence."""
_OFF_CENTRE = 0.15
"""In animal sizes: about the locator's own error. A pose further from its crop's centre is looked for anew."""
_LONGEST = 1.5


def centre_of(animal: Instance) -> Floats | None:
    """None if too little of it is known, or if it has outgrown its crop."""
    placed = animal.xy[animal.confidence >= _PLACED]
    if len(placed) < _MOST_POINTS * len(animal.xy):
        return None
    low, high = bounds(placed)
    return (low + high) / 2 if (high - low).max() <= _LONGEST * animal.size else None


def next_rois(animals: Sequence[Instance], before: Sequence[Floats]) -> tuple[list[ROI], list[Floats]]:
    """The animals' places in the next frame, or none if the locator is needed; and their centres in this one.

    `before` are the centres in the frame before.
    """
    kept = [animal for animal in animals if animal.score >= FAINT]
    centres = [centre for animal in kept if (centre := centre_of(animal)) is not None]
    if len(centres) < len(kept) or not any(animal.score >= _CLEAR for animal in kept):
        return [], []
    rois = []
    for animal, centre in zip(kept, centres, strict=True):
        last = next((other for other in before if math.dist(other, centre) < 2 * _OFF_CENTRE * animal.size), centre)
        rois.append(ROI(2 * centre - last, animal.size, animal.located))
    return rois, centres


def all_there(rois: Sequence[ROI], centres: Sequence[Floats]) -> bool:
    """Whether each place turned out to hold an animal near its middle."""
    return all(any(math.dist(roi.centre, at) <= _OFF_CENTRE * roi.size for at in centres) for roi in rois)
