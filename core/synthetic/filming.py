"""Filming any cow's trajectory before a textured scene, from a fixed camera or from one in the hand."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from core.pose.arrays import Floats, Image
from core.pose.networks import Size
from core.pose.presets import load_skeleton
from core.synthetic.scenery import noise

_ROOM = 150
"""Pixels of scene beyond the animal's way, on every side."""


class Take:
    """`xy` is (frames, 17, 2), in the order of the cow preset, at the size at which she is drawn.

    A camera `in_hand` follows her, shakes, rolls and zooms. If it is also `carried`, near ground passes faster than
    far ground.
    """

    def __init__(self, xy: Floats, size: Size, seed: int, in_hand: bool = False, carried: bool = False) -> None:
        rng, frames = np.random.default_rng(seed), len(xy)
        self._world = xy - xy.min(axis=(0, 1)) + _ROOM
        self._size, self._cow = size, load_skeleton("cow")
        width, height = (self._world.max(axis=(0, 1)) + _ROOM).astype(int).tolist()
        texture = sum(6 * noise(rng, (width, height), grain) for grain in ((40, 14), (9, 5), (3, 3)))
        self._scene = np.add(np.expand_dims(texture, -1), (120, 130, 90)).clip(0, 255).astype(np.uint8)
        self._ground = float(np.median(self._world[..., 1].max(axis=1)))
        self._length = float(np.median(np.ptp(self._world[..., 0], axis=1)))

        def wobble(smoothness: float) -> Floats:
            values = gaussian_filter1d(rng.normal(size=frames), smoothness)
            return np.asarray(values / values.std())

        aim, turn = np.full(frames, complex(width, height) / 2), np.ones(frames, complex)
        if in_hand:
            follow = gaussian_filter1d(self._world[..., 0].mean(axis=1), 8, mode="nearest")
            shake = 0.05 * wobble(12) + 0.012 * (wobble(1.5) + 1j * wobble(1.5))
            aim = follow + 0.5j * height + self._length * shake
            turn = np.exp(np.linspace(-0.06, 0.06, frames) * rng.choice((-1, 1)) + 0.01j * wobble(3))
        shift = complex(*size) / 2 - turn * aim
        rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
        self._cameras = np.moveaxis(np.array(rows), -1, 0)
        # The horizon is taken to lie 0.8 of her length above the ground.
        self._shears = (aim.real - width / 2) / (0.8 * self._length) if carried else np.zeros(frames)

    @property
    def xy(self) -> Floats:
        """Her keypoints in the pictures."""
        return np.asarray(self._world @ self._cameras[..., :2].swapaxes(1, 2) + self._cameras[:, None, :, 2])

    def __iter__(self) -> Iterator[Image]:
        for xy, camera, shear in zip(self.xy, self._cameras, self._shears, strict=True):
            view = camera @ [[1, -shear, shear * self._ground], [0, 1, 0], [0, 0, 1]]
            image = np.asarray(cv2.warpAffine(self._scene, view, self._size, borderMode=cv2.BORDER_REFLECT), np.uint8)
            self._draw(image, xy.round().astype(np.int32))
            yield image

    def _draw(self, image: Image, xy: np.ndarray) -> None:
        """With a hard shadow, which moves over the ground with her."""
        thick = max(round(self._length / 16), 1)
        shadow = image.copy()
        centre = round(xy[:, 0].mean()), int(xy[:, 1].max())
        cv2.ellipse(shadow, centre, (6 * thick, thick), 0, 0, 360, (0, 0, 0), cv2.FILLED)
        cv2.addWeighted(image, 0.6, shadow, 0.4, 0, image)
        for first, second in self._cow.columns(self._cow.edges):
            cv2.line(image, xy[first].tolist(), xy[second].tolist(), (235, 230, 220), thick)
        back = xy[[self._cow.position(name) for name in ("Withers", "Sacrum")]] + (0, 2 * thick)
        cv2.line(image, back[0].tolist(), back[1].tolist(), (35, 30, 30), 5 * thick)
