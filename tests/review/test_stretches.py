import numpy as np

from core.review.stretches import worst_stretches


def test_a_few_flags_are_all_shown():
    scores = np.tile([0, 0, 0, 0, 0.5], 100)
    assert np.array_equal(worst_stretches(scores), scores)


def test_flags_everywhere_leave_the_worst_stretches_and_a_lone_bad_frame():
    scores = np.random.default_rng(0).uniform(1, 3, 600)
    scores[100:170] += 3
    scores[400:460] += 2
    scores[300] = 12
    shown = worst_stretches(scores) > 0
    assert shown[105:165].all() and shown[405:455].all() and shown[300] and shown.mean() <= 0.25
