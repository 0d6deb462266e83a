"""Long work in the background: what runs now, and what waits."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, Signal

from core.jobs import messages
from core.jobs.messages import Event, Job, PredictJob, ReadJob, TrainJob
from core.jobs.prepare import prepare_prediction, prepare_reading, prepare_training
from core.jobs.worker import Worker
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import STARTER
from core.pose.splits import Split
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session

TRAINING = ("train",)
UNASKED_FRAMES = 640
"""The starter is slow: so many frames take a laptop two minutes. It predicts more only when the user asks."""


@dataclass(frozen=True)
class QueuedJob:
    key: tuple[Hashable, ...]
    """Its kind, and what it is for. The queue holds one of each."""
    title: str
    prepare: Callable[[Project], Job | None]
    """Called on a background thread when its turn comes. None means that nothing is left to do."""
    most_frames: int | None = None
    """A prediction ends after about so many."""


class Jobs(QObject):
    """One job runs at a time. Training goes before all else, and the open video before the others."""

    changed = Signal()
    training_began = Signal()
    training_progressed = Signal(messages.TrainProgress)
    job_finished = Signal()
    report_ready = Signal(str, Path)
    failed = Signal(str)
    weights_needed = Signal(str, TrainSettings)

    def __init__(self, session: Session, player: Player, predicted: PredictionCache) -> None:
        super().__init__()
        self._session = session
        self._player = player
        self._predicted = predicted
        self._worker = Worker(lambda *news: session.tasks.post(partial(self._on_event, *news)), background=True)
        self.running: QueuedJob | None = None
        self.queue: dict[Hashable, QueuedJob] = {}
        self._failures: set[Hashable] = set()
        self._run = ""
        self._frames_read: int | None = None
        """The worker's number of rests when it was last given the training frames."""
        self.stopping = False
        self.device = ""
        self.status = ""
        self.progress = 0.0
        self.warnings: list[str] = []
        self.stage: Literal["", "adapting", "teaching"] = ""
        """Of a training that begins with the starter."""
        session.video_opened.connect(self._predict_open_video)
        session.models_changed.connect(self._predict_open_video)
        session.frame_changed.connect(self._read_ahead)

    def close(self) -> None:
        self._worker.close()

    def warm_up(self) -> None:
        self._worker.start()

    @property
    def busy(self) -> bool:
        return self.running is not None

    @property
    def training(self) -> bool:
        return self.has(TRAINING)

    def has(self, key: Hashable) -> bool:
        return key in self.queue or (self.running is not None and self.running.key == key)

    def add(self, *jobs: QueuedJob, first: bool = False) -> None:
        busy_with = self.running.key if self.running and not self.stopping else None
        wanted: dict[Hashable, QueuedJob] = {job.key: job for job in jobs if job.key != busy_with}
        self.queue = wanted | self.queue if first else self.queue | wanted
        self._advance()

    def train(self, settings: TrainSettings, fresh: bool = False, parent: ModelCard | None = None) -> None:
        if self.training:
            return
        self.warnings, self._frames_read = [], None  # a quick training reads only some
        self._worker.start()
        # Predictions by the old model are dropped. Other jobs resume after the training.
        later = [job for job in (self.running, *self.queue.values()) if job and job.key[0] != "predict"]
        self.queue = {}
        self.training_began.emit()
        self._interrupt()
        prepare = partial(prepare_training, settings=settings, fresh=fresh, parent=parent)
        self.add(QueuedJob(TRAINING, "Training", prepare), *later)

    def stop(self) -> None:
        """Training keeps its best model, and other jobs what they have finished."""
        self.queue.clear()
        self._interrupt()

    def cancel(self, key: Hashable) -> None:
        if self.queue.pop(key, None) is None and self.has(key):
            self._interrupt()
        self.changed.emit()

    def predict_all(self, asked: bool = True) -> None:
        session = self._session
        if session.model and (asked or not session.model.is_starter):
            self._failures.clear()
            # Test videos first, so that the score comes soon.
            videos = sorted(session.videos.values(), key=lambda video: not video.membership.holds(Split.TEST))
            self.predict(session.model, [session.video] if session.video else [], first=True, asked=True)
            self.predict(session.model, videos, asked=True)

    def predict(self, model: ModelCard, videos: Sequence[Video], first: bool = False, asked: bool = False) -> None:
        """Unless the user has `asked`, a starter predicts only while it is current, and only a few frames."""
        if model.is_starter and not asked:
            left = sum(video.info.frames - self._predicted.done.get(video.id, 0) for video in videos)
            if model != self._session.model or left > UNASKED_FRAMES:
                return
        jobs = [self._prediction(model, video) for video in videos if not video.trajectory_only]
        if self.running and self.running.key in (job.key for job in jobs):
            self.running = replace(self.running, most_frames=None)
        self.add(*(job for job in jobs if asked or job.key not in self._failures), first=first)

    def predict_beginning(self, model: ModelCard, video: Video) -> None:
        """Up to `UNASKED_FRAMES` of a video, while it stays open."""
        left = UNASKED_FRAMES - self._session.project.predictions.frames_done(model.id, video)
        job = replace(self._prediction(model, video), most_frames=left)
        if left > 0 and job.key not in self._failures and job.key not in self.queue:
            self.add(job)

    def _prediction(self, model: ModelCard, video: Video) -> QueuedJob:
        title = f"Predicting {self._session.titles.get(video.id, video.name)}"
        return QueuedJob(("predict", model.id, video.id), title, partial(_prediction, model, video))

    def _predict_open_video(self) -> None:
        model, video = self._session.model, self._session.video
        for job in filter(None, [self.running, *self.queue.values()]):
            if job.most_frames and job.key != ("predict", model and model.id, video and video.id):
                self.cancel(job.key)
        if model and video and not model.is_starter and self._session.project.predictions.missing(model.id, video):
            self.predict(model, [video], first=True)

    def _read_ahead(self) -> None:
        """After the first correction, load the training frames in the background, so that retraining starts sooner."""

        def submit(job: ReadJob | None) -> None:
            if job and not self.busy:
                self._worker.submit(job)

        model = self._session.model
        if model and (model.is_starter or self._frames_read == self._worker.rests):  # a starter is adapted anew
            self.warm_up()  # an idle worker ends, but not while the user goes on correcting
        elif model and model.framing.cut == "animal" and not self.busy:
            self._frames_read = self._worker.rests
            self.warm_up()
            self._session.tasks.run(prepare_reading, submit)

    def _interrupt(self) -> None:
        self.stopping = self.busy
        self._worker.stop()
        self.changed.emit()

    def _advance(self) -> None:
        if self.running is None and self.queue:
            self.running = self.queue.pop(TRAINING if TRAINING in self.queue else next(iter(self.queue)))
            self._run, self.status, self.progress = "", self.running.title, 0
            self._session.tasks.run(self.running.prepare, self._prepared, self._ended)
        self.changed.emit()

    def _prepared(self, job: Job | None) -> None:
        if isinstance(job, TrainJob):
            self.stage = "adapting" if job.from_starter else ""
            self._session.reload()  # the split may be new
        elif isinstance(job, PredictJob) and (video := self._session.video):
            job = replace(job, shown=(video.id, self._player.target))
        if job is None or self.stopping:
            self._ended()
        else:
            self._worker.submit(job)

    def _ended(self, error: str | None = None) -> None:
        if error:
            self._note_failure()
            # The other videos would most likely fail in the same way.
            self.queue = {key: job for key, job in self.queue.items() if job.key[0] != "predict"}
        self.running, self.stopping, self.status, self.stage = None, False, "", ""
        self._advance()
        if error:
            self.failed.emit(error)

    def _on_event(self, job: Job, event: Event) -> None:
        if isinstance(job, ReadJob):  # if it fails, so will the retraining, which says why
            return
        assert self.running is not None
        match event:
            case messages.DeviceChosen(description):
                self.device = description
            case messages.RunBegan(title, number, total):
                self._run = f"Run {number} of {total}, {title}. "
            case messages.Status(text):
                self._show(self._run + text, 0)
            case messages.Warned(message):
                self._note_failure()
                self.warnings.append(message)
            case messages.TrainProgress(seconds, left):
                self._show(f"{self._run}Training", seconds / max(seconds + left, 1e-3))
                self.training_progressed.emit(event)
            case messages.ModelReady(card):
                if self.stage and card.is_starter:
                    self.stage = "teaching"
                    self.training_began.emit()
                self._session.make_current(card.worse_than.model if card.worse_than else card.id)
                self.predict_all(asked=False)
            case messages.PredictProgress(_, done, total):
                total = min(total, self.running.most_frames or total)
                if done >= total and self.running.most_frames:
                    self._interrupt()
                self._show(f"{self._run}Testing" if self._run else self.running.title, done / total)
            case messages.LinkProgress(name, share):
                self._show(f"Linking {name}", share)
            case messages.PartReady(model, video):
                self._predicted.part_finished(model, video)
            case messages.ReportReady(experiment, page):
                self.report_ready.emit(experiment, page)
            case messages.Finished(error, needs_weights):
                needs_weights &= isinstance(job, TrainJob) and job.settings.model != STARTER
                self._ended(None if needs_weights else error)
                if needs_weights and isinstance(job, TrainJob):
                    self.weights_needed.emit(error, job.settings)
                self.job_finished.emit()

    def _note_failure(self) -> None:
        """Remember the failed job, so that it is not tried again until the user asks."""
        if self.running:
            self._failures.add(self.running.key)

    def _show(self, status: str, progress: float) -> None:
        self.status, self.progress = status, progress
        self.changed.emit()


def _prediction(model: ModelCard, video: Video, project: Project) -> PredictJob | None:
    job = prepare_prediction(project, model, [video])
    return job if job.videos else None
