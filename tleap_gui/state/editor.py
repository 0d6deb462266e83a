"""The frame on screen as the labeler works on it: its final poses, a selection, and the edits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.pose import corrections
from core.pose.arrays import Floats, Ints
from core.pose.bars import BarKind, behind_bars, shapes_on
from core.pose.detections import Detections
from core.pose.final import FinalFrame, final_poses
from core.pose.geometry import has_position
from core.pose.identity import centres, find_again
from core.pose.labels import FrameLabels, Origin, Pose
from core.pose.splits import Split
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session

_NO_POINT = "Click a keypoint first, or rest the pointer on it."


class PointIndex(NamedTuple):
    animal: int
    point: int


class Editor(QObject):
    changed = Signal()

    def __init__(self, session: Session, player: Player, predicted: PredictionCache) -> None:
        super().__init__()
        self._session = session
        self._player = player
        self._predicted = predicted
        self.frame = FinalFrame.of(0, FrameLabels(), PoseTable.empty())
        self.prediction: Detections | None = None
        self.show_predictions = True
        self.animal = 0
        """The place among `poses` of the one being worked on; one past the last for a new one."""
        self._track = MAIN_TRACK
        """The last that was worked on. It stays selected from frame to frame."""
        self._held = False
        """The track was chosen by its name, so it stays selected even in frames where it has no pose."""
        self.selected: int | None = None
        self.focus: int | None = None
        """The keypoint last selected, on whatever frame."""
        self._added: int | None = None
        """The place among the stored poses of an animal that is being clicked in. The prediction is of another."""
        self.hovered: PointIndex | None = None
        self._chosen: Literal["list", "picture"] | None = None
        """Where the user chose the selection; None if it is merely the point last edited."""
        player.shown.connect(self._frame_shown)
        session.video_opened.connect(self._video_opened)
        session.labels_changed.connect(self._refresh)
        predicted.changed.connect(self._refresh)

    @property
    def editable(self) -> bool:
        session, picture = self._session, self._player.picture
        seen = picture and picture.image and session.video and not session.video.trajectory_only
        return bool(session.skeleton and seen and not session.writing)

    @property
    def split(self) -> Split:
        video, picture = self._session.video, self._player.picture
        return video.membership.of(picture.frame if picture else 0) if video else Split.TRAIN

    @property
    def poses(self) -> tuple[Pose, ...]:
        """The final poses of the frame on screen."""
        return self.frame.poses

    @property
    def empty(self) -> bool:
        return self.frame.stored.empty

    @property
    def pose(self) -> Pose:
        """The animal being worked on."""
        if self.animal < len(self.poses):
            return self.poses[self.animal]
        return Pose.blank(
            len(self._session.skeleton or ()), UNTRACKED if self.poses and not self._held else self._track
        )

    @property
    def adding(self) -> bool:
        """The selected animal is one that the user is adding to this frame."""
        return self._added == self.frame.label_position(self.animal)

    @property
    def away(self) -> bool:
        """The selected track has no pose in this frame."""
        return self._held and self.animal == len(self.poses) and not self.adding

    @property
    def counted_poses(self) -> tuple[Pose, ...]:
        """The poses as they are scored, in which labels behind a scene bar are occluded."""
        return behind_bars(
            FrameLabels(self.poses), shapes_on(self._session.bars, BarKind.SCENE, self._player.frame)
        ).poses

    @property
    def to_place(self) -> int | None:
        """The keypoint that a click on the picture would place."""
        pose = self.pose
        if not self.editable or self.empty:
            return None
        if self._chosen == "list":
            return self.selected
        if self.away:
            return None
        # Among several animals a click is for selecting, and must not place a point that the model left out.
        several = len(self.poses) > 1 or pose.track > MAIN_TRACK
        if several and self.predicted(self.animal) and not pose.labelled.any():
            return None
        waiting = np.flatnonzero(~pose.labelled & ~has_position(pose.xy)).tolist()
        after = -1 if self.selected is None else self.selected
        return next((point for point in waiting if point >= after), waiting[0] if waiting else None)

    @property
    def asked_for(self) -> bool:
        """The user chose `to_place` by its name."""
        return self._chosen == "list" and self.to_place is not None

    @property
    def placing(self) -> bool:
        """A click is for `to_place`, even on another point: it was asked for or just removed, or is next in turn."""
        pose, point = self.pose, self.to_place
        clicked_in = bool((pose.origin[pose.positioned] == Origin.PLACED).all())
        return point is not None and (point == self.selected or clicked_in)

    @property
    def target(self) -> PointIndex | None:
        """The point that keys act on."""
        return self.hovered or (None if self.selected is None else PointIndex(self.animal, self.selected))

    def predicted(self, animal: int) -> tuple[Floats, Floats] | None:
        """An animal's predicted positions and their confidence."""
        return self.frame.predicted(animal)

    def around(self, frames: range) -> PoseTable:
        """The final poses of a few frames of the open video."""
        session = self._session
        found = self._predicted.during(frames if self.show_predictions else range(0)).table
        return final_poses(session.project.video_labels(session.video.id, frames) if session.video else {}, found).table

    def select(self, spot: PointIndex | None, to_place: bool = False) -> None:
        self._held &= spot is None or spot.animal == self.animal
        self.animal, self.selected = spot or (self.animal, None)
        if self.animal < len(self.poses) and self.pose.track != UNTRACKED:
            self._track = self.pose.track
        self.focus = spot.point if spot else self.focus
        self.hovered = None if to_place else self.hovered
        self._chosen = None if spot is None else "list" if to_place else "picture"
        self.changed.emit()

    def select_next(self, step: int) -> None:
        start = next((point for point in (self.to_place, self.selected) if point is not None), -1 if step > 0 else 0)
        self.select(PointIndex(self.animal, (start + step) % len(self.pose.state)), to_place=True)

    def select_animal(self, animal: int) -> None:
        shown = [number for number, pose in enumerate(self.poses) if has_position(pose.xy).any()]
        self.animal, self._added = next((number for number in shown if number >= animal), min(shown, default=0)), None
        self._held = False
        self._compose(self.frame.stored)  # a prediction that was hidden for an added animal comes back
        self.select(None)

    def select_track(self, track: int) -> None:
        """Select a track, whether or not it has a pose in this frame."""
        self.animal, self._added, self._track, self._held = len(self.poses), None, track, True
        self._compose(self.frame.stored)
        self.select(None)

    def release_track(self) -> None:
        """Where the selected track has no pose, select another animal in its place."""
        self._held = False

    def select_nearest(self, xy: tuple[float, float]) -> None:
        if self.poses:
            apart = np.linalg.norm(centres(self.frame.final.table.xy) - xy, axis=1)
            self.select_animal(int(np.nan_to_num(apart, nan=np.inf).argmin()))

    def add_animal(self) -> None:
        """Start a new animal, on the selected track if that is away. It is stored once its first point is placed."""
        self._held = self.away
        self.animal, self._added = len(self.poses), len(self.frame.stored.poses)
        self.select(None)

    def hover(self, spot: PointIndex | None) -> None:
        if spot != self.hovered:
            self.hovered = spot
            self.changed.emit()

    def set_show_predictions(self, show: bool) -> None:
        self.show_predictions = show
        self._refresh()

    # Edits

    def place(self, spot: PointIndex, xy: tuple[float, float], occluded: bool = False) -> None:
        self._change_point("Place {}", spot, lambda pose, point: corrections.place(pose, point, xy, occluded))
        # The pointer now rests on this point, but keys are meant for the next one until it moves.
        self.hover(None)

    def accept(self) -> None:
        picture = self._player.picture
        if picture and picture.image and has_position(self.pose.xy).any():
            size = picture.image.width(), picture.image.height()
            self._change("Accept the pose", self.animal, lambda pose: corrections.accept(pose, size))

    def accept_all(self) -> None:
        """Every animal of the frame, as one undo step."""
        picture = self._player.picture
        if picture and picture.image and self.poses:
            self._player.pause()
            size = picture.image.width(), picture.image.height()
            with self._session.editing("Accept every animal", picture.frame) as labels:
                labels[0] = corrections.accept_all(self._final(picture.frame, labels[0]), size)

    def nudge(self, pixels: tuple[float, float]) -> None:
        spot = self.target
        if spot and spot.animal < len(self.poses) and has_position(xy := self.poses[spot.animal].xy[spot.point]):
            assert self._player.picture is not None
            info = self._player.picture.media.info
            # A label may have come from outside the frame, but no key takes one there.
            self.place(spot, tuple((xy + pixels).clip(xy.clip(max=0), np.maximum(xy, (info.width, info.height)))))
        else:
            self._session.notice.emit(_NO_POINT)

    def move_pose(self, shift: Floats | tuple[float, float] = (0, 0), degrees: float = 0) -> None:
        if has_position(self.pose.xy).any():
            title = "Turn the pose" if degrees else "Move the pose"
            self._change(title, self.animal, lambda pose: corrections.move_whole(pose, shift, degrees))

    def copy_previous(self) -> None:
        """Copy the pose shown on the frame before, or else on the last labelled frame."""
        session, frame = self._session, self._player.frame
        assert session.video is not None
        for earlier in (frame - 1, max((n for n in session.marks if n < frame), default=-1)) if frame else ():
            poses = self._final(earlier, session.project.frame_labels(session.video.id, earlier)).poses
            if poses := tuple(pose for pose in poses if has_position(pose.xy).any()):
                same = find_again(self.pose.track, self.pose.xy, poses)
                if same is None and self.pose.track > MAIN_TRACK:
                    continue
                source = poses[min(self.animal, len(poses) - 1) if same is None else same].xy
                self._change("Copy the previous pose", self.animal, partial(corrections.copy_from, other=source))
                return
        session.notice.emit("No earlier frame has a pose to copy.")

    def toggle_occluded(self) -> None:
        self._change_point("Mark {} occluded or visible", self.target, corrections.toggle_occluded)

    def toggle_absent(self) -> None:
        # While clicking through, this skips the point that is asked for.
        asked = None if self.hovered or self._chosen else self.to_place
        spot = self.target if asked is None else PointIndex(self.animal, asked)
        self._change_point("Mark {} absent or not", spot, corrections.toggle_absent)

    def remove_point(self) -> None:
        self._change_point("Remove {}", self.target, corrections.remove)

    def remove_pose(self) -> None:
        if self.pose.labelled.any():
            self._change("Remove the pose", self.animal, corrections.remove_all)

    def toggle_empty(self) -> None:
        if picture := self._player.picture:
            self._player.pause()
            with self._session.editing("Mark the frame empty or not", picture.frame) as labels:
                labels[0] = FrameLabels(empty=not labels[0].empty)

    def _change_point(self, title: str, spot: PointIndex | None, change: Callable[[Pose, int], Pose]) -> None:
        if spot and self._session.skeleton:
            self.selected, self.focus, self._chosen = spot.point, spot.point, None
            name = self._session.skeleton.titles[spot.point]
            self._change(title.format(name), spot.animal, lambda pose: change(pose, spot.point))
        else:
            self._session.notice.emit(_NO_POINT)

    def _change(self, title: str, animal: int, change: Callable[[Pose], Pose]) -> None:
        self._player.pause()
        assert self._player.picture is not None
        with self._session.editing(title, self._player.picture.frame) as labels:
            self.animal, self._held = animal, self._held and animal == self.animal
            self._compose(labels[0])  # from what is on disk now, which a command may have changed
            position, added = self.frame.label_position(self.animal), self.animal == len(self.poses) > 0
            labels[0] = self.frame.with_pose(self.animal, change(self.pose))
            if added:  # which of several animals was clicked in first says nothing about who it is
                labels[0] = FrameLabels(tuple(map(_without_assumed_track, labels[0].poses)))
            self._compose(labels[0], position)
            self._track = self._track if self.pose.track == UNTRACKED else self.pose.track

    def _video_opened(self) -> None:
        self._track, self._held = MAIN_TRACK, False
        self._frame_shown()

    def _frame_shown(self) -> None:
        self.selected, self.hovered, self._chosen, self._added = None, None, None, None
        self.animal, self.frame = 0, FinalFrame.of(0, FrameLabels(), PoseTable.empty())
        self._refresh()

    def _refresh(self) -> None:
        video, picture = self._session.video, self._player.picture
        self._compose(
            self._session.project.frame_labels(video.id, picture.frame) if video and picture else FrameLabels()
        )
        if not (self.adding or self.away) and not has_position(self.pose.xy).any():
            self.animal = next((n for n, pose in enumerate(self.poses) if has_position(pose.xy).any()), 0)
        points = len(self.pose.state)  # undo can take a keypoint away
        if self.hovered and (self.hovered.animal >= len(self.poses) or self.hovered.point >= points):
            self.hovered = None
        self.selected, self.focus = (None if n is None or n >= points else n for n in (self.selected, self.focus))
        self.changed.emit()

    def _compose(self, stored: FrameLabels, label: int = -1) -> None:
        """Show these labels. The same animal stays selected, or the one with this place among them."""
        picture, before = self._player.picture, self.frame.final
        self.prediction = self._predicted.at(picture.frame) if picture and self.show_predictions else None
        detection, track = -1, self._track if self._added is None or self._held else UNTRACKED
        if label < 0 and self.animal < len(self.poses) and not self._held:
            label, detection, track = before.label[self.animal], before.detection[self.animal], self.pose.track
        self.frame = self._final(picture.frame if picture else -1, stored)
        while len(taken := self._taken_by_added()):
            others = ~np.isin(np.arange(len(self.frame.detections)), taken)
            self.frame = FinalFrame.of(self._player.frame, stored, self.frame.detections.rows(others))
        now = self.frame.final
        clues = (now.label, label), (now.table.track, track), (now.detection, detection)
        rows = (row for column, value in clues if value >= 0 for row in np.flatnonzero(column == value).tolist())
        self.animal = next(rows, 0 if self._added is None and not self._held else len(self.poses))

    def _taken_by_added(self) -> Ints:
        """The detection that the animal being added would be merged with, if any."""
        final = self.frame.final
        return final.detection[(final.label == self._added) & (final.detection >= 0)]

    def _final(self, frame: int, stored: FrameLabels) -> FinalFrame:
        found = self._predicted.at(frame) if self.show_predictions and frame >= 0 else None
        keypoints = len(stored.poses[0].state if stored.poses else self._session.skeleton or ())
        # For a moment after the skeleton changes, the predictions are still those for the old one.
        fits = found is not None and found.table.xy.shape[1] == keypoints
        return FinalFrame.of(frame, stored, found.table if found and fits else PoseTable.empty(keypoints))


def _without_assumed_track(pose: Pose) -> Pose:
    clicked_in = pose.track == MAIN_TRACK and not pose.source and pose.anchor is None
    return replace(pose, track=UNTRACKED) if clicked_in else pose
