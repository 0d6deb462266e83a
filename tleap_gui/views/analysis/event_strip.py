"""The timeline of an analysis: footfalls or visits, and one keypoint before and after cleaning."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter

from core.analysis.series import covered
from core.analysis.settings import SOCIAL
from core.analysis.social import NOSE_TO_NOSE, NOSE_TO_TAIL
from core.pose.colours import LEFT, RIGHT
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common import timeline_lanes as lanes
from tleap_gui.views.common.frame_strip import FrameStrip
from tleap_gui.views.common.timeline_lanes import FrameAxis

_EVENT_HEIGHT, _GAPS, _MOST_LANES = 12, 8, 8
_FRAMES_A_COLUMN = 50
_TRACES = {"x ": 34, "y ": 34, "Gaps ": _GAPS}
"""The spaces keep these apart from any zone's name."""
_SOCIAL_TRACES = {"Apart ": 34, "x ": 34, "Gaps ": _GAPS}
_SHORT_NAMES = {NOSE_TO_NOSE: "Nose-nose", NOSE_TO_TAIL: "Nose-tail"}
_EXPLANATIONS = {
    "Apart ": "The distance between the centres of the two animals.",
    "x ": "The keypoint from left to right in the picture: raw in thin pink, and cleaned in bold.",
    "y ": "The keypoint from top to bottom in the picture: raw in thin pink, and cleaned in bold.",
    "Gaps ": "A low yellow mark is a gap that was filled in. A tall red one was too long to fill.",
}


def event_colours(names: list[str]) -> dict[str, str]:
    sides = {"Left": LEFT, "Right": RIGHT}
    usual = theme.series_colours(len(names))
    legs = all(name.endswith((" fore", " hind")) for name in names)
    return {name: sides.get(name.split()[0], own) if legs else own for name, own in zip(names, usual, strict=True)}


class EventStrip(FrameStrip):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._analysis, self._point = studio.analysis, 0
        studio.analysis.changed.connect(self._lay_out)
        self._lay_out()

    def trace(self, point: int) -> None:
        self._point = point
        self._invalidate()

    def heights(self) -> dict[str, int]:
        traces = _SOCIAL_TRACES if self._analysis.kind == SOCIAL else _TRACES
        return dict.fromkeys(self._events, _EVENT_HEIGHT) | traces

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: FrameAxis) -> None:
        detail, skeleton, frames = self._analysis.detail, self._studio.session.skeleton, self._player.frames
        if not (detail and (track := detail.track) and skeleton):
            return
        if (raw := track.raw).frames.stop > frames or self._point >= track.xy.shape[1]:
            return
        for name, colour in event_colours(list(self._events)).items():
            spans = np.array([(own.start, own.stop) for own in self._events[name]], int).reshape(-1, 2)
            lanes.paint_mask(painter, areas[name], scale, covered(spans, frames), colour)
        # A column of pixels cannot show more than this many frames' traces anyway.
        step = len(scale.frames) // (_FRAMES_A_COLUMN * scale.width) + 1
        shown = np.arange(scale.frames.start, scale.frames.stop, step)
        thinned = replace(scale, frames=range(len(shown)))
        both = np.stack([raw.at(xy, shown)[:, self._point] for xy in (raw.xy, track.xy)])
        for axis, name in enumerate(("x ", "y ")):
            if name in areas:
                lanes.paint_traces(painter, areas[name], thinned, both[..., axis], [theme.ui.unsure, theme.ui.text])
        if detail.measures and (apart := detail.measures.distance) is not None and "Apart " in areas:
            lanes.paint_traces(painter, areas["Apart "], thinned, -raw.at(apart, shown)[None], [theme.ui.text])
        lost, filled = np.zeros((2, frames), np.bool_)
        rows, own = slice(raw.span.start, raw.span.stop), slice(raw.first + raw.span.start, raw.first + raw.span.stop)
        lost[own] = np.isnan(track.xy[rows, self._point, 0])
        filled[own] = ~lost[own] & ~track.seen(self._point)[rows]
        lanes.paint_mask(painter, areas["Gaps "].adjusted(0, _GAPS / 2, 0, 0), scale, filled, theme.ui.warning)
        lanes.paint_flags(painter, areas["Gaps "], scale, np.flatnonzero(lost[scale.part]) + scale.frames.start)
        lanes.paint_name(painter, areas["x "], skeleton.titles[self._point])

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        if event := self._event_at(lane, frame):
            return f"{lane}: frames {event[0]:,} to {event[-1]:,}. Click to select them, and press L to loop."
        return _EXPLANATIONS.get(lane, f"{lane}. Each bar is a leg's stance, a visit to a zone or an episode.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found = self._event_at(self._lane_at(event.position().y())[0], self._frame_at(event))
        if found and not event.modifiers():
            self._analysis.show(found)
        else:
            self._player.deselect()
            super().mousePressEvent(event)

    @property
    def _events(self) -> dict[str, list[range]]:
        measures = self._analysis.detail and self._analysis.detail.measures
        events = list(measures.events.items())[:_MOST_LANES] if measures else []
        return {_SHORT_NAMES.get(name, name): spans for name, spans in events}

    def _event_at(self, lane: str, frame: int) -> range | None:
        return next((own for own in self._events.get(lane, ()) if frame in own), None)
