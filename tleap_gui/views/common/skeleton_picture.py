"""The keypoints on a drawing or a photograph of the animal, with a ring on the one that comes next."""

from dataclasses import replace
from functools import lru_cache
from string import Template

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent, QTransform
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from core.pose.arrays import Floats, Mask
from core.pose.colours import MIDDLE, keypoint_colours
from core.pose.figures import Figure, Stance, drawn_figure, plain_figure
from core.pose.geometry import bounds, has_position
from core.pose.skeleton import Skeleton
from tleap_gui import theme
from tleap_gui.views.common.marks import INK, disc, outlined_lines

_MARGIN, _REACH = 8, 16
_PARTS = "coat", "far", "patch", "pink", "dark", "line"
_DARK_COAT = "#646c79", "#3c414b", "#49505b", "#8b6d73", "#14161a", "#98a0ad"
_LIGHT_COAT = "#ffffff", "#c5ccd6", "#dde1e8", "#f0cfd0", "#565e6b", "#6b7380"


class SkeletonPicture(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._skeleton: Skeleton | None = None
        self.figure: Figure | None = None
        self.stance = Stance()
        self._labelled: Mask | None = None
        self.current: int | None = None
        self._backdrop: QPixmap | None = None
        self.setMinimumHeight(104)
        theme.signals.changed.connect(self._invalidate)

    def show_skeleton(self, skeleton: Skeleton | None, example: Floats | None) -> None:
        """Every keypoint: on its preset's drawing, or else as in the example pose."""
        figure = None
        if skeleton and (drawn := drawn_figure(skeleton)):
            figure = replace(drawn, xy=plain_figure(skeleton, drawn.xy).xy, view=None)
        elif skeleton:
            figure = plain_figure(skeleton, example)
        self.show_figure(skeleton, figure, Stance())

    def show_figure(self, skeleton: Skeleton | None, figure: Figure | None, stance: Stance) -> None:
        if (skeleton, figure, stance) != (self._skeleton, self.figure, self.stance):
            self._skeleton, self.figure, self.stance = skeleton, figure, stance
            self._invalidate()

    def show_state(self, labelled: Mask | None, current: int | None) -> None:
        if current != self.current or not np.array_equal(np.asarray(labelled), np.asarray(self._labelled)):
            self._labelled, self.current = labelled, current
            self.update()

    def points(self) -> dict[int, QPointF]:
        """Where each keypoint that the figure shows is, in the widget."""
        if not (self._skeleton and self.figure):
            return {}
        xy, transform = self.figure.points(self._skeleton, self.stance), self._transform(self.figure)
        return {point: transform.map(QPointF(*xy[point])) for point in np.flatnonzero(has_position(xy)).tolist()}

    def paintEvent(self, _: QPaintEvent) -> None:
        if not (self._skeleton and self.figure):
            return
        points, colours = self.points(), keypoint_colours(self._skeleton)
        self._backdrop = self._backdrop or self._draw_backdrop(self._skeleton, self.figure)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, point in points.items():
                disc(painter, point, colours[number], radius=3)
                if not (self._labelled is None or self._labelled[number : number + 1].any()):
                    disc(painter, point, INK.name(), radius=0.8)  # hollow until it is labelled
            if self.current in points:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for pen in (QPen(INK, 4.5), QPen(QColor("white"), 2.2)):
                    painter.setPen(pen)
                    painter.drawEllipse(points[self.current], 8, 8)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._invalidate()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        apart = {number: QLineF(point, event.position()).length() for number, point in self.points().items()}
        if min(apart.values(), default=_REACH) < _REACH:
            self.clicked.emit(min(apart, key=apart.__getitem__))

    def _invalidate(self) -> None:
        self._backdrop = None
        self.update()

    def _draw_backdrop(self, skeleton: Skeleton, figure: Figure) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatio())
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setTransform(self._transform(figure))
            if figure.svg:
                drawing = _drawing(figure.svg, theme.ui == theme.DARK)
                drawing.render(painter, drawing.viewBoxF())
                return pixmap
            if figure.photo:
                pixels = figure.photo.image
                height, width = pixels.shape[:2]
                image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)
                painter.drawImage(_rect(figure.photo.box), image)
            painter.resetTransform()
            at = self.points()
            edges = [QLineF(at[a], at[b]) for a, b in skeleton.columns(skeleton.edges) if a in at and b in at]
            outlined_lines(painter, edges, MIDDLE, width=1)
        return pixmap

    def _transform(self, figure: Figure) -> QTransform:
        """From the figure to the widget. One that turns keeps its size, whichever way it points."""
        box = _rect(bounds(figure.xy))
        if figure.svg:
            box |= _drawing(figure.svg, theme.ui == theme.DARK).viewBoxF()
        elif figure.photo:
            box = _rect(figure.photo.box)
        size = np.full(2, max(box.size().toTuple())) if figure.view == "top" else np.array(box.size().toTuple())
        scale = float(((np.array(self.size().toTuple()) - _MARGIN * (1 if figure.svg else 2)) / size.clip(1e-6)).min())
        transform = QTransform().translate(self.width() / 2, self.height() / 2).rotate(self.stance.degrees)
        return transform.scale(-scale if self.stance.mirrored else scale, scale).translate(*(-box.center()).toTuple())


def _rect(box: Floats) -> QRectF:
    return QRectF(*(QPointF(*corner) for corner in box.tolist()))


@lru_cache
def _drawing(svg: str, dark: bool) -> QSvgRenderer:
    colours = dict(zip(_PARTS, _DARK_COAT if dark else _LIGHT_COAT, strict=True))
    return QSvgRenderer(Template(svg).substitute(colours).encode())
