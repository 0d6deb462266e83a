"""Edits, bulk edits, imports, undo, redo and reopening in any order, against a model that is only dictionaries."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from core.pose import corrections
from core.pose.detections import Detections
from core.pose.final import FinalFrame
from core.pose.labels import FrameLabels, Pose
from core.pose.predictions import Predictions
from core.project.project import Project
from core.review import repairs
from tests.helpers import MOUSE, image_xml, imported, points_xml, write_numbered, write_xml

FRAME, POINT, SHIFT = st.integers(0, 4), st.integers(0, 3), st.integers(0, 3)
XY = list(MOUSE.values())
LEFT, RIGHT = 1, 2
PREDICTED = Predictions(np.array([[XY]], np.float32) + (0, 2), np.ones((1, 1, 4)), np.zeros(1, bool))


class History(RuleBasedStateMachine):
    """A state maps (frame, point) to the point's x, or None once it was removed, and whether a person did that."""

    def __init__(self):
        super().__init__()
        self.scratch = TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.project = Project.create(self.folder / "project")
        self.export([0], 0)
        imported(self.project, write_numbered(self.folder / "clip.mp4", 5), self.folder / "task.xml")
        (self.video,) = self.project.videos()
        self.states, self.at = [{(0, point): (x, False) for point, (x, _) in enumerate(XY)}], 0

    def teardown(self):
        self.project.close()
        self.scratch.cleanup()

    def export(self, frames, shift):
        points = points_xml({name: (x + shift, y) for name, (x, y) in MOUSE.items()})
        body = "".join(image_xml(frame, f'<skeleton label="mouse">{points}</skeleton>') for frame in frames)
        return write_xml(self.folder / "task.xml", body, source="clip.mp4")

    def did(self, before, changes):
        """Only what changes the project is a step of its history."""
        state = self.states[self.at] | changes
        if self.project.revision() != before:
            self.states, self.at = [*self.states[: self.at + 1], state], self.at + 1
        assert state == self.states[self.at]

    def change(self, frame, change, changes):
        before, labels = self.project.revision(), self.project.frame_labels(self.video.id, frame)
        self.project.put_labels(
            "Edit", self.video.id, {frame: FrameLabels((change((*labels.poses, Pose.blank(4))[0]),))}
        )
        self.did(before, changes)

    @rule(frame=FRAME, point=POINT, shift=SHIFT)
    def place(self, frame, point, shift):
        """A first correction on a frame has the prediction under it, as in the window."""
        x, y = XY[point]

        before, found = self.project.revision(), Detections.of(frame, PREDICTED).table
        shown = FinalFrame.of(frame, self.project.frame_labels(self.video.id, frame), found)
        labels = shown.with_pose(0, corrections.place(shown.poses[0], point, (x + shift, y)))
        self.project.put_labels("Edit", self.video.id, {frame: labels})
        self.did(before, {(frame, point): (x + shift, True)})

    @rule(frame=FRAME, point=POINT)
    def remove(self, frame, point):
        labelled = [own for (n, own), (x, _) in self.states[self.at].items() if n == frame and x is not None]
        if point in labelled and len(labelled) > 3:
            self.change(frame, lambda pose: corrections.remove(pose, point), {(frame, point): (None, True)})

    @rule(first=FRAME, count=st.integers(1, 3))
    def exchange_sides(self, first, count):
        frames, state = range(first, min(first + count, 5)), self.states[self.at]
        if all(state.get((frame, side), (None,))[0] is not None for frame in frames for side in (LEFT, RIGHT)):
            before = self.project.revision()
            repairs.exchange_sides(
                self.project, repairs.RepairRange(self.video, frames, first, 0, None), [(LEFT, RIGHT)]
            )
            self.did(
                before, {(n, a): (state[n, b][0], True) for n in frames for a, b in ((LEFT, RIGHT), (RIGHT, LEFT))}
            )

    @rule(frames=st.sets(FRAME, min_size=1), shift=SHIFT)
    def import_(self, frames, shift):
        before, state = self.project.revision(), self.states[self.at]
        imported(self.project, self.export(sorted(frames), shift))
        new = {(frame, point): (x + shift, False) for frame in frames for point, (x, _) in enumerate(XY)}
        self.did(before, {key: value for key, value in new.items() if not state.get(key, (0, False))[1]})

    @precondition(lambda self: self.at)
    @rule()
    def undo(self):
        self.project.undo()
        self.at -= 1

    @rule()
    def redo(self):
        self.project.redo()
        self.at = min(self.at + 1, len(self.states) - 1)

    @rule()
    def reopen(self):
        self.project.close()
        self.project = Project(self.project.folder)

    @invariant()
    def holds_what_the_model_holds(self):
        found = [
            ((frame, int(point)), (float(pose.xy[point, 0]), bool(pose.by_person[point])))
            for frame, labels in self.project.video_labels(self.video.id).items()
            for pose in labels.poses
            for point in np.flatnonzero(pose.positioned)
        ]
        assert sorted(found) == sorted(item for item in self.states[self.at].items() if item[1][0] is not None)
        assert self.project.labelled_counts()[self.video.id] == len({frame for (frame, _), _ in found})


TestHistory = History.TestCase
TestHistory.settings = settings(stateful_step_count=25)
