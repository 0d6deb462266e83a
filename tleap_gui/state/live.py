"""Predicting the frame on screen at once, behind test bars, or while its video waits in the queue."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from core.jobs.messages import Event, Finished, FrameJob, FrameReady, Job
from core.jobs.worker import Worker
from core.pose.predictions import HeatMaps
from tleap_gui.state.bars import BarEditor
from tleap_gui.state.display import DisplayOptions
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.review import ReviewState
from tleap_gui.state.session import Session

_DEBOUNCE_MS = 60
"""How long a frame must stay on screen: stored predictions usually load within it."""
_REMEMBERED = 50
_IDLE_SECONDS = 600
"""Labelling one frame can take minutes, and the next should not have to wait for the model to load."""
_Key = tuple[str, str, int]
"""Model id, video id and frame."""


class LivePrediction(QObject):
    heat_changed = Signal()
    busy_changed = Signal()
    settled = Signal()
    """The frame on screen needs nothing more."""

    def __init__(
        self,
        session: Session,
        player: Player,
        predicted: PredictionCache,
        bars: BarEditor,
        display: DisplayOptions,
        review: ReviewState,
    ) -> None:
        super().__init__()
        self._session = session
        self._player = player
        self._predicted = predicted
        self._bars = bars
        self._display = display
        self._review = review
        self._answers: dict[_Key, FrameReady | None] = {}
        """The last answers, which outlast a change of video. None for one that has been asked for."""
        self._heat: FrameReady | None = None
        self._worker = Worker(lambda *news: session.tasks.post(partial(self._on_event, *news)), False, _IDLE_SECONDS)
        self.busy = False
        self._asked: dict[bool, FrameJob] = {}
        """The last job with bars, and the last without."""
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._ask)
        player.shown.connect(self._timer.start)
        bars.changed.connect(self._timer.start)
        display.changed.connect(self._timer.start)
        session.models_changed.connect(self._timer.start)

    @property
    def heat(self) -> HeatMaps | None:
        """The heat maps of the frame on screen, if they are switched on and have arrived."""
        found, model, video = self._heat, self._session.model, self._session.video
        wanted = "heat" in self._display.on and model and video and (model.id, video.id, self._player.frame)
        if not (found and found.heat and model and (found.model, found.video, found.frame) == wanted):
            return None
        return found.heat.rearranged(model.keypoints, self._session.skeleton.ids if self._session.skeleton else ())

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def _ask(self) -> None:
        session, picture = self._session, self._player.picture
        if not (session.model and session.video and picture and picture.image):
            return
        known = self._answers.get((session.model.id, session.video.id, picture.frame))
        if known and self._predicted.at(picture.frame) is None:
            self._predicted.add_frame(known)
        if self.busy or self._player.playing or session.video.trajectory_only:
            return
        weights = session.project.models.weights(session.model.id)
        job = FrameJob(
            session.model, weights, session.video.id, picture.media, picture.frame, heat="heat" in self._display.on
        )
        bars = self._bars
        # In bar mode the clean frame is asked for anyway, so that model and frames are ready for the first bar.
        lacking = session.shown_model == session.model and self._predicted.at(picture.frame) is None
        wanted = [job] if lacking or job.heat or (bars.active and not bars.painted) else []
        if bars.painted and bars.prediction is None:
            wanted.append(replace(job, bars=bars.painted, heat=False))
        if todo := next((job for job in wanted if job != self._asked.get(bool(job.bars))), None):
            self._asked[bool(todo.bars)] = todo
            self._submit(todo)
        else:
            self._ask_ahead(job)
            self.settled.emit()

    def _ask_ahead(self, shown: FrameJob) -> None:
        """The queue's next frame, so that nobody waits for the slow starter, or clicks before its pose is there."""
        entry = self._review.upcoming
        if entry and shown.model.is_starter and (shown.model.id, *entry.key) not in self._answers:
            self._remember((shown.model.id, *entry.key), None)
            if media := self._session.project.media(self._session.videos[entry.video]):
                self._submit(replace(shown, video=entry.video, media=media, frame=entry.frame, heat=False))

    def _submit(self, job: FrameJob) -> None:
        self.busy = True
        self._worker.submit(job)
        self.busy_changed.emit()

    def _remember(self, key: _Key, answer: FrameReady | None) -> None:
        self._answers = dict([*self._answers.items()][-_REMEMBERED:]) | {key: answer}

    def _on_event(self, _: Job, event: Event) -> None:
        if isinstance(event, FrameReady):
            (self._bars.add_answer if event.bars else self._predicted.add_frame)(event)
            if not event.bars:
                self._remember((event.model, event.video, event.frame), replace(event, heat=None))
            if event.heat:
                self._heat = event
                self.heat_changed.emit()
        elif isinstance(event, Finished):  # the queue's job for this video reports any error
            self.busy = False
            self.busy_changed.emit()
            self._ask()
