"""The timeline of an analysis: footfalls or visits, and one keypoint before and after cleaning."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter

from core.analysis.series import covered
from core.pose.colours import LEFT, RIGHT
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common import timeline_lanes as lanes
from tleap_gui.views.common.frame_strip import FrameStrip
from tleap_gui.views.common.timeline_lanes import FrameAxis

_EVENT_HEIGHT, _MOST_LANES = 12, 8
_FRAMES_A_COLUMN = 50
_TRACES = {"x ": 34, "y ": 34, "Filled ": 8}
"""The spaces keep these apart from any zone's name."""
_EXPLANATIONS = {
    "x ": "The keypoint from left to right in the picture: raw in pink, and cleaned over it.",
    "y ": "The keypoint from top to bottom in the picture: raw in pink, and cleaned over it.",
    "Filled ": "Yellow is filled in. Red is a gap that is too long to fill.",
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
        return dict.fromkeys(self._events, _EVENT_HEIGHT) | _TRACES

    def paint_lanes(self, painter: QPainter, areas: dict[str, QRectF], scale: FrameAxis) -> None:
        track, skeleton = self._analysis.detail and self._analysis.detail.track, self._studio.session.skeleton
        if not (track and skeleton and len(track.xy) == self._player.frames and self._point < track.xy.shape[1]):
            return
        for name, colour in event_colours(list(self._events)).items():
            spans = np.array([(own.start, own.stop) for own in self._events[name]], int).reshape(-1, 2)
            lanes.paint_mask(painter, areas[name], scale, covered(spans, len(track.xy)), colour)
        # A column of pixels cannot show more than this many frames' traces anyway.
        step = len(scale.frames) // (_FRAMES_A_COLUMN * scale.width) + 1
        thinned = replace(scale, frames=range(len(scale.frames[::step])))
        for axis, name in enumerate(("x ", "y ")):
            both = np.stack([own[scale.part, self._point, axis][::step] for own in (track.raw.xy, track.xy)])
            lanes.paint_traces(painter, areas[name], thinned, both, [theme.ui.unsure, theme.ui.text])
        lost, span = np.isnan(track.xy[:, self._point, 0]), track.raw.span
        lanes.paint_mask(painter, areas["Filled "], scale, ~lost & ~track.seen(self._point), theme.ui.warning)
        lost[: span.start] = lost[span.stop :] = False
        lanes.paint_flags(painter, areas["Filled "].adjusted(0, -2, 0, 2), scale, lost)
        lanes.paint_name(painter, areas["x "], skeleton.names[self._point])

    def explanation(self, lane: str, frame: int, depth: float) -> str:
        if event := self._event_at(lane, frame):
            return f"{lane}: frames {event[0]:,} to {event[-1]:,}. Click to select them, and press L to loop."
        return _EXPLANATIONS.get(lane, f"{lane}. A leg's bars are its stances, and a zone's its visits.")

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
        return dict(list(measures.events.items())[:_MOST_LANES]) if measures else {}

    def _event_at(self, lane: str, frame: int) -> range | None:
        return next((own for own in self._events.get(lane, ()) if frame in own), None)
