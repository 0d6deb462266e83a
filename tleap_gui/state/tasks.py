"""Running short work on a background thread, with the answer delivered on the GUI thread."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from core.logs import explain
from core.project.project import Project

_SWITCH_SECONDS = 0.0003
"""The GUI thread gives up the GIL many times in one paint, and waits this long each time. The default is 5 ms."""


class Tasks(QObject):
    """Work runs in the order given, so a later answer never arrives before an earlier one."""

    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._folder = folder
        self._pool = ThreadPoolExecutor(1, "task")
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run[T](
        self, work: Callable[[Project], T], then: Callable[[T], object], on_error: Callable[[str], object] | None = None
    ) -> None:
        """`work` gets a connection of its own to the project."""

        def task() -> None:
            try:
                with Project(self._folder) as project:
                    self.post(partial(then, work(project)))
            except Exception as error:
                self.post(partial(on_error or self.failed.emit, explain(error)))

        if not self._closed:
            self._pool.submit(task)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread, have `call` run on the GUI thread."""
        self._posted.emit(call)

    def reporter[T](self, show: Callable[[T], object]) -> Callable[[T], None]:
        """A progress callback for the work. It also ends the work once nobody waits for it."""

        def report(progress: T) -> None:
            if self._closed:
                raise InterruptedWork
            self.post(partial(show, progress))

        return report

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()


class InterruptedWork(BaseException):
    """Not an Exception, so that no handler for bad files takes it for one."""
