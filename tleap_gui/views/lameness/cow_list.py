"""The cows in the order in which to check them."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView, QWidget

from core.analysis.lameness import wording
from core.analysis.lameness.results import Cow, Screening
from tleap_gui import theme
from tleap_gui.widgets import Chooser, column, grid, row, search_box, tip

_Index = QModelIndex | QPersistentModelIndex
_NAME, _VALUE, _TREND, _SIGNS = range(4)
_WIDEST_NAME = 150


class _CowModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.screening = Screening((), (), None)
        self.cows: list[Cow] = []

    def fill(self, screening: Screening, cows: list[Cow]) -> None:
        self.beginResetModel()
        self.screening, self.cows = screening, cows
        self.endResetModel()

    def cells(self, cow: Cow) -> tuple[str, str, str, str]:
        trend = " → ".join(value for _, value in wording.trend_points(self.screening, cow)[-3:])
        signs = ", ".join(reason.title for reason in cow.shown.reasons).capitalize() or wording.no_signs(cow)
        if cow.value is not None and (failed := sum(own.value is None for own in cow.passes)):
            signs += f" ({failed:,} of its passes not measured)"
        if cow.shown.date:
            trend = f"{trend}\nlast on {cow.shown.date}".strip()
        value = wording.value_text(self.screening, cow.value)
        if wording.likely_lame(self.screening, cow.value):
            value += "\nlikely lame"
        return wording.name_text(cow), value, trend, signs

    def rowCount(self, _: _Index | None = None) -> int:
        return len(self.cows)

    def columnCount(self, _: _Index | None = None) -> int:
        return _SIGNS + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            value = "Probability\nof lameness" if self.screening.trained else "How unusual\nthe gait is"
            return ("Animal", value, "Trend", "Signs")[section]
        return tip(wording.MEAN_OF_A_DAY) if role == Qt.ItemDataRole.ToolTipRole else None

    def data(self, index: _Index, role: int = 0) -> Any:
        cow = self.cows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return self.cells(cow)[index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:
            if index.column() == _TREND:
                lines = [": ".join(point) for point in wording.trend_points(self.screening, cow)]
            else:
                lines = [reason.text for reason in cow.shown.reasons] or [wording.no_signs(cow)]
            return tip("\n".join([wording.name_text(cow), *lines]))
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == _VALUE:
            if cow.value is None:
                return QColor(theme.ui.warning)
            return QColor(theme.ui.error) if wording.likely_lame(self.screening, cow.value) else None
        return None


class CowList(QWidget):
    chosen = Signal(object)
    """The cow that the user picked."""

    def __init__(self) -> None:
        super().__init__()
        self.model = _CowModel()
        self.view, self.search, self.which = grid(self.model), search_box("Find an animal or a video"), Chooser()
        self._cow: Cow | None = None
        self._marking = False
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 8)
        self.setLayout(column(row(self.search, None, self.which), (self.view, 1)))
        self.search.textChanged.connect(self._refill)
        self.which.activated.connect(self._refill)
        self.view.selectionModel().currentRowChanged.connect(self._picked)

    def mark(self, cow: Cow) -> None:
        """Select her row, as the user has not."""
        self._cow, self._marking = cow, True
        if cow in self.model.cows:
            self.view.selectRow(self.model.cows.index(cow))
        else:
            self.view.selectionModel().clear()
        self._marking = False

    def fill(self, screening: Screening) -> None:
        dates = sorted({cow.shown.date for cow in screening.cows if cow.shown.date}, reverse=True)
        choices = {"All animals": None, "With a pass not measured": wording.NOT_MEASURED}
        self.which.fill(choices | {f"Last filmed on {day}": day for day in dates}, self.which.value)
        self.model.screening = screening
        self._refill()

    def _refill(self) -> None:
        model, scrolled, width = self.model, self.view.verticalScrollBar().value(), self.fontMetrics().horizontalAdvance
        model.fill(model.screening, self._found())
        cells = [model.cells(cow) for cow in model.cows]
        for number in (_NAME, _VALUE, _TREND):
            longest = max((line for own in cells for line in own[number].splitlines()), key=len, default="")
            least = self.view.horizontalHeader().sectionSizeHint(number)
            self.view.setColumnWidth(number, max(min(width(longest) + 20, _WIDEST_NAME), least))
        self.view.setColumnHidden(_TREND, not any(own[_TREND] for own in cells))
        self.view.verticalScrollBar().setValue(scrolled)
        if self._cow:
            self.mark(self._cow)

    def _found(self) -> list[Cow]:
        """Videos' names are searched only if no cow's fits, since both are often numbers."""
        cows, text = self.model.screening.cows, self.search.text().strip().casefold()
        if self.which.value == wording.NOT_MEASURED:
            cows = [cow for cow in cows if any(own.value is None for own in cow.passes)]
        elif self.which.value:
            cows = [cow for cow in cows if cow.shown.date == self.which.value]
        named = [cow for cow in cows if text in cow.name.casefold()]
        return named or [cow for cow in cows if any(text in own.title.casefold() for own in cow.passes)]

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid() and not self._marking:
            self._cow = self.model.cows[index.row()]
            self.chosen.emit(self._cow)
