"""The colours of keypoints and tracks on a picture. Most are Okabe and Ito's, which colour-blind eyes tell apart."""

from core.pose.skeleton import Skeleton

LEFT, RIGHT, MIDDLE = "#e69f00", "#56b4e9", "#f5f5f5"
UNSURE = "#ff5fa8"
LOW_CONFIDENCE = 0.5
TRACK_COLOURS = (
    *("#f0e442", "#3fd6ad", "#c3a0ff", "#ff7a59", "#56b4e9"),
    *("#e8a3ca", "#9be05a", "#e69f00", "#8ff0f5", "#d9b99b"),
)
"""Light enough to be read on a dark plate. No eye tells ten apart for sure, so a track's name always goes with it."""
NO_TRACK = "#b8bec9"


def keypoint_colours(skeleton: Skeleton, middle: str = MIDDLE) -> list[str]:
    sides = {id_: colour for pair in skeleton.pairs for id_, colour in zip(pair, (LEFT, RIGHT), strict=True)}
    return [sides.get(id_, middle) for id_ in skeleton.ids]


def edge_colour(first: str, second: str) -> str:
    """From the colours of its ends: an edge belongs to a side if either does."""
    return second if first == MIDDLE else first
