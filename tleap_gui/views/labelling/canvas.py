"""The video with its overlay. The mouse goes to the point tool or the bar tool."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QCursor, QMouseEvent, QPainter, QWheelEvent

from core.pose.anatomy import Limb, outward_limbs
from core.pose.arrays import Floats
from core.pose.detections import overlap
from core.pose.geometry import bounds, has_position, within
from core.pose.identity import centres
from core.pose.labels import Pose
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from core.review.shape import median
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.overlay import Overlay
from tleap_gui.views.common.picture_view import PictureView
from tleap_gui.views.labelling.name_tags import NameTags
from tleap_gui.views.labelling.point_text import point_status
from tleap_gui.views.labelling.point_tool import WHOLE_POSE, PointTool
from tleap_gui.views.labelling.visual_aids import adjusted, paint_heat, paint_locator, paint_magnifier
from tleap_gui.views.occlusion.bar_tool import BarTool

_TRAIL_FRAMES = 12
_PATH_FRAMES = 15
"""At a crossing, its animals' paths are drawn this far back."""
_STEADYING_FRAMES = 5
"""A following view looks at the animal's mean place over this many frames to each side."""
_POINTER_ZOOM = 3
_NOTCH, _NOTCH_DEGREES = 120, 5


class Canvas(PictureView):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._actions, self.tags = actions, NameTags()
        self._studio, self._editor, self._display, self._bars = studio, studio.editor, studio.display, studio.bars
        self._points, self._bar_tool = PointTool(studio, self, self.tags), BarTool(studio, self)
        self._limbs: tuple[Limb, ...] = ()
        self._following = False
        self._centred = True
        self._wheeled = 0
        self._entry: int | None = None
        self._reveal = False
        self._seeking = False
        """A video has been opened, and has shown no pose yet."""
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        studio.session.project_changed.connect(self._project_changed)
        studio.session.video_opened.connect(self._video_opened)
        studio.player.shown.connect(self._frame_shown)
        studio.editor.changed.connect(self._editor_changed)
        studio.display.changed.connect(self._display_changed)
        for signal in (studio.bars.changed, studio.live.heat_changed, studio.overview.changed):
            signal.connect(self.update)
        studio.proofreading.went.connect(self._went_to_crossing)

    def zoom_to_animal(self) -> None:
        """Zoom to the selected animal, or to the pointer if the animal has no points yet."""
        if has_position(self._editor.pose.xy).sum() > 1:
            self.zoom_to(bounds(self._editor.pose.xy))
        elif self.underMouse():
            self.zoom_by(_POINTER_ZOOM, QPointF(self.mapFromGlobal(QCursor.pos())))

    def nudge(self, pixels: tuple[float, float]) -> None:
        self._points.nudge(pixels)

    def beside_animal(self) -> QPoint:
        """Where a menu about the selected animal may open without hiding it."""
        (_, top), (right, _) = np.nan_to_num(self.to_screen(bounds(self._editor.pose.xy)))
        return QPointF(*np.clip((right + 16, top), 0, self.size().toTuple())).toPoint()

    def show_all(self) -> None:
        if self._following:
            self._display.toggle("follow")
        self.fit()

    def paint_overlay(self, painter: QPainter) -> None:
        studio, editor, skeleton = self._studio, self._editor, self._studio.session.skeleton
        if heat := studio.live.heat:
            paint_heat(painter, self, heat, editor.target.point if editor.target else None)
        self._bar_tool.paint(painter)
        if skeleton is None or len(editor.pose.state) != len(skeleton):
            return
        overlay = Overlay(painter, skeleton, self.to_screen)
        self._paint_time(overlay)
        poses = [self._points.as_dragged(animal, pose) for animal, pose in enumerate(editor.counted_poses)]
        if self._bars.active:
            self._paint_comparison(painter, overlay, poses)
        else:
            self._paint_poses(painter, overlay, poses)
        if self.zoomed and not self._shows(editor.pose.xy):
            paint_locator(painter, self)
        if self._points.dragged_to is not None:
            paint_magnifier(painter, self, self._points.dragged_to)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._tool.press(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        on_name = self.tags.animal_at(event.position()) == self._editor.animal
        if on_name and not (self._bars.active or self._editor.placing):
            self._actions["rename"].trigger()
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._tool.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._tool.release(event)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not (event.modifiers() & WHOLE_POSE and self._editor.editable and not self._bars.active):
            super().wheelEvent(event)
            return
        # With Alt, some systems turn the wheel sideways. A touchpad sends fractions of a notch.
        self._wheeled += event.angleDelta().y() + event.angleDelta().x()
        if notches := int(self._wheeled / _NOTCH):
            self._wheeled = 0
            self._editor.move_pose(degrees=-_NOTCH_DEGREES * notches)

    def leaveEvent(self, _: QEvent) -> None:
        self._editor.hover(None)

    @property
    def _tool(self) -> PointTool | BarTool:
        return self._bar_tool if self._bars.active else self._points

    def _paint_time(self, overlay: Overlay) -> None:
        studio, frame = self._studio, self._studio.player.frame
        shot = studio.session.video.info.shot(frame) if studio.session.video else range(0)
        if "trails" in self._display.on:
            table = self._editor.around(frames := range(max(frame - _TRAIL_FRAMES, shot.start), frame + 1))
            for xy in table.spread(table.xy, frames, table.tracks).swapaxes(0, 1):
                overlay.trails(xy)
        if crossing := studio.proofreading.crossing:
            table = self._editor.around(frames := range(frame - _PATH_FRAMES, frame + 1))
            paths = table.spread(median(table.xy, axis=1), frames, crossing.tracks).swapaxes(0, 1)
            for track, xy in zip(crossing.tracks, paths, strict=True):
                overlay.path(xy, studio.session.track(track).colour)
        if "ghosts" in self._display.on:
            table = self._editor.around(overlap(range(frame - 1, frame + 2), shot))
            for other, xy in zip(table.frame.tolist(), table.xy, strict=True):
                if other != frame:
                    overlay.ghost(xy, earlier=other < frame)

    def _paint_poses(self, painter: QPainter, overlay: Overlay, poses: list[Pose]) -> None:
        editor, session = self._editor, self._studio.session
        named = any(pose.track > MAIN_TRACK or (pose.track != UNTRACKED and len(poses) > 1) for pose in poses)
        tracks = [session.track(pose.track) for pose in poses]
        if editor.animal < len(poses) and not editor.placing:  # a letter could lie where the next point goes
            overlay.sides(poses[editor.animal].xy, self._limbs)
        screen = self.to_screen(np.array([pose.xy for pose in poses])) if named else np.empty((0, 0, 2))
        self.tags.paint(painter, screen, tracks, editor.animal)  # before the poses, so that no name hides a point
        others = [animal for animal in range(len(poses)) if animal != editor.animal]
        overlay.plain([poses[animal] for animal in others], [tracks[animal].colour for animal in others])
        if editor.animal < len(poses):
            pose, predicted = poses[editor.animal], editor.predicted(editor.animal)
            if predicted:
                overlay.overruled(pose, *predicted)
            overlay.pose(pose, predicted[1] if predicted else None, tracks[editor.animal].colour if named else "")
        if "names" in self._display.on and editor.animal < len(poses):
            overlay.names(poses[editor.animal].xy)
        spot = self._points.held or editor.target
        if spot and spot.animal < len(poses) and has_position(poses[spot.animal].xy[spot.point]):
            overlay.highlight(poses[spot.animal].xy, spot.point)
            # Where the points that are still to be placed will go is unknown, so no place is safe for a caption.
            if spot == editor.hovered and not (editor.placing or self._points.held):
                overlay.caption(poses[spot.animal].xy, spot.point, point_status(editor, spot).lower())

    def _paint_comparison(self, painter: QPainter, overlay: Overlay, poses: list[Pose]) -> None:
        """Draw the predictions with and without test bars, over dimmed labels."""
        barred, clean = self._bars.prediction, self._studio.predicted.at(self._studio.player.frame)
        painter.setOpacity(0.3 if barred else 1)
        for pose in poses:
            overlay.pose(pose)
        painter.setOpacity(1)
        found = list(clean.table.xy) if clean else []
        for xy, confidence in zip(found, clean.table.confidence if clean else (), strict=True):
            overlay.pose(replace(Pose.blank(len(xy)), xy=xy), confidence)
        for xy, same in self._bars.counterparts(found):
            overlay.barred(xy, None if same is None else found[same])

    def _project_changed(self) -> None:
        skeleton = self._studio.session.skeleton
        self._limbs = outward_limbs(skeleton) if skeleton else ()

    def _video_opened(self) -> None:
        self._seeking = True

    def _frame_shown(self) -> None:
        self._points.cancel()  # a drag belongs to its frame
        self._show_picture()
        self._centred = False
        self._follow()
        review, xy = self._studio.review, self._editor.pose.xy
        if self.image is None:
            return
        self._seek_animal()
        # The queue's next frame has the animal somewhere else, which a zoomed view must not hide.
        if review.position is not None and review.position != self._entry and review.here == review.position:
            self._entry, centre = review.position, review.entries[review.position].centre
            self._look_for(np.array([centre]) if centre else xy)
        elif self._reveal and self._studio.player.frame == self._studio.player.target:
            self._reveal = False
            self._look_for(xy)

    def _went_to_crossing(self) -> None:
        self._reveal = True
        self._frame_shown()

    def _look_for(self, xy: Floats) -> None:
        if has_position(xy).any():
            self.centre_on(bounds(xy).mean(axis=0))

    def _seek_animal(self) -> None:
        """A new video keeps the zoom, but its animal may be elsewhere. Its predictions can come after its picture."""
        xy = self._editor.pose.xy
        if self._seeking and self.image and has_position(xy).any():
            self._seeking = False
            if not self._shows(xy):
                self._look_for(xy)

    def _shows(self, xy: Floats) -> bool:
        return bool(within(self.to_screen(xy), self.size().toTuple()).any())

    def _show_picture(self) -> None:
        video, picture = self._studio.session.video, self._studio.player.picture
        if picture:
            image = picture.image and adjusted(picture.image, self._display.adjustments)
            self.show_image(image, picture.error, picture.media.info.pixel_aspect)
        elif video and self._studio.session.media is None:
            self.show_image(
                None, f"{video.name} cannot be found. Its labels are safe: choose File > Find missing videos."
            )
        else:
            self.show_image(None)

    def _display_changed(self) -> None:
        self._show_picture()
        self._centred &= self._following
        self._following = "follow" in self._display.on
        self._follow()

    def _follow(self) -> None:
        """Keep the animal in view. The view moves only once for each frame, so it stays still during edits."""
        studio, xy = self._studio, self._editor.pose.xy
        if self._centred or not self._following or self.image is None or 2 * has_position(xy).sum() <= len(xy):
            return
        self._centred, centre, frame = True, bounds(xy).mean(axis=0), studio.player.frame
        if not self.zoomed:
            self.zoom_to_animal()
        if studio.player.playing and (track := self._editor.pose.track) != UNTRACKED:
            table = self._editor.around(frames := range(frame - _STEADYING_FRAMES, frame + _STEADYING_FRAMES + 1))
            middles = table.spread(centres(table.xy), frames, [track])[:, 0]
            consecutive = studio.session.video is not None and studio.session.video.info.consecutive
            centre = middles.mean(axis=0) if consecutive and np.isfinite(middles).all() else centre
        self.centre_on(centre)

    def _editor_changed(self) -> None:
        editor, shape, held = self._editor, Qt.CursorShape, self._points.held
        if held and held.animal >= len(editor.poses):
            self._points.cancel()
        self._centred |= editor.selected is not None and not len(editor.frame.detections)
        placing = shape.ArrowCursor if editor.to_place is None else shape.CrossCursor
        if not self._bars.active:
            self.setCursor(shape.PointingHandCursor if editor.hovered and not editor.placing else placing)
        self._seek_animal()
        self._follow()
        self.update()
