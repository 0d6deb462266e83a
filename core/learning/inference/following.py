"""Following animals through a video, so that the networks need not see every frame, nor all of it."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from core.learning.data.preprocessing import ROI
from core.learning.inference.instances import FAINT, Instance, distinct
from core.learning.inference.optical_flow import carried
from core.media.planes import Picture
from core.pose.animal_count import AnimalCount
from core.pose.arrays import Floats
from core.pose.geometry import bounds, diameter
from core.pose.models import PreprocessConfig
from core.pose.networks import Size

_CLEAR, _CLEAR_POINTS, _COLLAPSED = 0.7, 0.6, 0.65
"""An animal is followed from this score, this mean confidence, and this length of its pose in animal sizes."""
_PLACED, _MOST_POINTS = 0.15, 0.75
"""A pose gives its own centre if this share of its points have this confidence."""
_OFF_CENTRE = 0.15
"""In animal sizes: about the locator's own error. A pose further from its crop's centre is looked for anew."""
_LONGEST = 1.5
_WORTH_FOLLOWING = 0.3
"""The score from which one of several animals is looked for in the next frame."""
_NEWCOMER_FRAMES = 4
_STRIDE = 3
_SURE = 0.5
"""A point's confidence. With any point below it, no frame is skipped and no crop is narrowed."""
_NARROW, _EDGE = 0.82, 0.1
"""In animal sizes, as are the next: the narrow crop's height, and how far inside it each point must be found."""
_WIDEST, _SHORTEST = 0.42, 0.7
_CLOSER, _SIZE_CHANGE = 0.95, 1.2
"""A crop that is placed by a pose needs less margin than the locator's. Its scale stays within this factor of that."""

_Look = Callable[[Picture, list[ROI]], list[Instance]]
"""The pose network's answers for these places. For `follow_one`, no places stand for those that the locator finds."""


def centre_of(animal: Instance) -> Floats | None:
    """None if too little of it is known, or if it has outgrown its crop."""
    placed = animal.xy[animal.confidence >= _PLACED]
    if len(placed) < _MOST_POINTS * len(animal.xy):
        return None
    low, high = bounds(placed)
    return (low + high) / 2 if (high - low).max() <= _LONGEST * animal.size else None


def narrow_crop(config: PreprocessConfig) -> Size:
    """For an animal seen from above, which can be turned to lie along a crop that costs as little as half."""
    return config.crop[0], 16 * math.ceil(_NARROW * config.animal_pixels / 16 - 0.25)


def crop_sizes(config: PreprocessConfig) -> list[Size]:
    """All that the pose network may be given."""
    return [config.crop, narrow_crop(config)] if config.view == "top" and not config.animals.several else [config.crop]


def follow_one(frames: Sequence[Picture], look: _Look, config: PreprocessConfig) -> list[list[Instance]]:
    """The possible animals in each of some consecutive frames, for a model of one animal.

    The locator sees the first, and those in which an animal is not where it should be. From above, and while the animal
    is clear, the pose network sees every third frame, and those between into which optical flow cannot carry the pose.
    From the side, legs cross and defeat optical flow.
    """
    found = {0: look(frames[0], [])}
    located = found[0]

    def search(number: int, near: int, other: int) -> bool:
        """From the animals in the frame `near`, as they move between there and `other`. False if they were lost."""
        nonlocal located
        places = _places(found[near])
        before = [centre for _, centre in _places(found[other])] if other != near else []
        rois = [_ahead(*place, before, near - other, number - near) for place in places]
        if len(rois) == 1 and config.view == "top":  # from above, a pose's length tells its posture, and not its size
            rois = [rois[0]._replace(angle=_long_axis(places[0][0]))]
        elif len(rois) == 1 and located:
            rois = [rois[0]._replace(size=_size(places[0][0], located[0].size))]
        for _ in range(2):  # an animal that is off the middle gets a second look, with itself in the middle
            if rois:
                found[number] = look(frames[number], rois)
                places = _places(found[number])
                if _has_lost_a_point(found[near][0], found[number][0]):  # which may lie outside the crop
                    break
                if all(any(_holds(roi, *place) for place in places) for roi in rois):
                    return True
                rois = [_ahead(*place, []) for place in places] if len(places) == len(rois) else []
        found[number] = located = look(frames[number], [])
        return False

    last = earlier = 0
    while last < len(frames) - 1:
        number = min(last + (_STRIDE if _is_plain(found[last]) and config.view == "top" else 1), len(frames) - 1)
        followed = search(number, last, earlier)
        for skipped in range(last + 1, number):
            animal = None
            if followed and _is_plain(found[number]):
                ends = (frames[last], found[last][0]), (frames[number], found[number][0])
                animal = carried(*ends, frames[skipped], (skipped - last) / (number - last), config.animal_pixels)
            if animal:
                found[skipped] = [animal]
            else:
                search(skipped, skipped - 1, number if followed else skipped - 1)
        last, earlier = number, last if followed else number  # a jump says nothing of the next step
    return [found[number] for number in range(len(frames))]


def follow_all(
    frames: Sequence[Picture], locate: Callable[[Picture], list[ROI]], look: _Look, count: AnimalCount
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


def _places(animals: Sequence[Instance]) -> list[tuple[Instance, Floats]]:
    """All but the faint ones, with their centres. None at all if the locator is needed."""
    kept = [animal for animal in animals if animal.score >= FAINT]
    places = [(animal, centre) for animal in kept if (centre := centre_of(animal)) is not None]
    return places if len(places) == len(kept) and any(map(_is_clear, kept)) else []


def _is_clear(animal: Instance) -> bool:
    """A pose with its tail at its head would move the crop off the real tail, and so would never recover."""
    whole = diameter(animal.xy) >= _COLLAPSED * animal.size and float(animal.confidence.mean()) >= _CLEAR_POINTS
    return whole and animal.score >= _CLEAR


def _is_plain(animals: Sequence[Instance]) -> bool:
    """There is one animal, and the network is sure of its every point."""
    alone = sum(animal.score >= FAINT for animal in animals) == 1
    return alone and animals[0].score >= _CLEAR and float(animals[0].confidence.min()) >= _SURE


def _has_lost_a_point(before: Instance, now: Instance) -> bool:
    return bool(((before.confidence >= _SURE) & (now.confidence < _PLACED)).any())


def _size(animal: Instance, located: float) -> float:
    """By its pose. The size that the locator gave it is less exact, and its error would last for the whole group."""
    if animal.confidence.min() < _PLACED:
        return animal.size
    return min(max(_CLOSER * diameter(animal.xy), located / _SIZE_CHANGE), located * _SIZE_CHANGE)


def _long_axis(animal: Instance) -> float | None:
    """The angle by which to turn it into the narrow crop. None if it is too wide, too curled or too unclear."""
    points = animal.xy @ (1, 1j) / animal.size
    angle = -cmath.phase(np.square(points - points.mean()).sum()) / 2
    turned = points * cmath.rect(1, angle)
    slender = np.ptp(turned.imag) <= _WIDEST and np.ptp(turned.real) >= _SHORTEST
    return angle if slender and _is_plain([animal]) else None


def _holds(roi: ROI, animal: Instance, centre: Floats) -> bool:
    """Whether the crop turned out to have the animal well inside it."""
    if roi.angle is None:
        return _is_at(roi, centre)
    across = ((animal.xy - roi.centre) @ (math.sin(roi.angle), math.cos(roi.angle))) / roi.size
    return _is_at(roi, centre) and _is_plain([animal]) and float(np.abs(across).max()) <= _NARROW / 2 - _EDGE


def _ahead(animal: Instance, centre: Floats, before: Sequence[Floats], since: int = 1, ahead: int = 1) -> ROI:
    """Where it will be so many frames `ahead`, if it moves as it has `since` it had its place among `before`."""
    near = [other for other in before if math.dist(other, centre) < 2 * _OFF_CENTRE * animal.size * abs(since)]
    step = (centre - min(near, key=partial(math.dist, centre))) / since if near else 0
    return ROI(centre + ahead * step, animal.size, animal.located)


def _is_at(roi: ROI, centre: Floats) -> bool:
    return math.dist(roi.centre, centre) <= _OFF_CENTRE * roi.size
