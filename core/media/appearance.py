"""What a scene looks like, in a few numbers from which no picture can be made."""

import numpy as np

from core.media.opening import Media
from core.pose.arrays import Floats, Image

_SIZE, _BANDS = (128, 96), 3
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_WEIGHTS = np.array([0.015, 0.028, 0.028, 3, 3])
"""Of lightness, the two axes of colour, and upright and level edges."""
LENGTH = _BANDS * len(_QUANTILES) * len(_WEIGHTS)
_VIDEO_FRAMES, _STILLS = 5, 32


def appearances(media: Media) -> Floats:
    """(pictures, LENGTH), of a few pictures that are quick to read."""
    with media.open() as reader:
        frames = reader.cheap_frames() or range(1)
        count = min(len(frames), _VIDEO_FRAMES if media.info.consecutive else _STILLS)
        return np.array(
            [appearance(reader.read(frames[(2 * n + 1) * len(frames) // (2 * count)])) for n in range(count)]
        )


def appearance(image: Image) -> Floats:
    """How light, colour and edges are spread in the picture's top, middle and bottom, wherever the animal stands."""
    import cv2  # commands that read no pictures start quickly without it

    small = cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    contrast = lab[..., 0] / (lab[..., 0].std() + 2)
    edges = [np.sqrt(np.abs(cv2.Sobel(contrast, -1, *way)) / 8) for way in ((1, 0), (0, 1))]
    bands = (np.dstack([lab, *edges]) * _WEIGHTS).reshape(_BANDS, -1, len(_WEIGHTS))
    return np.quantile(bands, _QUANTILES, axis=1).ravel()


def distance(own: Floats, others: Floats) -> float:
    """From a video's typical picture to the nearest of the others. A title card or two do not count."""
    squared = np.square(own).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * own @ others.T
    return float(np.sqrt(np.quantile(squared.min(axis=1).clip(min=0), 0.5, method="lower") / LENGTH))
