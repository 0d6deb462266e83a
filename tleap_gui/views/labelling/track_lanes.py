"""The timeline's lanes for tracks: one for each, with its name and colour, and the doubtful crossings."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.timeline_lanes import FrameAxis, paint_shares

MOST_LANES = 10
"""More tracks than this are scrolled through."""
_ROOMY_LANES, _ROOMY_HEIGHT, _HEIGHT = 4, 16, 12
_MARK = 4


class TrackLanes:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._first = 0

    @property
    def tracks(self) -> list[int]:
        """Those with a lane. A lone animal needs none."""
        tracks = self._studio.overview.tracks
        return tracks if len(tracks) > 1 else []

    @property
    def in_view(self) -> list[int]:
        self.scroll(0)
        return self.tracks[self._first : self._first + MOST_LANES]

    @property
    def height(self) -> int:
        return len(self.in_view) * self._lane_height

    def scroll(self, lanes: int) -> None:
        self._first = max(min(self._first + lanes, len(self.tracks) - MOST_LANES), 0)

    def reveal(self, track: int) -> None:
        if track in self.tracks:
            lane = self.tracks.index(track)
            self._first = min(max(self._first, lane - MOST_LANES + 1), lane)

    def track_at(self, depth: float) -> int:
        """`depth` is from 0 at the top of the lanes to 1 at their bottom."""
        tracks = self.in_view
        return tracks[min(max(int(depth * len(tracks)), 0), len(tracks) - 1)]

    def paint(self, painter: QPainter, area: QRectF, scale: FrameAxis) -> None:
        studio, height = self._studio, self._lane_height
        edges = scale.frames.start + np.append(scale.starts, len(scale.frames))
        middles = {}
        for lane, id_ in enumerate(self.in_view):
            track, top = studio.session.track(id_), area.top() + lane * height
            selected, middles[id_] = id_ == studio.editor.pose.track, top + height / 2
            if selected:
                painter.fillRect(QRectF(0, top, area.right(), height), QColor(theme.ui.selected))
            bar = QRectF(area.left(), top + 2, area.width(), height - 4)
            paint_shares(painter, bar, scale, studio.overview.presence.shares(id_, edges), track.colour)
            painter.setPen(QColor(theme.ui.text if selected else theme.ui.muted))
            name = painter.fontMetrics().elidedText(track.name, Qt.TextElideMode.ElideMiddle, int(area.left()) - 10)
            painter.drawText(QRectF(4, top - 3, area.left(), height + 6), Qt.AlignmentFlag.AlignVCenter, name)
        if len(self.tracks) > MOST_LANES:
            share = area.height() / len(self.tracks)
            painter.fillRect(QRectF(area.left() - 5, area.top(), 3, area.height()), QColor(theme.ui.line))
            thumb = QRectF(area.left() - 5, area.top() + self._first * share, 3, max(MOST_LANES * share, 4))
            painter.fillRect(thumb, QColor(theme.ui.text))
        marks = {
            (round(scale.x_of(own.frame + 0.5)), middles[id_])
            for own in studio.proofreading.crossings
            if own.frame in scale.frames and not own.checked
            for id_ in own.tracks
            if id_ in middles
        }
        for x, y in marks:
            _diamond(painter, QPointF(x, y), theme.DARK.base, theme.DARK.text)

    def paint_crossings(self, painter: QPainter, area: QRectF, scale: FrameAxis) -> None:
        """One that waits is a filled diamond, and one that is checked a hollow one."""
        crossings = (own for own in self._studio.proofreading.crossings if own.frame in scale.frames)
        for waits, x in sorted({(not own.checked, round(scale.x_of(own.frame + 0.5))) for own in crossings}):
            colours = (theme.ui.warning, theme.ui.warning) if waits else (theme.ui.base, theme.ui.muted)
            _diamond(painter, QPointF(x, area.center().y()), *colours)

    @property
    def _lane_height(self) -> int:
        return _ROOMY_HEIGHT if len(self.tracks) <= _ROOMY_LANES else _HEIGHT


def _diamond(painter: QPainter, centre: QPointF, fill: str, outline: str) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(outline), 1))
    painter.setBrush(QColor(fill))
    painter.drawPolygon(QPolygonF([centre + QPointF(x, y) * _MARK for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]))
    painter.restore()
