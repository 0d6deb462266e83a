"""The main window: opening and closing projects, and the dialogs that commands open."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QMessageBox

from core.errors import DamagedProjectError, TleapError
from core.exchange.demo import DEMO_SETTINGS, fill_demo
from core.exchange.model_file import is_model_file
from core.logs import explain
from core.project.backups import Backup, restore
from core.project.project import Project, is_project
from tleap_gui import prompts, theme
from tleap_gui.actions import Actions, Menus
from tleap_gui.key_pointer import KeyPointer
from tleap_gui.keyboard import TabFocus
from tleap_gui.preferences import load_preferences, remember_project, save_preferences
from tleap_gui.state.editor import Editor
from tleap_gui.state.player import Player
from tleap_gui.state.session import Session
from tleap_gui.state.studio import Studio
from tleap_gui.views.dialogs import model_files
from tleap_gui.views.dialogs.backups import BackupDialog
from tleap_gui.views.dialogs.exporting import ExportDialog
from tleap_gui.views.dialogs.importing import ImportDialog
from tleap_gui.views.dialogs.new_project import NewProjectDialog
from tleap_gui.views.help import opening
from tleap_gui.views.labelling.canvas import Canvas
from tleap_gui.views.welcome import WelcomePage
from tleap_gui.views.workspace import Workspace
from tleap_gui.widgets import ask, dropped_paths, label, tip

TITLE = "T-LEAP Studio"
_NOTICE_MS = 8000


class MainWindow(QMainWindow):
    failed = Signal(object)
    """An exception that nothing caught, from any thread."""

    def __init__(self, menus: Menus[MainWindow]) -> None:
        """`menus` is `commands.MENUS`. It is passed in because its commands act on this class."""
        super().__init__()
        self.setWindowTitle(TITLE)
        self.setAcceptDrops(True)
        self.resize(1366, 768)
        self.undo_title: str | None = None
        self.redo_title: str | None = None
        self._workspace: Workspace | None = None
        self._after_training: Callable[[], object] | None = None
        self.theme = load_preferences().theme
        self.keys = Actions(self, menus)
        self.commands = self.keys.by_name
        self.tab_focus, self.pointer = TabFocus(self), KeyPointer(self)
        self.tab_focus.left.connect(self._focus_picture)
        self._saved = label("Every edit is saved at once  ", "muted")
        self.statusBar().addPermanentWidget(self._saved)
        self.failed.connect(self._explain, Qt.ConnectionType.QueuedConnection)
        self.close_project()

    # What commands act on

    @property
    def has_project(self) -> bool:
        return self._workspace is not None

    @property
    def workspace(self) -> Workspace:
        assert self._workspace is not None
        return self._workspace

    @property
    def studio(self) -> Studio:
        return self.workspace.studio

    @property
    def session(self) -> Session:
        return self.studio.session

    @property
    def player(self) -> Player:
        return self.studio.player

    @property
    def editor(self) -> Editor:
        return self.studio.editor

    @property
    def canvas(self) -> Canvas:
        return self.workspace.video_page.canvas

    # Projects

    def new_project(self, then_import: Sequence[Path] = ()) -> None:
        model, others = next(filter(is_model_file, then_import), None), [*filterfalse(is_model_file, then_import)]
        NewProjectDialog(self, partial(self.open_project, then=lambda: self.import_paths(others)), model).open()

    def choose_project(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a project's folder"):
            self.open_project(Path(folder))

    def open_project(self, folder: Path, then: Callable[[], object] = lambda: None) -> None:
        if self._ask_to_stop_training(partial(self.open_project, folder, then)):
            return
        try:
            studio = Studio(folder)
        except (TleapError, OSError) as error:
            self._explain(error, folder)
            return
        self._close_project()
        self._workspace = Workspace(studio, self.commands)
        self.setCentralWidget(self._workspace)
        self._workspace.show()
        self.setWindowTitle(f"{studio.session.project.folder.name} – {TITLE}")
        studio.session.notice.connect(self.notify)
        studio.session.tasks.failed.connect(self.show_error)
        studio.session.labels_changed.connect(self._history_changed)
        studio.monitor.damaged.connect(self._explain)
        studio.jobs.failed.connect(self.show_error)
        studio.jobs.weights_needed.connect(partial(prompts.offer_weights, self, studio.jobs))
        studio.jobs.report_ready.connect(partial(prompts.offer_report, self))
        studio.jobs.changed.connect(self._jobs_changed)
        for signal in (
            studio.editor.changed,
            studio.player.changed,
            studio.display.changed,
            studio.review.changed,
            studio.overview.tracks_changed,
            self._workspace.tabs.currentChanged,
        ):
            signal.connect(self._commands_stale)
        self._workspace.project_page.import_wanted.connect(lambda path: self.import_paths([path]))
        try:
            studio.resume()
        except DamagedProjectError as error:
            self._explain(error)
            return
        self._workspace.tabs.setCurrentIndex(studio.tab)
        remember_project(studio.session.project.folder)
        self.canvas.setFocus()
        if problems := studio.session.project.models.problems():
            self.show_error("\n".join(problems.values()))
        then()

    def close_project(self) -> None:
        if not self._ask_to_stop_training(self.close_project):
            self._close_project()
            self.setWindowTitle(TITLE)
            self.setCentralWidget(page := WelcomePage(self.commands, self.open_project))
            page.show()
            self._update_commands()

    def open_demo(self, folder: Path | None = None) -> None:
        folder = folder or user_data_path("tleap", appauthor=False) / "Synthetic cows (demo)"
        if not is_project(folder):
            Project.create(folder).close()
        self.open_project(folder, self._fill_demo)

    def import_paths(self, paths: Sequence[Path]) -> None:
        self.player.pause()
        for path in filter(is_model_file, paths):
            model_files.import_model(self, self.studio, path)
        if paths and all(map(is_model_file, paths)):
            return
        dialog = ImportDialog(self, self.session)
        dialog.add_paths([*filterfalse(is_model_file, paths)])
        dialog.open()

    def export(self, format_: str = "csv") -> None:
        self.player.pause()
        ExportDialog(self, self.studio, format_).open()

    def set_theme(self, name: Any) -> None:
        self.theme, app = name, QApplication.instance()
        assert isinstance(app, QApplication)
        save_preferences(replace(load_preferences(), theme=name))
        theme.apply_theme(app, name)

    def offer_backups(self, folder: Path | None = None, problem: str = "") -> None:
        folder = folder or self.session.project.folder
        BackupDialog(self, folder, partial(self._restore, folder), problem).open()

    def show_help(self) -> None:
        """For the control that has the ring, or else for the tab on screen."""
        page = self.workspace.shown if self.has_project else self.centralWidget()
        opening.open_help(self.tab_focus.ring or page)

    def show_error(self, message: str) -> None:
        """A fault that repeats, as one in painting does, gets one dialog."""
        if not any(box.isVisible() and box.text() == message for box in self.findChildren(QMessageBox)):
            ask(self, message)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event.mimeData())
        if len(paths) == 1 and is_project(paths[0]):
            self.open_project(paths[0])
        elif self.has_project:
            self.import_paths(paths)
        else:
            self.new_project(then_import=paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._ask_to_stop_training(self.close):
            event.ignore()
        else:
            self._close_project()
            opening.close_manual()

    def _focus_picture(self) -> None:
        if self.has_project and self.canvas.isVisible():
            self.canvas.setFocus()

    def _explain(self, error: BaseException, folder: Path | None = None) -> None:
        if not (isinstance(error, DamagedProjectError) and (folder or self.has_project)):
            self.show_error(explain(error))
        elif not any(dialog.isVisible() for dialog in self.findChildren(BackupDialog)):
            self.offer_backups(folder, str(error))

    def _restore(self, folder: Path, backup: Backup) -> None:
        if not self._ask_to_stop_training(partial(self._restore, folder, backup)):
            self.close_project()
            restore(folder, backup)
            self.open_project(folder, lambda: self.notify(f"Restored the backup of {backup.made:%Y-%m-%d %H:%M}."))

    def _fill_demo(self) -> None:
        session, jobs = self.session, self.studio.jobs

        def train(_: None = None) -> None:
            session.reload()
            if session.predictors.own is None:
                jobs.train(DEMO_SETTINGS)

        def failed(message: str) -> None:
            session.reload()
            self.show_error(message)

        if session.videos:
            train()
        else:
            report = session.tasks.reporter(self.workspace.show_demo().show_progress)
            session.tasks.run(partial(fill_demo, report=report), train, failed)
            jobs.warm_up()

    def _close_project(self) -> None:
        if self._workspace:
            self.studio.close()
            self._workspace = None

    # Training

    def _ask_to_stop_training(self, leave: Callable[[], object]) -> bool:
        """If a model is training, offer to stop it and then `leave`."""
        if not (self.has_project and self.studio.jobs.training):
            return False

        def stop() -> None:
            self._after_training = leave
            self.studio.jobs.stop()

        ask(self, "A model is still training.", "Your labels are saved.", {"Stop and keep the best model": stop})
        return True

    def _jobs_changed(self) -> None:
        self._update_commands()
        if self._after_training and not self.studio.jobs.training:
            self.session.tasks.post(self._after_training)
            self._after_training = None

    # Commands

    def _commands_stale(self) -> None:
        if not self.player.playing or self.commands["loop"].isChecked() != bool(self.player.loop):  # not on every frame
            self._update_commands()

    def _update_commands(self) -> None:
        self.keys.update()
        self._saved.setVisible(self.has_project)

    def _history_changed(self) -> None:
        project = self.session.project
        self.undo_title, self.redo_title = project.undo_title(), project.redo_title()
        for name, title in (("undo", self.undo_title), ("redo", self.redo_title)):
            self.commands[name].setToolTip(tip(f"{name.capitalize()}: {title}") if title else "")
        self._update_commands()

    def notify(self, text: str) -> None:
        self.statusBar().showMessage(text, _NOTICE_MS)
