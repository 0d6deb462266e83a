"""What names one OpenVINO graph: a method of one network, for one input shape."""

from typing import Literal, NamedTuple


class GraphSpec(NamedTuple):
    part: Literal["locator", "pose", "fusion"]
    method: Literal["forward", "decode", "heat"]
    shape: tuple[int, ...]
    """Of its input."""
    keypoints: int
    backbone: str
