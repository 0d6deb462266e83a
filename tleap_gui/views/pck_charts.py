"""PCK for each keypoint as bars, and PCK against the threshold as a curve."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtWidgets import QWidget

from core.evaluation.scoring import HeldOut, Score
from tleap_gui import theme
from tleap_gui.views.plots import quiet_plot
from tleap_gui.widgets import column

COLOURS = (theme.RIGHT, theme.FAINT)
"""Of the current model, and of the one it is compared with."""


class KeypointBars(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.plot = quiet_plot()
        self._count = 0
        self.plot.invertY(True)
        self.plot.setXRange(0, 100, padding=0)
        self.plot.showAxis("right")
        self.plot.getAxis("right").setPen(theme.LINE)
        self.plot.getAxis("right").setStyle(tickLength=3)
        self.plot.getAxis("bottom").setStyle(hideOverlappingLabels=False)
        self.plot.getAxis("right").setTextPen(theme.TEXT)
        self.plot.getAxis("left").setTextPen(theme.TEXT)
        self.plot.getAxis("bottom").setTicks([[(value, f"{value}%") for value in range(0, 101, 25)]])
        self.plot.showGrid(x=True, alpha=0.5)
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.setLayout(column(self.plot))

    def show_scores(self, held: HeldOut, scores: Sequence[Score], threshold: float) -> None:
        names = held.skeleton.names
        self._count = len(names)
        self.plot.clear()
        rows = [score.errors.by_keypoint(threshold, len(names)) for score in scores]
        thickness = 0.72 / len(scores)
        for number, (values, colour) in enumerate(zip(rows, COLOURS, strict=False)):
            tops = np.arange(len(names)) - 0.36 + number * thickness
            widths = np.nan_to_num([pck for pck, _ in values])
            self.plot.addItem(
                pg.BarGraphItem(x0=0, y0=tops, width=widths, height=thickness, brush=colour, pen=pg.mkPen(None))
            )
        figures = [_figures([values[point] for values in rows]) for point in range(len(names))]
        for side, texts in (("left", names), ("right", figures)):
            self.plot.getAxis(side).setTicks([list(enumerate(texts))])
            self.plot.getAxis(side).setWidth(min(max(map(self.fontMetrics().horizontalAdvance, texts)), 260) + 14)
        spare = max(8 - len(names), 0) / 2  # keeps the bars of a small skeleton from growing fat
        self.plot.setYRange(-0.6 - spare, len(names) - 0.4 + spare, padding=0)

    def position_of(self, keypoint: int) -> QPoint:
        """A place on a keypoint's bar, in the plot's pixels."""
        return self.plot.mapFromScene(self.plot.getViewBox().mapViewToScene(QPointF(5, keypoint)))

    def _clicked(self, event: Any) -> None:
        keypoint = round(self.plot.getViewBox().mapSceneToView(event.scenePos()).y())
        if 0 <= keypoint < self._count:
            self.clicked.emit(keypoint)


class ThresholdCurve(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = quiet_plot()
        self.plot.setYRange(0, 100, padding=0.03)
        self.plot.getAxis("left").setTicks([[(value, f"{value}%") for value in range(0, 101, 25)]])
        self.plot.showGrid(x=True, y=True, alpha=0.5)
        self.setLayout(column(self.plot))

    def show_scores(self, held: HeldOut, scores: Sequence[Score], threshold: float) -> None:
        self.plot.clear()
        steps = held.curve_thresholds(threshold)
        for score, colour in reversed(list(zip(scores, COLOURS, strict=False))):
            self.plot.plot(steps, [score.errors.pck(step) for step in steps], pen={"color": colour, "width": 2})
        self.plot.addItem(pg.InfiniteLine(threshold, pen={"color": theme.MUTED, "style": Qt.PenStyle.DashLine}))
        self.plot.setXRange(0, steps[-1], padding=0.02)
        self.plot.setLabel("bottom", html.escape(f"Threshold, as a share of {held.lengths.text}"), color=theme.MUTED)


def _figures(values: Sequence[tuple[float, int]]) -> str:
    (pck, count), *others = values
    if not count:
        return "no labels"
    change = "".join(f"  ({pck - other:+.1f})" for other, _ in others)
    return f"{pck:.1f}%{change}   n = {count:,}"
