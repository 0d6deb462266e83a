"""Carrying out jobs. Importing this module loads torch."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from core.errors import TleapError
from core.jobs import messages
from core.jobs.messages import Event, FrameJob, Job, PredictJob, TrainJob
from core.learning.detector import Detector
from core.learning.device import choose_device
from core.learning.loop import Progress
from core.learning.prediction import predict_frames
from core.learning.tracker import Tracker
from core.learning.training import train_model
from core.learning.weights import load_model
from core.media.opening import Media
from core.media.source import Reader
from core.pose.models import ModelCard
from core.pose.predictions import Predictions
from core.project.records import Video

Emit = Callable[[Event], None]


class Runner:
    """Runs one job at a time, and keeps the last model and video open for the next."""

    def __init__(self, emit: Emit, should_stop: Callable[[], bool]) -> None:
        self._emit = emit
        self._should_stop = should_stop
        self._loaded: tuple[Path, Detector] | None = None
        self._reader: Callable[[Media], Reader] = lru_cache(maxsize=1)(Media.open)

    def run(self, job: Job) -> None:
        self._emit(messages.DeviceChosen(choose_device().description))
        if isinstance(job, TrainJob):
            self._train(job)
        elif isinstance(job, PredictJob):
            self._predict(job)
        else:
            self._predict_frame(job)

    def _train(self, job: TrainJob) -> None:
        started = time.monotonic() - max(time.time() - job.asked, 0)

        def report(progress: Progress) -> None:
            spent = time.monotonic() - started
            self._emit(messages.TrainProgress(spent, max(60 * job.settings.minutes - spent, 0), *progress))

        card = train_model(
            job.snapshot,
            job.settings,
            job.models,
            job.parent,
            started,
            say=lambda text: self._emit(messages.Status(text)),
            warn=lambda message: self._emit(messages.Warned(message)),
            report=report,
            should_stop=self._should_stop,
        )
        if card:
            self._emit(messages.ModelReady(card))

    def _predict(self, job: PredictJob) -> None:
        detector = self._detector(job.model, job.weights)
        todo = {video.id: job.predictions.missing(job.model.id, video) for video, _ in job.videos}
        total, done = sum(len(part) for parts in todo.values() for part in parts), 0
        for video, media in job.videos:
            try:
                with media.open() as reader:
                    for count in self._predict_video(job, detector, video, reader, todo[video.id]):
                        done += count
                        self._emit(messages.PredictProgress(video.name, done, total))
                        if self._should_stop():
                            return
            except TleapError as error:  # one bad video does not stop the others
                self._emit(messages.Warned(str(error)))

    def _predict_video(
        self, job: PredictJob, detector: Detector, video: Video, reader: Reader, parts: list[range]
    ) -> Iterator[int]:
        """Yields the size of each batch. What precedes an unreadable frame is kept."""
        while parts:
            part, done = parts.pop(0), 0
            found = Predictions.none(len(part), len(job.model.keypoints))
            try:
                for count in predict_frames(detector, _resumed(job, video, part), reader, part, found):
                    yield count - done
                    done = count
            except TleapError as error:
                self._emit(messages.Warned(str(error)))
                # A folder goes on after a bad image. In a video, the frames that follow depend on it.
                parts = list(filter(None, [part[done + 1 :], *parts])) if video.info.images else []
            if done:
                job.predictions.write(job.model.id, video, part.start, found[:done])
                self._emit(messages.PartReady(job.model.id, video.id))

    def _predict_frame(self, job: FrameJob) -> None:
        found = Predictions.none(1, len(job.model.keypoints))
        detector, frames = self._detector(job.model, job.weights), range(job.frame, job.frame + 1)
        for _ in predict_frames(
            detector, Tracker(job.model.presence, consecutive=False), self._reader(job.media), frames, found
        ):
            self._emit(messages.FrameReady(job.model.id, job.video, job.frame, found))

    def _detector(self, card: ModelCard, weights: Path) -> Detector:
        if self._loaded is None or self._loaded[0] != weights:
            self._loaded = weights, Detector(load_model(card, weights), card.framing, choose_device())
        return self._loaded[1]


def _resumed(job: PredictJob, video: Video, part: range) -> Tracker:
    """A tracker that follows the animal with which the part before ended."""
    store, model = job.predictions, job.model.id
    before = next((other for other in store.parts(model, video) if other.stop == part.start), None)
    poses = store.read(model, video, before).poses(-1) if before and video.info.consecutive else []
    return Tracker(job.model.presence, video.info.consecutive, poses[0] if poses else None)
