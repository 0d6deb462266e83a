"""What a labeler does to a frame, as functions from labels to labels."""

import numpy as np

from core.pose.arrays import Floats
from core.pose.geometry import has_position, pair_poses, same_animal
from core.pose.labels import FrameLabels, Origin, Pose, State


def with_prediction(labels: FrameLabels, predicted: Floats) -> tuple[FrameLabels, int]:
    """Lay a predicted pose under the labels; also return which animal it belongs to.

    The prediction fills that animal's unlabelled points without labelling them. An edit then stores
    them, so that training can find the whole animal around a single corrected point.
    """
    known = [pose.xy for pose in labels.poses]
    # A prediction that is being dragged far away, point by point, still belongs to the pose it began.
    near = [
        n
        for n, pose in enumerate(labels.poses)
        if np.isclose(pose.only(~pose.labelled), predicted, atol=0.01).all(axis=1).any()
    ]
    near += [animal for animal, _ in pair_poses(known, [predicted]) if same_animal(known[animal], predicted)]
    animal = near[0] if near else len(known)
    pose = labels.poses[animal] if near else Pose.blank(len(predicted))
    return labels.with_pose(animal, pose.changed(~pose.labelled, xy=predicted[~pose.labelled])), animal


def place(pose: Pose, point: int, xy: tuple[float, float], occluded: bool = False) -> Pose:
    """Put a point here. One that was occluded stays so."""
    hidden = occluded or pose.state[point] == State.OCCLUDED
    return pose.changed(point, xy=xy, state=State.OCCLUDED if hidden else State.VISIBLE, origin=Origin.PLACED)


def accept(pose: Pose, frame_size: tuple[int, int]) -> Pose:
    """Make labels of the predicted points inside the frame, and confirm interpolated ones."""
    inside = ((pose.xy >= 0) & (pose.xy <= frame_size)).all(axis=1)
    pose = pose.changed(~pose.labelled & inside, state=State.VISIBLE, origin=Origin.ACCEPTED)
    return pose.changed(pose.positioned & (pose.origin == Origin.INTERPOLATED), origin=Origin.ACCEPTED)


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
