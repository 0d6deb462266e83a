"""Cutting a scaled, turned or mirrored window out of a picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from core.pose.arrays import Floats, Image
from core.pose.models import Size

_OUTSIDE = (114, 114, 114)


@dataclass(frozen=True, eq=False)
class Window:
    """An affine map from a picture to an output of `size`. (0, 0) is the top-left corner in both."""

    linear: Floats
    shift: Floats
    size: Size

    @staticmethod
    def around(centre: Floats, scale: float, size: Size, angle: float = 0, mirror: bool = False) -> "Window":
        """`centre` lands in the middle of the output. `angle` is in radians."""
        cos, sin, flip = scale * math.cos(angle), scale * math.sin(angle), -1 if mirror else 1
        linear = np.array([[flip * cos, -sin], [flip * sin, cos]])
        return Window(linear, np.array(size) / 2 - linear @ centre, size)

    @staticmethod
    def whole(image: Image, longer_side: float, multiple: int = 1) -> "Window":
        """The whole picture, scaled, and padded to a multiple."""
        extent = np.array(image.shape[1::-1])
        scale = longer_side / extent.max()
        width, height = np.ceil(np.round(extent * scale).clip(min=1) / multiple).astype(int) * multiple
        return Window.around(extent / 2, scale, (int(width), int(height)))

    @property
    def scale(self) -> float:
        return math.hypot(*self.linear[0])

    def forward(self, xy: Floats) -> Floats:
        return xy @ self.linear.T + self.shift

    def back(self, xy: Floats) -> Floats:
        return (xy - self.shift) @ np.linalg.inv(self.linear).T

    def cut(self, image: Image) -> Image:
        linear, shift = self.linear, self.shift
        if self.scale < 0.5:
            corners = self.back(np.array([[0, 0], [1, 0], [0, 1], [1, 1]], float) * self.size)
            left, top = np.maximum(corners.min(axis=0) - 1 / self.scale, 0).astype(int)
            right, bottom = np.maximum(corners.max(axis=0) + 1 / self.scale, 0).astype(int)
            if (part := image[top:bottom, left:right]).size:
                image, shift = part, shift + linear @ (left, top)
        # Sampling a much larger picture would skip most pixels; halving first averages them in.
        while math.hypot(*linear[0]) < 0.5 and min(image.shape[:2]) >= 2:
            height, width = image.shape[0] // 2, image.shape[1] // 2
            image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            linear = 2 * linear
        # OpenCV puts (0, 0) at the first pixel's centre.
        matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
        return cv2.warpAffine(image, matrix, self.size, flags=cv2.INTER_LINEAR, borderValue=_OUTSIDE)
