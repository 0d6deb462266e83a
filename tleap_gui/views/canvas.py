"""The video with its overlay, where points are dragged and placed."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from core.pose import corrections
from core.pose.arrays import Floats
from core.pose.geometry import bounds, has_position
from core.pose.labels import Pose
from tleap_gui import theme
from tleap_gui.state.editor import Spot
from tleap_gui.state.studio import Studio
from tleap_gui.views.bar_tool import BarTool
from tleap_gui.views.overlay import Overlay, caption
from tleap_gui.views.picture_view import PictureView
from tleap_gui.views.point_text import point_status

_GRAB_PIXELS = 10
_PLACING_GRAB_PIXELS = 5
"""While clicking through the keypoints, a click close to the last one is meant for the next."""
_DRAG_PIXELS = 2


class Canvas(PictureView):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._player, self._editor = studio.session, studio.player, studio.editor
        self._bars, self._bar_tool = studio.bars, BarTool(studio, self)
        self._bars.changed.connect(self.update)
        self._held: Spot | None = None
        self._pressed_at = QPointF()
        self._dragged_to: Floats | None = None
        self._may_place = False
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._session.video_opened.connect(self.fit)
        self._player.shown.connect(self._show_frame)
        self._editor.changed.connect(self._editor_changed)

    def zoom_to_animal(self) -> None:
        if self._editor.editable:
            self.zoom_to(bounds(self._editor.pose.xy))

    def paint_overlay(self, painter: QPainter) -> None:
        editor, skeleton = self._editor, self._session.skeleton
        self._bar_tool.paint(painter)
        if skeleton is None:
            return
        overlay, prediction = Overlay(painter, skeleton, self.to_screen), editor.prediction
        poses = [self._as_dragged(animal, pose) for animal, pose in enumerate(editor.counted_poses)]
        for animal, pose in enumerate(poses):
            if prediction and animal == editor.predicted_animal:
                overlay.overruled(pose, prediction.xy[0, 0], prediction.confidence[0, 0])
                overlay.pose(pose, prediction.confidence[0, 0])
            else:
                overlay.pose(pose)
        if (barred := self._bars.prediction) and barred.found[0, 0]:
            overlay.barred(barred.xy[0, 0], prediction.xy[0, 0] if prediction and prediction.found[0, 0] else None)
        spot = self._held or editor.target
        if spot and spot.animal < len(poses) and has_position(xy := poses[spot.animal].xy[spot.point]):
            status = "" if self._dragged_to is not None else f": {point_status(editor, spot).lower()}"
            overlay.highlight(xy, skeleton.names[spot.point] + status)
        for line, (text, colour) in enumerate(self._notes()):
            caption(painter, QPointF(8, 8 + 28 * line), text, colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._bars.active:
            if not self._bar_tool.press(event):
                super().mousePressEvent(event)
            return
        left = event.button() == Qt.MouseButton.LeftButton
        spot = self._spot_at(event.position())
        self._may_place = left and not self._player.playing
        if spot and event.button() != Qt.MouseButton.MiddleButton:
            self._player.pause()
            self._editor.select(spot)
            self._held, self._pressed_at = spot if left else None, event.position()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._bars.active:
            super().mouseMoveEvent(event)
            self._bar_tool.move(event)
        elif self._held is None:
            super().mouseMoveEvent(event)
            if (event.position() - self._pressed_at).manhattanLength() > _GRAB_PIXELS:
                self._pressed_at = QPointF()
                self._editor.hover(self._spot_at(event.position()))
        elif self._dragged_to is not None or (event.position() - self._pressed_at).manhattanLength() >= _DRAG_PIXELS:
            # The point keeps its distance from the pointer, so that it does not jump when grabbed.
            start = self._editor.labels.poses[self._held.animal].xy[self._held.point]
            self._dragged_to = self._within(
                start + self.to_picture(event.position()) - self.to_picture(self._pressed_at)
            )
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._bar_tool.release(event)
        spot, xy = self._held, self._dragged_to
        self._held = self._dragged_to = None
        point = self._editor.to_place
        if spot is None and point is not None and self._may_place and not self.panned:
            clicked = self.to_picture(event.position())
            if (clicked == self._within(clicked)).all():
                spot, xy = Spot(self._editor.animal, point), clicked
                self._pressed_at = event.position()
        self._may_place = False
        if spot and xy is not None:
            occluded = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._editor.place(spot, (float(xy[0]), float(xy[1])), occluded)
        self.update()

    def leaveEvent(self, _: QEvent) -> None:
        self._editor.hover(None)

    def _show_frame(self) -> None:
        self._held, self._dragged_to, self._may_place = None, None, False  # a drag belongs to its frame
        video, picture = self._session.video, self._player.picture
        if picture:
            self.show_image(picture.image, picture.error)
        elif video and self._session.media is None:
            self.show_image(None, f"{video.name} cannot be found. Its labels are safe: drop it here to link it.")
        else:
            self.show_image(None)

    def _editor_changed(self) -> None:
        editor, shape = self._editor, Qt.CursorShape
        if self._held and self._held.animal >= len(editor.labels.poses):
            self._held = self._dragged_to = None
        placing = shape.ArrowCursor if editor.to_place is None else shape.CrossCursor
        self.setCursor(shape.PointingHandCursor if editor.hovered else placing)
        self.update()

    def _notes(self) -> list[tuple[str, str]]:
        editor, skeleton, notes = self._editor, self._session.skeleton, []
        if editor.labels.empty:
            notes.append(("You marked this frame as having no animal", theme.TEXT))
        elif editor.prediction and not editor.prediction.found.any():
            notes.append(("No animal found", theme.WARNING))
        if editor.prediction and editor.prediction.others[0]:
            notes.append(("Another animal is in view; the model follows one", theme.WARNING))
        if skeleton and editor.to_place is not None and not self._player.playing and not self._bars.active:
            name = skeleton.names[editor.to_place]
            notes.append((f"Click to place {name}   (Shift+click: occluded, O: absent)", theme.TEXT))
        return notes

    def _spot_at(self, position: QPointF) -> Spot | None:
        poses = self._editor.labels.poses
        if not poses or not self._editor.editable:
            return None
        apart = np.linalg.norm(self.to_screen(np.array([pose.xy for pose in poses])) - position.toTuple(), axis=2)
        apart = np.nan_to_num(apart, nan=np.inf)
        reach = _GRAB_PIXELS if self._editor.to_place is None else _PLACING_GRAB_PIXELS
        return Spot(*divmod(int(apart.argmin()), apart.shape[1])) if apart.min() <= reach else None

    def _as_dragged(self, animal: int, pose: Pose) -> Pose:
        if self._held and self._held.animal == animal and self._dragged_to is not None:
            return corrections.place(pose, self._held.point, tuple(self._dragged_to))
        return pose

    def _within(self, xy: Floats) -> Floats:
        assert self.image is not None
        return xy.clip(0, self.image.size().toTuple())
