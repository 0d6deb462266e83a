"""Filling the review queue in the background. The starter's encoder runs in a worker that ends with the search."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from core.jobs.messages import DescribeJob, Event, Finished, FramesDescribed, Status
from core.jobs.suggesting import suggest
from core.jobs.worker import Worker
from core.review.first_frames import Described
from core.review.queue import ReviewItem
from tleap_gui.state.tasks import Tasks

FIRST_FRAMES = 10
"""How many to label before the first training."""


class FrameSearch:
    def __init__(self, folder: Path) -> None:
        self._tasks = Tasks(folder)
        self._events: SimpleQueue[Event] = SimpleQueue()

    def close(self) -> None:
        self._tasks.close()
        self._events.put(Status(""))  # wakes a waiting search, whose report then ends it

    def run(
        self,
        count: int,
        only: Collection[str] | None,
        show: Callable[[str], object],
        then: Callable[[list[ReviewItem]], object],
        on_error: Callable[[str], object],
    ) -> None:
        report = self._tasks.reporter(show)
        work = partial(suggest, count=count, report=report, run=partial(self._describe, report), only=only)
        self._tasks.run(work, then, on_error)

    def _describe(self, report: Callable[[str], None], job: DescribeJob) -> Described:
        """If the worker fails, nothing is described, and thumbnails decide."""
        # On one thread: beside other work, torch's threads would spend most of their time waiting for each other.
        worker, found = Worker(lambda _, event: self._events.put(event), background=False), Described()
        try:
            report("Loading the starter")
            worker.submit(job)
            while not isinstance(event := self._events.get(), Finished):
                if isinstance(event, Status):
                    report(event.text)
                elif isinstance(event, FramesDescribed):
                    found = event.frames
        finally:
            worker.close()
        return found
