"""Visual aids on the picture: brightness and contrast, the heat map, the magnifier and the locator."""

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from core.pose.arrays import Floats
from core.pose.colours import MIDDLE
from core.pose.predictions import HeatMaps
from tleap_gui.state.display import ImageAdjustments
from tleap_gui.views.common.picture_view import PictureView

_LENS_PIXELS, _LENS_POWER, _LENS_MARGIN = 170, 3, 10
_LOCATOR_PIXELS = 150


def adjusted(image: QImage, adjustments: ImageAdjustments) -> QImage:
    if adjustments == ImageAdjustments():
        return image
    result, curve = QImage(image.size(), image.format()), adjustments.curve()
    source, target = (
        np.frombuffer(bits, np.uint8).reshape(image.height(), -1, 4) for bits in (image.constBits(), result.bits())
    )
    cv2.LUT(source, np.dstack([curve, curve, curve, np.full_like(curve, 255)]), target)
    return result


def paint_heat(painter: QPainter, view: PictureView, heat: HeatMaps, point: int | None) -> None:
    """One keypoint's map, or all together. The square root makes weaker peaks visible."""
    levels = (
        255 * np.sqrt(heat.maps[point] if point is not None and point < len(heat.maps) else heat.maps.max(axis=0))
    ).astype(np.uint8)
    pixels = np.dstack([cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), 70 + levels // 2 + levels // 8])
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_ARGB32)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setClipRect(view.picture_rect)
    painter.drawImage(QRectF(*(QPointF(*corner) for corner in view.to_screen(heat.box))), image)
    painter.restore()


def paint_magnifier(painter: QPainter, view: PictureView, xy: Floats) -> None:
    """The pixels around a point, with nothing drawn over its middle, in a top corner that the point is not in."""
    assert view.image is not None
    lens = QRectF(view.width() - _LENS_PIXELS - _LENS_MARGIN, _LENS_MARGIN, _LENS_PIXELS, _LENS_PIXELS)
    if lens.adjusted(-40, -40, 40, 40).contains(QPointF(*view.to_screen(xy))):
        lens.moveLeft(_LENS_MARGIN)
    scale, middle = max(_LENS_POWER * view.scale, _LENS_POWER), lens.center()
    painter.save()
    painter.setClipRect(lens)
    painter.fillRect(lens, Qt.GlobalColor.black)
    painter.translate(middle)
    painter.scale(scale * view.pixel_aspect, scale)
    painter.drawImage(-QPointF(*xy), view.image)
    painter.restore()
    hairs = [
        QLineF(middle + way * 6, middle + way * 26)
        for way in (QPointF(x, y) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)))
    ]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor("black"), 3), QPen(QColor(MIDDLE), 1)):
        painter.setPen(pen)
        painter.drawLines(hairs)
        painter.drawRect(lens)


def paint_locator(painter: QPainter, view: PictureView) -> None:
    """The whole frame, small, with the part that is in view marked. It helps to find an animal without points."""
    assert view.image is not None
    whole = view.picture_rect
    scale = _LOCATOR_PIXELS / max(whole.width(), whole.height())
    small = QRectF(QPointF(_LENS_MARGIN, _LENS_MARGIN), whole.size() * scale)
    seen = QRectF(view.rect()).intersected(whole)
    painter.drawImage(small, view.image)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor("black"), 3), QPen(QColor(MIDDLE), 1)):
        painter.setPen(pen)
        painter.drawRect(small)
        painter.drawRect(QRectF(small.topLeft() + (seen.topLeft() - whole.topLeft()) * scale, seen.size() * scale))
