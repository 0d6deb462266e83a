"""Bringing in the starter for a project that has no model, and keeping its slow predictions to what is looked at."""

import threading
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from core.jobs.starting import model_or_starter
from core.learning.downloads import ENCODER_REPOSITORY, download
from core.logs import explain
from core.project import starter
from core.project.project import Project
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.live import LivePrediction
from tleap_gui.state.player import Player
from tleap_gui.state.review import ReviewState
from tleap_gui.state.session import Session

_REST_MS = 5000
"""A prediction takes seconds to stop, so it begins only once the user stays with a video, or plays it."""


class StarterState(QObject):
    changed = Signal()

    def __init__(self, session: Session, player: Player, jobs: Jobs, live: LivePrediction, review: ReviewState) -> None:
        super().__init__()
        self._session, self._player, self._jobs, self._review = session, player, jobs, review
        self.fetching = ""
        """What is being done to get it."""
        self.problem = ""
        """Why it is not at hand. It is not tried again until the user asks."""
        self._predicting: tuple[str, str] | None = None
        """The model and the video that were last begun, so that Stop is not overruled."""
        # Later, since a training that follows a change at once makes the starter needless.
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._start_if_wanted)
        session.project_changed.connect(self._timer.start)
        session.video_opened.connect(self._video_opened)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._predict_ahead)
        live.settled.connect(self._rest.start)
        review.changed.connect(self._review_changed)
        player.changed.connect(self._player_changed)

    @property
    def wanted(self) -> bool:
        """The open video has pictures, and nothing else would put a pose on them."""
        session, video = self._session, self._session.video
        if session.predictors.every or self._jobs.training or not (video and session.media):
            return False
        return not (video.trajectory_only or session.labelled[video.id])

    def close(self) -> None:
        self._timer.stop()
        self._rest.stop()

    def try_again(self) -> None:
        self.problem = ""
        self._start_if_wanted()
        self.changed.emit()

    def _start_if_wanted(self) -> None:
        """Without a skeleton it waits: the labels that bring one may be about to be imported."""
        skeleton = self._session.skeleton
        if skeleton and starter.knows(skeleton) and self.wanted and not (self.fetching or self.problem):
            self._show("Loading the starter…")
            threading.Thread(target=self._download, name="download", daemon=True).start()  # quitting must not wait

    def _download(self) -> None:
        tasks = self._session.tasks

        def report(text: str) -> None:
            tasks.post(partial(self._show, f"Downloading the starter, which is needed only once: {text}"))

        try:
            download(ENCODER_REPOSITORY, report)
        except Exception as error:
            tasks.post(partial(self._failed, explain(error)))
        else:
            tasks.post(partial(tasks.run, _add_starter, self._added, self._failed))

    def _added(self, _: None) -> None:
        self._session.reload()
        self._show("")

    def _failed(self, message: str) -> None:
        self.problem = message
        self._show("")

    def _show(self, text: str) -> None:
        self.fetching = text
        self.changed.emit()

    def _video_opened(self) -> None:
        self._predicting = None
        self._rest.stop()
        self._timer.start()

    def _review_changed(self) -> None:
        """The user waits for the search, which needs the same cores."""
        running = self._jobs.running
        if self._review.searching and running and running.most_frames and not self._jobs.stopping:
            self._predicting = None
            self._jobs.cancel(running.key)

    def _player_changed(self) -> None:
        if self._player.playing:
            self._predict_ahead()

    def _predict_ahead(self) -> None:
        """Not while going through the queue, which leaves each video again after one frame."""
        model, video = self._session.model, self._session.video
        if not (model and video and model.is_starter) or self._predicting == (model.id, video.id):
            return
        watching = self._player.playing or not (self._review.searching or self._review.position is not None)
        if watching and model == self._session.shown_model and not self._jobs.training:
            self._predicting = model.id, video.id
            self._jobs.predict_beginning(model, video)


def _add_starter(project: Project) -> None:
    """Unless predictions have come, or the skeleton has gone, during the download."""
    if project.skeleton() and not project.predictors().every:
        model_or_starter(project)
