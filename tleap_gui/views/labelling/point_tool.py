"""Dragging and placing points, and selecting and moving whole animals, on the picture."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent

from core.pose import corrections
from core.pose.arrays import Floats
from core.pose.geometry import has_position, within
from core.pose.labels import Pose
from tleap_gui.state.editor import PointIndex
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.picture_view import PictureView
from tleap_gui.views.labelling.name_tags import NameTags

WHOLE_POSE = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
"""Either will do: some desktops keep Alt+drag for themselves."""
_GRAB_PIXELS = 10
_PLACING_GRAB_PIXELS = 5
_DRAG_PIXELS = 2
_SLIP_PIXELS = 6
"""A hand may slip this far in a click."""
_BODY_PIXELS = 14
"""An animal reaches this far beyond its keypoints."""


class PointTool:
    def __init__(self, studio: Studio, view: PictureView, tags: NameTags) -> None:
        self._tags = tags
        self._player, self._editor, self._view = studio.player, studio.editor, view
        self.held: PointIndex | None = None
        self.dragged_to: Floats | None = None
        self._whole = False
        self._pressed_at = QPointF()
        self._may_place = False
        self._undecided = False
        """A point is held while another waits to be placed: a drag moves the first, and a click places the second."""
        self._clicked: int | None = None
        """The animal that a click will select, unless it turns into a drag of the picture."""

    def press(self, event: QMouseEvent) -> bool:
        """Returns whether the tool takes the drag."""
        left = event.button() == Qt.MouseButton.LeftButton
        spot = self._spot_at(event.position())
        self._may_place = left and not self._player.playing
        self._clicked = None if spot else self.animal_at(event.position())
        self._pressed_at, self._whole = event.position(), bool(event.modifiers() & WHOLE_POSE)
        if self._clicked is not None and event.button() == Qt.MouseButton.RightButton:
            self._editor.select_animal(self._clicked)  # the menu that opens is for it
        if spot is None or event.button() == Qt.MouseButton.MiddleButton:
            return False
        self._player.pause()
        self.held, self._undecided = spot if left else None, left and self._editor.placing
        if not self._undecided:
            self._editor.select(spot)
        return True

    def move(self, event: QMouseEvent) -> None:
        moved = (event.position() - self._pressed_at).manhattanLength()
        if self.held is None:
            if moved > _GRAB_PIXELS:
                self._pressed_at = QPointF()
                self._editor.hover(self._spot_at(event.position()))
        elif self.dragged_to is not None or moved >= (_SLIP_PIXELS if self._undecided else _DRAG_PIXELS):
            if self._undecided:
                self._undecided = False
                self._editor.select(self.held)
            # The point keeps its distance from the pointer, so that it does not jump when grabbed.
            shift = self._view.to_picture(event.position()) - self._view.to_picture(self._pressed_at)
            self.dragged_to = self._within(self._start(self.held) + shift)
            self._view.update()

    def release(self, event: QMouseEvent) -> None:
        spot, xy, whole, point = self.held, self.dragged_to, self._whole, self._editor.to_place
        if self._clicked is not None and event.button() == Qt.MouseButton.LeftButton and not self._view.panned:
            self._editor.select_animal(self._clicked)
        elif point is not None and self._may_place and (self._undecided or not (spot or self._view.panned)):
            clicked = self._view.to_picture(event.position())
            if (clicked == self._within(clicked)).all():
                spot, xy, whole = PointIndex(self._editor.animal, point), clicked, False
        self._clicked = None
        self.cancel()
        if spot and xy is not None and whole:
            self._editor.move_pose(xy - self._start(spot))
        elif spot and xy is not None:
            occluded = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._editor.place(spot, (float(xy[0]), float(xy[1])), occluded)

    def nudge(self, pixels: tuple[float, float]) -> None:
        """Move a point by key. One that waits to be placed starts at the one before it, or in the view's middle."""
        editor, view, point = self._editor, self._view, self._editor.to_place
        if point is None or has_position(editor.pose.xy[point]) or (editor.target and not editor.asked_for):
            asked = editor.asked_for and editor.target == (editor.animal, point)
            editor.nudge(pixels)
        else:
            before = editor.pose.xy[:point][within(view.to_screen(editor.pose.xy[:point]), view.size().toTuple())]
            start = before[-1] + pixels if len(before) else view.to_picture(QRectF(view.rect()).center())
            asked = True
            editor.place(PointIndex(editor.animal, point), tuple(self._within(start)))
        if asked and point is not None:  # it stays the chosen one until the user goes on to the next
            editor.select(PointIndex(editor.animal, point), to_place=True)

    def cancel(self) -> None:
        self.held, self.dragged_to, self._may_place, self._undecided = None, None, False, False

    def animal_at(self, position: QPointF) -> int | None:
        """The animal whose name or body is here. While a click is wanted for a keypoint, only names count."""
        editor = self._editor
        if (named := self._tags.animal_at(position)) is not None and not (editor.adding or editor.asked_for):
            return named
        if editor.to_place is not None or (len(editor.poses) < 2 and not editor.away):
            return None
        depths = {}
        for animal, pose in enumerate(editor.poses):
            if len(xy := self._view.to_screen(pose.xy[has_position(pose.xy)]).astype(np.float32)):
                depths[animal] = cv2.pointPolygonTest(cv2.convexHull(xy), position.toTuple(), measureDist=True)
        return max((n for n in depths if depths[n] >= -_BODY_PIXELS), key=depths.__getitem__, default=None)

    def as_dragged(self, animal: int, pose: Pose) -> Pose:
        if not (self.held and self.held.animal == animal and self.dragged_to is not None):
            return pose
        if self._whole:
            return corrections.move_whole(pose, self.dragged_to - self._start(self.held))
        return corrections.place(pose, self.held.point, tuple(self.dragged_to))

    def _start(self, spot: PointIndex) -> Floats:
        return self._editor.poses[spot.animal].xy[spot.point]

    def _spot_at(self, position: QPointF) -> PointIndex | None:
        poses = self._editor.poses
        if not poses or not self._editor.editable:
            return None
        apart = np.linalg.norm(self._view.to_screen(np.array([pose.xy for pose in poses])) - position.toTuple(), axis=2)
        apart = np.nan_to_num(apart, nan=np.inf)
        if self._editor.adding and self._editor.to_place is not None:  # it may lie against another animal
            apart[np.arange(len(poses)) != self._editor.animal] = np.inf
        reach = _GRAB_PIXELS if self._editor.to_place is None else _PLACING_GRAB_PIXELS
        return PointIndex(*divmod(int(apart.argmin()), apart.shape[1])) if apart.min() <= reach else None

    def _within(self, xy: Floats) -> Floats:
        assert self._view.image is not None
        return xy.clip(0, self._view.image.size().toTuple())
