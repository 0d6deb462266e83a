"""Progress on stderr, and Ctrl+C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from core.errors import duration
from core.jobs import messages


def say(text: str) -> None:
    print(text, file=sys.stderr)


class Display:
    """A bar on a terminal. Lines that belong in a log are printed either way."""

    def __init__(self, bar: Progress, warnings: bool) -> None:
        self._bar = bar
        self._task = bar.add_task("", total=None)
        self._warnings = warnings
        self._device = ""

    def status(self, text: str) -> None:
        self._bar.update(self._task, description=text)

    def event(self, event: messages.Event) -> None:
        match event:
            case messages.DeviceChosen(description) if description != self._device:
                self._device = description
                say(f"Device: {description}")
            case messages.Status(text):
                self.status(text)
            case messages.Warned(message) if self._warnings:
                say(f"Warning: {message}")
            case messages.TrainProgress(seconds, left, loss, pck):
                text = f"loss {loss:.3f}, {duration(left)} left"
                self._bar.update(self._task, description=text, completed=seconds, total=seconds + left)
                if pck is not None:
                    say(f"Validation PCK {pck:.1f}%, {text}")
            case messages.RunBegan(title, number, total):
                say(f"Run {number} of {total}, {title}")
            case messages.PredictProgress(video, done, total):
                self._bar.update(self._task, description=f"Predicting {video}", completed=done, total=total)


@contextmanager
def progress(warnings: bool = True) -> Iterator[Display]:
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield Display(bar, warnings)


@contextmanager
def interruption() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether Ctrl+C was pressed. A second press ends the program."""
    pressed = threading.Event()

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
