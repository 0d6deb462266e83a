"""Lanes along a video's frames. A click goes to a frame, Shift+drag selects a range, and the wheel zooms."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.timeline_lanes import FrameAxis, paint_ruler
from tleap_gui.widgets import tip

RULER = "Frame"
_RULER_HEIGHT, _GAP = 16, 3
_FEWEST_FRAMES = 20
_HINT = "Click to go to a frame. Shift+drag selects a range, the wheel zooms, and Shift+wheel pans."


class FrameStrip(QWidget):
    """A subclass gives the lanes, and calls `_lay_out` whenever they change."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._player = studio, studio.player
        self.in_view = range(0)
        self._lanes: QPixmap | None = None
        self._anchor: int | None = None
        self._target = 0
        studio.session.video_opened.connect(lambda: self._look_at(0, self._player.frames))
        studio.player.changed.connect(self._keep_in_view)
        theme.signals.changed.connect(self._invalidate)

    def heights(self) -> dict[str, int]:
        """By each lane's name, from the top. A lane without a name labels itself."""
        raise NotImplementedError

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: FrameAxis) -> None:
        raise NotImplementedError

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        """`depth` is how far down the lane the pointer is, from 0 to 1."""
        raise NotImplementedError

    def x_of(self, frame: float) -> float:
        return self._scale.x_of(frame)

    def zoom(self, factor: float, x: float) -> None:
        """Show `factor` times as many frames. The one at `x` stays there."""
        if view := self.in_view:
            anchor, count = self._scale.frame_at(x), max(len(view) * factor, _FEWEST_FRAMES)
            self._look_at(anchor - (anchor - view.start) * count / len(view), count)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            lane, area = self._lane_at(event.y())
            frame, depth = int(self._scale.frame_at(event.x())), (event.y() - area.top()) / area.height()
            QToolTip.showText(
                event.globalPos(), tip(_HINT if lane == RULER else self.explanation(lane, frame, depth)), self
            )
            return True
        return super().event(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._lanes is None:
            self._lanes = self._draw_lanes()
        scale, selection, frames = self._scale, self._player.selection, self._player.frames
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes)
            painter.setClipRect(QRectF(scale.left, 0, scale.width, self.height()))
            if selection:
                left, right, shade = scale.x_of(selection.start), scale.x_of(selection.stop), QColor(theme.ui.accent)
                painter.setPen(shade)
                shade.setAlpha(80)
                painter.setBrush(shade)
                painter.drawRect(QRectF(left, 0, right - left, self.height() - 1))
            if len(self.in_view) < frames:  # where the view lies in the whole video
                whole = FrameAxis(range(frames), scale.left, scale.width)
                left, right = whole.x_of(self.in_view.start), whole.x_of(self.in_view.stop)
                painter.fillRect(QRectF(left, self.height() - 2, max(right - left, 3), 2), QColor(theme.ui.muted))
            x = scale.x_of(self._player.target + 0.5)
            painter.fillRect(QRectF(x - 2, _RULER_HEIGHT - 4, 4, self.height()), QColor(theme.ui.base))
            painter.fillRect(QRectF(x - 1, _RULER_HEIGHT - 4, 2, self.height()), QColor(theme.ui.text))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._invalidate()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._anchor = self._frame_at(event) if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._player.seek(self._frame_at(event))
        if self._anchor is not None and self._player.frames:
            self._player.select(self._anchor, self._frame_at(event))

    def wheelEvent(self, event: QWheelEvent) -> None:
        delta, view = event.angleDelta(), self.in_view
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(delta.x()) > abs(delta.y()):
            self._look_at(view.start - (delta.x() + delta.y()) / 120 * len(view) / 8, len(view))
        else:
            self.zoom(1.4 ** (-delta.y() / 120), event.position().x())

    @property
    def _scale(self) -> FrameAxis:
        left = self.fontMetrics().horizontalAdvance("Confidence") + 6
        return FrameAxis(self.in_view, left, max(self.width() - left - 2, 1))

    @property
    def _areas(self) -> dict[str, QRectF]:
        areas, top, scale = {}, 0, self._scale
        for name, height in ({RULER: _RULER_HEIGHT} | self.heights()).items():
            areas[name], top = QRectF(scale.left, top, scale.width, height), top + height + _GAP
        return areas

    def _frame_at(self, event: QMouseEvent) -> int:
        return int(self._scale.frame_at(event.position().x()))

    def _look_at(self, start: float, count: float) -> None:
        count = min(round(count), self._player.frames)
        first = min(max(round(start), 0), self._player.frames - count)
        self.in_view = range(first, first + count)
        self._invalidate()

    def _keep_in_view(self) -> None:
        if self._target != self._player.target and self._player.target not in self.in_view:
            self._look_at(self._player.target - len(self.in_view) / 4, len(self.in_view))
        self._target = self._player.target
        self.update()

    def _lay_out(self) -> None:
        self.setFixedHeight(round(max(area.bottom() for area in self._areas.values())) + _GAP)
        self._invalidate()

    def _lane_at(self, y: float) -> tuple[str, QRectF]:
        return min(self._areas.items(), key=lambda lane: max(lane[1].top() - y, y - lane[1].bottom()))

    def _invalidate(self) -> None:
        self._lanes = None
        self.update()

    def _draw_lanes(self) -> QPixmap:
        if self.in_view.stop > self._player.frames or not self.in_view:
            self.in_view = range(self._player.frames)
        pixmap = QPixmap(self.size() * self.devicePixelRatio())
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            font = self.font()
            font.setPointSizeF(0.88 * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor(theme.ui.muted))
            for name, area in self._areas.items():
                painter.drawText(
                    QRectF(4, area.top() - 3, area.left(), area.height() + 6),
                    Qt.AlignmentFlag.AlignVCenter,
                    painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(area.left()) - 6),
                )
                if name != RULER:
                    painter.fillRect(area, QColor(theme.ui.base))
            if self.in_view:
                paint_ruler(painter, self._areas[RULER], self._scale)
                self.paint_lanes(painter, self._areas, self._scale)
        return pixmap
