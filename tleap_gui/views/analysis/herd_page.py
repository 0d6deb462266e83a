"""All videos of an analysis: one figure as a plot, and all of them as a table."""

from math import isfinite
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from core.analysis import groups
from core.analysis.metrics import Metric, shown
from core.analysis.rows import StudyRow
from core.analysis.table import metric_columns
from core.errors import TleapError
from core.evaluation.statistics import p_text
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.herd_plot import HerdPlot
from tleap_gui.views.common.chart_saving import save_button
from tleap_gui.widgets import Chooser, column, grid, label, panel, row, squeezable, tip

_Index = QModelIndex | QPersistentModelIndex
_FIXED = ("Video", "Animal", "Subject", "Why figures are absent")
_SORT = Qt.ItemDataRole.UserRole
_FIRST_CHOICE = "back_posture"


class _StudyTable(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[StudyRow] = []
        self.columns: list[tuple[str, str]] = []
        self._figures: list[dict[str, Metric]] = []

    def fill(self, rows: list[StudyRow]) -> None:
        self.beginResetModel()
        self.rows, self._figures = rows, [{own.column: own for own in (*row.figures, *row.quality)} for row in rows]
        self.columns = list(metric_columns([list(own.values()) for own in self._figures]).items())
        self.endResetModel()

    def figure(self, index: _Index) -> Metric | None:
        number = index.column() - len(_FIXED)
        return self._figures[index.row()].get(self.columns[number][0]) if 0 <= number < len(self.columns) else None

    def rowCount(self, _: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _: _Index | None = None) -> int:
        return len(_FIXED) + len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return [*_FIXED, *(heading.replace(" (", "\n(") for _, heading in self.columns)][section]
        return None

    def data(self, index: _Index, role: int = 0) -> Any:
        own, figure = self.rows[index.row()], self.figure(index)
        if role == _SORT and index.column() == 0:
            return index.row()
        if role == Qt.ItemDataRole.ToolTipRole and own.reason and not figure:
            return tip(own.reason)
        if role not in (Qt.ItemDataRole.DisplayRole, _SORT):
            return None
        if figure:
            return float(figure.value) if role == _SORT else shown(figure.value)
        return (own.video.name, own.label, own.subject, own.reason, "")[min(index.column(), len(_FIXED))]


class HerdPage(QWidget):
    opened = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._analysis, self._session = studio.analysis, studio.session
        self.figure, self.group, self.against, self.plot = Chooser(), Chooser(), Chooser(), HerdPlot()
        self.verdict = squeezable(label(role="muted"))
        self._source, self._sorted = _StudyTable(), QSortFilterProxyModel(self, sortRole=_SORT)
        self._sorted.setSourceModel(self._source)
        self.table = grid(self._sorted)
        self.table.setSortingEnabled(True)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.horizontalHeader().setResizeContentsPrecision(1)
        top = row(
            self.figure,
            self.group,
            self.against,
            (self.verdict, 1),
            save_button(self.plot, studio.session.project.folder),
        )
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(panel(column(top, (self.plot, 1))))
        parts.addWidget(self.table)
        parts.setSizes([400, 240])
        self.setLayout(column(parts))
        for chooser in (self.figure, self.group, self.against):
            chooser.activated.connect(self._draw)
        self.plot.chosen.connect(self._dot_clicked)
        self.table.clicked.connect(self._cell_clicked)
        self._analysis.rows_changed.connect(self._fill)
        theme.signals.changed.connect(self._draw)

    def _fill(self) -> None:
        rows = self._analysis.rows
        self._source.fill(rows)
        self.table.resizeColumnsToContents()
        self.table.setColumnWidth(0, 170)
        longest = max([_FIXED[1], *(own.label for own in rows)], key=len)
        self.table.setColumnWidth(1, min(self.fontMetrics().horizontalAdvance(longest) + 24, 300))
        self.table.setColumnWidth(3, 380 if self._source.columns else 800)
        subjects = any(own.subject for own in rows)
        self.table.setColumnHidden(1, all(own.title == own.video.name for own in rows))
        self.table.setColumnHidden(2, not subjects)
        self.table.setColumnHidden(3, not any(own.reason for own in rows))
        tags = sorted({name for own in rows for name in own.video.tags} - {groups.DATE})
        tags = [groups.SUBJECT, *tags] if subjects else tags
        self.figure.fill({heading: name for name, heading in self._source.columns}, self.figure.value or _FIRST_CHOICE)
        self.group.fill({"All together": ""} | {f"By {tag}": tag for tag in tags}, self.group.value)
        ways = {"Side by side": "groups"} | (
            {"Over the dates": "dates"} if any(groups.DATE in own.video.tags for own in rows) else {}
        )
        self.against.fill(
            ways | ({"Over the time bins": "bins"} if any(own.bins for own in rows) else {}), self.against.value
        )
        self.against.setVisible(self.against.count() > 1)
        self._draw()

    def _draw(self) -> None:
        rows, name, tag, way = self._source.rows, self.figure.value or "", self.group.value or "", self.against.value
        heading, own = self.figure.currentText(), self._open_row()
        self.group.setEnabled(way != "dates")
        self.verdict.setText("Orange is the open video's animal. Click a dot or a cell to see its frames.")
        if way == "bins":
            self.plot.show_bins(rows, name, heading, tag)
            self.verdict.setText("Means of the videos, with standard errors. The last bin may be shorter.")
        elif way == "dates":
            try:
                dates = groups.dates([own.video for own in rows])
            except TleapError as error:
                dates = {}
                self.verdict.setText(str(error))
            self.plot.show_dates(rows, name, heading, dates, own)
        else:
            self.plot.show_groups(rows, name, heading, tag, own)
            if tag not in ("", groups.SUBJECT):
                test, chance = groups.difference(groups.grouped(groups.values_of(rows, name), tag))
                unit = "each animal's mean" if all(own.subject for own in rows) else "videos (subjects are not given)"
                self.verdict.setText(f"{test} on {unit}: {p_text(chance)}" if isfinite(chance) else f"{test}.")

    def _open_row(self) -> StudyRow | None:
        video = self._session.video
        rows = [row for row in self._source.rows if video and row.video.id == video.id]
        return next((row for row in rows if row.label == self._analysis.animal), rows[0] if rows else None)

    def _dot_clicked(self, found: StudyRow) -> None:
        figures = (own for own in (*found.figures, *found.quality) if own.column == self.figure.value)
        self._open(found, next(figures, None))

    def _cell_clicked(self, index: QModelIndex) -> None:
        index = self._sorted.mapToSource(index)
        self._open(self._source.rows[index.row()], self._source.figure(index))

    def _open(self, found: StudyRow, figure: Metric | None) -> None:
        self._analysis.show(figure.frames if figure else None, found)
        self.opened.emit()
