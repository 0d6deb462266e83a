"""A scene as geometry: from the picture to the floor, and the outlines of its zones."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.scene import CENTRE, WALL, Arena, Point, Scene

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_CIRCLE = 0.5 + 0.5 * np.stack([wave(np.linspace(0, 2 * np.pi, 64, endpoint=False)) for wave in (np.cos, np.sin)], 1)
_TESTS_A_CALL = 200_000
"""Points times corners. scikit-image holds the GIL for a whole call, and the window would wait for it."""


class Region(NamedTuple):
    outline: Floats
    """(corners, 2) in pixels."""
    outside: bool = False
    """It is all that lies beyond the outline. An animal that rears against the wall leaves the floor's outline."""

    def holds(self, xy: Floats) -> Mask:
        from skimage.measure import points_in_poly

        parts = np.array_split(np.nan_to_num(xy), len(xy) * len(self.outline) // _TESTS_A_CALL + 1)
        inside = np.concatenate([points_in_poly(part, self.outline) for part in parts])
        return (inside != self.outside) & np.isfinite(xy[:, 0])

    def margin(self, xy: Floats) -> Floats:
        """Pixels to the outline."""
        nearest = np.full(len(xy), np.inf)
        for start, side in zip(self.outline, np.roll(self.outline, -1, axis=0) - self.outline, strict=True):
            along = ((xy - start) @ side / max(side @ side, 1e-9)).clip(0, 1)
            nearest = np.minimum(nearest, np.hypot(*(xy - start - along[:, None] * side).T))
        return nearest


def stretched(scene: Scene, pixel_aspect: float) -> Scene:
    """In square pixels, each as high as one of the video's."""

    def moved(points: tuple[Point, ...]) -> Any:
        return tuple((x * pixel_aspect, y) for x, y in points)

    return Scene(
        scene.ruler and replace(scene.ruler, ends=moved(scene.ruler.ends)),
        scene.arena and replace(scene.arena, corners=moved(scene.arena.corners)),
        tuple(replace(zone, corners=moved(zone.corners)) for zone in scene.zones),
    )


def cm_per_pixel(scene: Scene) -> float | None:
    return scene.ruler.cm / float(np.linalg.norm(np.subtract(*scene.ruler.ends))) if scene.ruler else None


def in_cm(scene: Scene, xy: Floats) -> Floats | None:
    """By the arena, with its perspective undone; else by the known length."""
    if scene.arena and scene.arena.cm:
        return _mapped(scene.arena.clockwise, _SQUARE * scene.arena.cm, xy)
    return xy * scale if (scale := cm_per_pixel(scene)) else None


def outline(arena: Arena, share: float = 1) -> Floats:
    """In pixels, of the middle part that is this share of its width."""
    return _mapped(_SQUARE, arena.clockwise, 0.5 + share * ((_CIRCLE if arena.round else _SQUARE) - 0.5))


def regions(scene: Scene) -> dict[str, Region]:
    arena, drawn = scene.arena, {zone.name: Region(np.array(zone.corners, float)) for zone in scene.zones}
    if arena is None:
        return drawn
    return {
        CENTRE: Region(outline(arena, arena.centre)),
        WALL: Region(outline(arena, 1 - 2 * arena.wall), True),
    } | drawn


def _mapped(source: Floats, target: Floats, xy: Floats) -> Floats:
    from skimage.transform import estimate_transform

    return np.asarray(estimate_transform("projective", source, target)(xy))
