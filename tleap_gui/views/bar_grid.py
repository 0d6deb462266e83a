"""A chart that reads like a table: rows and columns, with a bar and a figure for each model in each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tleap_gui import theme

_PAD = 10
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft


class Figure(NamedTuple):
    percent: float
    """NaN for text without a bar."""
    text: str
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Row:
    title: str
    cells: Sequence[Sequence[Figure]]
    """For each column, a figure for each series."""
    strong: bool = False


class BarGrid(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[str] = ()
        self.series: Sequence[str] = ()
        self.rows: Sequence[Row] = ()

    def show_rows(self, columns: Sequence[str], series: Sequence[str], rows: Sequence[Row]) -> None:
        self.columns, self.series, self.rows = columns, series, rows
        self.setMinimumSize(
            self._names_width + len(columns) * (self._text_width + 40), self._top + len(rows) * self._pitch + _PAD
        )
        self.update()

    def position_of(self, row: int) -> QPoint:
        return QPoint(self._names_width + 5, self._top + round((row + 0.5) * self._pitch))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter, QRectF(event.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (row := int((event.position().y() - self._top) // self._pitch)) < len(self.rows):
            self.clicked.emit(row)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(theme.BASE))
        line, left, x = self.fontMetrics().height(), self._names_width, _PAD
        for name, colour in zip(self.series, theme.series_colours(len(self.series)), strict=True):
            painter.fillRect(QRectF(x, _PAD + line / 2 - 5, 10, 10), QColor(colour))
            self._text(painter, QRectF(x + 16, _PAD, self.width(), line), name)
            x += self.fontMetrics().horizontalAdvance(name) + 36
        width, text_width = (self.width() - left) / max(len(self.columns), 1), self._text_width
        painter.setPen(QColor(theme.MUTED))
        for number, title in enumerate(self.columns):
            box = QRectF(left + number * width, self._top - 2 * line - 4, width - _PAD, 2 * line)
            painter.drawText(box, Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, title)
        for number, row in enumerate(self.rows):
            top = self._top + number * self._pitch
            if not area.top() - self._pitch <= top <= area.bottom():
                continue
            painter.fillRect(QRectF(_PAD, top, self.width() - 2 * _PAD, 1), QColor(theme.RAISED))
            self._text(painter, QRectF(_PAD, top, left - 2 * _PAD, self._pitch), row.title, row.strong)
            for column, cell in enumerate(row.cells):
                for series, (figure, colour) in enumerate(zip(cell, theme.series_colours(len(cell)), strict=True)):
                    box = QRectF(left + column * width, top + 4 + series * line, width - _PAD, line)
                    self._figure(painter, box, figure, colour, text_width)

    def _figure(self, painter: QPainter, box: QRectF, figure: Figure, colour: str, text_width: int) -> None:
        if not isfinite(figure.percent):
            self._text(painter, box, figure.text, colour=theme.MUTED)
            return
        track = box.adjusted(0, 3, -text_width, -3)
        painter.fillRect(track, QColor(theme.RAISED))
        painter.fillRect(track.adjusted(0, 0, track.width() * (figure.percent / 100 - 1), 0), QColor(colour))
        self._text(painter, box.adjusted(track.width() + 5, 0, _PAD, 0), figure.text)
        if figure.interval:
            (low, high), y = (track.left() + track.width() * end / 100 for end in figure.interval), track.center().y()
            painter.drawLines([QLineF(low, y, high, y), *(QLineF(x, y - 3, x, y + 3) for x in (low, high))])

    def _text(self, painter: QPainter, box: QRectF, text: str, strong: bool = False, colour: str = "") -> None:
        font = self.font()
        font.setBold(strong)
        painter.setFont(font)
        painter.setPen(QColor(colour or theme.TEXT))
        painter.drawText(
            box, _LEFT, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
        )
        painter.setFont(self.font())

    @property
    def _pitch(self) -> int:
        return max(len(self.series), 1) * self.fontMetrics().height() + 8

    @property
    def _top(self) -> int:
        return _PAD + (3 if any(self.columns) else 1) * self.fontMetrics().height() + 10

    @property
    def _names_width(self) -> int:
        widest = max((self.fontMetrics().horizontalAdvance(row.title) for row in self.rows), default=0)
        return min(round(1.1 * widest), 260) + 2 * _PAD

    @property
    def _text_width(self) -> int:
        texts = {f.text for row in self.rows for cell in row.cells for f in cell if isfinite(f.percent)}
        return self.fontMetrics().horizontalAdvance(max(texts, key=len, default="")) + 8
