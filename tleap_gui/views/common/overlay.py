"""Drawing poses over a picture. Labels are solid discs; predictions are diamonds, dashed between."""

from collections import defaultdict
from collections.abc import Callable
from itertools import compress

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from core.pose.arrays import Floats, Mask
from core.pose.colours import LOW_CONFIDENCE, MIDDLE, UNSURE, edge_colour, keypoint_colours
from core.pose.geometry import has_position
from core.pose.labels import Pose, State
from core.pose.skeleton import Skeleton
from tleap_gui import theme

RADIUS = 4.5
_DIAMOND = 6.0
_UNTURN = np.sqrt(0.5) * np.array([[1, -1], [1, 1]])
INK = QColor(10, 10, 12, 210)


class Overlay:
    def __init__(self, painter: QPainter, skeleton: Skeleton, to_screen: Callable[[Floats], Floats]) -> None:
        self._painter = painter
        self._to_screen = to_screen
        self._edges = skeleton.columns(skeleton.edges)
        self._names = skeleton.titles
        self._colours = keypoint_colours(skeleton)

    def pose(self, pose: Pose, confidence: Floats | None = None, colour: str = "") -> None:
        """The labels, and with `confidence` the predictions in its unlabelled points.

        A track's `colour` goes to the lines, and to the points that are neither left nor right.
        """
        predicted = ~pose.labelled & has_position(pose.xy) & (confidence is not None)
        points, colours = self._points(pose.xy), [colour if colour and own == MIDDLE else own for own in self._colours]
        self._lines(points, pose.positioned | predicted, pose.positioned, colour)
        for point in np.flatnonzero(predicted).tolist():
            assert confidence is not None
            diamond(self._painter, points[point], colours[point], float(confidence[point]))
        for point in np.flatnonzero(pose.positioned).tolist():
            occluded, small = pose.state[point] == State.OCCLUDED, pose.derived[point]
            disc(self._painter, points[point], colours[point], occluded, 0.65 * RADIUS if small else RADIUS)

    def plain(self, pose: Pose, colour: str) -> None:
        """An animal that is not selected: small marks in one colour, drawn in a few calls so that a herd is quick."""
        painter, known, screen = self._painter, has_position(pose.xy), self._to_screen(pose.xy)
        self._lines(self._points(pose.xy), known, pose.positioned, colour)
        self._marks(screen[pose.positioned], colour, Qt.PenCapStyle.RoundCap, 6)
        painter.save()
        painter.rotate(45)  # which makes diamonds of squares
        self._marks(screen[known & ~pose.positioned] @ _UNTURN, colour, Qt.PenCapStyle.SquareCap, 4.5)
        painter.restore()

    def path(self, xy: Floats, colour: str) -> None:
        """The way that an animal has come: a broad, faint band, unlike any limb. `xy` is (frames, 2)."""
        ink = QColor(colour)
        ink.setAlpha(120)
        self._painter.setPen(QPen(ink, 11, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        self._painter.drawPolyline(self._points(xy[has_position(xy)]))

    def overruled(self, pose: Pose, predicted: Floats, confidence: Floats) -> None:
        """Where the model disagrees with a label, show its answer, tied to the label by a thin line."""
        labels, answers, opacity = self._points(pose.xy), self._points(predicted), self._painter.opacity()
        for point in np.flatnonzero(pose.positioned & has_position(predicted)).tolist():
            miss = QLineF(labels[point], answers[point])
            if miss.length() > RADIUS:
                self._painter.setOpacity(0.8 * opacity)
                self._painter.setPen(QPen(QColor(self._colours[point]), 1, Qt.PenStyle.DotLine))
                self._painter.drawLine(miss)
                diamond(self._painter, answers[point], self._colours[point], float(confidence[point]), 0.75)
        self._painter.setOpacity(opacity)

    def trails(self, xy: Floats) -> None:
        """`xy` is (frames, keypoints, 2), ending now. Older steps are fainter."""
        steps, screen = has_position(xy[:-1] + xy[1:]), self._to_screen(xy)
        ends = np.concatenate([screen[:-1], screen[1:]], axis=2)
        for colour in set(self._colours):
            self._painter.setPen(QPen(QColor(colour), 1.5))
            for age, (lines, known) in enumerate(
                zip(ends, steps & (np.array(self._colours) == colour), strict=True), 1
            ):
                self._painter.setOpacity(0.15 + 0.65 * age / len(ends))
                self._painter.drawLines([QLineF(*line) for line in lines[known].tolist()])
        self._painter.setOpacity(1)

    def ghost(self, xy: Floats, earlier: bool) -> None:
        """A neighbouring frame's pose: solid lines for the one before, dashes for the one after."""
        self._painter.setOpacity(0.4)
        points, known = self._points(xy), has_position(xy)
        self._lines(points, known, known & earlier)
        for point in np.flatnonzero(known).tolist():
            disc(self._painter, points[point], self._colours[point], radius=2)
        self._painter.setOpacity(1)

    def names(self, xy: Floats) -> None:
        for name, colour, point, known in zip(
            self._names, self._colours, self._points(xy), has_position(xy), strict=True
        ):
            for ink, offset in ((INK, QPointF(10, 5)), (QColor(colour), QPointF(9, 4))) if known else ():
                self._painter.setPen(ink)
                self._painter.drawText(point + offset, name)

    def barred(self, xy: Floats, clean: Floats | None) -> None:
        """The prediction behind test bars, each point tied to where it was without them."""
        points, painter, known = self._points(xy), self._painter, has_position(xy)
        painter.setPen(QPen(QColor(theme.BARRED), 1.5))
        painter.drawLines([QLineF(points[a], points[b]) for a, b in self._edges if known[a] and known[b]])
        if clean is not None:
            painter.setPen(QPen(QColor(MIDDLE), 1, Qt.PenStyle.DotLine))
            painter.drawLines([QLineF(*ends) for ends in zip(points, self._points(clean), strict=True)])
        for point in compress(points, known):
            square(painter, point)

    def highlight(self, xy: Floats, point: int, status: str) -> None:
        centre = self._points(xy)[point]
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ((INK, 3.5), (QColor("white"), 1.5)):
            self._painter.setPen(QPen(colour, width))
            self._painter.drawEllipse(centre, 11, 11)
        caption(self._painter, centre + QPointF(14, -30), self._names[point] + status)

    def _points(self, xy: Floats) -> list[QPointF]:
        return [QPointF(x, y) for x, y in np.nan_to_num(self._to_screen(xy)).tolist()]

    def _lines(self, points: list[QPointF], shown: Mask, solid: Mask, colour: str = "") -> None:
        lines, drawn, labelled = defaultdict(list), shown.tolist(), solid.tolist()
        for a, b in self._edges:
            if drawn[a] and drawn[b]:
                style = Qt.PenStyle.SolidLine if labelled[a] and labelled[b] else Qt.PenStyle.DashLine
                lines[colour or edge_colour(self._colours[a], self._colours[b]), style].append(
                    QLineF(points[a], points[b])
                )
        for (ink, style), own in lines.items():
            for pen in (QPen(QColor(0, 0, 0, 130 if colour else 80), 3), QPen(QColor(ink), 1.5, style)):
                self._painter.setPen(pen)
                self._painter.drawLines(own)

    def _marks(self, screen: Floats, colour: str, cap: Qt.PenCapStyle, size: float) -> None:
        points = QPolygonF([QPointF(x, y) for x, y in screen.tolist()])
        for ink, width in ((INK, size + 2), (QColor(colour), size)):
            self._painter.setPen(QPen(ink, width, c=cap))
            self._painter.drawPoints(points)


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


def caption(painter: QPainter, corner: QPointF, text: str, colour: str = MIDDLE) -> None:
    """Text on a dark plate, kept inside the widget."""
    metrics = painter.fontMetrics()
    plate = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 14, metrics.height() + 6)
    plate.moveLeft(max(min(plate.left(), painter.window().width() - plate.width()), 0))
    plate.moveTop(max(plate.top(), 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(INK)
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(QColor(colour))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
