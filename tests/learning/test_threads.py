import pytest
import torch

from core.learning.training import threads


@pytest.mark.parametrize(
    ("cpus", "most", "loads", "expected"),
    [(2, 2, [0.1, 1.0, 2.0, 0.0], [2, 1, 1, 2]), (8, 4, [1.0, 4.2, 6.0], [4, 4, 2])],
    ids=["two cores", "four cores of two threads each"],
)
def test_training_leaves_the_cores_that_other_programs_use(monkeypatch, cpus, most, loads, expected):
    used, counts, now, others = [most], [], [0.0], [0.0]
    monkeypatch.setattr(threads, "allowed_cpus", lambda: list(range(cpus)))
    monkeypatch.setattr(threads, "other_load", lambda _: (now[0], others[0]))
    monkeypatch.setattr(threads, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(torch, "set_num_threads", used.append)
    monkeypatch.setattr(torch, "get_num_threads", lambda: used[-1])
    tuner = threads.ThreadTuner(most)
    for load in loads:
        now[0], others[0] = now[0] + 2, others[0] + 2 * load
        tuner.after_step()
        counts.append(used[-1])
    assert counts == expected
