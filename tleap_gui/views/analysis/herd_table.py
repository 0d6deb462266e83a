"""The rows of an analysis as a table that can be searched and sorted. It opens on the figures that matter most."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QWidget

from core.analysis.metrics import Metric, shown
from core.analysis.rows import StudyRow
from core.analysis.settings import GAIT, OPEN_FIELD, SOCIAL
from core.analysis.study import NOT_PREDICTED
from core.analysis.table import metric_columns
from core.errors import counted
from tleap_gui import theme
from tleap_gui.views.common.pinned_table import PinnedTable
from tleap_gui.widgets import STRETCH, column, label, row, search_box, tip

_Index = QModelIndex | QPersistentModelIndex
_MAIN_FIGURES = {
    GAIT: ("Back posture", "Head bobbing", "Tracking distance, left", "Tracking distance, right", "Stride length"),
    OPEN_FIELD: ("Distance", "Speed", "Immobile time", "Centre share", "Centre entries"),
    SOCIAL: ("Mean distance", "Contact time", "Contact episodes", "Nose to nose time", "Nose to tail time"),
}
"""By title. Those of gait are the traits that told lame cows best in Russello et al. 2024."""
_NAME, _SUBJECT, _QUALITY, _NOTES = "Video", "Subject", "Quality", "Notes and advice"
_TEXTS: dict[str, Callable[[StudyRow], str]] = {
    _NAME: lambda own: own.title,
    _SUBJECT: lambda own: own.subject,
    _QUALITY: lambda own: "Not predicted" if own.reason == NOT_PREDICTED else own.verdict.capitalize(),
    _NOTES: lambda own: f"{own.reason} {own.advice}".strip(),
}
_WIDEST_TEXT = 320


class _StudyModel(QAbstractTableModel):
    """It sorts and filters by itself: a proxy would call back into Python for every comparison."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[StudyRow] = []
        """Those that are shown, in order."""
        self.columns = [_NAME]
        """Keys of `_TEXTS` or of `headings`."""
        self.headings: dict[str, str] = {}
        self.figures: dict[StudyRow, dict[str, Metric]] = {}
        self._words: list[str] = []
        self.sorted_by, self.order = _NAME, Qt.SortOrder.AscendingOrder

    def fill(self, rows: list[StudyRow]) -> None:
        self.beginResetModel()
        self.rows, self.columns = [], [_NAME]
        self.figures = {own: {figure.column: figure for figure in (*own.figures, *own.quality)} for own in rows}
        self.headings = metric_columns([list(own.values()) for own in self.figures.values()])
        self.endResetModel()

    def show(self, columns: list[str], search: str) -> None:
        self.beginResetModel()
        self.columns, self._words = columns, search.casefold().split()
        self.sorted_by = self.sorted_by if self.sorted_by in columns else _NAME
        self.rows = self._arranged()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if (self.columns[column], order) != (self.sorted_by, self.order):
            self.sorted_by, self.order = self.columns[column], order
            self.rows = self._arranged()
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))

    def figure(self, index: _Index) -> Metric | None:
        return self.figures[self.rows[index.row()]].get(self.columns[index.column()])

    def rowCount(self, _: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _: _Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            heading = self.headings.get(self.columns[section], self.columns[section])
            return heading.replace(", ", ",\n", 1) if ", " in heading else heading.replace(" (", "\n(")
        return None

    def data(self, index: _Index, role: int = 0) -> Any:
        own, name, figure = self.rows[index.row()], self.columns[index.column()], self.figure(index)
        if role == Qt.ItemDataRole.DisplayRole:
            return shown(figure.value) if figure else _TEXTS[name](own) if name in _TEXTS else ""
        if role == Qt.ItemDataRole.ToolTipRole and not figure and (notes := _TEXTS[_NOTES](own)):
            return tip(notes)
        if role == Qt.ItemDataRole.ForegroundRole and name == _QUALITY and own.reason:
            return QColor(theme.ui.warning if own.figures or own.reason == NOT_PREDICTED else theme.ui.error)
        return None

    def _arranged(self) -> list[StudyRow]:
        """Rows that lack what is sorted by come last, in either order."""
        from natsort import natsorted

        rows, name = list(filter(self._matches, self.figures)), self.sorted_by
        backwards = self.order == Qt.SortOrder.DescendingOrder
        if name in _TEXTS:
            texts = {own: text.casefold() for own in rows if (text := _TEXTS[name](own))}
            ranked = natsorted(texts, texts.__getitem__, reverse=backwards)
        else:
            values = {own: self.figures[own][name].value for own in rows if name in self.figures[own]}
            ranked = sorted(values, key=values.__getitem__, reverse=backwards)
        return list(dict.fromkeys([*ranked, *rows]))

    def _matches(self, own: StudyRow) -> bool:
        text = " ".join([*(read(own) for read in _TEXTS.values()), *own.video.tags.values()]).casefold()
        return all(word in text for word in self._words)


class HerdTable(QWidget):
    chosen = Signal(object, object)
    """A row, and the figure that was clicked, if any."""

    def __init__(self) -> None:
        super().__init__()
        self.model = _StudyModel()
        self._main: list[str] = []
        self._table = PinnedTable(self.model)
        self.view, self.names = self._table.view, self._table.pinned
        self.view.horizontalHeader().setResizeContentsPrecision(1)
        self.search, self.count = search_box("Search names, subjects and tags"), label(role="muted")
        self.every = QCheckBox("Show all measures")
        self.every.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(column(row(self.search, self.count, STRETCH, self.every), (self._table, 1)))
        self.search.textChanged.connect(self._show)
        self.every.toggled.connect(self._show)
        self.view.horizontalHeader().sortIndicatorChanged.connect(self.view.clearSelection)
        for view in (self.view, self.names):
            view.clicked.connect(lambda index: self.chosen.emit(self.model.rows[index.row()], self.model.figure(index)))

    def fill(self, rows: list[StudyRow], kind: str) -> None:
        self.model.fill(rows)
        # Of a figure in several units, the one in centimetres.
        figures = {name: figure for own in self.model.figures.values() for name, figure in own.items()}
        by_title = {own.title: own.column for own in sorted(figures.values(), key=lambda own: "cm" in own.unit)}
        titles = dict.fromkeys([*_MAIN_FIGURES[kind], *(figures[name].title for name in self.model.headings)])
        self._main = [by_title[title] for title in titles if title in by_title][: len(_MAIN_FIGURES[kind])]
        self.every.setText(f"Show all {len(figures):,} measures")
        self.every.setVisible(len(figures) > len(self._main))
        self._show()

    def _show(self) -> None:
        model, header = self.model, self.view.horizontalHeader()
        longest = {name: max(map(read, model.figures), key=len, default="") for name, read in _TEXTS.items()}
        figures = dict.fromkeys([*self._main, *(model.headings if self.every.isChecked() else ())])
        columns = [_NAME, _SUBJECT, _QUALITY, *figures, _NOTES]
        model.show([name for name in columns if name == _NAME or longest.get(name) != ""], self.search.text())
        header.setSortIndicator(model.columns.index(model.sorted_by), model.order)
        header.setStretchLastSection(False)
        for number, name in enumerate(model.columns):
            text = self.fontMetrics().horizontalAdvance(longest.get(name, "")) + 24
            text = min(text, _WIDEST_TEXT if name != _NOTES or self.every.isChecked() else 0)  # notes take what is left
            self.view.setColumnWidth(number, max(header.sectionSizeHint(number), text))
        header.setStretchLastSection(True)
        every = counted(len(model.figures), "row")
        self.count.setText(every if len(model.rows) == len(model.figures) else f"{len(model.rows):,} of {every}")
