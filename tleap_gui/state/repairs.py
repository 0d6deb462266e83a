"""Bulk repairs on the open video: which frames and points the user means, and running them in the background."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from core.errors import counted
from core.pose.anatomy import limb_pairs
from core.pose.labels import Mark, Origin
from core.project.project import Project
from core.review import repairs
from core.review.repairs import RepairRange
from tleap_gui.state.editor import Editor
from tleap_gui.state.player import Player
from tleap_gui.state.session import Session

_CARRIED_FRAMES = 30


class Repairs:
    """Each repair works on the selected frames, or on a short default range if none are selected."""

    def __init__(self, session: Session, player: Player, editor: Editor) -> None:
        self._session, self._player, self._editor = session, player, editor

    def exchange(self, part: Literal["point", "limb", "animal"]) -> None:
        skeleton, target, frame = self._session.project.require_skeleton(), self._editor.target, self._player.frame
        point, pairs = target.point if target else self._editor.focus, skeleton.columns(skeleton.pairs)
        if part != "animal":
            pairs = [] if point is None else limb_pairs(skeleton, point)[: 1 if part == "point" else None]
        if not pairs:
            self._session.notice.emit("Click a left or right keypoint first, or rest the pointer on it.")
            return
        self._run("Exchanged left and right on", partial(repairs.exchange_sides, pairs=pairs), range(frame, frame + 1))

    def interpolate(self) -> None:
        """The default range is from the labelled frame before this one to the one after."""
        frame, marks = self._player.frame, [n for n, mark in self._session.marks.items() if mark >= Mark.IMPORTED]
        first, last = (
            max((n for n in marks if n < frame), default=frame),
            min((n for n in marks if n > frame), default=frame),
        )
        work = partial(repairs.interpolate, points=range(len(self._editor.pose.state)))
        self._run(
            "Interpolated", work, range(first, last + 1), "Label a point on two frames, with free frames between."
        )

    def carry(self) -> None:
        """Carry forward the points that were placed on this frame, or all its labels if none were."""
        pose, frame = self._editor.pose, self._player.frame
        placed = pose.positioned & (pose.origin == Origin.PLACED)
        work = partial(
            repairs.carry_forward, points=np.flatnonzero(placed if placed.any() else pose.positioned).tolist()
        )
        frames = range(frame, min(frame + 1 + _CARRIED_FRAMES, self._player.frames))
        self._run("Carried forward through", work, frames, "The next frame is labelled, or the point was lost at once.")

    def accept(self) -> None:
        self._run(
            "Accepted the sure points of", repairs.accept_range, range(0), "There is no sure point to accept there."
        )

    def _run(self, verb: str, repair: Callable[[Project, RepairRange], int], usual: range, hint: str = "") -> None:
        session, editor = self._session, self._editor
        assert session.video is not None
        self._player.pause()
        model = session.shown_model.id if session.shown_model and editor.show_predictions else None
        animal = editor.target.animal if editor.target else editor.animal
        scope = RepairRange(
            session.video, self._player.selection or usual, self._player.frame, animal, model, editor.pose.track
        )

        def report(frames: int) -> None:
            session.notice.emit(f"{verb} {counted(frames, 'frame')}." if frames else f"Nothing changed. {hint}")

        session.bulk_edit(lambda project: repair(project, scope), report)
