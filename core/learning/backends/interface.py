"""What prediction asks of whatever runs a model's networks."""

from collections.abc import Sequence
from typing import Literal, Protocol

from core.pose.arrays import Floats, Image

NetworkPart = Literal["locator", "pose"]
DecodedOutput = tuple[Floats, ...]
"""One picture's share of `nets.interface.Points`, and its heat maps if they were asked for."""


class Backend(Protocol):
    description: str
    """The device and the reason for it, for the user."""
    offsets: tuple[int, ...]
    """The frames that an answer depends on."""
    locates: bool
    fuses: bool
    batched: bool
    """It is fastest on many pictures at once. Otherwise it takes them one by one, on up to `threads` threads."""
    threads: int

    def run(self, part: NetworkPart, images: Sequence[Image], heat: bool = False) -> list[DecodedOutput]:
        """For pictures of one size."""

    def fuse(self, tracks: Floats) -> Floats:
        """See `TemporalRefiner.forward`."""
