"""Drawing, moving, resizing and turning bars on the picture."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPen, QPolygonF

from core.evaluation.painting import GREY
from core.pose.arrays import Floats
from core.pose.bars import Bar, BarKind, DrawnBar
from core.pose.colours import MIDDLE, RIGHT
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.marks import INK
from tleap_gui.views.common.picture_view import PictureView

_REACH = 7
"""Screen pixels within which an edge or a handle is grabbed."""
_FLAT = 14
"""A drag that is less high than this, on screen, makes a bar of the picture's full height."""
_KNOB = 26
_LEAST_SIDE = 2.0
_SNAP_DEGREES = 3
_MOVE, _TURN = (0, 0), (2, 2)
"""Other grips are a side or a corner, as -1, 0 or 1 across and along the bar."""


class BarTool:
    def __init__(self, studio: Studio, view: PictureView) -> None:
        self._bars, self._player, self._view = studio.bars, studio.player, view
        self._start: Floats | None = None
        self._grip: tuple[int, int] | None = None
        """None while a new bar is drawn."""
        self._draft: Bar | None = None

    def press(self, event: QMouseEvent) -> bool:
        """Returns whether the tool takes the drag."""
        if event.button() != Qt.MouseButton.LeftButton or self._view.image is None:
            return False
        self._player.pause()
        self._start = self._view.to_picture(event.position())
        found = self._grip_at(self._start)
        self._bars.select(found[0] if found else None)
        self._grip = found[1] if found else None
        return True

    def move(self, event: QMouseEvent) -> None:
        now, selected = self._view.to_picture(event.position()), self._bars.selected
        if self._start is None:
            self._view.setCursor(_cursor(self._grip_at(now)))
        elif self._draft or np.abs(now - self._start).max() * self._view.scale > 3:
            self._draft = self._dragged(selected.shape, now) if selected else self._drawn(now)
            self._view.update()

    def release(self, _: QMouseEvent) -> None:
        draft, new = self._draft, self._grip is None
        self.cancel()
        if draft:
            (self._bars.add if new else self._bars.reshape)(draft)

    def cancel(self) -> None:
        self._start = self._draft = None

    def paint(self, painter: QPainter) -> None:
        """Draw the bars. Outside bar mode they are outlines, so that they hide nothing from the labeler."""
        bars, selected = self._bars, self._bars.selected
        shapes = [(self._draft if self._draft and bar == selected else bar.shape, bar.kind) for bar in bars.here]
        shapes += [(self._draft, bars.kind)] if self._draft and not selected else []
        shapes += [(shape, BarKind.TEST) for shape in bars.preset_shapes if bars.active]
        painter.save()
        painter.setClipRect(self._view.picture_rect)
        for shape, kind in shapes:
            scene = kind == BarKind.SCENE
            fill = QBrush(QColor(theme.SCENE_BAR), Qt.BrushStyle.BDiagPattern) if scene else QColor(GREY, GREY, GREY)
            painter.setBrush(fill if bars.active else Qt.BrushStyle.NoBrush)
            for pen in (QPen(INK, 2), QPen(QColor(theme.SCENE_BAR if scene else MIDDLE), 1, Qt.PenStyle.DashLine)):
                painter.setPen(pen)
                painter.drawPolygon(self._polygon(shape))
                painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.restore()
        if bars.active and selected and selected in bars.here:
            self._paint_handles(painter, self._draft or selected.shape)

    def _paint_handles(self, painter: QPainter, shape: Bar) -> None:
        painter.setPen(QPen(QColor(RIGHT), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(self._polygon(shape))
        middles = (shape.corners + np.roll(shape.corners, 1, axis=0)) / 2
        knob, side = (QPointF(*self._view.to_screen(xy)) for xy in (self._knob(shape), middles[2]))
        painter.drawLine(side, knob)
        painter.setBrush(QColor(MIDDLE))
        painter.drawEllipse(knob, 5, 5)
        for x, y in self._view.to_screen(np.concatenate([shape.corners, middles])).tolist():
            painter.drawRect(round(x) - 3, round(y) - 3, 6, 6)

    def _polygon(self, shape: Bar) -> QPolygonF:
        return QPolygonF([QPointF(x, y) for x, y in self._view.to_screen(shape.corners).tolist()])

    def _knob(self, shape: Bar) -> Floats:
        return shape.to_frame(np.array([shape.width / 2 + _KNOB / self._view.scale, 0]))

    def _grip_at(self, xy: Floats) -> tuple[DrawnBar, tuple[int, int]] | None:
        reach, selected = _REACH / self._view.scale, self._bars.selected
        for bar in sorted(self._bars.here, key=lambda bar: (bar == selected, bar.id), reverse=True):
            own, half = bar.shape.to_own(xy), np.array([bar.shape.width, bar.shape.height]) / 2
            if bar == selected and np.linalg.norm(xy - self._knob(bar.shape)) <= reach:
                return bar, _TURN
            if (np.abs(own) <= half + reach).all():
                # The middle of a thin bar still moves it.
                across, along = (np.sign(own) * (np.abs(own) >= np.maximum(half - reach, half / 2))).astype(int)
                return bar, (across, along) if bar == selected else _MOVE
        return None

    def _drawn(self, now: Floats) -> Bar:
        assert self._start is not None and self._view.image is not None
        size = self._view.image.size().toTuple()
        ends = np.array([self._start, now]).clip(0, size)
        if abs(now[1] - self._start[1]) * self._view.scale < _FLAT:
            ends[:, 1] = 0, size[1]
        return Bar(*ends.mean(axis=0).tolist(), *np.ptp(ends, axis=0).clip(min=_LEAST_SIDE).tolist())

    def _dragged(self, shape: Bar, now: Floats) -> Bar:
        assert self._start is not None and self._grip is not None and self._view.image is not None
        if self._grip == _TURN:
            angle = math.degrees(math.atan2(now[1] - shape.y, now[0] - shape.x))
            return replace(shape, angle=0.0 if abs(angle) < _SNAP_DEGREES else round(angle, 1))
        size = np.array([shape.width, shape.height])
        if self._grip == _MOVE:
            centre = (now - self._start + (shape.x, shape.y)).clip(0, self._view.image.size().toTuple())
        else:  # the opposite side stays where it is
            grown = np.maximum(size + (shape.to_own(now) - shape.to_own(self._start)) * self._grip, _LEAST_SIDE)
            centre, size = shape.to_frame((grown - size) / 2 * self._grip), grown
        return replace(Bar(*centre.tolist(), *size.tolist()), angle=shape.angle)


def _cursor(found: tuple[DrawnBar, tuple[int, int]] | None) -> Qt.CursorShape:
    shape = Qt.CursorShape
    if found is None:
        return shape.CrossCursor
    across, along = found[1]
    if found[1] in (_MOVE, _TURN):
        return shape.SizeAllCursor if found[1] == _MOVE else shape.PointingHandCursor
    if across and along:
        return shape.SizeFDiagCursor if across == along else shape.SizeBDiagCursor
    return shape.SizeHorCursor if across else shape.SizeVerCursor
