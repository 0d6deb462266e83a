"""Progress in a terminal or a notebook, and Ctrl+C."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from core.errors import duration
from core.jobs import messages

_REDRAW_SECONDS = 0.2


def say(text: str) -> None:
    print(text, file=sys.stderr)


class ProgressDisplay:
    """A bar in a terminal or a notebook. Lines that belong in a log go to `log` either way."""

    def __init__(self, bar: Progress, log: Callable[[str], None], warnings: bool, redraw: Callable[[], None]) -> None:
        self._bar, self._log, self._warnings, self._redraw = bar, log, warnings, redraw
        self._task = bar.add_task("", total=None)
        self._device = ""

    def status(self, text: str, done: float | None = None, total: float | None = None) -> None:
        self._bar.update(self._task, description=text, completed=done, total=total)
        self._redraw()

    def event(self, event: messages.Event) -> None:
        match event:
            case messages.DeviceChosen(description) if description != self._device:
                self._device = description
                self._log(f"Device: {description}")
            case messages.Status(text):
                self.status(text)
            case messages.Warned(message) if self._warnings:
                self._log(f"Warning: {message}")
            case messages.TrainProgress(seconds, left, loss, pck):
                self.status(text := f"loss {loss:.3f}, {duration(left)} left", seconds, seconds + left)
                if pck is not None:
                    self._log(f"Validation PCK {pck:.1f}%, {text}")
            case messages.RunBegan(title, number, total):
                self._log(f"Run {number} of {total}, {title}")
            case messages.PredictProgress(video, done, total):
                self.status(f"Predicting {video}", done, total)
            case messages.LinkProgress(video, share):
                self.status(f"Linking {video}", share, 1)


@contextmanager
def progress(warnings: bool = True, quiet: bool = False) -> Iterator[ProgressDisplay]:
    """With `quiet`, nothing at all is shown."""
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    hidden = quiet or console.is_jupyter or not console.is_terminal
    bar = Progress(*columns, console=console, transient=True, disable=hidden)
    with _notebook_output(bar) if console.is_jupyter and not quiet else nullcontext(lambda: None) as redraw, bar:
        yield ProgressDisplay(bar, (lambda _: None) if quiet else say, warnings, redraw)


@contextmanager
def _notebook_output(bar: Progress) -> Iterator[Callable[[], None]]:
    """Yields a function that redraws the bar. Rich's own way needs ipywidgets, which many notebooks lack."""
    from IPython.display import display

    output, drawn = display({"text/plain": ""}, raw=True, display_id=True), -math.inf

    def redraw() -> None:
        nonlocal drawn
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            output.update(bar.make_tasks_table(bar.tasks))
            drawn = time.monotonic()

    try:
        yield redraw
    finally:
        output.update({"text/plain": ""}, raw=True)


@contextmanager
def interruption() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether Ctrl+C was pressed. A second press ends the program."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # only the main thread gets signals
        yield pressed.is_set
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
