"""The open video's occlusion bars, and the model's prediction with the test bars painted in."""

import time
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from core.errors import TleapError
from core.evaluation.bar_sets import BarPlacer, BarSet
from core.evaluation.scoring import HeldOut
from core.jobs.messages import FrameReady
from core.pose.arrays import Floats
from core.pose.bars import Bar, BarKind, DrawnBar, shapes_on
from core.pose.geometry import has_position, pair_poses
from core.pose.predictions import Predictions
from core.project.project import Project
from tleap_gui.state.editor import Editor
from tleap_gui.state.player import Player
from tleap_gui.state.session import Session


class BarEditor(QObject):
    changed = Signal()

    def __init__(self, session: Session, player: Player, editor: Editor) -> None:
        super().__init__()
        self._session, self._player, self._editor = session, player, editor
        self.active = False
        """The mouse draws bars instead of placing points."""
        self.kind = BarKind.TEST
        """Of the next bar."""
        self.preset: BarSet | None = None
        self._placer: BarPlacer | None = None
        self._selected = ""
        self._answer: FrameReady | None = None
        session.labels_changed.connect(self.changed)
        session.project_changed.connect(self._follow_skeleton)
        editor.changed.connect(self.changed)

    @property
    def here(self) -> list[DrawnBar]:
        """The bars that apply to the frame on screen."""
        return [bar for bar in self._session.bars if bar.holds_on(self._player.frame)]

    @property
    def selected(self) -> DrawnBar | None:
        return next((bar for bar in self._session.bars if bar.id == self._selected), None)

    @property
    def preset_shapes(self) -> tuple[Bar, ...]:
        """The preset's bars over each animal, placed by its labels, or by its prediction if it has few."""
        if not (self.preset and self._placer and self._placer.skeleton == self._session.skeleton):
            return ()
        poses = self._editor.poses
        shown = (own.only(own.positioned) if 2 * own.positioned.sum() > len(own.state) else own.xy for own in poses)
        return self._placer.around(self.preset, [xy for xy in shown if has_position(xy).any()])

    @property
    def painted(self) -> tuple[Bar, ...]:
        """The bars to paint into the model's input for this frame."""
        return (
            shapes_on(self._session.bars, BarKind.TEST, self._player.frame) + self.preset_shapes if self.active else ()
        )

    @property
    def prediction(self) -> Predictions | None:
        """The prediction with the `painted` bars, or None until it arrives."""
        answer, model, video = self._answer, self._session.model, self._session.video
        wanted = model and video and (model.id, video.id, self._player.frame, self.painted)
        return (
            answer.predictions.rearranged(model.keypoints, skeleton.ids)
            if answer
            and model
            and (skeleton := self._session.skeleton)
            and (answer.model, answer.video, answer.frame, answer.bars) == wanted
            else None
        )

    def counterparts(self, clean: Sequence[Floats]) -> list[tuple[Floats, int | None]]:
        """Each pose found behind the bars, with the place of the same animal among the `clean` poses without them."""
        barred = self.prediction.poses(0) if self.prediction else []
        pairs = dict(pair_poses(barred, clean))
        return [(xy, pairs.get(number)) for number, xy in enumerate(barred)]

    def set_active(self, active: bool) -> None:
        self.active = active
        self._editor.select(None)

    def select(self, bar: DrawnBar | None) -> None:
        self._selected = bar.id if bar else ""
        self.kind = bar.kind if bar else self.kind
        self.changed.emit()

    def add(self, shape: Bar) -> None:
        if video := self._session.video:
            bar = DrawnBar(f"{time.time_ns():x}", self.kind, shape, video.id)  # ids sort by age
            self._selected = bar.id
            self._session.put_bar(f"Draw a {bar.kind} bar", bar)

    def reshape(self, shape: Bar) -> None:
        if bar := self.selected:
            self._session.put_bar(f"Move or resize the {bar.kind} bar", replace(bar, shape=shape))

    def set_kind(self, kind: BarKind) -> None:
        self.kind = kind
        if bar := self.selected:
            self._session.put_bar(f"Make it a {kind} bar", replace(bar, kind=kind))
        self.changed.emit()

    def set_scope(self, frames: tuple[int, int] | None = None, camera: str = "") -> None:
        if (bar := self.selected) and (video := self._session.video):
            self._session.put_bar(
                "Change where the bar applies", replace(bar, video=video.id, frames=frames, camera=camera)
            )

    def share_with_camera(self, camera: str, videos: set[str]) -> None:
        """Make exactly these the videos of a camera, and give it the selected bar, as one step."""
        session = self._session
        before = {id_ for id_, video in session.videos.items() if video.camera.casefold() == camera.casefold()}
        with session.project.edit("Share the bar with a camera"):
            session.project.set_tags("", {id_: {"camera": camera if id_ in videos else ""} for id_ in before | videos})
            self.set_scope(camera=camera)
        session.reload()

    def delete(self) -> None:
        if bar := self.selected:
            self._session.remove_bar(bar)

    def set_preset(self, preset: BarSet | None) -> None:
        self.preset, self._placer = preset, None
        if preset:
            self._session.tasks.run(lambda project: _placer(project, preset), self._placed, self._cannot_place)
        self.changed.emit()

    def add_answer(self, answer: FrameReady) -> None:
        self._answer = answer
        self.changed.emit()

    def _follow_skeleton(self) -> None:
        if self._placer and self._placer.skeleton != self._session.skeleton:
            self.set_preset(self.preset)

    def _placed(self, placer: BarPlacer) -> None:
        self._placer = placer
        self.changed.emit()

    def _cannot_place(self, message: str) -> None:
        self.set_preset(None)
        self._session.tasks.failed.emit(message)


def _placer(project: Project, preset: BarSet) -> BarPlacer:
    """Places the preset bars by the held-out frames' labels, or by all labels if none are held out."""
    try:
        labels = HeldOut(project).labels
    except TleapError:
        labels = {(id_, n): found for id_, frames in project.labels().items() for n, found in frames.items()}
    placer = BarPlacer(project.require_skeleton(), labels)
    placer.place(preset)  # fails here, with a message, if the skeleton lacks the parts
    return placer
