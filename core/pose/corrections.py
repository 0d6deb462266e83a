"""What a labeler does to a frame, as functions from labels to labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.final import FinalFrame
from core.pose.geometry import has_position, within
from core.pose.labels import FrameLabels, Origin, Pose, State


def place(pose: Pose, point: int, xy: tuple[float, float], occluded: bool = False) -> Pose:
    """Put a point here. One that was occluded stays so."""
    hidden = occluded or pose.state[point] == State.OCCLUDED
    return pose.changed(point, xy=xy, state=State.OCCLUDED if hidden else State.VISIBLE, origin=Origin.PLACED)


def accept(pose: Pose, frame_size: tuple[int, int], sure: Mask | bool = True) -> Pose:
    """Make labels of the predicted points that are `sure` and inside the frame, and confirm derived ones."""
    predicted = ~pose.labelled & within(pose.xy, frame_size) & sure
    pose = pose.changed(predicted, state=State.VISIBLE, origin=Origin.ACCEPTED)
    return pose.changed(pose.positioned & pose.derived, origin=Origin.ACCEPTED)


def accept_all(frame: FinalFrame, frame_size: tuple[int, int]) -> FrameLabels:
    """`accept` for each of a frame's animals."""
    for animal, pose in enumerate(frame.poses):
        # New labels go after the stored ones, so the other animals' labels keep their places.
        frame = replace(frame, stored=frame.with_pose(animal, accept(pose, frame_size)))
    return frame.stored


def toggle_occluded(pose: Pose, point: int) -> Pose:
    """Switch between occluded and visible. A point without a position is left as it is."""
    if not has_position(pose.xy)[point]:
        return pose
    state = State.VISIBLE if pose.state[point] == State.OCCLUDED else State.OCCLUDED
    # The flag does not vouch for the position: one that a model chose must stay out of test scores.
    return pose.changed(point, state=state, origin=Origin.PLACED if pose.scored[point] else Origin.ACCEPTED)


def toggle_absent(pose: Pose, point: int) -> Pose:
    if pose.known_absent[point]:
        return remove(pose, point)
    return pose.changed(point, xy=(np.nan, np.nan), state=State.ABSENT, origin=Origin.PLACED)


def remove(pose: Pose, point: int) -> Pose:
    """Take a label away. The origin records it, so that importing again does not bring it back."""
    if not pose.labelled[point]:
        return pose
    return pose.changed(point, xy=(np.nan, np.nan), state=State.UNLABELLED, origin=Origin.PLACED)


def remove_all(pose: Pose) -> Pose:
    for point in range(len(pose.state)):
        pose = remove(pose, point)
    return pose


def propose(pose: Pose, points: int | Mask, xy: Floats) -> Pose:
    """Positions that were worked out, not placed: they never score, and train only on a frame that is worked on."""
    return pose.changed(points, xy=xy, state=State.VISIBLE, origin=Origin.PROPAGATED)


def copy_from(pose: Pose, other: Floats) -> Pose:
    """Take another frame's positions for the points that nobody has labelled here."""
    free = (~pose.labelled | pose.derived) & has_position(other)
    return propose(pose, free, other[free])


def move_whole(pose: Pose, shift: Floats | tuple[float, float] = (0, 0), degrees: float = 0) -> Pose:
    """Move every point, and turn them clockwise around their middle. Predicted ones become accepted."""
    known, angle = has_position(pose.xy), np.radians(degrees)
    turn, middle = (
        np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]),
        pose.xy[known].mean(axis=0),
    )
    return _vouched(pose, known).changed(known, xy=(pose.xy[known] - middle) @ turn + middle + shift)


def exchange(pose: Pose, pairs: Sequence[tuple[int, int]]) -> Pose:
    """Exchange the points of each pair, with their states. Predicted ones become accepted."""
    points, partners = np.array([*pairs, *(pair[::-1] for pair in pairs)], int).reshape(-1, 2).T
    chosen = np.isin(np.arange(len(pose.state)), points) & ~pose.derived
    pose = _vouched(pose, chosen & has_position(pose.xy))
    return pose.changed(points, xy=pose.xy[partners], state=pose.state[partners], origin=pose.origin[partners])


def _vouched(pose: Pose, points: Mask) -> Pose:
    """A person's work, which a later import leaves alone. What a model placed still stays out of test scores."""
    origin = np.where(pose.scored, Origin.PLACED, Origin.ACCEPTED)[points]
    return pose.changed(points, state=np.where(pose.labelled, pose.state, State.VISIBLE)[points], origin=origin)
