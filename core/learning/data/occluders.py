"""Synthetic things that stand in front of the animal in training: posts, rails, sticks and lumps.

No bar that crosses the picture is wider than 6% of the paper's crop or leans by 8 to 35 degrees, and no
wood is drawn. Wider, slanted and wooden test bars so remain a test of what training never showed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.learning.data.cropping import AffineCrop
from core.pose.arrays import Floats, Image

_MOST = 5
_BAR_WIDTHS = (0.025, 0.075)
"""In animal sizes, as are the next two."""
_STICK_LENGTHS = (0.2, 0.5)
_LUMP_RADII = (0.04, 0.14)
_POST_TILT, _RAIL_TILT = math.radians(8), math.radians(35)
_SUBPIXEL_BITS = 4
_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


@dataclass(frozen=True, eq=False)
class Occluder:
    corners: Floats
    """A convex outline, in the pixels of the picture that windows are cut from: it stands still."""
    colour: tuple[int, ...]
    texture: Image | None


def draw_occluders(
    window: AffineCrop, size: float, aims: Floats, textures: Sequence[Image], rng: np.random.Generator, extra: int = 0
) -> list[Occluder]:
    """A few and `extra` more, most of them over one of `aims`. `size` and `aims` are in the window's pixels."""
    occluders = []
    for _ in range(rng.integers(1, _MOST + 1) + extra):
        aimed = len(aims) and rng.random() < 0.75
        centre = rng.choice(aims) + rng.normal(0, 0.03 * size, 2) if aimed else rng.random(2) * window.size
        colour = (rng.uniform(15, 240) * np.exp(rng.normal(0, rng.choice([0.02, 0.3]), 3))).clip(0, 255)
        corners = window.back(centre + _outline(size, 2 * max(window.size), rng))
        occluders.append(Occluder(corners, tuple(colour.astype(int).tolist()), _texture(colour, window, textures, rng)))
    return occluders


def paint_occluders(image: Image, occluders: Sequence[Occluder], window: AffineCrop) -> Image:
    """Paints into `image`, which `window` has cut."""
    for occluder in occluders:
        corners = ((window.forward(occluder.corners) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        if occluder.texture is None:
            cv2.fillConvexPoly(image, corners, occluder.colour, cv2.LINE_8, _SUBPIXEL_BITS)
        else:
            mask = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), corners, 1, cv2.LINE_8, _SUBPIXEL_BITS)
            cv2.copyTo(occluder.texture, mask, image)
    return image


def _outline(size: float, across_all: float, rng: np.random.Generator) -> Floats:
    kind, angle = rng.random(), rng.uniform(0, 2 * math.pi)
    half_width = rng.triangular(*_BAR_WIDTHS, _BAR_WIDTHS[1]) * size / 2
    if kind < 0.45:
        corners, angle = _BOX * (half_width, across_all), rng.uniform(-_POST_TILT, _POST_TILT)
    elif kind < 0.6:
        corners, angle = _BOX * (half_width, across_all), rng.uniform(_RAIL_TILT, math.pi - _RAIL_TILT)
    elif kind < 0.8:
        corners, angle = _BOX * (1.3 * half_width, rng.uniform(*_STICK_LENGTHS) * size / 2), rng.normal(0, 0.5)
    else:
        turns = np.linspace(0, 2 * math.pi, rng.choice([4, 12]), endpoint=False) + math.pi / 4
        corners = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(*_LUMP_RADII, 2) * size
    return corners @ np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _texture(colour: Floats, window: AffineCrop, scenery: Sequence[Image], rng: np.random.Generator) -> Image | None:
    """A piece of the project's own scenery, or mottled paint, or none."""
    kind = rng.random()
    if kind < 0.2 and scenery:
        return cv2.resize(scenery[int(rng.integers(len(scenery)))], window.size)
    if kind < 0.45:
        blotches = 1 + rng.uniform(0.2, 1) * (rng.random((*rng.integers(8, 80, 2), 1), np.float32) - 0.5)
        return cv2.resize((blotches * colour).clip(0, 255).astype(np.uint8), window.size)
    return None
