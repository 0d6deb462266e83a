"""The list of keys and mouse gestures, in which the user can change the keys."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QKeySequenceEdit, QLineEdit, QTreeWidgetItem, QWidget

from tleap_gui.actions import Actions, keys_text
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, row, table


class KeysDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        actions: Actions[Any],
        presets: Mapping[str, Mapping[str, tuple[str, ...]]],
        mouse: Mapping[str, str],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._actions = actions
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.rows = table(["To do this", "Use"])
        self.items: dict[str, QTreeWidgetItem] = {}
        for cells in mouse.items():
            QTreeWidgetItem(self.rows, cells).setFlags(Qt.ItemFlag.ItemIsEnabled)
        for name, action in actions.by_name.items():
            self.items[name] = QTreeWidgetItem(self.rows, [action.text()])
        self.new_keys = QKeySequenceEdit()
        self.new_keys.setMaximumSequenceLength(1)
        self.clear_button = button("No key", lambda: self._remap(()), "small")
        self.note = label("Select a command, then press its new key.", "muted", wrap=True)
        self.preset = Chooser(presets)
        change = row(label("New key"), (self.new_keys, 1), self.clear_button)
        reset = row(
            help_button(self),
            self.preset,
            button("Use this set of keys", self._reset),
            STRETCH,
            button("Close", self.accept),
        )
        self.setLayout(column(self.search, (self.rows, 1), self.note, change, reset, margin=12))
        self.resize(600, 660)
        self.search.textChanged.connect(self._filter)
        self.rows.itemSelectionChanged.connect(self._update)
        self.rows.itemClicked.connect(lambda: self.new_keys.setFocus())
        self.new_keys.keySequenceChanged.connect(self._pressed, Qt.ConnectionType.QueuedConnection)
        self._update()

    def _pressed(self, keys: QKeySequence) -> None:
        if not keys.isEmpty():
            self._remap((keys.toString(),))

    def _remap(self, keys: tuple[str, ...]) -> None:
        name = next(name for name, item in self.items.items() if item.isSelected())
        losers = self._actions.remap(name, keys)
        self.note.setText(f"Changed. The key was taken from: {losers[0]}." if losers else "Changed.")
        self.rows.setFocus()
        self._update()

    def _reset(self) -> None:
        self._actions.use_keys(self.preset.value)
        self._update()

    def _filter(self, text: str) -> None:
        for item in filter(None, map(self.rows.topLevelItem, range(self.rows.topLevelItemCount()))):
            item.setHidden(text.casefold() not in f"{item.text(0)} {item.text(1)}".casefold())

    def _update(self) -> None:
        for name, item in self.items.items():
            item.setText(1, keys_text(self._actions.by_name[name]))
        self.new_keys.clear()
        for widget in (self.new_keys, self.clear_button):
            widget.setEnabled(bool(self.rows.selectedItems()))
