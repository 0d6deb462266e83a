"""The open video from end to end: its tracks, labels, confidence, flags and traces."""

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from core.pose.colours import keypoint_colours
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common import timeline_lanes as lanes
from tleap_gui.views.common.frame_strip import FrameStrip
from tleap_gui.views.common.timeline_lanes import FrameAxis
from tleap_gui.views.labelling.track_lanes import TrackLanes

_TRACKS = ""
_BRIEF = {"Labelled": 13, "Confidence": 13, "Flags": 14}
_DETAILED = _BRIEF | {"Confidence": 52, "x": 36, "y": 36}
_REDRAW_MS = 30
_WHEEL_PER_LANE = 40
_EXPLANATIONS = {
    "Labelled": "Your work is tall and orange, and imported labels are half as tall. A thin line is interpolated, "
    "and a blue mark at the top has no animal. Hatched frames are held out.",
    "Confidence": "The taller and pinker, the less sure the model is. Stripes mean that it found no animal.",
    "Flags": "Frames that look wrong; the taller, the worse. A hollow mark is of an animal that is not selected. "
    "Where many frames look wrong, only the worst stretches in view are shown.",
    "Crossings": "Where animals may have changed names. A filled mark waits for you, and a hollow one is checked.",
    _TRACKS: "Each track is coloured where it has a pose. Click to select it. Turn the wheel over the names to scroll.",
    "x": "The selected keypoint and its left or right partner, from left to right in the picture.",
    "y": "The selected keypoint and its left or right partner, from top to bottom in the picture.",
}


class Timeline(FrameStrip):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.tracks, self._selected, self._wheeled = TrackLanes(studio), UNTRACKED, 0
        self._on_names = False
        # Edits and arriving predictions come in bursts, and none of them should wait for the lanes.
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._invalidate)
        for signal in (studio.overview.changed, studio.predicted.loaded):
            signal.connect(self._redraw_soon)
        for signal in (studio.display.changed, studio.overview.tracks_changed, studio.predicted.loaded):
            signal.connect(self._fit_lanes)
        studio.editor.changed.connect(self._show_selected)
        for signal in (studio.display.changed, studio.editor.changed):
            signal.connect(self._choose_traces)
        self._lay_out()

    def heights(self) -> dict[str, int]:
        tracks = {_TRACKS: self.tracks.height, "Crossings": 11 if self._studio.predicted.crossings else 0}
        others = _DETAILED if "traces" in self._studio.display.on else _BRIEF
        return {name: height for name, height in tracks.items() if height} | others

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on a track's name selects it, and a click on its lane also goes to that frame."""
        (x, y), area = event.position().toTuple(), self._areas.get(_TRACKS)
        if area and area.top() <= y < area.bottom():
            track = self.tracks.track_at((y - area.top()) / area.height())
            if track != UNTRACKED:
                self._studio.editor.select_track(track)
        self._on_names = x < self._scale.left and self._lane_at(y)[0] == _TRACKS
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._on_names:
            super().mouseMoveEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.position().x() >= self._scale.left:
            super().wheelEvent(event)
            return
        self._wheeled += event.angleDelta().y()  # a touchpad sends fractions of a notch
        if lanes := int(self._wheeled / _WHEEL_PER_LANE):
            self._wheeled = 0
            self.tracks.scroll(-lanes)
            self._invalidate()

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        skeleton, uncertainty = self._studio.session.skeleton, self._studio.predicted.uncertainty
        if lane == _TRACKS:
            return f"{self._studio.session.track(self.tracks.track_at(depth)).name}\n{_EXPLANATIONS[lane]}"
        detail = (
            self._studio.overview.reason(frame, self._selected) if lane == "Flags" and frame in self.in_view else ""
        )
        if lane == "Confidence" and "x" in self.heights() and skeleton and frame in self.in_view:
            point = min(max(int(depth * len(skeleton)), 0), len(skeleton) - 1)
            doubt = uncertainty[point, frame]
            detail = f"{skeleton.titles[point]}: {101 - doubt}%" if doubt else ""
        return f"Frame {frame}. {detail}\n{_EXPLANATIONS[lane]}" if detail else _EXPLANATIONS[lane]

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: FrameAxis) -> None:
        session, overview, predicted = self._studio.session, self._studio.overview, self._studio.predicted
        if session.video is None or not len(overview.marks) == len(predicted.seen) == self._player.frames:
            return
        lanes.paint_labels(painter, areas["Labelled"], scale, overview.marks, session.video.membership)
        flags = overview.flags.during(scale.frames)
        lanes.paint_worst(
            painter, areas["Flags"], scale, flags, (flags.tracks == self._selected) | (not self.tracks.tracks)
        )
        if _TRACKS in areas:
            self.tracks.paint(painter, areas[_TRACKS], scale)
        if "Crossings" in areas:
            self.tracks.paint_crossings(painter, areas["Crossings"], scale)
        if predicted.seen.any():
            rows = predicted.uncertainty[:-1] if "x" in areas else predicted.uncertainty[-1:]
            lanes.paint_confidence(painter, areas["Confidence"], scale, rows, predicted.seen)
        (track, points), skeleton = overview.traced, session.skeleton
        if "x" in areas and skeleton and points:
            colours = keypoint_colours(skeleton, theme.ui.text)
            for name, values in zip("xy", overview.traces, strict=True):
                lanes.paint_traces(painter, areas[name], scale, values, [colours[point] for point in points])
            names = ", ".join(skeleton.titles[point] for point in points) + (" (bold)" if len(points) > 1 else "")
            lanes.paint_name(
                painter, areas["x"], f"{session.track(track).name}: {names}" if track > MAIN_TRACK else names
            )

    def _fit_lanes(self) -> None:
        self.tracks.reveal(self._selected)
        self._lay_out()

    def _show_selected(self) -> None:
        if (track := self._studio.editor.pose.track) != self._selected:
            self._selected = track
            self.tracks.reveal(track)
            self._redraw_soon()

    def _redraw_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _choose_traces(self) -> None:
        skeleton, editor = self._studio.session.skeleton, self._studio.editor
        pairs = skeleton.columns(skeleton.pairs) if skeleton else []
        point = editor.focus if editor.focus is not None else pairs[0][0] if pairs else 0
        if skeleton and "x" in self.heights() and editor.pose.track != UNTRACKED:
            self._studio.overview.trace(editor.pose.track, next((pair for pair in pairs if point in pair), (point,)))
        else:
            self._studio.overview.trace(UNTRACKED, ())
