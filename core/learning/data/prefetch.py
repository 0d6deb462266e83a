"""Drawing batches ahead of a GPU, so that it does not wait for them."""

import mmap
import multiprocessing
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from itertools import count

import cv2
import numpy as np

from core.learning.data.batches import Batch, Batches
from core.nets.recipe import Augmentation
from core.pose.arrays import Floats, Image
from core.processes import follow_parent

Draw = Callable[[Batches, int, Augmentation], Batch]

_MOST_THREADS = 4
"""More would only wait for Python's lock."""
_loader = threading.local()


class Prefetcher:
    """With no `loaders`, each batch is drawn when it is asked for. A batch's pictures last until the next is taken."""

    def __init__(self, batches: Batches, draw: Draw, size: int, loaders: int) -> None:
        self.size = size
        self._batches, self._draw, self._loaders = batches, draw, loaders
        self._pending: deque[tuple[int, Future[tuple[tuple[int, ...], Batch]]]] = deque()
        self._requests = count()
        self._pool: Executor | None = None

    def next(self, augmentation: Augmentation) -> Batch:
        if self._pool is None:
            batch = self._draw(self._batches, self.size, augmentation)
            if self._loaders:
                self._start(batch.images.nbytes)
            return batch
        while len(self._pending) < len(self._slots):
            slot = next(self._requests) % len(self._slots)
            request = slot, self.size, augmentation, self._batches.new_seed(), self._batches.offset.xy
            self._pending.append((slot, self._pool.submit(_load, *request)))
        slot, future = self._pending.popleft()
        shape, batch = future.result()
        return batch._replace(images=_pictures(self._slots[slot], shape))

    def halve(self) -> None:
        self.size //= 2
        wait([future for _, future in self._pending])  # or they would write over later batches
        self._pending.clear()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _start(self, batch_bytes: int) -> None:
        """Pictures come back through shared memory, since a pipe would be slower than the card."""
        slots = 2 * self._loaders
        self._slots = np.frombuffer(mmap.mmap(-1, slots * batch_bytes), np.uint8).reshape(slots, batch_bytes)
        shared = self._batches, self._draw, self._slots
        if sys.platform == "linux":  # only forked processes share the samples, and only Linux forks safely
            threads = cv2.getNumThreads()
            cv2.setNumThreads(0)  # a forked process would wait for OpenCV's threads, which it does not have
            self._pool = ProcessPoolExecutor(self._loaders, multiprocessing.get_context("fork"), _set_up, shared)
            self._pool.submit(int).result()  # the first task forks them all
            cv2.setNumThreads(threads)
        else:
            self._pool = ThreadPoolExecutor(min(self._loaders, _MOST_THREADS), "loader", _set_up, shared)


def _set_up(batches: Batches, draw: Draw, slots: Image) -> None:
    if threading.current_thread() is threading.main_thread():
        follow_parent()
    _loader.shared = batches, draw, slots


def _load(slot: int, size: int, augmentation: Augmentation, seed: int, offset: Floats) -> tuple[tuple[int, ...], Batch]:
    batches, draw, slots = _loader.shared
    batch: Batch = draw(batches.independent(seed, offset), size, augmentation)
    _pictures(slots[slot], batch.images.shape)[:] = batch.images
    return batch.images.shape, batch._replace(images=batch.images[:0])


def _pictures(slot: Image, shape: tuple[int, ...]) -> Image:
    return slot[: np.prod(shape)].reshape(shape)
