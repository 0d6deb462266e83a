"""How many of a CPU's threads to train on.

Threads wait for each other hundreds of times in a step. So while another program has one of the cores, a step on all
of them takes several times as long as one on half.
"""

import math
from collections.abc import Callable

_LEAST_SECONDS = 1.0
_PATIENCE = 30
"""After a trial that lost time, this many times as long passes before the next."""


class ThreadTuner:
    """Give it the time of each step. Now and then it tries the other count for a step, and it keeps the quicker."""

    def __init__(self, most: int, use: Callable[[int], None]) -> None:
        self._most, self._use = most, use
        self._count, self._other = most, max(most // 2, 1)
        self._best: dict[int, float] = {}
        self._seconds, self._steps, self._wait = 0.0, 0, _LEAST_SECONDS
        self._to_beat: float | None = None

    def took(self, seconds: float) -> None:
        first = self._count not in self._best  # which also prepares the kernels
        self._best[self._count] = math.inf if first else min(self._best[self._count], seconds)
        if first or self._count == self._other:
            return
        if self._to_beat is not None:
            lost, self._to_beat = seconds - self._to_beat, None
            self._wait = max(_PATIENCE * lost, _LEAST_SECONDS)
            if lost > 0:
                self._switch()
            return
        self._seconds, self._steps = self._seconds + seconds, self._steps + 1
        if self._seconds >= self._wait:
            usual, self._seconds, self._steps = self._seconds / self._steps, 0, 0
            if usual > self._best.get(self._other, 0) or self._other == self._most:
                self._to_beat = usual
                self._switch()

    def _switch(self) -> None:
        self._count, self._other = self._other, self._count
        self._use(self._count)
