"""The open video from end to end: its labels, confidence, flags and traces."""

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QPainter

from core.pose.colours import keypoint_colours
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common import timeline_lanes as lanes
from tleap_gui.views.common.frame_strip import FrameStrip
from tleap_gui.views.common.timeline_lanes import Scale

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
        self._traced: list[int] = []
        # Edits and arriving predictions come in bursts, and none of them should wait for the lanes.
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._invalidate)
        for signal in (studio.tracks.changed, studio.predicted.loaded):
            signal.connect(self._timer.start)
        studio.display.changed.connect(self._lay_out)
        studio.editor.changed.connect(self._choose_traces)
        self._lay_out()

    def heights(self) -> dict[str, int]:
        return _DETAILED if "traces" in self._studio.display.on else _BRIEF

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        skeleton, row = (
            self._studio.session.skeleton,
            self._studio.predicted.at(frame) if frame in self.in_view else None,
        )
        detail = self._studio.tracks.reason(frame) if lane == "Flags" and frame in self.in_view else ""
        if lane == "Confidence" and "x" in self.heights() and skeleton and row:
            point = min(max(int(depth * len(skeleton)), 0), len(skeleton) - 1)
            detail = f"{skeleton.names[point]}: {row.confidence[0, 0, point]:.0%}"
        return f"Frame {frame}. {detail}\n{_EXPLANATIONS[lane]}" if detail else _EXPLANATIONS[lane]

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: Scale) -> None:
        session, tracks, predicted = self._studio.session, self._studio.tracks, self._studio.predicted
        if session.video is None or not len(tracks.marks) == len(predicted.seen) == self._player.frames:
            return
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
            lanes.paint_name(painter, areas["x"], ", ".join(session.skeleton.names[point] for point in self._traced))

    def _choose_traces(self) -> None:
        skeleton, point = self._studio.session.skeleton, self._studio.editor.focus
        pairs = skeleton.columns(skeleton.pairs) if skeleton else []
        if point is None:
            point = pairs[0][0] if pairs else 0
        traced = next((list(pair) for pair in pairs if point in pair), [point]) if skeleton else []
        if traced != self._traced:
            self._traced = traced
            self._timer.start()
