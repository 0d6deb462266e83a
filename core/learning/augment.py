"""Random changes of light, colour and focus that leave the keypoints where they are."""

import cv2
import numpy as np

from core.pose.arrays import Image

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_LUMA = np.array([0.299, 0.587, 0.114])


def relight(image: Image, rng: np.random.Generator) -> Image:
    if rng.random() < 0.2:
        # Coats differ in colour between animals far more than in shape.
        mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.2 else np.eye(3)
        saturation = rng.uniform(0, 1.5)
        image = cv2.transform(image, saturation * mixing + (1 - saturation) * _LUMA)
    gamma, gain = np.exp(rng.uniform(-1, 1, 2) * (0.6, 0.4))
    curve = _LEVELS**gamma * gain * np.exp(rng.uniform(-0.07, 0.07, 3)) + rng.uniform(-0.06, 0.06)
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


def leap_light(image: Image, rng: np.random.Generator) -> Image:
    """The cow paper's contrast and brightness: the absolute value of gain x pixel + brightness, up to 255."""
    return cv2.convertScaleAbs(image, alpha=rng.uniform(-3, 3), beta=rng.uniform(-100, 100))
