"""A small picture of the skeleton, with a ring on the keypoint that comes next."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from core.pose.arrays import Floats, Mask
from core.pose.colours import LEFT, RIGHT, keypoint_colours
from core.pose.geometry import bounds
from core.pose.presets import example_pose
from core.pose.skeleton import Skeleton
from tleap_gui import theme

_MARGIN = 16


class SkeletonPicture(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._skeleton: Skeleton | None = None
        self._xy: Floats = np.zeros((0, 2))
        self._labelled: Mask | None = None
        self.current: int | None = None
        self.setMinimumHeight(104)

    def show_skeleton(self, skeleton: Skeleton | None, example: Floats | None) -> None:
        self._skeleton = skeleton
        if skeleton:
            self._xy = example_pose(skeleton, example)
        self.update()

    def show_state(self, labelled: Mask | None, current: int | None) -> None:
        if current != self.current or not np.array_equal(np.asarray(labelled), np.asarray(self._labelled)):
            self._labelled, self.current = labelled, current
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._skeleton is None:
            return
        points, colours = (
            [QPointF(x, y) for x, y in self._on_screen().tolist()],
            keypoint_colours(self._skeleton, theme.ui.muted),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.ui.faint), 1.2))
            painter.drawLines([QLineF(points[a], points[b]) for a, b in self._skeleton.columns(self._skeleton.edges)])
            for number, (point, colour) in enumerate(zip(points, colours, strict=True)):
                done = self._labelled is None or self._labelled[number : number + 1].any()
                painter.setPen(QPen(QColor(colour), 1.5))
                painter.setBrush(QColor(colour if done else theme.ui.window))
                painter.drawEllipse(point, 3.2, 3.2)
            if self.current is not None and self.current < len(points):
                painter.setPen(QPen(QColor(theme.ui.text), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(points[self.current], 8, 8)
            sides = (("Its left", LEFT, Qt.AlignmentFlag.AlignLeft), ("Its right", RIGHT, Qt.AlignmentFlag.AlignRight))
            for text, colour, corner in sides if self._skeleton.pairs else ():
                painter.setPen(QColor(colour).darker(100 if theme.ui == theme.DARK else 150))
                painter.drawText(self.rect().adjusted(4, 0, -4, 0), corner | Qt.AlignmentFlag.AlignBottom, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._skeleton:
            apart = np.linalg.norm(self._on_screen() - event.position().toTuple(), axis=1)
            if apart.min() < _MARGIN:
                self.clicked.emit(int(apart.argmin()))

    def _on_screen(self) -> Floats:
        box, room = bounds(self._xy), np.array([self.width(), self.height()])
        scale = ((room - (6 * _MARGIN, _MARGIN + 4)) / np.ptp(box, axis=0).clip(min=1e-6)).min()
        return (self._xy - box.mean(axis=0)) * scale + room / 2
