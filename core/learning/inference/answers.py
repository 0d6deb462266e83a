"""Which of the possible animals in a frame are the model's answer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from core.learning.inference.instances import FAINT, Instance
from core.learning.inference.tracker import SingleAnimalTracker
from core.pose.animal_count import AnimalCount
from core.pose.arrays import Floats
from core.pose.predictions import Predictions


class Answer(NamedTuple):
    animals: Sequence[Instance]
    others: bool = False
    """An animal is in view that is not among them."""


def answerer(
    count: AnimalCount, presence: float, consecutive: bool = False, last: Floats | None = None
) -> Callable[[Sequence[Instance]], Answer]:
    """Give it each frame's possible animals in turn. The last two are as for `SingleAnimalTracker`."""
    tracker = SingleAnimalTracker(presence, consecutive, last)

    def follow_one(animals: Sequence[Instance]) -> Answer:
        chosen, others = tracker.follow(animals)
        return Answer([chosen] if chosen else [], others)

    def keep_all(animals: Sequence[Instance]) -> Answer:
        """A faint one will do for an animal that is known to be there. More than are known may be, too."""
        ranked = enumerate(sorted(animals, key=lambda animal: -animal.score))
        return Answer(
            [a for rank, a in ranked if a.score >= (min(FAINT, presence) if rank < count.known else presence)]
        )

    return keep_all if count.several else follow_one


def as_predictions(answers: Sequence[Answer], keypoints: int, count: AnimalCount) -> Predictions:
    """For frames in a row."""
    found = Predictions.none(len(answers), keypoints, max([1, *(len(answer.animals) for answer in answers)]))
    score = np.zeros(found.xy.shape[:2], np.float32)
    for frame, (animals, found.others[frame]) in enumerate(answers):
        for place, animal in enumerate(animals):
            at = frame, place
            found.xy[at], found.confidence[at], score[at] = animal.xy, animal.confidence, animal.score
    return Predictions(found.xy, found.confidence, found.others, score if count.several else None)
