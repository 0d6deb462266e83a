"""Background care of an open project: making backups, and noticing changes by other windows and commands."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from core.errors import DamagedProjectError
from core.project.backups import back_up_if_due
from core.project.predictors import Predictors
from core.project.project import Project
from tleap_gui.state.session import Session
from tleap_gui.state.tasks import Tasks

_POLL_MS, _FIRST_BACKUP_MS, _BACKUP_MS = 1500, 3000, 60_000


class ProjectMonitor(QObject):
    damaged = Signal(DamagedProjectError)
    linking_seen = Signal(object)
    """Now and then, with the open video's `VideoIdentities.linking`. Linking is no edit, so the revision misses it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._tasks = session, Tasks(session.project.folder)
        self._revision = session.project.revision()
        self._unreadable = False
        self._poll_timer = QTimer(self, singleShot=True, interval=_POLL_MS)
        self._backup_timer = QTimer(self, singleShot=True)
        self._poll_timer.timeout.connect(self._poll)
        self._backup_timer.timeout.connect(self._back_up)
        self._poll_timer.start()
        self._backup_timer.start(_FIRST_BACKUP_MS)
        session.labels_changed.connect(self._note_revision)

    def close(self) -> None:
        self._poll_timer.stop()
        self._backup_timer.stop()
        self._tasks.close()

    def _note_revision(self) -> None:
        self._revision = self._session.project.revision()

    def _poll(self) -> None:
        """Look for changes on a background thread, since another writer may have the database locked."""
        known = self._revision, self._session.predictors
        self._tasks.run(_revision_and_models, partial(self._polled, known), self._unreachable)
        if (model := self._session.shown_model) and (video := self._session.video):
            self._tasks.run(
                lambda project: project.predictions.linking(model.id, video), self.linking_seen.emit, lambda _: None
            )

    def _polled(self, known: tuple[object, Predictors], found: tuple[object, Predictors]) -> None:
        self._poll_timer.start()
        idle = known == (self._revision, self._session.predictors) and not self._session.writing
        if idle and (found != known or self._unreadable):
            self._unreadable = False
            self._session.project.reconnect()
            self._session.reload()

    def _unreachable(self, _: str) -> None:
        self._poll_timer.start()
        self._unreadable = True
        self._session.notice.emit("The project's folder cannot be read. Edits cannot be saved until it is back.")

    def _back_up(self) -> None:
        def work(project: Project) -> DamagedProjectError | None:
            try:
                back_up_if_due(project)
            except DamagedProjectError as error:
                return error
            return None

        self._tasks.run(work, self._backed_up, self._not_backed_up)

    def _backed_up(self, damage: DamagedProjectError | None) -> None:
        if damage:
            self.damaged.emit(damage)
        else:
            self._backup_timer.start(_BACKUP_MS)

    def _not_backed_up(self, message: str) -> None:
        self._backup_timer.start(_BACKUP_MS)
        self._session.notice.emit(f"No backup was made: {message}")


def _revision_and_models(project: Project) -> tuple[object, Predictors]:
    return project.revision(), project.predictors()
