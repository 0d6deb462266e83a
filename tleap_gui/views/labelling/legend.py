"""A line that says what the marks on the picture mean."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from core.pose.colours import LEFT, MIDDLE, RIGHT
from tleap_gui import theme
from tleap_gui.state.bars import BarEditor
from tleap_gui.views.common.overlay import diamond, disc, square

_MARKS: dict[str, Callable[[QPainter, QPointF], None]] = {
    "Label": partial(disc, colour=MIDDLE),
    "Occluded": partial(disc, colour=MIDDLE, occluded=True),
    "Prediction": partial(diamond, colour=MIDDLE, confidence=1),
    "Unsure": partial(diamond, colour=MIDDLE, confidence=0.45, scale=0.8),
    "Left": partial(disc, colour=LEFT),
    "Right": partial(disc, colour=RIGHT),
}


_BAR_MARKS = {
    "Label": _MARKS["Label"],
    "Occluded": _MARKS["Occluded"],
    "Prediction without bars": _MARKS["Prediction"],
    "With bars": square,
}


class Legend(QWidget):
    def __init__(self, bars: BarEditor) -> None:
        super().__init__()
        self._bars = bars
        self._active = False
        bars.changed.connect(self._update)
        self.setFixedHeight(22)

    def _update(self) -> None:
        if self._active != self._bars.active:
            self._active = self._bars.active
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x, middle, metrics = 10.0, self.height() / 2, self.fontMetrics()
            for text, draw in (_BAR_MARKS if self._bars.active else _MARKS).items():
                draw(painter, QPointF(x, middle))
                painter.setPen(QColor(theme.ui.muted))
                painter.drawText(QPointF(x + 13, middle + metrics.capHeight() / 2), text)
                x += metrics.horizontalAdvance(text) + 32
