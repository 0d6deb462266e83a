"""The video as an analysis sees it: the cleaned pose, the scene, and the path or the occupancy."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from core.analysis import floor
from core.analysis.rows import StudyDetail
from core.analysis.settings import GAIT
from core.pose.arrays import Floats
from core.pose.colours import MIDDLE
from core.pose.geometry import has_position
from core.pose.labels import Pose
from core.pose.tracks import Track
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.event_strip import event_colours
from tleap_gui.views.analysis.scene_tool import SceneTool
from tleap_gui.views.common.chart_saving import ChartData
from tleap_gui.views.common.marks import caption
from tleap_gui.views.common.overlay import Overlay
from tleap_gui.views.common.picture_view import PictureView
from tleap_gui.views.labelling.name_tags import NameTags

LAYERS = {"Path": "path", "Occupancy": "occupancy", "Only the animal": ""}
_CELLS = 96
"""Across the picture's longer side."""
_PATH_PIXELS = 1600
_LONG_FRAMES = 40_000
"""A longer path than this would be a solid block, so it gives way to the heat map, or is shown a part at a time."""
_PART_FRAMES = 3000
_MOST_SAMPLES = 200_000


class SceneView(PictureView):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._analysis = studio, studio.analysis
        self.tool = SceneTool(studio, self)
        self._tags = NameTags()
        self._chosen: str | None = None
        self._part = range(0)
        """The frames whose path is drawn."""
        self._plot: QImage | None = None
        """The layer, drawn once: an hour's path is too long to draw for every frame."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.tool.changed.connect(self.update)
        studio.player.shown.connect(self._frame_shown)
        studio.session.video_opened.connect(self.fit)
        studio.analysis.changed.connect(lambda: self.show_layer(self._chosen))

    @property
    def layer(self) -> str:
        """Until the user chooses, the path of a short video and the occupancy of a long one."""
        long = self._path is not None and len(self._path) > _LONG_FRAMES
        return self._chosen if self._chosen is not None else "occupancy" if long else "path"

    def show_layer(self, layer: str | None) -> None:
        self._chosen, self._plot = layer, None
        self.update()

    def paint_overlay(self, painter: QPainter) -> None:
        detail, frame = self._analysis.detail, self._studio.player.frame
        if self.layer and (path := self._path) is not None and not self.tool.drawing:
            self._paint_layer(painter, path, frame)
        self._paint_scene(painter)
        if detail:
            self._paint_animals(painter, detail, frame)
        if self.tool.hint:
            caption(painter, QPointF(8, 8), self.tool.hint)

    def chart_data(self) -> ChartData:
        detail, path = self._analysis.detail, self._path
        if path is None or not (detail and detail.track):
            return ("frame",), []
        scene, aspect, raw = self._analysis.scene, self.pixel_aspect, detail.track.raw

        def in_cm(xy: Floats) -> Floats | None:
            return floor.in_cm(floor.stretched(scene, aspect), xy * (aspect, 1))

        def rows() -> Iterator[list[float]]:
            times, cm = raw.times if raw.timed else np.full(len(path), np.nan), in_cm(path)
            table = np.column_stack([times, path] if cm is None else [times, path, cm]).round(3)
            yield from ([frame, *own.tolist()] for frame, own in enumerate(table, raw.first))

        header = "frame", "time_s", "x_px", "y_px"
        return header if in_cm(path[:1]) is None else (*header, "x_cm", "y_cm"), rows()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.tool.press(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.tool.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.tool.release(event)

    @property
    def _path(self) -> Floats | None:
        measures = self._analysis.detail and self._analysis.detail.measures
        return measures.path if measures else None

    def _frame_shown(self) -> None:
        picture = self._studio.player.picture
        if picture:
            self.show_image(picture.image, picture.error, picture.media.info.pixel_aspect)
        else:
            self.show_image(None)

    def _paint_animals(self, painter: QPainter, detail: StudyDetail, frame: int) -> None:
        row, skeleton = detail.row, self._studio.session.skeleton
        poses: list[Floats] = []
        tracks: list[Track] = []
        for track, cleaned in ((row.partner, detail.partner), (row.track, detail.track)):
            if not (track and cleaned and skeleton and len(skeleton) == cleaned.xy.shape[1]):
                continue
            (xy,), overlay = cleaned.raw.at(cleaned.xy, np.array([frame])), Overlay(painter, skeleton, self.to_screen)
            pose = Pose.blank(len(xy)).changed(np.arange(len(xy)), xy=xy)
            overlay.pose(pose, np.ones(len(xy)), track.colour if row.partner else "")
            self._paint_stances(painter, xy, frame)
            poses.insert(0, self.to_screen(xy))
            tracks.insert(0, track if row.partner else replace(track, name=row.label))
        if len(detail.labels) > 1 and poses:
            self._tags.paint(painter, np.array(poses), tracks, 0)

    def _paint_layer(self, painter: QPainter, path: Floats, frame: int) -> None:
        track = self._analysis.detail and self._analysis.detail.track
        part, note, first = range(len(path)), "", track.raw.first if track else 0
        if self.layer == "occupancy":
            note = "Time spent: from purple (little) to yellow (most)"
        elif len(path) > _LONG_FRAMES:
            row = min(max(frame - first, 0), len(path) - 1)
            part = part[row - row % _PART_FRAMES :][:_PART_FRAMES]
            note = f"The path on frames {first + part.start:,} to {first + part.stop - 1:,}"
        if self._plot is None or part != self._part:
            draw = self._drawn_path if self.layer == "path" else self._drawn_occupancy
            self._plot, self._part = draw(path[part.start : part.stop]), part
        painter.drawImage(self.picture_rect, self._plot)
        if note:
            caption(painter, QPointF(8, 8), note)

    def _paint_stances(self, painter: QPainter, xy: Floats, frame: int) -> None:
        """A line under each hoof that is on the ground."""
        measures = self._analysis.detail and self._analysis.detail.measures
        if measures and self._analysis.kind == GAIT:
            for (name, colour), point in zip(
                event_colours(list(measures.events)).items(), measures.points, strict=False
            ):
                if has_position(xy[point]) and any(frame in stance for stance in measures.events[name]):
                    x, y = self.to_screen(xy[point]).tolist()
                    painter.fillRect(QRectF(x - 13, y + 9, 26, 4), QColor(colour))

    def _paint_scene(self, painter: QPainter) -> None:
        scene, shapes = self.tool.scene, self.tool.shapes
        regions = floor.regions(scene)
        outlines = [
            (own.outline, colour)
            for own, colour in zip(regions.values(), theme.series_colours(len(regions)), strict=True)
        ]
        outlines += [(floor.outline(scene.arena), MIDDLE)] if scene.arena else []
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for corners, colour in (*outlines, (np.reshape(shapes[0], (-1, 2)), theme.SCENE_BAR)):
            for pen in (QPen(QColor(0, 0, 0, 120), 3.5), QPen(QColor(colour), 1.5)):
                painter.setPen(pen)
                painter.drawPolygon(self._polygon(corners))
        painter.drawPolyline(self._polygon(np.reshape(self.tool.clicked, (-1, 2))))
        painter.setPen(QColor("black"))
        painter.setBrush(QColor(MIDDLE))
        for corner in self._polygon(
            np.reshape([own for shape in (*shapes, self.tool.clicked) for own in shape], (-1, 2))
        ).toList():
            painter.drawRect(QRectF(corner.x() - 3.5, corner.y() - 3.5, 7, 7))
        texts = [(zone.corners, zone.name) for zone in scene.zones]
        for name in regions.keys() - {zone.name for zone in scene.zones}:  # the arena's own centre and wall
            caption(painter, self._polygon(regions[name].outline).first() - QPointF(0, 22), name.capitalize())
        for ends, text in texts + ([(scene.ruler.ends, f"{scene.ruler.cm:g} cm")] if scene.ruler else []):
            caption(painter, QPointF(*self.to_screen(np.mean(ends, axis=0))) - QPointF(22, 26), text)

    def _polygon(self, xy: Floats) -> QPolygonF:
        return QPolygonF([QPointF(x, y) for x, y in self.to_screen(xy).tolist()])

    def _drawn_path(self, path: Floats) -> QImage:
        scale = _PATH_PIXELS / self._extent.max()
        width, height = (self._extent * scale).round().astype(int).tolist()
        image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        turns = np.r_[True, ~(np.abs(np.diff(path, 2, axis=0)).max(axis=1) < 1e-6), True]
        line: QPainterPath = pg.arrayToQPath(*path[turns].T, connect="finite")
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.BARRED), 1))
            for shift in ((0, 0), (1, 0), (0, 1), (1, 1)):  # far quicker than one wide pen
                painter.drawPath(QTransform(float(scale), 0, 0, float(scale), *shift).map(line))
        return image

    def _drawn_occupancy(self, path: Floats) -> QImage:
        """From clear through purple to yellow, by the square root of the time spent."""
        width, height = (self._extent * _CELLS / self._extent.max()).round().astype(int).clip(min=1).tolist()
        cells = path[:: len(path) // _MOST_SAMPLES + 1] / self._extent * (width, height)
        x, y = cells[(cells[:, 0] >= 0) & (cells[:, 0] < width) & (cells[:, 1] >= 0) & (cells[:, 1] < height)].T.astype(
            int
        )
        counts = np.bincount(y * width + x, minlength=width * height).reshape(height, width)
        level = np.sqrt(cv2.GaussianBlur(counts.astype(float), (0, 0), 1.5))
        level = (255 * level / max(level.max(), 1e-9)).astype(np.uint8)
        pixels = np.dstack(
            [cv2.applyColorMap(level, cv2.COLORMAP_PLASMA), np.minimum(level * 4.0, 200).astype(np.uint8)]
        )
        return QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_ARGB32).copy()
