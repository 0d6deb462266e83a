"""A video frame as the decoder left it, so that a part can be cut and shrunk before its colours are converted."""

from dataclasses import dataclass

from core.pose.arrays import Floats, Image


@dataclass(frozen=True, eq=False)
class Planes:
    """Upright 8-bit planes. Each spans the whole picture; the two colour planes may be coarser."""

    planes: tuple[Image, ...]
    """Y, Cb and Cr."""
    to_rgb: Floats
    """(3, 4): from (Y, Cb, Cr, 1) to RGB."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the picture would have in RGB."""
        return (*self.planes[0].shape, 3)

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)


Picture = Image | Planes
