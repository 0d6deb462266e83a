"""Cutting a scaled, turned or mirrored window out of a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.media.planes import Picture, Planes
from core.pose.arrays import Floats, Image
from core.pose.networks import Size

_OUTSIDE = 114


@dataclass(frozen=True, eq=False)
class AffineCrop:
    """An affine map from a picture to an output of `size`. (0, 0) is the top-left corner in both."""

    linear: Floats
    shift: Floats
    size: Size

    @staticmethod
    def around(centre: Floats, scale: float, size: Size, angle: float = 0, mirror: bool = False) -> "AffineCrop":
        """`centre` lands in the middle of the output. `angle` is in radians."""
        cos, sin, flip = scale * math.cos(angle), scale * math.sin(angle), -1 if mirror else 1
        linear = np.array([[flip * cos, -sin], [flip * sin, cos]])
        return AffineCrop(linear, np.array(size) / 2 - linear @ centre, size)

    @staticmethod
    def whole(shape: Sequence[int], longer_side: float, multiple: int = 1) -> "AffineCrop":
        """A whole picture of this height and width, scaled, and padded to a multiple."""
        extent = np.array(shape[1::-1])
        scale = longer_side / extent.max()
        width, height = np.ceil(np.round(extent * scale).clip(min=1) / multiple).astype(int) * multiple
        return AffineCrop.around(extent / 2, scale, (int(width), int(height)))

    @property
    def scale(self) -> float:
        return math.hypot(*self.linear[0])

    def forward(self, xy: Floats) -> Floats:
        return xy @ self.linear.T + self.shift

    def back(self, xy: Floats) -> Floats:
        (a, b), (c, d) = self.linear.tolist()
        return (xy - self.shift) @ np.array([[d, -c], [-b, a]]) / (a * d - b * c)

    def cut(self, picture: Picture) -> Image:
        """In RGB."""
        ((a, b), (c, d)), (x, y) = self.linear.tolist(), self.shift.tolist()
        if not isinstance(picture, Planes):
            return _warp(picture, (a, b, x, c, d, y), self.size, _OUTSIDE)
        height, width = picture.shape[:2]
        luma, _, red, offset = picture.to_rgb[0].tolist()
        outside = (_OUTSIDE - offset - 128 * red) / luma, 128, 128
        planes = []
        for plane, grey in zip(picture.planes, outside, strict=True):
            wide, tall = width / plane.shape[1], height / plane.shape[0]
            planes.append(_warp(plane, (a * wide, b * tall, x, c * wide, d * tall, y), self.size, grey))
        return cv2.transform(cv2.merge(planes), picture.to_rgb)


def _warp(image: Image, matrix: tuple[float, ...], size: Size, outside: float) -> Image:
    """This runs for every crop, so it works on plain numbers: small arrays would take longer than the pixels do."""
    a, b, x, c, d, y = matrix
    area = a * d - b * c
    scale = math.sqrt(abs(area))
    corners = [(across - x, down - y) for across in (0, size[0]) for down in (0, size[1])]
    xs, ys = [(d * u - b * v) / area for u, v in corners], [(a * v - c * u) / area for u, v in corners]
    margin = 2 + 1 / scale
    left, top, right, bottom = (
        max(int(edge), 0) for edge in (min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)
    )
    if (part := image[top:bottom, left:right]).size:
        image, x, y = part, x + a * left + b * top, y + c * left + d * top
    # Sampling a much larger picture would skip most pixels; halving first averages them in.
    while scale < 0.5 and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        a, b, c, d, scale = 2 * a, 2 * b, 2 * c, 2 * d, 2 * scale
    # OpenCV puts (0, 0) at the first pixel's centre.
    centred = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    return cv2.warpAffine(image, centred, size, flags=cv2.INTER_LINEAR, borderValue=(outside,) * 3)
