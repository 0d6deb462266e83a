"""The animals' names on the picture. Each is tied to its animal by a line, and keeps clear of the other names."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from core.pose.arrays import Floats
from core.pose.geometry import has_position
from core.pose.tracks import Track
from tleap_gui.views.common.overlay import INK

_NAME_PIXELS, _GAP = 160, 14


class NameTags:
    def __init__(self) -> None:
        self.plates: dict[int, QRectF] = {}
        """By each animal's place among the frame's poses, where its name was last painted."""

    def animal_at(self, position: QPointF) -> int | None:
        return next((animal for animal, plate in self.plates.items() if plate.contains(position)), None)

    def paint(self, painter: QPainter, animals: Mapping[int, tuple[Floats, Track]], selected: int) -> None:
        """The poses are in screen pixels. The selected animal's name is on a plate of its colour."""
        self.plates, metrics, window = {}, painter.fontMetrics(), QRectF(painter.window())
        for animal, (xy, track) in animals.items():
            points = xy[has_position(xy) & ((xy >= 0) & (xy <= window.size().toTuple())).all(axis=1)]
            if not len(points):
                continue
            # The point nearest to the middle is on the animal itself, however its tail curls round another.
            body = QPointF(*points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()])
            name = metrics.elidedText(track.name, Qt.TextElideMode.ElideRight, _NAME_PIXELS)
            plate = QRectF(0, 0, metrics.horizontalAdvance(name) + 12, metrics.height() + 2)
            plate.moveLeft(max(min(body.x() - plate.width() / 2, window.right() - plate.width()), 0))
            self.plates[animal] = plate = self._clear(plate, points[:, 1].min(), points[:, 1].max(), window)
            end = QPointF(plate.center().x(), plate.bottom() if plate.top() < body.y() else plate.top())
            for pen in (QPen(INK, 2.5), QPen(QColor(track.colour), 1)):
                painter.setPen(pen)
                painter.drawLine(QLineF(end, body))
            colour = QColor(track.colour)
            painter.setPen(QPen(INK, 1) if animal == selected else Qt.PenStyle.NoPen)
            painter.setBrush(colour if animal == selected else INK)
            painter.drawRoundedRect(plate, 4, 4)
            painter.setPen(QColor("black") if animal == selected else colour)
            painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, name)

    def _clear(self, plate: QRectF, top: float, bottom: float, window: QRectF) -> QRectF:
        """Above the animal, else below it, else further out."""
        above, below, step = top - _GAP - plate.height(), bottom + _GAP, plate.height() + 2
        places = [plate.translated(0, y) for out in range(3) for y in (above - out * step, below + out * step)]
        free = (own for own in places if window.contains(own) and not any(map(own.intersects, self.plates.values())))
        return next(free, plate.translated(0, max(above, 0)))
