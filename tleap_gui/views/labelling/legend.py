"""Lines that say what the marks on a picture mean."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from core.pose.colours import LEFT, MIDDLE, RIGHT
from tleap_gui import theme
from tleap_gui.state.bars import BarEditor
from tleap_gui.views.common.marks import diamond, disc, letter, square

type _Marks = Mapping[str, Callable[[QPainter, QPointF], None]]

_MARKS: _Marks = {
    "Label": partial(disc, colour=MIDDLE),
    "Occluded": partial(disc, colour=MIDDLE, occluded=True),
    "Prediction": partial(diamond, colour=MIDDLE, confidence=1),
    "Unsure": partial(diamond, colour=MIDDLE, confidence=0.45, scale=0.8),
}
_BAR_MARKS: _Marks = {
    "Label": _MARKS["Label"],
    "Occluded": _MARKS["Occluded"],
    "Prediction without bars": _MARKS["Prediction"],
    "With bars": square,
}
_SIDES = {"left": partial(letter, colour=LEFT, text="L"), "right": partial(letter, colour=RIGHT, text="R")}


class _MarkRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.marks: _Marks = {}
        self.setFixedHeight(22)

    def _show(self, marks: _Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x, middle, metrics = 10.0, self.height() / 2, self.fontMetrics()
            for text, draw in self.marks.items():
                draw(painter, QPointF(x, middle))
                painter.setPen(QColor(theme.ui.muted))
                painter.drawText(QPointF(x + 13, middle + metrics.capHeight() / 2), text)
                x += metrics.horizontalAdvance(text) + 32


class Legend(_MarkRow):
    def __init__(self, bars: BarEditor) -> None:
        super().__init__()
        self._bars = bars
        bars.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        self._show(_BAR_MARKS if self._bars.active else _MARKS)


class SideLegend(_MarkRow):
    def show_sides(self, paired: bool, near: str | None) -> None:
        """`near` is the animal's side that faces the camera, if it is seen from the side."""
        if near:
            far = "left" if near == "right" else "right"
            self._show({"Near side": _SIDES[near], "Far side": _SIDES[far]})
        else:
            self._show({f"Animal's {side}": mark for side, mark in _SIDES.items() if paired})
