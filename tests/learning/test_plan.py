"""How long a training is."""

import math

import pytest

from core.learning.training.plan import TrainingPlan
from core.pose.models import TrainSettings


def plan(animals=100, new=100, earlier=0, **settings):
    return TrainingPlan(TrainSettings(**settings), 0, animals, new, earlier)


def test_by_default_the_length_is_in_steps_and_grows_with_the_labels():
    steps = [plan(animals, animals).steps for animals in (5, 100, 2500, 100_000)]
    assert steps == [500, 850, 4250, 10_000] and plan().deadline(now=1e6) == math.inf


def test_a_retraining_makes_up_what_is_missing_at_the_full_rate():
    unfinished, finished = plan(new=0, earlier=200), plan(new=9, earlier=850)
    assert (unfinished.steps, unfinished.fine_tuning) == (650, False)
    assert (finished.steps, finished.fine_tuning, finished.steps_left(10)) == (400, True, 0)


@pytest.mark.parametrize(("taken", "left"), [(216, 634), (800, 0), (3400, 0)])
def test_a_time_limit_leaves_a_training_unfinished_only_if_it_was_short(taken, left):
    limited = plan(minutes=1)
    assert limited.steps_left(taken) == left and 55 < limited.deadline(now=5) < 60


@pytest.mark.parametrize(("earlier", "minutes", "quick"), [(400, 0.25, True), (100, 0.25, False), (400, 0.5, False)])
def test_a_few_seconds_only_fine_tune_even_an_unfinished_model(earlier, minutes, quick):
    brief = plan(2500, 5, earlier, minutes=minutes)
    assert (brief.quick, brief.fine_tuning) == (quick, quick)
