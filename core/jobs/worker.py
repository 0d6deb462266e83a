"""A long-lived process that runs jobs, so that neither torch's load nor its crashes reach the caller."""

import multiprocessing
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from core.errors import WeightsUnavailableError
from core.jobs.messages import Event, Finished, Job, ReadJob
from core.logs import explain
from core.processes import follow_parent

_Listener = Callable[[Job, Event], None]
_NICENESS = 3
"""Enough to let the window go first. At 10, a busy program beside it would leave training a tenth of a core."""
IDLE_SECONDS = 180
"""A process with no job for so long is ended, which frees up to 1.5 GB. The next job starts another."""
_CRASHED = "The worker stopped unexpectedly, perhaps for lack of memory. Your labels are safe. Try again."


class Worker:
    """Runs submitted jobs one after another. `listen` is called on a background thread.

    A `background` worker runs at low priority on every core; any other answers quickly on one.
    """

    def __init__(self, listen: _Listener, background: bool, idle_seconds: float = IDLE_SECONDS) -> None:
        self._listen = listen
        self._background, self._idle_seconds = background, idle_seconds
        self._context = multiprocessing.get_context("spawn")
        # A plain shared byte: a process killed while it holds an Event's lock would block the next one.
        self._stop = self._context.RawValue("b", 0)
        self._needed = self._context.RawValue("b", 0)
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._process: Any = None
        self._pipe: Any = None
        self._closed = False
        self.rests = 0
        """How often its process was ended for being idle. What earlier jobs had loaded is then gone."""
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._drive, name="worker driver", daemon=True)
        self._thread.start()

    def start(self) -> None:
        """Load torch ahead of the first job, or keep it loaded for longer."""
        self._jobs.put(None)

    def submit(self, job: Job) -> None:
        self._stop.value, self._needed.value = 0, not isinstance(job, ReadJob)
        self._jobs.put(job)

    def stop(self) -> None:
        """Ask the submitted jobs to finish early, keeping what they have done."""
        self._stop.value = 1

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._process:
                self._process.kill()
        self._jobs.put(None)
        self._thread.join()

    def _drive(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=self._idle_seconds if self._process else None)
            except queue.Empty:
                self._release()
                continue
            with self._lock:
                if self._closed:
                    break
                if not (self._process and self._process.is_alive()):
                    self._spawn()
            if job:
                self._relay(job)
        if self._process:
            self._process.join()

    def _release(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        self.rests += 1
        process.kill()
        process.join()
        self._pipe.close()

    def _spawn(self) -> None:
        self._pipe, theirs = self._context.Pipe()
        self._process = self._context.Process(
            target=_serve, args=(theirs, self._stop, self._needed, self._background), daemon=True
        )
        self._process.start()
        theirs.close()

    def _relay(self, job: Job) -> None:
        event: Event | None = None
        try:
            self._pipe.send(job)
            while not isinstance(event, Finished):
                event = self._pipe.recv()
                assert event is not None
                self._listen(job, event)
        except (EOFError, OSError):
            self._process.join()
            if not self._closed:
                self._listen(job, Finished(_CRASHED))


def _serve(pipe: Connection, stop: Any, needed: Any, background: bool) -> None:
    follow_parent()
    multiprocessing.current_process().daemon = False  # or it could not start a GPU's loaders
    if background:
        with suppress(psutil.AccessDenied):
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
    else:
        os.environ["OMP_NUM_THREADS"] = "1"
    from core.jobs.run import Runner

    job: Job | None = None
    runner = Runner(pipe.send, lambda: bool(stop.value or (needed.value and isinstance(job, ReadJob))))
    if background and not pipe.poll():
        runner.warm_up()
    with suppress(EOFError, BrokenPipeError):
        while True:
            job = pipe.recv()
            try:
                runner.run(job)
                pipe.send(Finished())
            except Exception as error:
                pipe.send(Finished(explain(error), isinstance(error, WeightsUnavailableError)))
