"""Random changes to a training picture: of light, colour, focus and shape."""

import cv2
import numpy as np

from core.nets.recipe import Augmentation
from core.pose.arrays import Floats, Image

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_LUMA = np.array([0.299, 0.587, 0.114])
_KNOTS = np.linspace(0, 1, 5)
_ELASTIC_GRID = (4, 4)


def change_intensity(image: Image, how: Augmentation, rng: np.random.Generator) -> Image:
    if how.intensity == "leap":  # the absolute value of gain x pixel + brightness, up to 255
        return cv2.convertScaleAbs(image, alpha=rng.uniform(-3, 3), beta=rng.uniform(-100, 100))
    if how.intensity == "none":
        return image
    if (frames := image.shape[2] // 3) > 1:  # all get the same light
        return np.dstack(np.vsplit(_jitter(np.vstack(np.dsplit(image, frames)), how.tone_curve, rng), frames))
    return _jitter(image, how.tone_curve, rng)


def _jitter(image: Image, tone_curve: float, rng: np.random.Generator) -> Image:
    if rng.random() < 0.2:
        # Coats differ in colour between animals far more than in shape.
        mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.2 else np.eye(3)
        saturation = rng.uniform(0, 1.5)
        image = cv2.transform(image, saturation * mixing + (1 - saturation) * _LUMA)
    gamma, gain = np.exp(rng.uniform(-1, 1, 2) * (0.6, 0.4))
    # Glare and exposure can even change which parts of a coat are the darker.
    knots = _KNOTS + rng.normal(0, tone_curve if rng.random() < 0.5 else 0, len(_KNOTS))
    levels = np.interp(_LEVELS, _KNOTS, knots).clip(0, 1)
    curve = levels**gamma * gain * np.exp(rng.uniform(-0.07, 0.07, 3)) + rng.uniform(-0.06, 0.06)
    image = cv2.LUT(image, (255 * curve).clip(0, 255).astype(np.uint8)[None])
    if rng.random() < 0.2:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1.3))
    if rng.random() < 0.2:
        # Dim light means long exposures, which smear a moving animal.
        streak, (x, y) = np.zeros((7, 7), np.float32), rng.integers(0, 7, 2).tolist()
        cv2.line(streak, (x, y), (6 - x, 6 - y), 1)
        image = cv2.filter2D(image, -1, streak / streak.sum())
    if rng.random() < 0.2:
        grain = cv2.resize(
            rng.integers(0, 256, (image.shape[0] // 2, image.shape[1] // 2, 3), np.uint8), image.shape[1::-1]
        )
        strength = rng.uniform(0, 0.1)
        image = cv2.addWeighted(image, 1, grain, strength, -128 * strength)
    return image


def elastic_deform(image: Image, xy: Floats, pixels: float, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Pushes the picture's parts smoothly about, each by about this many pixels, and the points with them."""
    height, width = image.shape[:2]
    pushes = rng.normal(0, pixels, (*_ELASTIC_GRID, 2)).astype(np.float32)
    to_source = cv2.resize(pushes, (width, height), interpolation=cv2.INTER_CUBIC)
    moved = xy
    for _ in range(6):  # the field leads from the new picture to the old, and the points go the other way
        x, y = np.nan_to_num(moved).clip(0, (width - 1, height - 1)).astype(int).T
        moved = xy - to_source[y, x]
    how = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, to_source, None, how, borderMode=cv2.BORDER_REPLICATE), moved
