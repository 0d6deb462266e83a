"""The animals' names on the picture. Each is tied to its animal by a line, and keeps clear of the other names."""

from collections.abc import Sequence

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

    def paint(self, painter: QPainter, poses: Floats, tracks: Sequence[Track], selected: int) -> None:
        """`poses` are (animals, keypoints, 2) on the screen. The selected animal's name is on a plate of its colour."""
        self.plates, metrics, window = {}, painter.fontMetrics(), QRectF(painter.window())
        seen = within(poses, painter.window().size().toTuple())
        every = [(x, y) for x, y in poses[seen].tolist()]
        for animal in np.flatnonzero(seen.any(axis=1)).tolist():
            points, track = [complex(x, y) for x, y in poses[animal, seen[animal]].tolist()], tracks[animal]
            # The point nearest to the middle is on the animal itself, however its tail curls round another.
            middle = sum(points) / len(points)
            nearest = points[int(np.argmin([abs(point - middle) for point in points]))]
            body = QPointF(nearest.real, nearest.imag)
            name = metrics.elidedText(track.name, Qt.TextElideMode.ElideRight, _NAME_PIXELS)
            plate = QRectF(0, 0, metrics.horizontalAdvance(name) + 12, metrics.height() + 2)
            plate.moveLeft(max(min(body.x() - plate.width() / 2, window.right() - plate.width()), 0))
            self.plates[animal] = plate = self._place(plate, [point.imag for point in points], every, window)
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

    def _place(self, plate: QRectF, heights: list[float], every: list[tuple[float, float]], window: QRectF) -> QRectF:
        """Above the animal's points, else below them, else further out: wherever it covers no name and no point."""
        above, below = min(heights) - _GAP - plate.height(), max(heights) + _GAP
        left, right = plate.left(), plate.right()
        across = [y for x, y in every if left < x < right]
        tops = (top for out in (0, plate.height() + 2) for top in (above - out, below + out))
        last_resort = None
        for place in (plate.translated(0, top) for top in tops):
            if window.contains(place) and not any(map(place.intersects, self.plates.values())):
                top, bottom, last_resort = place.top(), place.bottom(), last_resort or place
                if not any(top < y < bottom for y in across):
                    return place
        return last_resort or plate.translated(0, max(above, 0))
