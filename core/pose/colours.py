"""The colours of keypoints and tracks on a picture. They are Okabe and Ito's, which colour-blind eyes tell apart."""

from core.pose.skeleton import Skeleton

LEFT, RIGHT, MIDDLE = "#e69f00", "#56b4e9", "#f5f5f5"
UNSURE = "#ff5fa8"
LOW_CONFIDENCE = 0.5
TRACK_COLOURS = ("#f0e442", "#3fd6ad", "#e8a3ca", "#56b4e9", "#ff8a3d", "#e69f00")
"""The darker ones are lightened, to be read as names on a dark plate."""


def keypoint_colours(skeleton: Skeleton, middle: str = MIDDLE) -> list[str]:
    sides = {id_: colour for pair in skeleton.pairs for id_, colour in zip(pair, (LEFT, RIGHT), strict=True)}
    return [sides.get(id_, middle) for id_ in skeleton.ids]


def edge_colour(first: str, second: str) -> str:
    """From the colours of its ends: an edge belongs to a side if either does."""
    return second if first == MIDDLE else first
