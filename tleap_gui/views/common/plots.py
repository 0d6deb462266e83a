"""pyqtgraph plots in the app's style."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from tleap_gui import theme
from tleap_gui.views.common.chart_saving import ChartData
from tleap_gui.widgets import column

pg.setConfigOptions(antialias=True)

_LINES = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine
_SYMBOLS = "o", "s", "t", "d", "+"


def series_style(number: int, width: int = 2, dots: bool = False) -> dict[str, Any]:
    """Arguments of `plot` that tell a series from the others by its line and its marks, as well as its colour."""
    colour = theme.series_colours(number + 1)[-1]
    marks = {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "symbolSize": 8, "symbolPen": None, "symbolBrush": colour}
    return {"pen": {"color": colour, "width": width, "style": _LINES[number % len(_LINES)]}} | (marks if dots else {})


class StaticPlot(QWidget):
    """A plot that only shows: no menus, no zooming."""

    def __init__(self) -> None:
        super().__init__()
        self.plot: Any = pg.PlotWidget(enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.getPlotItem().layout.setContentsMargins(4, 8, 8, 4)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setStyle(maxTickLevel=0, tickLength=3)
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.setLayout(column(self.plot))
        theme.signals.changed.connect(self._colour)
        self._colour()

    def _colour(self) -> None:
        self.plot.setBackground(theme.ui.base)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setPen(theme.ui.line)
            self.plot.getAxis(side).setTextPen(theme.ui.muted)


class Chart(StaticPlot):
    """A plot that can be saved, as a picture or as its figures."""

    def __init__(self) -> None:
        super().__init__()
        self._header: Sequence[str] = ()
        self._rows: list[Sequence[object]] = []

    def chart_data(self) -> ChartData:
        return self._header, self._rows

    def paint_all(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(theme.ui.base))
        self.plot.scene().render(
            painter, QRectF(self.rect()), self.plot.mapToScene(self.plot.viewport().rect()).boundingRect()
        )


class Curves(Chart):
    """Percent correct against something else, with a line for each series."""

    def __init__(self) -> None:
        super().__init__()
        self.plot.showGrid(x=True, y=True, alpha=0.5)
        self.plot.addLegend(offset=(-8, -8))

    def show_curves(self, axis: str, curves: Mapping[str, Sequence[tuple[float, float]]], dots: bool = False) -> None:
        self.plot.clear()
        self.plot.getPlotItem().legend.setLabelTextColor(theme.ui.text)
        for number, (name, points) in enumerate(curves.items()):
            x, y = zip(*points, strict=True)
            self.plot.plot(x, y, name=html.escape(name), **series_style(number, dots=dots))
        every = [point for points in curves.values() for point in points]
        self.plot.setXRange(0, max((x for x, _ in every), default=1) * (1.1 if dots else 1), padding=0.02)
        self.plot.setYRange(max(min((y for _, y in every), default=0) - 10, 0), 100, padding=0.04)
        self.plot.setLabel("bottom", html.escape(axis), color=theme.ui.muted)
        self.plot.setLabel("left", "Correct, %", color=theme.ui.muted)
        self._header = "series", axis, "pck"
        self._rows = [(name, round(x, 4), round(y, 2)) for name, points in curves.items() for x, y in points]
