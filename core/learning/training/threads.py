"""How many of a CPU's threads to train on.

Threads wait for each other hundreds of times in a step. So while another program has one of the cores, a step on all
of them takes several times as long as one on those that are free.
"""

import math
import os
import time

import psutil
import torch

_SECONDS = 1.0
"""The load is measured over at least this long."""
_BUSY = 0.5
"""A core counts as taken when other programs use this much of it."""


def allowed_cpus() -> list[int]:
    process = psutil.Process()
    return (process.cpu_affinity() if hasattr(process, "cpu_affinity") else None) or list(range(os.cpu_count() or 1))


def other_load(cpus: list[int]) -> tuple[float, float]:
    """The time now, and the seconds that other programs have had of these CPUs so far."""
    times = [own for number, own in enumerate(psutil.cpu_times(percpu=True)) if number in cpus]
    return time.monotonic(), sum(own.user + own.system + getattr(own, "nice", 0) for own in times) - time.process_time()


class ThreadTuner:
    """Leaves to other programs the cores that they are using."""

    def __init__(self, most: int) -> None:
        self._most, self._cpus = most, allowed_cpus()
        self._last = other_load(self._cpus)

    def after_step(self) -> None:
        if self._most == 1 or time.monotonic() - self._last[0] < _SECONDS:
            return
        (then, before), self._last = self._last, other_load(self._cpus)
        taken = math.floor((self._last[1] - before) / (self._last[0] - then) + 1 - _BUSY)
        threads = min(max(len(self._cpus) - taken, 1), self._most)
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
