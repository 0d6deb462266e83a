"""Drawing a known length, an arena and zones on the picture, and moving their corners."""

from dataclasses import replace
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QInputDialog

from core.errors import TleapError
from core.pose.arrays import Floats
from core.pose.scene import Arena, Point, Ruler, Scene, Zone
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.picture_view import PictureView

SceneShape = Literal["length", "arena", "zone"]
_REACH = 9
"""In screen pixels."""
_HINTS = {
    "length": "Click both ends of something whose length you know",
    "arena": "Click the four corners of the arena's floor",
    "zone": "Click the zone's corners, and the first one again to finish",
}


class SceneTool(QObject):
    changed = Signal()

    def __init__(self, studio: Studio, view: PictureView) -> None:
        super().__init__(view)
        self._analysis, self._session, self._view = studio.analysis, studio.session, view
        self.drawing: SceneShape | None = None
        self.clicked: list[Point] = []
        self._grip: tuple[int, int] | None = None
        """The number of a shape, and of its corner."""
        self._dragged: Scene | None = None
        studio.session.video_opened.connect(lambda: self.begin(None))

    @property
    def scene(self) -> Scene:
        return self._dragged or self._analysis.scene

    @property
    def shapes(self) -> list[tuple[Point, ...]]:
        """The corners of the length, of the arena, and of each zone."""
        scene = self.scene
        return [
            scene.ruler.ends if scene.ruler else (),
            scene.arena.corners if scene.arena else (),
            *(z.corners for z in scene.zones),
        ]

    @property
    def hint(self) -> str:
        return f"{_HINTS[self.drawing]}. A right click cancels" if self.drawing else ""

    def begin(self, shape: SceneShape | None) -> None:
        self.drawing, self.clicked = shape, []
        self._view.setCursor(Qt.CursorShape.CrossCursor if shape else Qt.CursorShape.ArrowCursor)
        self.changed.emit()

    def press(self, event: QMouseEvent) -> bool:
        """Returns whether the tool takes the drag."""
        if event.button() == Qt.MouseButton.RightButton:
            self.begin(None)
        elif not self.drawing:
            corners = ((n, m, corner) for n, shape in enumerate(self.shapes) for m, corner in enumerate(shape))
            self._grip = next(((n, m) for n, m, corner in corners if self._near(corner, event.position())), None)
        return self._grip is not None

    def move(self, event: QMouseEvent) -> None:
        if self._grip:
            try:
                self._dragged = self._moved(*self._grip, _point(self._view.to_picture(event.position())))
            except TleapError:  # the corner stays where the shape was last sound
                return
            self.changed.emit()

    def release(self, event: QMouseEvent) -> None:
        scene, self._grip, self._dragged = self._dragged, None, None
        if scene:
            self._analysis.set_scene("Move a corner", **vars(scene))
        elif (
            self.drawing and not self._view.panned and self._view.image and event.button() == Qt.MouseButton.LeftButton
        ):
            closed = len(self.clicked) > 2 and any(self._near(self.clicked[n], event.position()) for n in (0, -1))
            self.clicked += [] if closed else [_point(self._view.to_picture(event.position()))]
            if (closed and self.drawing == "zone") or len(self.clicked) == {"length": 2, "arena": 4}.get(self.drawing):
                shape, corners = self.drawing, tuple(self.clicked)
                self.begin(None)
                self._finish(shape, corners)
            self.changed.emit()

    def _finish(self, shape: SceneShape, corners: tuple[Point, ...]) -> None:
        scene, put = self.scene, self._analysis.set_scene
        if shape == "arena":
            put("Draw the arena", arena=replace(scene.arena, corners=corners) if scene.arena else Arena(corners))
            return
        dialog = QInputDialog(self._view)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(shape.capitalize())
        if shape == "length":
            dialog.setLabelText("How long is that, in cm?")
            dialog.setDoubleRange(0.01, 100_000)
            dialog.setDoubleValue(scene.ruler.cm if scene.ruler else 100)
            dialog.doubleValueSelected.connect(
                lambda cm: put("Set the scale", ruler=Ruler((corners[0], corners[1]), cm))
            )
        else:
            dialog.setLabelText("The zone's name")
            dialog.setTextValue(f"zone {len(scene.zones) + 1}")
            dialog.textValueSelected.connect(
                lambda name: put("Draw a zone", zones=(*scene.zones, Zone(name.strip(), corners)))
            )
        dialog.open()

    def _moved(self, shape: int, corner: int, to: Point) -> Scene:
        scene, corners = self.scene, tuple(to if n == corner else own for n, own in enumerate(self.shapes[shape]))
        if shape == 0 and scene.ruler:
            return replace(scene, ruler=replace(scene.ruler, ends=(corners[0], corners[1])))
        if shape == 1 and scene.arena:
            return replace(scene, arena=replace(scene.arena, corners=corners))
        return replace(
            scene, zones=tuple(replace(z, corners=corners) if n == shape - 2 else z for n, z in enumerate(scene.zones))
        )

    def _near(self, corner: Point, position: QPointF) -> bool:
        return bool(np.linalg.norm(self._view.to_screen(np.array(corner)) - position.toTuple()) <= _REACH)


def _point(xy: Floats) -> Point:
    return round(float(xy[0]), 1), round(float(xy[1]), 1)
