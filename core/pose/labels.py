"""Labels as values. Coordinates are pixels of the upright frame, (0, 0) at its top-left corner."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

import numpy as np

from core.pose.arrays import Floats, Ints, Mask
from core.pose.tracks import UNTRACKED


class State(IntEnum):
    UNLABELLED = 0
    VISIBLE = 1
    OCCLUDED = 2
    """Hidden, but with a position."""
    ABSENT = 3


class Origin(IntEnum):
    NONE = 0
    PLACED = 1
    """Set by a person in this app. With UNLABELLED, the person removed the label."""
    IMPORTED = 2
    ACCEPTED = 3
    INTERPOLATED = 4
    """Filled in between keyframes by the tool that the labels came from. A prediction goes before it."""
    PROPAGATED = 5
    """Copied, carried forward or interpolated here, because a person asked for it in place of the prediction."""
    PREDICTED = 6
    """Only in a final pose, where the state is UNLABELLED. It is never stored."""


# Looking up is several times as fast as comparing with an enum, and these are asked of every pose in a project.
_LABELLED = np.array([state != State.UNLABELLED for state in State])
_POSITIONED = np.isin(list(State), (State.VISIBLE, State.OCCLUDED))
_BY_PERSON = np.isin(list(Origin), (Origin.PLACED, Origin.ACCEPTED))
_DERIVED = np.isin(list(Origin), (Origin.INTERPOLATED, Origin.PROPAGATED))
_INDEPENDENT = np.isin(list(Origin), (Origin.PLACED, Origin.IMPORTED))


@dataclass(frozen=True, eq=False)
class Pose:
    """One animal in one frame."""

    xy: Floats
    """(keypoints, 2). An unlabelled point holds the prediction that was shown for it, or NaN."""
    state: Ints
    origin: Ints
    source: int = 0
    """A checksum of the imported pose that this began as, by which a second import knows it."""
    track: int = UNTRACKED
    anchor: tuple[float, float] | None = None
    """The centre of the detection that this corrects, however far its points have been moved since."""
    inherited: bool = False
    """The track is only that detection's, and nobody's word. A later linking may change it."""
    added: bool = False
    """A person added it beside the detections that were shown, so a neighbour's detection is not this animal."""

    @staticmethod
    def blank(keypoints: int, track: int = UNTRACKED) -> "Pose":
        none = np.zeros(keypoints, np.uint8)
        return Pose(np.full((keypoints, 2), np.nan, np.float32), none, none, track=track)

    @property
    def labelled(self) -> Mask:
        return _LABELLED[self.state]

    @property
    def positioned(self) -> Mask:
        return _POSITIONED[self.state]

    @property
    def by_person(self) -> Mask:
        return _BY_PERSON[self.origin]

    @property
    def derived(self) -> Mask:
        """Points that were worked out from other frames."""
        return _DERIVED[self.origin]

    @property
    def trained(self) -> Mask:
        """Positions to train on. Derived ones count only on a frame that somebody worked on."""
        positioned = self.positioned
        if self.anchor:  # the person saw the prediction in place of the interpolated points
            positioned = positioned & (self.origin != Origin.INTERPOLATED)
        return positioned & (positioned & ~self.derived).any()

    @property
    def known_absent(self) -> Mask:
        """Points that are trained as "not there". Exports also call a point absent that was merely skipped."""
        return (self.state == State.ABSENT) & (self.origin == Origin.PLACED)

    @property
    def scored(self) -> Mask:
        """Positions that may judge a model: none that a model or interpolation supplied."""
        return self.positioned & _INDEPENDENT[self.origin]

    @property
    def mark(self) -> "Mark":
        return mark_of(bytes(self.state.tolist()), bytes(self.origin.tolist()))

    def only(self, points: Mask) -> Floats:
        """`xy`, with NaN for every other point."""
        return np.where(points[:, None], self.xy, np.nan)

    def changed(
        self,
        points: int | Mask | Ints,
        *,
        xy: Floats | tuple[float, float] | None = None,
        state: int | Ints | None = None,
        origin: int | Ints | None = None,
    ) -> "Pose":
        """A copy with the given fields set for `points`."""
        pose = replace(self, xy=self.xy.copy(), state=self.state.copy(), origin=self.origin.copy())
        for array, value in ((pose.xy, xy), (pose.state, state), (pose.origin, origin)):
            if value is not None:
                array[points] = value
        return pose


class Mark(IntEnum):
    """A frame's labels in one word, for timelines and counts."""

    NONE = 0
    INTERPOLATED = 1
    IMPORTED = 2
    EDITED = 3
    EMPTY = 4


@lru_cache(maxsize=4096)
def mark_of(state: bytes, origin: bytes) -> Mark:
    """A pose's mark. Cached, since a large import has few different patterns and asks for each pose."""
    pose = Pose(np.empty(0), np.frombuffer(state, np.uint8), np.frombuffer(origin, np.uint8))
    if (pose.by_person & pose.labelled).any():
        return Mark.EDITED
    return Mark.IMPORTED if pose.trained.any() else Mark.INTERPOLATED if pose.positioned.any() else Mark.NONE


@dataclass(frozen=True, eq=False)
class FrameLabels:
    poses: tuple[Pose, ...] = ()
    empty: bool = False
    """A person said that no animal is in the frame. A frame without poses is merely unlabelled."""

    @property
    def mark(self) -> Mark:
        if self.empty:
            return Mark.EMPTY
        return max([pose.mark for pose in self.poses], default=Mark.NONE)

    @property
    def trainable(self) -> bool:
        return self.empty or any(pose.trained.any() for pose in self.poses)

    def with_pose(self, animal: int, pose: Pose) -> "FrameLabels":
        """Replace an animal, or add one after the last."""
        return FrameLabels((*self.poses[:animal], pose, *self.poses[animal + 1 :]))


Labels = dict[str, dict[int, FrameLabels]]
"""By video id, then by frame."""
