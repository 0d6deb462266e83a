"""Training and predicting in the background: what runs now, and what comes next."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal

from core.errors import counted
from core.jobs import messages
from core.jobs.messages import Event, Job, PredictJob, TrainJob
from core.jobs.prepare import prepare_prediction, prepare_training
from core.jobs.worker import Worker
from core.pose.models import ModelCard, TrainSettings
from core.pose.splits import Split
from tleap_gui.state.predicted import Predicted
from tleap_gui.state.session import Session


class Jobs(QObject):
    """One job runs at a time. Training goes before predicting, and the open video before the others."""

    changed = Signal()
    training_began = Signal()
    trained_on = Signal(messages.TrainProgress)
    video_predicted = Signal()
    failed = Signal(str)
    weights_needed = Signal(str, TrainSettings)

    def __init__(self, session: Session, predicted: Predicted) -> None:
        super().__init__()
        self._session = session
        self._predicted = predicted
        self._worker = Worker(lambda *news: session.tasks.post(partial(self._heard, *news)), background=True)
        self._running: Job | None = None
        self._next_training: TrainJob | None = None
        self._queue: dict[tuple[str, str], ModelCard] = {}
        """Videos to predict, by model id and video id."""
        self._failures: set[tuple[str, str]] = set()
        self.training = False
        self.stopping = False
        self.device = ""
        self.status = ""
        self.progress = 0.0
        self.warnings: list[str] = []
        session.video_opened.connect(self._predict_open_video)
        session.models_changed.connect(self._predict_open_video)

    def close(self) -> None:
        self._worker.close()

    def warm_up(self) -> None:
        self._worker.start()

    @property
    def busy(self) -> bool:
        return self.training or self._running is not None

    def train(self, settings: TrainSettings, fresh: bool = False) -> None:
        if self.training:
            return
        self.training, self.stopping, self.warnings = True, False, []
        self._worker.start()
        self.training_began.emit()
        self._show("Getting ready", 0)
        work = partial(prepare_training, settings=settings, fresh=fresh)
        self._session.tasks.run(work, self._prepared, self._could_not_prepare)

    def stop(self) -> None:
        """Training keeps its best model, and predicting the parts that it has finished."""
        self._queue.clear()
        self.stopping = self.busy
        self._worker.stop()
        self.changed.emit()

    def predict_all(self) -> None:
        session = self._session
        if session.model:
            self._failures.clear()
            # Test videos first, so that the score comes soon.
            videos = sorted(session.videos.values(), key=lambda video: not video.membership.holds(Split.TEST))
            self.predict(session.model, [session.video.id] if session.video else [], first=True)
            self.predict(session.model, (video.id for video in videos))

    def predict(self, model: ModelCard, videos: Iterable[str], first: bool = False) -> None:
        wanted = {(model.id, id_): model for id_ in videos if (model.id, id_) not in self._failures}
        self._queue = wanted | self._queue if first else self._queue | wanted
        self._advance()

    def _predict_open_video(self) -> None:
        model, video = self._session.model, self._session.video
        if model and video:
            self.predict(model, [video.id], first=True)

    def _prepared(self, job: TrainJob) -> None:
        self._session.reload()  # the split may be new
        self._queue.clear()
        self._next_training = job
        self._worker.stop()
        self._advance()

    def _could_not_prepare(self, message: str) -> None:
        self.training = self.stopping = False
        self._show("", 0)
        self._advance()
        self.failed.emit(message)

    def _advance(self) -> None:
        if self._running is None:
            if self._next_training and self.stopping:
                self._next_training, self.training, self.stopping = None, False, False
                self._show("Stopped before training began.", 0)
            elif self._next_training:
                self._running, self._next_training = self._next_training, None
            elif not self.training:
                self._running = self._next_prediction()
            if self._running:
                self._worker.submit(self._running)
        self.changed.emit()

    def _next_prediction(self) -> PredictJob | None:
        while self._queue:
            key = next(iter(self._queue))
            model, video = self._queue.pop(key), self._session.videos.get(key[1])
            if video and (job := prepare_prediction(self._session.project, model, [video])).videos:
                return job
        return None

    def _heard(self, job: Job, event: Event) -> None:
        match event:
            case messages.DeviceChosen(description):
                self.device = description
            case messages.Status(text):
                self._show(text, 0)
            case messages.Warned(message):
                self._note_failure(job)
                self.warnings.append(message)
            case messages.TrainProgress(seconds, left):
                self._show("Training", seconds / (seconds + left))
                self.trained_on.emit(event)
            case messages.ModelReady(card):
                self._session.make_current(card.id)
                self.predict_all()
            case messages.PredictProgress(video, done, total) if not self.training:
                more = f", then {counted(len(self._queue), 'more video')}" if self._queue else ""
                self._show(f"Predicting {video}{more}", done / total)
            case messages.PartReady(model, video):
                self._predicted.part_finished(model, video)
            case messages.Finished():
                self._finished(job, event)

    def _finished(self, job: Job, event: messages.Finished) -> None:
        self._running = None
        if isinstance(job, TrainJob):
            self.training = False
        self.stopping &= self.training
        if not self.training:
            self._show("", 0)
        if event.error:
            self._note_failure(job)
            self._queue.clear()
        self._advance()
        if event.needs_weights and isinstance(job, TrainJob):
            self.weights_needed.emit(event.error, job.settings)
        elif event.error:
            self.failed.emit(event.error)
        elif isinstance(job, PredictJob):
            self.video_predicted.emit()

    def _note_failure(self, job: Job) -> None:
        """A video that failed is not tried again until the user asks."""
        if isinstance(job, PredictJob):
            self._failures |= {(job.model.id, video.id) for video, _ in job.videos}

    def _show(self, status: str, progress: float) -> None:
        self.status, self.progress = status, progress
        self.changed.emit()
