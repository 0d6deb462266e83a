"""The marks that go on a picture. Each has a dark outline, so that it shows on a white cow as on a black one."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from core.pose.arrays import Floats
from core.pose.colours import LOW_CONFIDENCE, MIDDLE, UNSURE
from tleap_gui import theme

RADIUS = 4.5
_DIAMOND = 6.0
INK = QColor(10, 10, 12, 210)
_WAYS = np.array([(1, -1), (-1, -1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (0, 1)])
_GAPS, _CLEARANCE = np.array([24, 40, 60, 85, 115, 150, 200]), 22
"""In screen pixels. The clearance leaves the hoof around a point in view, as well as the point."""


def outlined_lines(
    painter: QPainter,
    lines: Sequence[QLineF],
    colour: str,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
    width: float = 1.5,
) -> None:
    for pen in (QPen(INK, 2 * width + 0.5, c=Qt.PenCapStyle.FlatCap), QPen(QColor(colour), width, style)):
        painter.setPen(pen)
        painter.drawLines(lines)


def outlined_text(painter: QPainter, baseline: QPointF, text: str, colour: str) -> None:
    painter.setPen(INK)
    for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        painter.drawText(baseline + QPointF(x, y), text)
    painter.setPen(QColor(colour))
    painter.drawText(baseline, text)


def letter(painter: QPainter, centre: QPointF, colour: str, text: str) -> None:
    """An L or an R, for eyes that cannot tell the sides by their colours."""
    painter.save()
    font = painter.font()
    font.setBold(True)
    font.setPointSizeF(0.85 * font.pointSizeF())
    painter.setFont(font)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(INK)
    painter.drawRoundedRect(plate := QRectF(centre.x() - 6, centre.y() - 6.5, 12, 13), 3, 3)
    painter.setPen(QColor(colour))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
    painter.restore()


def disc(painter: QPainter, centre: QPointF, colour: str, occluded: bool = False, radius: float = RADIUS) -> None:
    """A label. An occluded one is half dark."""
    painter.setPen(QPen(INK, 1.2))
    painter.setBrush(QColor(colour))
    painter.drawEllipse(centre, radius + 0.5, radius + 0.5)
    if occluded:
        inner = radius - 1.2
        painter.setBrush(INK)
        painter.drawPie(QRectF(centre.x() - inner, centre.y() - inner, 2 * inner, 2 * inner), 90 * 16, 180 * 16)


def diamond(painter: QPainter, centre: QPointF, colour: str, confidence: float, scale: float = 1) -> None:
    """A prediction. An unsure one gets a ring, which widens as the confidence falls."""
    reach = scale * _DIAMOND
    corners = QPolygonF([centre + QPointF(x, y) * reach for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))])
    if confidence < LOW_CONFIDENCE:
        glow, radius = QColor(UNSURE), reach + 3 + 7 * (1 - confidence / LOW_CONFIDENCE)
        painter.setPen(QPen(glow, 1.5))
        glow.setAlpha(70)
        painter.setBrush(glow)
        painter.drawEllipse(centre, radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(INK, 3.4), QPen(QColor(colour), 1.7)):
        painter.setPen(pen)
        painter.drawPolygon(corners)


def square(painter: QPainter, centre: QPointF) -> None:
    """A prediction behind test bars."""
    painter.setPen(QPen(INK, 1.2))
    painter.setBrush(QColor(theme.BARRED))
    painter.drawRect(QRectF(centre.x() - 3.5, centre.y() - 3.5, 7, 7))


def caption_size(painter: QPainter, text: str) -> QSizeF:
    return QSizeF(painter.fontMetrics().horizontalAdvance(text) + 14, painter.fontMetrics().height() + 6)


def caption(painter: QPainter, corner: QPointF, text: str, colour: str = MIDDLE) -> None:
    """Text on a dark plate, kept inside the widget."""
    plate = QRectF(corner, caption_size(painter, text))
    plate.moveLeft(max(min(plate.left(), painter.window().width() - plate.width()), 0))
    plate.moveTop(max(plate.top(), 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(INK)
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(QColor(colour))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def clear_place(size: QSizeF, beside: QPointF, obstacles: Floats, window: QRectF) -> QRectF:
    """The nearest place for a plate of this size that keeps clear of the obstacles, which are (points, 2)."""
    half = np.array(size.toTuple()) / 2
    middles = (beside.toTuple() + _WAYS * (half + _GAPS[:, None, None])).reshape(-1, 2)
    middles = middles.clip(half, np.maximum(np.array(window.size().toTuple()) - half, half))
    covered = (np.abs(middles[:, None] - obstacles) < half + _CLEARANCE).all(axis=2).sum(axis=1)
    return QRectF(QPointF(*(middles[covered.argmin()] - half)), size)
