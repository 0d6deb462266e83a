"""Drawing poses over a picture. Labels are solid discs; predictions are diamonds, dashed between."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from math import isnan

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from core.pose.anatomy import Limb
from core.pose.arrays import Floats, Mask
from core.pose.colours import MIDDLE, edge_colour, keypoint_colours
from core.pose.geometry import has_position
from core.pose.labels import Pose, State
from core.pose.skeleton import Skeleton
from tleap_gui import theme
from tleap_gui.views.common import marks
from tleap_gui.views.common.marks import INK, RADIUS, diamond, disc, outlined_lines

_UNTURN = np.sqrt(0.5) * np.array([[1, -1], [1, 1]])
_LETTER_GAP = 24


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

    def plain(self, poses: Sequence[Pose], colours: Sequence[str]) -> None:
        """Animals that are not selected: small marks in one colour each, all at once so that a herd is quick."""
        if not poses:
            return
        painter, screen = self._painter, self._to_screen(np.array([pose.xy for pose in poses]))
        known, solid = has_position(screen), np.array([pose.positioned for pose in poses])
        edges = np.array(self._edges, int).reshape(-1, 2)
        ends, drawn, labelled = (
            screen[:, edges].reshape(len(poses), -1, 4),
            known[:, edges],
            solid[:, edges].all(axis=2),
        )
        for style, chosen in ((Qt.PenStyle.SolidLine, labelled), (Qt.PenStyle.DashLine, drawn.all(axis=2) & ~labelled)):
            for animal in np.flatnonzero(chosen.any(axis=1)).tolist():
                lines = [QLineF(*line) for line in ends[animal, chosen[animal]].tolist()]
                outlined_lines(painter, lines, colours[animal], style)
        self._marks(screen, solid, colours, Qt.PenCapStyle.RoundCap, 6)
        painter.save()
        painter.rotate(45)  # which makes diamonds of squares
        self._marks(screen @ _UNTURN, known & ~solid, colours, Qt.PenCapStyle.SquareCap, 4.5)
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
                outlined_lines(self._painter, [miss], self._colours[point], Qt.PenStyle.DotLine, 1)
                diamond(self._painter, answers[point], self._colours[point], float(confidence[point]), 0.75)
        self._painter.setOpacity(opacity)

    def trails(self, xy: Floats) -> None:
        """`xy` is (frames, keypoints, 2), ending now. Older steps are fainter."""
        steps, screen = has_position(xy[:-1] + xy[1:]), self._to_screen(xy)
        ends = np.concatenate([screen[:-1], screen[1:]], axis=2)
        for colour in set(self._colours):
            for age, (lines, known) in enumerate(
                zip(ends, steps & (np.array(self._colours) == colour), strict=True), 1
            ):
                self._painter.setOpacity(0.15 + 0.65 * age / len(ends))
                outlined_lines(self._painter, [QLineF(*line) for line in lines[known].tolist()], colour, width=1)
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
            if known:
                marks.outlined_text(self._painter, point + QPointF(9, 4), name, colour)

    def sides(self, xy: Floats, limbs: Sequence[Limb]) -> None:
        """An L or an R beyond the last joint of each limb."""
        points = {n: complex(x, y) for n, (x, y) in enumerate(self._to_screen(xy).tolist()) if not isnan(x)}
        middle = sum(points.values()) / max(len(points), 1)
        for limb in limbs:
            for text, joints in zip("LR", zip(*limb, strict=True), strict=True):
                own = [points[joint] - middle for joint in joints if joint in points]
                if own and (way := own[-1] - own[0] or own[-1]):
                    centre = middle + own[-1] + _LETTER_GAP * way / abs(way)
                    marks.letter(self._painter, QPointF(centre.real, centre.imag), self._colours[joints[0]], text)

    def barred(self, xy: Floats, clean: Floats | None) -> None:
        """The prediction behind test bars, each point tied to where it was without them."""
        points, painter, known = self._points(xy), self._painter, has_position(xy)
        edges = [QLineF(points[a], points[b]) for a, b in self._edges if known[a] and known[b]]
        outlined_lines(painter, edges, theme.BARRED)
        if clean is not None:
            ties = [QLineF(*ends) for ends in zip(points, self._points(clean), strict=True)]
            outlined_lines(painter, list(compress(ties, has_position(xy + clean))), MIDDLE, Qt.PenStyle.DotLine, 1)
        for point in compress(points, known):
            marks.square(painter, point)

    def highlight(self, xy: Floats, point: int) -> None:
        centre = self._points(xy)[point]
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ((INK, 3.5), (QColor("white"), 1.5)):
            self._painter.setPen(QPen(colour, width))
            self._painter.drawEllipse(centre, 11, 11)

    def caption(self, xy: Floats, point: int, status: str) -> None:
        """A point's name and status, tied to it by a line, where it covers none of the pose's points and limbs."""
        painter, text, screen = self._painter, f"{self._names[point]}: {status}", self._to_screen(xy)
        ends, centre = screen[np.array(self._edges, int).reshape(-1, 2)], QPointF(*screen[point])
        along = np.linspace(ends[:, 0], ends[:, 1], 8).reshape(-1, 2)
        size, window = marks.caption_size(painter, text), QRectF(painter.window())
        plate = marks.clear_place(size, centre, np.concatenate([screen, along]), window)
        tie = QLineF(centre, QPointF(*screen[point].clip(plate.topLeft().toTuple(), plate.bottomRight().toTuple())))
        if tie.length() > 12:
            outlined_lines(painter, [QLineF(tie.pointAt(12 / tie.length()), tie.p2())], MIDDLE, width=0.8)
        marks.caption(painter, plate.topLeft(), text)

    def _points(self, xy: Floats) -> list[QPointF]:
        return [QPointF() if isnan(x) else QPointF(x, y) for x, y in self._to_screen(xy).tolist()]

    def _lines(self, points: list[QPointF], shown: Mask, solid: Mask, colour: str = "") -> None:
        lines, drawn, labelled = defaultdict(list), shown.tolist(), solid.tolist()
        for a, b in self._edges:
            if drawn[a] and drawn[b]:
                style = Qt.PenStyle.SolidLine if labelled[a] and labelled[b] else Qt.PenStyle.DashLine
                lines[colour or edge_colour(self._colours[a], self._colours[b]), style].append(
                    QLineF(points[a], points[b])
                )
        for (ink, style), own in lines.items():
            outlined_lines(self._painter, own, ink, style)

    def _marks(self, screen: Floats, chosen: Mask, colours: Sequence[str], cap: Qt.PenCapStyle, size: float) -> None:
        for animal in np.flatnonzero(chosen.any(axis=1)).tolist():
            points = QPolygonF([QPointF(x, y) for x, y in screen[animal, chosen[animal]].tolist()])
            for ink, width in ((INK, size + 2), (QColor(colours[animal]), size)):
                self._painter.setPen(QPen(ink, width, c=cap))
                self._painter.drawPoints(points)
