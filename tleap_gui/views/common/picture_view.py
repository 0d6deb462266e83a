"""A picture that can be zoomed with the wheel and panned by dragging."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from core.pose.arrays import Floats
from tleap_gui import theme

_MAX_SCALE = 40
_SMOOTH_UP_TO = 6
"""Beyond this scale, single pixels are shown as squares."""


class PictureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 200)
        self.image: QImage | None = None
        self.pixel_aspect = 1.0
        """The picture is shown with its true proportions, while positions stay in its own pixels."""
        self._message = ""
        self._zoom = 1.0
        self._centre: Floats = np.full(2, 0.5)
        """The middle of the view, as a share of the picture's width and height."""
        self._grip: QPointF | None = None
        self.panned = False

    def show_image(self, image: QImage | None, message: str = "", pixel_aspect: float = 1) -> None:
        """`message` stands in for a missing image."""
        self.image, self._message, self.pixel_aspect = image, message, pixel_aspect
        self.update()

    def to_screen(self, xy: Floats) -> Floats:
        scales = self._scales
        return xy * scales + (self._middle - self._centre * self._extent * scales)

    def to_picture(self, position: QPointF) -> Floats:
        return (np.array(position.toTuple()) - self._middle) / self._scales + self._centre * self._extent

    def fit(self) -> None:
        self._zoom = 1
        self._look_at(np.full(2, 0.5))

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        anchor = QPointF(*self._middle) if anchor is None else anchor
        before = self.to_picture(anchor)
        self._zoom = max(1, self._zoom * min(factor, _MAX_SCALE / self.scale))
        self._look_at(self._centre + (before - self.to_picture(anchor)) / self._extent)

    def zoom_to(self, box: Floats) -> None:
        """Fill most of the view with [[left, top], [right, bottom]]."""
        if np.isfinite(box).all():
            wanted = float((2 * self._middle / np.maximum(1.6 * (box[1] - box[0]) * (self.pixel_aspect, 1), 120)).min())
            self._zoom = max(1, self._zoom * wanted / self.scale)
            self._look_at(box.mean(axis=0) / self._extent)

    def centre_on(self, xy: Floats) -> None:
        self._look_at(xy / self._extent)

    @property
    def zoomed(self) -> bool:
        return self._zoom > 1

    def paint_overlay(self, painter: QPainter) -> None:
        """For subclasses: draw over the picture, in widget pixels."""

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_all(painter)

    def paint_all(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(theme.ui.base))
        if self.image is None:
            painter.setPen(QColor(theme.ui.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self._message)
            return
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.scale < _SMOOTH_UP_TO)
        painter.drawImage(self.picture_rect, self.image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.paint_overlay(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = None if event.button() == Qt.MouseButton.RightButton else event.position()
        self.panned = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            return
        moved = event.position() - self._grip
        self.panned |= moved.manhattanLength() >= QApplication.startDragDistance()
        if self.panned:
            self._grip = event.position()
            self._look_at(self._centre - np.array(moved.toTuple()) / self._scales / self._extent)

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:
        self._grip = None

    @property
    def picture_rect(self) -> QRectF:
        return QRectF(*(QPointF(*corner) for corner in self.to_screen(np.array([(0, 0), self._extent]))))

    @property
    def _extent(self) -> Floats:
        return np.array(self.image.size().toTuple() if self.image else (1, 1), float)

    @property
    def _middle(self) -> Floats:
        return np.array([self.width(), self.height()]) / 2

    @property
    def scale(self) -> float:
        """Screen pixels per picture pixel, vertically."""
        width, height = self.image.size().toTuple() if self.image else (1, 1)
        return self._zoom * min(self.width() / width / self.pixel_aspect, self.height() / height)

    @property
    def _scales(self) -> Floats:
        """Screen pixels per picture pixel, horizontally and vertically."""
        return np.array([self.pixel_aspect, 1]) * self.scale

    def _look_at(self, centre: Floats) -> None:
        # Zooming out draws the picture back to the middle.
        slack = 0.5 * min(self._zoom - 1, 1)
        self._centre = centre.clip(0.5 - slack, 0.5 + slack)
        self.update()
