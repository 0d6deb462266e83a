import pytest

from core.learning.training.threads import ThreadTuner

QUIET, CROWDED = {2: 0.05, 1: 0.08}, {2: 0.3, 1: 0.08}


@pytest.mark.parametrize("phases", [(QUIET, CROWDED, QUIET), (CROWDED, QUIET, CROWDED)])
def test_training_loses_little_against_the_best_count_as_other_programs_come_and_go(phases):
    used = [2]
    threads = ThreadTuner(2, used.append)
    for costs in phases:
        seconds = steps = 0
        while seconds < 60:
            seconds, steps = seconds + costs[used[-1]], steps + 1
            threads.took(costs[used[-1]])
        assert steps > 0.92 * 60 / min(costs.values())


def test_a_quiet_machine_is_tried_once():
    used = [2]
    threads = ThreadTuner(2, used.append)
    for _ in range(2000):
        threads.took(QUIET[used[-1]])
    assert used == [2, 1, 2]
