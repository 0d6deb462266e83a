from dataclasses import replace

import pytest

from core.pose.animal_count import AnimalCount, count_animals
from core.pose.labels import FrameLabels
from tests.helpers import pose

CORRECTION = FrameLabels((replace(pose(), anchor=(10, 25)),))


def frames(counts):
    return [FrameLabels((pose(),) * count, empty=not count) for count in counts]


@pytest.mark.parametrize(
    ("counts", "wanted"),
    [
        ([], AnimalCount()),
        ([1] * 20 + [0], AnimalCount()),
        ([1] * 50 + [2], AnimalCount()),
        ([1] * 500 + [2] * 10, AnimalCount(2)),
        ([2] * 18 + [1, 0, 0, 0, 0], AnimalCount(2, constant=True)),
        ([4] * 100 + [5], AnimalCount(4, constant=True)),
        ([3, 7, 9, 12, 29], AnimalCount(9)),
    ],
)
def test_the_count_follows_from_the_labels(counts, wanted):
    assert count_animals(frames(counts)) == wanted


def test_correcting_one_animal_of_two_does_not_make_a_model_of_one():
    pair = AnimalCount(2, constant=True)
    assert count_animals(frames([2] * 20) + [CORRECTION] * 100) == pair
    assert count_animals(frames([2] * 5) + [CORRECTION] * 100, before=pair) == pair
