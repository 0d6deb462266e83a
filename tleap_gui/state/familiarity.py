"""Which videos are unlike anything that the current model trained on."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from core.project.familiarity import unfamiliar_videos
from tleap_gui.state.session import Session
from tleap_gui.state.tasks import Tasks


class Familiarity(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tasks = Tasks(session.project.folder)
        """The first look at hundreds of videos takes a while, and must not hold up other work."""
        self._asked: object = None
        self.unfamiliar: set[str] = set()
        """Their ids."""
        session.project_changed.connect(self._compare)
        session.models_changed.connect(self._compare)

    def close(self) -> None:
        self._tasks.close()

    def _compare(self) -> None:
        session = self._session
        question = session.model and (session.model.id, session.videos.keys() - session.missing)
        if question != self._asked:
            self._asked = question
            work = partial(unfamiliar_videos, report=self._tasks.reporter(lambda _: None))
            self._tasks.run(work, self._found, lambda _: self._found(set()))  # the monitor tells of a lost project

    def _found(self, unfamiliar: set[str]) -> None:
        if unfamiliar != self.unfamiliar:
            self.unfamiliar = unfamiliar
            self.changed.emit()
