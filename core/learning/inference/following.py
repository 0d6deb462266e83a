"""Where to crop the next frame of a video, so that the locator is needed only now and then."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from core.learning.data.preprocessing import ROI
from core.learning.inference.instances import FAINT, Instance, distinct
from core.media.planes import Picture
from core.pose.animal_count import AnimalCount
from core.pose.arrays import Floats
from core.pose.geometry import bounds

_CLEAR = 0.7
"""The score from which an animal is plain enough to follow."""
_PLACED, _MOST_POINTS = 0.15, 0.75
"""A pose gives its own centre if this share of its points have this confidence."""
_OFF_CENTRE = 0.15
"""In animal sizes: about the locator's own error. A pose further from its crop's centre is looked for anew."""
_LONGEST = 1.5
_WORTH_FOLLOWING = 0.3
"""The score from which one of several animals is looked for in the next frame."""
_NEWCOMER_FRAMES = 4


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
    return [_ahead(animal, centre, before) for animal, centre in zip(kept, centres, strict=True)], centres


def all_there(rois: Sequence[ROI], centres: Sequence[Floats]) -> bool:
    """Whether each place turned out to hold an animal near its middle."""
    return all(any(_is_at(roi, at) for at in centres) for roi in rois)


def follow_all(
    frames: Sequence[Picture],
    locate: Callable[[Picture], list[ROI]],
    look: Callable[[Picture, list[ROI]], list[Instance]],
    count: AnimalCount,
) -> Iterator[list[Instance]]:
    """The animals of each of some consecutive frames. One that is lost costs the others no second look.

    The locator sees the first frame, those in which an animal is missing, and some more if their number can change.
    """
    expected: list[ROI] = []
    before: list[Floats] = []
    wanted = 0
    for number, frame in enumerate(frames):
        animals = [a for a, at in _followable(look(frame, expected)) if any(_is_at(roi, at) for roi in expected)]
        due = number == 0 or (not count.constant and number % _NEWCOMER_FRAMES == 0)
        if due or len(animals) < wanted:
            taken = [centre for _, centre in _followable(animals)]
            others = [roi for roi in locate(frame) if not any(_is_at(roi, centre) for centre in taken)]
            animals = distinct(animals + look(frame, others))
            wanted = max(sum(animal.score >= _WORTH_FOLLOWING for animal in animals), count.known)
        yield animals
        followed = _followable(animals)
        expected, before = [_ahead(*each, before) for each in followed], [centre for _, centre in followed]


def _followable(animals: Sequence[Instance]) -> list[tuple[Instance, Floats]]:
    """With their centres."""
    return [(a, centre) for a in animals if a.score >= _WORTH_FOLLOWING and (centre := centre_of(a)) is not None]


def _ahead(animal: Instance, centre: Floats, before: Sequence[Floats]) -> ROI:
    """Where it will be if it moves on as it has from its place among `before`."""
    near = [other for other in before if math.dist(other, centre) < 2 * _OFF_CENTRE * animal.size]
    last = min(near, key=partial(math.dist, centre), default=centre)
    return ROI(2 * centre - last, animal.size, animal.located)


def _is_at(roi: ROI, centre: Floats) -> bool:
    return math.dist(roi.centre, centre) <= _OFF_CENTRE * roi.size
