"""A list of things to tick."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from tleap_gui.widgets import tip


class CheckList[T](QListWidget):
    toggled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._values: list[T] = []
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._toggle)
        self.itemActivated.connect(lambda item: None if self.underMouse() else self._toggle(item))

    def fill(self, titles: Mapping[T, str], ticked: Collection[T]) -> None:
        self.clear()
        self._values = list(titles)
        for value, title in titles.items():
            item = QListWidgetItem(title, self)
            item.setToolTip(tip(title))
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # a click anywhere on the row ticks it
            item.setCheckState(Qt.CheckState.Checked if value in ticked else Qt.CheckState.Unchecked)

    def ticked(self) -> list[T]:
        return [value for n, value in enumerate(self._values) if self.item(n).checkState() == Qt.CheckState.Checked]

    def _toggle(self, item: QListWidgetItem) -> None:
        item.setCheckState(
            Qt.CheckState.Unchecked if item.checkState() == Qt.CheckState.Checked else Qt.CheckState.Checked
        )
        self.toggled.emit()
