"""Going back to an earlier state of a project."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from core.errors import TleapError
from core.project.backups import Backup, backups
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, row, table

_HINT = (
    "A backup holds labels, tags, bars and arenas. Restoring first backs up the present state, so you can return to it."
)
_NONE = "This project has no backups yet. One is made every ten minutes while you work."


class BackupDialog(QDialog):
    def __init__(self, parent: QWidget, folder: Path, restore: Callable[[Backup], object], problem: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Restore a backup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._restore, self._backups = restore, list[Backup]()
        self.table = table(["Last edit", "Labelled frames", "Made"])
        for backup in backups(folder):
            try:
                frames, edit = backup.contents()
            except TleapError:
                continue
            self._backups.append(backup)
            QTreeWidgetItem(self.table, [edit, f"{frames:,}", f"{backup.made:%Y-%m-%d %H:%M}"])
        if newest := self.table.topLevelItem(0):
            self.table.setCurrentItem(newest)
        self.restore_button = button("Restore", self._finish, "primary")
        self.restore_button.setEnabled(bool(self._backups))
        texts = [label(_HINT if self._backups else _NONE, "muted", wrap=True)]
        if problem:
            texts.insert(0, label(problem, "warning", wrap=True))
        buttons = row(help_button(self), STRETCH, button("Cancel", self.reject), self.restore_button)
        self.setLayout(column(*texts, (self.table, 1), buttons, margin=14))
        self.resize(600, 400)

    def _finish(self) -> None:
        self.accept()
        self._restore(self._backups[self.table.currentIndex().row()])
