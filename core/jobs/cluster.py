"""Predicting on the workers of a Dask scheduler, one video a task.

The workers must see the project and its media under the same paths as this machine does. They publish parts as a
local job does, so a task that is run again, after its worker was lost, goes on at the first missing part.
"""

import threading
from collections.abc import Callable
from dataclasses import replace

from core.errors import TleapError, describe
from core.jobs import messages
from core.jobs.messages import Event, PredictJob

_CONNECT_SECONDS = 15
_local = threading.local()
"""On a worker, each thread keeps its model from task to task."""


def predict_on_cluster(job: PredictJob, address: str, emit: Callable[[Event], None]) -> None:
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise TleapError('--scheduler needs Dask. In the app\'s folder, run: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TleapError(f"{address}: no Dask scheduler answers there.") from error

    store, model = replace(job.predictions, folder=job.predictions.folder.absolute()), job.model.id
    # A worker has no use for the record of the labels, which can be large.
    shared = replace(job, model=replace(job.model, trained_on={}), weights=job.weights.absolute(), predictions=store)
    left = {video.id: sum(map(len, store.missing(model, video))) for video, _ in job.videos}
    pairs = [(video, replace(media, path=media.path.absolute())) for video, media in job.videos]
    with client:
        emit(messages.DeviceChosen(f"the workers of {address} ({len(client.nthreads())} so far)"))
        # The longest go first, so that no worker is left alone with one at the end.
        tasks = {
            client.submit(_predict, replace(shared, videos=(pair,)), pure=False, priority=left[pair[0].id]): pair[0]
            for pair in pairs
        }
        done, total = 0, sum(left.values())
        for task in as_completed(tasks, loop=client.loop):
            video = tasks[task]
            try:
                events = task.result()
            except KilledWorker:
                events = [messages.Warned(f"{video.name}: every worker that took it died, perhaps for lack of memory.")]
            except FutureCancelledError as error:
                raise TleapError(f"{address}: the scheduler was lost. Run the same command to go on.") from error
            except Exception as error:  # whatever the task raised, such as ImportError where the app is not installed
                raise TleapError(f"A worker of {address} failed: {describe(error)}") from error
            done += left[video.id]
            for event in (*events, messages.PredictProgress(video.name, done, total)):
                emit(event)


def _predict(job: PredictJob) -> list[Event]:
    from core.jobs.predicting import Predictor

    if not job.weights.exists():
        raise TleapError(f"it cannot see {job.weights}. Put the project on a file system that the workers share.")
    if not hasattr(_local, "predictor"):
        _local.events = []
        _local.predictor = Predictor(_local.events.append, lambda: False)
    _local.events.clear()
    _local.predictor.videos(job)
    return [event for event in _local.events if isinstance(event, messages.Warned | messages.PartReady)]
