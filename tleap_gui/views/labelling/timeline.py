"""The open video from end to end: its labels, confidence, flags and traces."""

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QPainter

from core.pose.colours import keypoint_colours
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common import timeline_lanes as lanes
from tleap_gui.views.common.frame_strip import FrameStrip
from tleap_gui.views.common.timeline_lanes import FrameAxis

_BRIEF = {"Labelled": 13, "Confidence": 13, "Flags": 11}
_DETAILED = _BRIEF | {"Confidence": 52, "x": 36, "y": 36}
_REDRAW_MS = 30
_EXPLANATIONS = {
    "Labelled": "Orange is your work, grey is imported, faint is interpolated, and blue is marked empty. "
    "Hatched frames are held out.",
    "Confidence": "Blue is sure, and the more pink the less sure. Grey means that no animal was found.",
    "Flags": "Frames with a swap, a jump, an odd limb or unsure points.",
    "x": "The selected keypoint and its left or right partner, from left to right in the picture.",
    "y": "The selected keypoint and its left or right partner, from top to bottom in the picture.",
}


class Timeline(FrameStrip):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        # Edits and arriving predictions come in bursts, and none of them should wait for the lanes.
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._invalidate)
        for signal in (studio.overview.changed, studio.predicted.loaded):
            signal.connect(self._redraw_soon)
        studio.display.changed.connect(self._lay_out)
        for signal in (studio.display.changed, studio.editor.changed):
            signal.connect(self._choose_traces)
        self._lay_out()

    def heights(self) -> dict[str, int]:
        return _DETAILED if "traces" in self._studio.display.on else _BRIEF

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        skeleton, uncertainty = self._studio.session.skeleton, self._studio.predicted.uncertainty
        detail = self._studio.overview.reason(frame) if lane == "Flags" and frame in self.in_view else ""
        if lane == "Confidence" and "x" in self.heights() and skeleton and frame in self.in_view:
            point = min(max(int(depth * len(skeleton)), 0), len(skeleton) - 1)
            detail = f"{skeleton.names[point]}: {101 - uncertainty[point, frame]}%" if uncertainty[point, frame] else ""
        return f"Frame {frame}. {detail}\n{_EXPLANATIONS[lane]}" if detail else _EXPLANATIONS[lane]

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: FrameAxis) -> None:
        session, overview, predicted = self._studio.session, self._studio.overview, self._studio.predicted
        if session.video is None or not len(overview.marks) == len(predicted.seen) == self._player.frames:
            return
        lanes.paint_labels(painter, areas["Labelled"], scale, overview.marks, session.video.membership)
        lanes.paint_flags(painter, areas["Flags"], scale, overview.flagged)
        if predicted.seen.any():
            rows = predicted.uncertainty[:-1] if "x" in areas else predicted.uncertainty[-1:]
            lanes.paint_confidence(painter, areas["Confidence"], scale, rows, predicted.seen)
        (track, points), skeleton = overview.traced, session.skeleton
        if "x" in areas and skeleton and points:
            colours = keypoint_colours(skeleton, theme.ui.text)
            for name, values in zip("xy", overview.traces, strict=True):
                lanes.paint_traces(painter, areas[name], scale, values, [colours[point] for point in points])
            names = ", ".join(skeleton.names[point] for point in points)
            lanes.paint_name(
                painter, areas["x"], f"{session.track(track).name}: {names}" if track > MAIN_TRACK else names
            )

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
