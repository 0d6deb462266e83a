import numpy as np

from core.learning.inference.instances import Instance
from core.learning.inference.tracker import SingleAnimalTracker, calibrate_presence
from tests.helpers import pose


def track(frames, consecutive=True):
    """Frames are lists of (x, score). Returns the x that is followed in each."""
    tracker, path = SingleAnimalTracker(0.5, consecutive), []
    for frame in frames:
        animals = [Instance(pose().xy + (x - 10, 0), np.ones(4), 40, score) for x, score in frame]
        chosen, _ = tracker.follow(sorted(animals, key=lambda animal: -animal.score))
        path.append(chosen and chosen.xy[0, 0])
    return path


def test_it_stays_on_its_animal_when_another_is_surer():
    frames = [[(10, 0.9), (200, 0.6)], [(15, 0.4), (200, 0.99)]]
    assert track(frames) == [10, 15]
    assert track(frames, consecutive=False) == [10, 200]


def test_it_waits_for_a_hidden_animal_but_not_for_ever():
    both, one = [(10, 0.9), (200, 0.6)], [(200, 0.9)]
    assert track([both, one, one, one, both]) == [10, None, None, None, 10]
    assert track([both, *[one] * 40])[-1] == 200


def test_a_lone_animal_may_jump_and_a_faint_one_is_no_animal():
    assert track([[(10, 0.1)], [(10, 0.9)], [(300, 0.9)], []]) == [None, 10, 300, None]


def test_only_a_model_that_is_sure_of_many_animals_may_be_strict():
    assert calibrate_presence([0.98] * 100) > 0.6
    assert calibrate_presence([0.98] * 3) < 0.5
    assert calibrate_presence([0.98] * 90 + [0.5] * 10) < 0.5
