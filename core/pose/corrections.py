"""What a labeler does to a frame, as functions from labels to labels."""

from collections.abc import Sequence

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position, pair_poses, same_animal, within
from core.pose.labels import FrameLabels, Origin, Pose, State


def as_shown(stored: FrameLabels, predicted: Floats | None) -> tuple[FrameLabels, dict[int, int]]:
    """A frame as the labeler sees it, and by animal, which of `predicted` (animals, keypoints, 2) is its own.

    A prediction fills its animal's unlabelled points without labelling them. An edit then stores
    them, so that training can find the whole animal around a single corrected point.
    """
    own = {} if predicted is None or stored.empty else _owners(stored.poses, predicted)
    poses = []
    for animal in range(max(len(stored.poses), max(own, default=-1) + 1)):
        # Predictions stored with earlier edits are not on screen, so nothing may accept them.
        under = predicted[own[animal]] if predicted is not None and animal in own else None
        pose = stored.poses[animal] if animal < len(stored.poses) else Pose.blank(0 if under is None else len(under))
        poses.append(pose.changed(~pose.labelled, xy=(np.nan, np.nan) if under is None else under[~pose.labelled]))
    return FrameLabels(tuple(poses), stored.empty), own


def _owners(poses: Sequence[Pose], predicted: Floats) -> dict[int, int]:
    """A prediction that belongs to no pose gets the next number after theirs."""
    rows, own = np.flatnonzero(has_position(predicted).any(axis=1)).tolist(), {}
    for animal, pose in enumerate(poses):
        # A prediction that is being dragged far away, point by point, still belongs to the pose it began.
        kept = np.any(np.isclose(pose.only(~pose.labelled), predicted[rows], atol=0.01).all(axis=2), axis=1)
        if kept.any():
            own[animal] = rows.pop(int(kept.argmax()))
    free = [animal for animal in range(len(poses)) if animal not in own]
    pairs = ((free[a], rows[b]) for a, b in pair_poses([poses[n].xy for n in free], [predicted[n] for n in rows]))
    own |= {animal: row for animal, row in pairs if same_animal(poses[animal].xy, predicted[row])}
    return own | dict(enumerate((row for row in rows if row not in own.values()), len(poses)))


def place(pose: Pose, point: int, xy: tuple[float, float], occluded: bool = False) -> Pose:
    """Put a point here. One that was occluded stays so."""
    hidden = occluded or pose.state[point] == State.OCCLUDED
    return pose.changed(point, xy=xy, state=State.OCCLUDED if hidden else State.VISIBLE, origin=Origin.PLACED)


def accept(pose: Pose, frame_size: tuple[int, int], sure: Mask | bool = True) -> Pose:
    """Make labels of the predicted points that are `sure` and inside the frame, and confirm derived ones."""
    predicted = ~pose.labelled & within(pose.xy, frame_size) & sure
    pose = pose.changed(predicted, state=State.VISIBLE, origin=Origin.ACCEPTED)
    return pose.changed(pose.positioned & pose.derived, origin=Origin.ACCEPTED)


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
