"""A chart that reads like a table: rows and columns, with a bar and a figure for each model in each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, nan
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tleap_gui import theme
from tleap_gui.views.common.chart_saving import ChartData

_PAD = 10
_HATCHINGS = Qt.BrushStyle.NoBrush, Qt.BrushStyle.BDiagPattern, Qt.BrushStyle.VerPattern, Qt.BrushStyle.Dense6Pattern
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft


class BarValue(NamedTuple):
    percent: float
    """NaN for text without a bar."""
    text: str
    """Tabs part it into columns."""
    more: Mapping[str, float] = {}
    """Further columns for a saved table. `low` and `high` are drawn as an interval."""


@dataclass(frozen=True)
class BarRow:
    title: str
    cells: Sequence[Sequence[BarValue]]
    """For each column, a figure for each series."""
    strong: bool = False


class BarGrid(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[str] = ()
        self.series: Sequence[str] = ()
        self.rows: Sequence[BarRow] = ()
        self._names_width, self._text_widths = 0, [0]

    def show_rows(self, columns: Sequence[str], series: Sequence[str], rows: Sequence[BarRow]) -> None:
        self.columns, self.series, self.rows = columns, series, rows
        measure = self.fontMetrics().horizontalAdvance
        texts = (f.text.split("\t") for row in rows for cell in row.cells for f in cell if isfinite(f.percent))
        self._text_widths = [max(map(measure, parts)) + 10 for parts in zip(*texts, strict=False)]
        self._names_width = min(round(1.1 * max((measure(row.title) for row in rows), default=0)), 260) + 2 * _PAD
        self.setMinimumSize(
            self._names_width + len(columns) * (sum(self._text_widths) + 40), self._top + len(rows) * self._pitch + _PAD
        )
        self.update()

    def position_of(self, row: int) -> QPoint:
        return QPoint(self._names_width + 5, self._top + round((row + 0.5) * self._pitch))

    def chart_data(self) -> ChartData:
        found = [
            (row.title, column, series, value)
            for row in self.rows
            for column, cell in zip(self.columns, row.cells, strict=True)
            for series, value in zip(self.series, cell, strict=False)
            if isfinite(value.percent) or value.more
        ]
        more = list(dict.fromkeys(name for *_, value in found for name in value.more))
        several = len(self.columns) > 1
        rows = [
            (
                title,
                *([column] if several else []),
                series,
                *(_cell(n) for n in (f.percent, *(f.more.get(name, nan) for name in more))),
            )
            for title, column, series, f in found
        ]
        return ("row", *(["set"] if several else []), "model", "pck", *more), rows

    def paint_all(self, painter: QPainter) -> None:
        painter.setFont(self.font())
        self._draw(painter, QRectF(self.rect()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter, QRectF(event.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (row := int((event.position().y() - self._top) // self._pitch)) < len(self.rows):
            self.clicked.emit(row)

    def _draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(theme.ui.base))
        line, left, x = self.fontMetrics().height(), self._names_width, _PAD
        for series, name in enumerate(self.series):
            _fill(painter, QRectF(x, _PAD + line / 2 - 6, 12, 12), series)
            self._text(painter, QRectF(x + 16, _PAD, self.width(), line), name)
            x += self.fontMetrics().horizontalAdvance(name) + 36
        width = (self.width() - left) / max(len(self.columns), 1)
        painter.setPen(QColor(theme.ui.muted))
        for number, title in enumerate(self.columns):
            box = QRectF(left + number * width, self._top - 2 * line - 4, width - _PAD, 2 * line)
            painter.drawText(box, Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, title)
        for number, row in enumerate(self.rows):
            top = self._top + number * self._pitch
            if not area.top() - self._pitch <= top <= area.bottom():
                continue
            painter.fillRect(QRectF(_PAD, top, self.width() - 2 * _PAD, 1), QColor(theme.ui.raised))
            self._text(painter, QRectF(_PAD, top, left - 2 * _PAD, self._pitch), row.title, row.strong)
            for column, cell in enumerate(row.cells):
                for series, value in enumerate(cell):
                    box = QRectF(left + column * width, top + 4 + series * line, width - _PAD, line)
                    self._draw_value(painter, box, value, series)

    def _draw_value(self, painter: QPainter, box: QRectF, value: BarValue, series: int) -> None:
        if not isfinite(value.percent):
            self._text(painter, box, value.text, colour=theme.ui.muted)
            return
        track = box.adjusted(0, 3, -sum(self._text_widths), -3)
        painter.fillRect(track, QColor(theme.ui.raised))
        _fill(painter, track.adjusted(0, 0, track.width() * (value.percent / 100 - 1), 0), series)
        right = track.right()
        for number, (text, width) in enumerate(zip(value.text.split("\t"), self._text_widths, strict=False)):
            painter.setPen(QColor(theme.ui.muted if number else theme.ui.text))
            painter.drawText(QRectF(right, box.top(), width, box.height()), _RIGHT, text)
            right += width
        painter.setPen(QColor(theme.ui.text))
        if isfinite(value.more.get("low", nan)):
            (low, high), y = (
                (track.left() + track.width() * end / 100 for end in (value.more["low"], value.more["high"])),
                track.center().y(),
            )
            painter.drawLines([QLineF(low, y, high, y), *(QLineF(x, y - 3, x, y + 3) for x in (low, high))])

    def _text(self, painter: QPainter, box: QRectF, text: str, strong: bool = False, colour: str = "") -> None:
        font = self.font()
        font.setBold(strong)
        painter.setFont(font)
        painter.setPen(QColor(colour or theme.ui.text))
        painter.drawText(
            box, _LEFT, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
        )
        painter.setFont(self.font())

    @property
    def _pitch(self) -> int:
        return max(len(self.series), 1) * self.fontMetrics().height() + 8

    @property
    def _top(self) -> int:
        return _PAD + (3 if len(self.columns) > 1 else 2) * self.fontMetrics().height() + 10


def _fill(painter: QPainter, box: QRectF, series: int) -> None:
    """Each series has a hatching of its own, as well as a colour."""
    painter.fillRect(box, QColor(theme.series_colours(series + 1)[-1]))
    painter.fillRect(box, QBrush(QColor(theme.ui.base), _HATCHINGS[series % len(_HATCHINGS)]))


def _cell(value: float) -> float | None:
    return float(f"{value:.5g}") if isfinite(value) else None
