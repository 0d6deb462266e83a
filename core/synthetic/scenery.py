"""A farm walkway to draw cows on."""

import cv2
import numpy as np

from core.pose.arrays import Floats, Image
from core.pose.networks import Size


def noise(rng: np.random.Generator, size: Size, grain: Size) -> Floats:
    """(height, width) smooth noise of about unit strength, with features of `grain` pixels."""
    coarse = rng.standard_normal((size[1] // grain[1] + 2, size[0] // grain[0] + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def draw_scene(rng: np.random.Generator, size: Size) -> Image:
    width, height = size
    y = np.linspace(0, 1, height, dtype=np.float32)[:, None]

    def texture(*grains: Size) -> Floats:
        return sum((noise(rng, size, grain) for grain in grains), np.zeros(1, np.float32))[..., None]

    def skyline(level: float, *bumps: tuple[int, float]) -> Floats:
        return np.asarray(level + sum(rise * noise(rng, (width, 1), (grain, 1)) for grain, rise in bumps))

    clouds = np.clip(0.25 + y[..., None] + 0.22 * texture((260, 60), (70, 30)), 0, 1)
    scene = (1 - clouds) * rng.uniform((95, 145, 200), (150, 180, 225)) + clouds * (236, 239, 242)
    horizon = rng.uniform(0.3, 0.4)
    green = rng.uniform((85, 120, 50), (135, 150, 80))
    layers = [
        (skyline(horizon - 0.07, (300, 0.03)), (128, 152, 150) + 3 * texture((40, 14))),
        (skyline(horizon - 0.025, (70, 0.018), (11, 0.006)), 0.52 * green + 7 * texture((16, 12), (4, 4))),
        (skyline(horizon + 0.03, (400, 0.006)), green + 6 * texture((120, 14), (14, 4), (2, 3))),
        (
            skyline(0.74, (60, 0.003)),
            rng.uniform(135, 170) + np.array([8, 0, -14]) + 5 * texture((90, 16), (9, 4), (2, 2)),
        ),
    ]
    for edge, colour in layers:
        scene = np.where((y > edge)[..., None], colour, scene)
    image = scene.clip(0, 255).astype(np.uint8)

    wood = rng.uniform(0.7, 1.25) * np.array([128, 104, 80])
    for level in (0.52, 0.6, 0.68):
        cv2.line(image, (0, int(level * height)), (width, int(level * height)), wood.tolist(), height // 90)
    for x in range(int(rng.integers(width // 8)), width, int(width * rng.uniform(0.13, 0.2))):
        cv2.line(image, (x, int(0.48 * height)), (x, int(0.735 * height)), (0.8 * wood).tolist(), height // 50)
    cv2.putText(image, "SYNTHETIC", (width - 125, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (40, 50, 70), 1, cv2.LINE_AA)
    return image
