"""A point's state in a few words."""

import math

from core.pose.colours import LOW_CONFIDENCE
from core.pose.labels import Origin, State
from tleap_gui.state.editor import Editor, PointIndex


def point_confidence(editor: Editor, spot: PointIndex) -> float | None:
    """The model's confidence, for a point that is only predicted."""
    if (predicted := editor.predicted(spot.animal)) is None:
        return None
    labelled = editor.poses[spot.animal].labelled[spot.point]
    return None if labelled or math.isnan(predicted[0][spot.point, 0]) else float(predicted[1][spot.point])


def point_status(editor: Editor, spot: PointIndex) -> str:
    if (confidence := point_confidence(editor, spot)) is not None:
        return f"{'Unsure' if confidence < LOW_CONFIDENCE else 'Predicted'} {confidence:.0%}"
    if spot.animal >= len(editor.poses):
        return "–"
    pose = editor.poses[spot.animal]
    state = State(pose.state[spot.point])
    if state == State.UNLABELLED:
        return "–"
    if editor.counted_poses[spot.animal].state[spot.point] != state:
        return "Behind a bar"
    if state == State.VISIBLE and pose.origin[spot.point] == Origin.PROPAGATED:
        return "Filled in"
    return (Origin(pose.origin[spot.point]) if state == State.VISIBLE else state).name.capitalize()
