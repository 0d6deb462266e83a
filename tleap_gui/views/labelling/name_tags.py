"""The animals' names on the picture. Each is tied to its animal by a line, and keeps clear of the other names."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from core.pose.arrays import Floats
from core.pose.geometry import within
from core.pose.tracks import Track
from tleap_gui.views.common.marks import INK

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
        every = np.concatenate([np.empty((0, 2)), *(xy for xy, _ in animals.values())])
        for animal, (xy, track) in animals.items():
            points = xy[within(xy, painter.window().size().toTuple())]
            if not len(points):
                continue
            # The point nearest to the middle is on the animal itself, however its tail curls round another.
            body = QPointF(*points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])
            name = metrics.elidedText(track.name, Qt.TextElideMode.ElideRight, _NAME_PIXELS)
            plate = QRectF(0, 0, metrics.horizontalAdvance(name) + 12, metrics.height() + 2)
            plate.moveLeft(max(min(body.x() - plate.width() / 2, window.right() - plate.width()), 0))
            self.plates[animal] = plate = self._place(plate, points, every, window)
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

    def _place(self, plate: QRectF, own: Floats, every: Floats, window: QRectF) -> QRectF:
        """Above the animal's points, else below them, else further out: wherever it covers no name and no point."""
        above, below = float(own[:, 1].min()) - _GAP - plate.height(), float(own[:, 1].max()) + _GAP
        across = every[(every[:, 0] > plate.left()) & (every[:, 0] < plate.right()), 1].tolist()
        tops = (top for out in (0, plate.height() + 2) for top in (above - out, below + out))
        last_resort = None
        for place in (plate.translated(0, top) for top in tops):
            if window.contains(place) and not any(map(place.intersects, self.plates.values())):
                top, bottom, last_resort = place.top(), place.bottom(), last_resort or place
                if not any(top < y < bottom for y in across):
                    return place
        return last_resort or plate.translated(0, max(above, 0))
