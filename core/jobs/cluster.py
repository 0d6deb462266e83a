"""Predicting on the workers of a Dask scheduler, one video a task.

The workers must see the project and its media under the same paths as this machine does. They publish parts as a
local job does, so a task that is run again, after its worker was lost, goes on at the first missing part.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from core.errors import TleapError, describe
from core.jobs import messages
from core.jobs.linking import link_videos
from core.jobs.messages import Event, PredictJob

if TYPE_CHECKING:
    from distributed.deploy.cluster import Cluster

type Scheduler = str | Cluster
"""A scheduler's address, whose TLS keys are in Dask's configuration; or a cluster object, which has its own."""

_CONNECT_SECONDS = 15
_POLL_SECONDS = 1.0
_FIRST_WORKER_SECONDS = 3600.0
"""Jobs may wait long in a cluster's queue."""
_LOST_WORKERS_SECONDS = 60.0
"""Time for a worker that crashed to be started again."""
_local = threading.local()
"""On a worker, each thread keeps its model from task to task."""


def predict_on_cluster(job: PredictJob, scheduler: Scheduler, emit: Callable[[Event], None]) -> None:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise TleapError('--scheduler needs Dask. In the app\'s folder, run: uv pip install ".[cluster]"') from error
    address = scheduler if isinstance(scheduler, str) else scheduler.scheduler_address
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        keys = " With tls://, Dask's configuration must name its keys." if address.startswith("tls:") else ""
        raise TleapError(f"{address}: no Dask scheduler answers there.{keys}") from error

    store, model = replace(job.predictions, folder=job.predictions.folder.absolute()), job.model.id
    # A worker has no use for the record of the labels, which can be large.
    shared = replace(job, model=replace(job.model, trained_on={}), weights=job.weights.absolute(), predictions=store)
    left = {video.id: sum(map(len, store.missing(model, video))) for video, _ in job.videos}
    to_link, jobs = {wanted.video.id: wanted for wanted in job.to_link}, []
    for video, media in job.videos:
        there = replace(media, path=media.path.absolute())
        links = (replace(to_link[video.id], media=there),) if video.id in to_link else ()
        jobs.append((video, replace(shared, videos=((video, there),), to_link=links)))
    with client:
        emit(messages.DeviceChosen(f"the workers of {address} ({_count_workers(client, address)} so far)"))
        # The longest go first, so that no worker is left alone with one at the end.
        tasks = {client.submit(_predict, own, pure=False, priority=left[video.id]): video for video, own in jobs}
        done, total = 0, sum(left.values())
        for task in _as_completed(client, tasks, address):
            video = tasks[task]
            try:
                events = task.result()
            except KilledWorker:
                events = [messages.Warned(f"{video.name}: every worker that took it died, perhaps for lack of memory.")]
            except FutureCancelledError as error:
                raise _stopped(address, "the scheduler was lost") from error
            except Exception as error:  # whatever the task raised, such as ImportError where the app is not installed
                raise TleapError(f"A worker of {address} failed: {describe(error)}") from error
            done += left[video.id]
            for event in (*events, messages.PredictProgress(video.name, done, total)):
                emit(event)


def _as_completed(client: Any, tasks: Collection[Any], address: str) -> Iterator[Any]:
    """Dask's own would wait for ever once the workers are gone, as they are when their wall time ends."""
    finished: SimpleQueue[Any] = SimpleQueue()
    for task in tasks:
        task.add_done_callback(finished.put)
    left, deadline, problem = len(tasks), time.monotonic() + _FIRST_WORKER_SECONDS, "no worker has started"
    while left:
        try:
            task = finished.get(timeout=_POLL_SECONDS)
        except Empty:
            alive = _count_workers(client, address) > 0
        else:
            left, alive = left - 1, True
            yield task
        if alive:
            deadline = time.monotonic() + _LOST_WORKERS_SECONDS
            problem = "all its workers are gone, perhaps because their wall time has ended"
        elif time.monotonic() > deadline:
            raise _stopped(address, problem)


def _count_workers(client: Any, address: str) -> int:
    try:
        return len(client.nthreads())
    except (OSError, RuntimeError, AttributeError) as error:  # a client that has lost its scheduler sets it to None
        raise _stopped(address, "the scheduler was lost") from error


def _stopped(address: str, problem: str) -> TleapError:
    return TleapError(f"{address}: {problem}. What was predicted is kept. Run the same command to go on.")


def _predict(job: PredictJob) -> list[Event]:
    from core.jobs.predicting import PredictionRunner

    if not job.weights.exists():
        raise TleapError(f"it cannot see {job.weights}. Put the project on a file system that the workers share.")
    if not hasattr(_local, "predictor"):
        _local.events = []
        _local.predictor = PredictionRunner(_local.events.append, lambda: False)
    _local.events.clear()
    _local.predictor.videos(job)
    link_videos(job.linking, _local.events.append, lambda: False)
    return [
        event
        for event in _local.events
        if isinstance(event, messages.Warned | messages.PartReady | messages.LinksReady)
    ]
