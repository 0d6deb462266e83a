"""Painting one cow into a frame."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from core.pose.arrays import Floats, Image
from core.synthetic.cow import LEGS
from core.synthetic.scenery import noise

_LEFT, _RIGHT, _BOTTOM, _TOP = -2.6, 3.4, -0.3, 3.4
"""The box that a cow always fits into, in head lengths."""
_PATCH_COLOURS = ((30, 28, 30), (30, 28, 30), (120, 58, 34), (165, 115, 68), (78, 52, 40))
_FAR_SHADE = 0.62
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Coat:
    """The texture of a cow's hide. It fills her whole box, with her head to the right."""

    image: Image
    scale: float
    """Pixels per head length."""

    @staticmethod
    def random(rng: np.random.Generator, scale: float) -> "Coat":
        size = round((_RIGHT - _LEFT) * scale), round((_TOP - _BOTTOM) * scale)
        height = np.linspace(_TOP, _BOTTOM, size[1])[:, None, None]
        grain = int(scale * rng.uniform(0.55, 1))
        blotches = (noise(rng, size, (grain, grain)) + 0.2 * noise(rng, size, (grain // 4, grain // 4)))[..., None]
        dark = np.clip(12 * (blotches + rng.uniform(-0.3, 1.5) - 1.5 * np.clip(1.3 - height, 0, 1)), 0, 1)
        colour = np.array(_PATCH_COLOURS[rng.integers(len(_PATCH_COLOURS))])
        hide = dark * colour + (1 - dark) * (238, 233, 224)
        light = np.interp(height, (0, 1.2, 2.6), (0.86, 0.8, 1.04))
        hair = 3 * noise(rng, size, (3, 3)) + 4 * noise(rng, size, (grain // 3, grain))
        return Coat((hide * light + hair[..., None]).clip(0, 255).astype(np.uint8), scale)

    def pixels(self, points: Floats) -> Floats:
        return (points - (_LEFT, _TOP)) * (self.scale, -self.scale)


def draw_cow(
    frame: Image, coat: Coat, joints: dict[str, Floats], x: float, ground: int, rightwards: bool
) -> dict[str, tuple[Floats, bool]]:
    """Paint her with her middle at `x`. Returns each joint's place in the frame, and whether it is hidden."""
    far = [leg for leg in LEGS if (leg[0] == "L") == rightwards]
    height, width = coat.image.shape[:2]
    left = x + coat.scale * (_LEFT if rightwards else -_RIGHT)
    top, whole_left = ground - round(_TOP * coat.scale), int(np.floor(left))
    pen = _Pen(coat, left - whole_left if rightwards else whole_left - left)

    back, front = np.zeros((2, height, width), np.uint8)
    for leg in LEGS:
        pen.leg(back if leg in far else front, joints, leg)
    pen.body(front, joints)
    picture = _blend(cv2.convertScaleAbs(coat.image, alpha=_FAR_SHADE), coat.image, front)
    for leg in sorted(LEGS, key=lambda leg: leg not in far):
        if leg not in far or not pen.covered(front, joints[f"{leg} hoof"]):
            pen.hoof(picture, joints, leg)
    pen.face(picture, joints)
    shadow = np.zeros_like(front)
    pen.blob(shadow, [(-1.9, 0.02), (0, 0.2), (2.2, 0.02), (0, -0.18)], 90)
    cow = cv2.max(back, front)

    direction = slice(None, None, 1 if rightwards else -1)
    rows = slice(max(-top, 0), max(min(frame.shape[0] - top, height), 0))
    columns = slice(max(-whole_left, 0), max(min(frame.shape[1] - whole_left, width), 0))
    area = frame[top + rows.start : top + rows.stop, whole_left + columns.start : whole_left + columns.stop]
    if rows.start < rows.stop and columns.start < columns.stop:
        for colour, alpha in ((np.zeros_like(picture), cv2.blur(shadow, (15, 7))), (picture, cow)):
            area[:] = _blend(area, colour[:, direction][rows, columns], alpha[:, direction][rows, columns])

    placed = {}
    for name, point in joints.items():
        px, py = pen.pixels(point)
        hidden = name[:2] in far and pen.covered(front, point)
        placed[name] = np.array([whole_left + (px if rightwards else width - px), top + py]), hidden
    return placed


def _blend(under: Image, over: Image, alpha: Image) -> Image:
    share = alpha.astype(np.float32) / 255
    return cv2.blendLinear(under, over, 1 - share, share)


class _Pen:
    """Draws smooth shapes given in head lengths."""

    def __init__(self, coat: Coat, subpixel_shift: float) -> None:
        self._coat = coat
        self._subpixel_shift = subpixel_shift

    def pixels(self, points: Floats) -> Floats:
        return self._coat.pixels(points) + np.array([self._subpixel_shift, 0])

    def covered(self, mask: Image, point: Floats) -> bool:
        x, y = self.pixels(point).astype(int)
        return bool(mask[y, x] > 127)

    def blob(self, target: Image, corners: object, colour: int | tuple[int, int, int] = 255) -> None:
        """A polygon with rounded corners."""
        points = np.array(corners, float)
        for _ in range(2):
            following = np.roll(points, -1, axis=0)
            points = np.stack([0.75 * points + 0.25 * following, 0.25 * points + 0.75 * following], 1).reshape(-1, 2)
        fixed = np.round((self.pixels(points) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(target, [fixed], colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def limb(
        self, target: Image, path: list[Floats], radii: list[float], colour: int | tuple[int, int, int] = 255
    ) -> None:
        """Circles along a path, joined by their hulls."""
        turn = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        rings = [self.pixels(point + radius * circle) - 0.5 for point, radius in zip(path, radii, strict=True)]
        for pair in pairwise(rings):
            hull = cv2.convexHull(np.round(np.vstack(pair) * 2**_SUBPIXEL_BITS).astype(np.int32))
            cv2.fillConvexPoly(target, hull, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def leg(self, mask: Image, joints: dict[str, Floats], leg: str) -> None:
        top, knee, fetlock, hoof = (joints[f"{leg} {part}"] for part in ("top", "carpal", "fetlock", "hoof"))
        path = [top, (top + 2 * knee) / 3, knee, (knee + fetlock) / 2, fetlock, hoof]
        upper = [0.3, 0.13] if leg[1] == "F" else [0.46, 0.17]
        self.limb(mask, path, [*upper, 0.115, 0.07, 0.095, 0.08])

    def hoof(self, picture: Image, joints: dict[str, Floats], leg: str) -> None:
        hoof, fetlock = joints[f"{leg} hoof"], joints[f"{leg} fetlock"]
        self.limb(picture, [hoof, 0.75 * hoof + 0.25 * fetlock], [0.105, 0.085], (48, 42, 40))

    def body(self, mask: Image, joints: dict[str, Floats]) -> None:
        withers, middle, sacrum = (joints[name] for name in ("Withers", "Caudal thoracic vertebrae", "Sacrum"))
        forehead, nose = joints["Forehead"], joints["Nose"]
        up, front, rear = np.array([0, 0.06]), withers[0], sacrum[0]
        spine = [sacrum + (-0.55, 0), sacrum + up, middle + up, withers + up, withers + (0.35, -0.05)]
        belly = [(front + 0.6, 1.8), (front + 0.3, 1.25), (0.1, 1.05), (rear + 0.3, 1.25), (rear - 0.55, 1.7)]
        self.blob(mask, spine + belly)
        self.blob(mask, [(rear + 0.1, 1.5), (rear + 0.95, 1.4), (rear + 0.8, 0.92), (rear + 0.2, 0.9)])
        along = nose - forehead
        under = np.array([along[1], -along[0]])
        self.limb(mask, [withers + (0.05, -0.58), forehead + 0.12 * along + 0.3 * under], [0.56, 0.3])
        self.limb(mask, [forehead + 0.2 * along + 0.22 * under, nose - 0.1 * along + 0.08 * under], [0.3, 0.17])
        self.limb(mask, [forehead + 0.2 * under, forehead - 0.22 * along + 0.36 * under], [0.05, 0.09])
        tail_swing = 0.15 * joints["LH hoof"][0] - 0.15 * rear
        tail = [
            sacrum + (-0.42, -0.1),
            sacrum + (-0.62, -0.6),
            sacrum + (tail_swing - 0.66, -1.4),
            sacrum + (tail_swing - 0.66, -1.7),
        ]
        self.limb(mask, tail, [0.07, 0.04, 0.03, 0.08])

    def face(self, picture: Image, joints: dict[str, Floats]) -> None:
        forehead, nose = joints["Forehead"], joints["Nose"]
        along = nose - forehead
        under = np.array([along[1], -along[0]])
        muzzle, eye = nose - 0.07 * along + 0.08 * under, forehead + 0.3 * along + 0.12 * under
        self.limb(picture, [muzzle, muzzle + 0.05 * along], [0.15, 0.16], (196, 146, 140))
        self.limb(picture, [eye, eye + 0.02 * along], [0.055, 0.055], (150, 140, 135))
        self.limb(picture, [eye, eye + 0.02 * along], [0.038, 0.038], (12, 10, 10))
