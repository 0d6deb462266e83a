"""The list of keys."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from tleap_gui.widgets import column, table


def keys_text(action: QAction) -> str:
    return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in action.shortcuts())


def show_keys(parent: QWidget, mouse: Mapping[str, str], actions: Iterable[QAction]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    rows = table(["To do this", "Use"])
    for cells in [*mouse.items(), *((action.text(), keys_text(action)) for action in actions if action.shortcuts())]:
        QTreeWidgetItem(rows, cells)
    dialog.setLayout(column(rows, margin=10))
    dialog.resize(520, 640)
    dialog.show()
