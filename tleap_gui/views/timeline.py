"""The open video from end to end: what is labelled, what is predicted, and where the player is."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from core.pose.arrays import Floats, Ints
from core.pose.labels import Mark
from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import tip

_LANE, _GAP, _TOP = 18, 4, 5
_MARK_COLOURS = {
    Mark.INTERPOLATED: theme.FAINT,
    Mark.IMPORTED: "#c3c9d4",
    Mark.EDITED: theme.LEFT,
    Mark.EMPTY: theme.RIGHT,
}
_EXPLANATION = """Labelled: white is imported, orange is your work, grey is interpolated, blue is marked empty. \
Hatched frames are held out.
Predicted: the height is the confidence. Pink is unsure, and a grey line means no animal."""


class Timeline(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._player, self._predicted = studio.session, studio.player, studio.predicted
        self._lanes: QPixmap | None = None
        self.setFixedHeight(2 * _LANE + _GAP + 2 * _TOP)
        self.setToolTip(tip(_EXPLANATION))
        for signal in (self._session.video_opened, self._session.labels_changed, self._predicted.changed):
            signal.connect(self._invalidate)
        self._player.changed.connect(self.update)

    def x_of(self, frame: float) -> float:
        return self._left + self._span * frame / max(self._player.frames, 1)

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._lanes is None:
            self._lanes = self._draw_lanes()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes)
            x = self.x_of(self._player.target + 0.5)
            painter.fillRect(QRectF(x - 2, 0, 4, self.height()), QColor(theme.BASE))
            painter.fillRect(QRectF(x - 1, 0, 2, self.height()), QColor("white"))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._invalidate()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._player.seek(int((event.position().x() - self._left) / self._span * self._player.frames))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    @property
    def _left(self) -> int:
        return self.fontMetrics().horizontalAdvance("Predicted") + 14

    @property
    def _span(self) -> int:
        return max(self.width() - self._left - 2, 1)

    def _invalidate(self) -> None:
        self._lanes = None
        self.update()

    def _draw_lanes(self) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatio())
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(self.font())
            painter.setPen(QColor(theme.MUTED))
            for lane, name in enumerate(("Labelled", "Predicted")):
                top = _TOP + lane * (_LANE + _GAP)
                painter.drawText(QRectF(4, top, self._left, _LANE), Qt.AlignmentFlag.AlignVCenter, name)
                painter.fillRect(QRectF(self._left, top, self._span, _LANE), QColor(theme.BASE))
            if frames := self._player.frames:
                # One bar for each frame, or for each pixel's worth of frames in a long video.
                edges = np.linspace(0, frames, min(frames, self._span) + 1).astype(int)
                self._draw_labels(painter, edges)
                if len(self._predicted.confidence) == frames:
                    self._draw_predictions(painter, edges, self._predicted.confidence)
        return pixmap

    def _draw_labels(self, painter: QPainter, edges: Ints) -> None:
        assert self._session.video is not None
        marks = np.zeros(edges[-1], np.uint8)
        marks[list(self._session.marks)] = list(self._session.marks.values())
        for bar, mark in enumerate(np.maximum.reduceat(marks, edges[:-1]).tolist()):
            if mark:
                painter.fillRect(self._bar(edges, bar, 0, 1), QColor(_MARK_COLOURS[Mark(mark)]))
        for block in self._session.video.membership.blocks:
            if block.split != Split.GAP:
                area = self._bar(np.array([block.start, block.stop]), 0, 0, 1)
                painter.fillRect(area, Qt.BrushStyle.BDiagPattern)

    def _draw_predictions(self, painter: QPainter, edges: Ints, confidence: Floats) -> None:
        # The lowest of a bar's frames, so that one bad frame shows in a long video.
        lowest = np.fmin.reduceat(np.where(confidence == 0, 2, confidence), edges[:-1])
        for bar in np.flatnonzero(np.isfinite(lowest)).tolist():
            value = float(lowest[bar])
            colour = theme.FAINT if value > 1 else theme.UNSURE if value < theme.LOW_CONFIDENCE else theme.SURE
            painter.fillRect(self._bar(edges, bar, 1, 0.12 if value > 1 else max(value, 0.2)), QColor(colour))

    def _bar(self, edges: Ints, bar: int, lane: int, height: float) -> QRectF:
        left, right = round(self.x_of(edges[bar])), round(self.x_of(edges[bar + 1]))
        bottom = _TOP + lane * (_LANE + _GAP) + _LANE
        return QRectF(left, bottom - height * _LANE, max(right - left - (right - left > 4), 1), height * _LANE)
