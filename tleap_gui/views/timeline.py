"""The open video from end to end. A click goes to a frame, Shift+drag selects a range, and the wheel zooms."""

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from core.pose.colours import keypoint_colours
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views import timeline_lanes as lanes
from tleap_gui.views.timeline_lanes import Scale
from tleap_gui.widgets import tip

_BRIEF = {"Frame": 16, "Labelled": 13, "Confidence": 13, "Flags": 11}
_DETAILED = _BRIEF | {"Confidence": 52, "x": 36, "y": 36}
_GAP = 3
_FEWEST_FRAMES = 20
_REDRAW_MS = 30
_EXPLANATIONS = {
    "Frame": "Click to go to a frame. Shift+drag selects a range, the wheel zooms, and Shift+wheel pans.",
    "Labelled": "Orange is your work, grey is imported, faint is interpolated, and blue is marked empty. "
    "Hatched frames are held out.",
    "Confidence": "Blue is sure, and the more pink the less sure. Grey means that no animal was found.",
    "Flags": "Frames with a swap, a jump, an odd limb or unsure points.",
    "x": "The selected keypoint and its left or right partner, from left to right in the picture.",
    "y": "The selected keypoint and its left or right partner, from top to bottom in the picture.",
}


class Timeline(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._player = studio, studio.player
        self.in_view = range(0)
        self._lanes: QPixmap | None = None
        self._traced: list[int] = []
        self._anchor: int | None = None
        self._target = 0
        # Edits and arriving predictions come in bursts, and none of them should wait for the lanes.
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._invalidate)
        for signal in (studio.tracks.changed, studio.predicted.loaded):
            signal.connect(self._timer.start)
        studio.session.video_opened.connect(lambda: self._look_at(0, self._player.frames))
        studio.display.changed.connect(self._lay_out)
        studio.editor.changed.connect(self._choose_traces)
        studio.player.changed.connect(self._keep_in_view)
        theme.signals.changed.connect(self._invalidate)
        self._lay_out()

    def x_of(self, frame: float) -> float:
        return self._scale.x_of(frame)

    def zoom(self, factor: float, x: float) -> None:
        """Show `factor` times as many frames. The one at `x` stays there."""
        if view := self.in_view:
            anchor, count = self._scale.frame_at(x), max(len(view) * factor, _FEWEST_FRAMES)
            self._look_at(anchor - (anchor - view.start) * count / len(view), count)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tip(self._explanation(event.x(), event.y())), self)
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
                whole = Scale(range(frames), scale.left, scale.width)
                left, right = whole.x_of(self.in_view.start), whole.x_of(self.in_view.stop)
                painter.fillRect(QRectF(left, self.height() - 2, max(right - left, 3), 2), QColor(theme.ui.muted))
            x = scale.x_of(self._player.target + 0.5)
            painter.fillRect(QRectF(x - 2, _BRIEF["Frame"] - 4, 4, self.height()), QColor(theme.ui.base))
            painter.fillRect(QRectF(x - 1, _BRIEF["Frame"] - 4, 2, self.height()), QColor(theme.ui.text))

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
    def _scale(self) -> Scale:
        left = self.fontMetrics().horizontalAdvance("Confidence") + 6
        return Scale(self.in_view, left, max(self.width() - left - 2, 1))

    @property
    def _areas(self) -> dict[str, QRectF]:
        areas, top, scale = {}, 0, self._scale
        for name, height in (_DETAILED if "traces" in self._studio.display.on else _BRIEF).items():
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

    def _choose_traces(self) -> None:
        skeleton, point = self._studio.session.skeleton, self._studio.editor.focus
        pairs = skeleton.columns(skeleton.pairs) if skeleton else []
        if point is None:
            point = pairs[0][0] if pairs else 0
        traced = next((list(pair) for pair in pairs if point in pair), [point]) if skeleton else []
        if traced != self._traced:
            self._traced = traced
            self._timer.start()

    def _invalidate(self) -> None:
        self._lanes = None
        self.update()

    def _explanation(self, x: int, y: int) -> str:
        name, area = min(self._areas.items(), key=lambda lane: max(lane[1].top() - y, y - lane[1].bottom()))
        frame, skeleton = int(self._scale.frame_at(x)), self._studio.session.skeleton
        row = self._studio.predicted.at(frame) if frame in self.in_view else None
        detail = self._studio.tracks.reason(frame) if name == "Flags" and frame in self.in_view else ""
        if name == "Confidence" and "x" in self._areas and skeleton and row:
            point = min(max(int((y - area.top()) / area.height() * len(skeleton)), 0), len(skeleton) - 1)
            detail = f"{skeleton.names[point]}: {row.confidence[0, 0, point]:.0%}"
        return f"Frame {frame}. {detail}\n{_EXPLANATIONS[name]}" if detail else _EXPLANATIONS[name]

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
                    QRectF(4, area.top() - 3, area.left(), area.height() + 6), Qt.AlignmentFlag.AlignVCenter, name
                )
                if name != "Frame":
                    painter.fillRect(area, QColor(theme.ui.base))
            if (
                self.in_view
                and len(self._studio.tracks.marks) == len(self._studio.predicted.seen) == self._player.frames
            ):
                self._draw_data(painter, self._areas, self._scale)
        return pixmap

    def _draw_data(self, painter: QPainter, areas: dict[str, QRectF], scale: Scale) -> None:
        session, tracks, predicted = self._studio.session, self._studio.tracks, self._studio.predicted
        assert session.video is not None
        lanes.paint_ruler(painter, areas["Frame"], scale)
        lanes.paint_labels(painter, areas["Labelled"], scale, tracks.marks, session.video.membership)
        lanes.paint_flags(painter, areas["Flags"], scale, tracks.flagged)
        if predicted.seen.any():
            lanes.paint_confidence(painter, areas["Confidence"], scale, predicted.whole, predicted.seen, "x" in areas)
        if "x" in areas and session.skeleton and self._traced:
            colours, xy = keypoint_colours(session.skeleton, theme.ui.text), tracks.xy(scale.part, self._traced)
            for axis, name in enumerate("xy"):
                lanes.paint_traces(
                    painter, areas[name], scale, xy[..., axis], [colours[point] for point in self._traced]
                )
            painter.setPen(QColor(theme.ui.muted))
            names = ", ".join(session.skeleton.names[point] for point in self._traced)
            painter.drawText(areas["x"].adjusted(4, 0, 0, 0), Qt.AlignmentFlag.AlignTop, names)
