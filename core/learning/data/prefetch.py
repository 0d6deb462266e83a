"""Keeping a device supplied with batches that fit into its memory."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import replace

from core.learning.data.batches import Batch, Batches
from core.learning.training.recipes import Recipe, with_occluder_ramp


class Prefetcher:
    """With a pool, `ahead` batches are always being drawn."""

    def __init__(
        self, batches: Batches, draw: Callable[[Batches, Recipe], Batch], recipe: Recipe, pool: Executor, ahead: int
    ) -> None:
        self._batches, self._draw, self._recipe = batches, draw, recipe
        self._pool, self._ahead = pool, ahead
        self._coming: deque[Future[Batch]] = deque()

    def next(self, age: int) -> Batch:
        """For a model that has taken this many steps."""
        recipe = with_occluder_ramp(self._recipe, age)
        if not self._ahead:
            return self._draw(self._batches, recipe)
        while len(self._coming) <= self._ahead:
            self._coming.append(self._pool.submit(self._draw, self._batches.independent(), recipe))
        return self._coming.popleft().result()

    def shrink(self) -> int:
        """Halves the batch. Returns its new size, or 0 if it was a single sample."""
        self._recipe = replace(self._recipe, batch=self._recipe.batch // 2)
        self._coming.clear()
        return self._recipe.batch
