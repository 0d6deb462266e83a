"""A synthetic cow's true trajectory, without pictures."""

import numpy as np

from core.pose.arrays import Floats
from core.pose.presets import load_skeleton
from core.synthetic.cow import Gait, joints

HEAD_PIXELS = 80.0


def trajectory(gait: Gait, times: Floats, rightwards: bool = True) -> Floats:
    """(frames, 17, 2) in pixels, in the order of the cow preset."""
    names = load_skeleton("cow").names
    body = np.array([[own[name] for name in names] for own in (joints(gait, time) for time in times.tolist())])
    x = body[..., 0] + 3 + gait.speed * times[:, None]
    return HEAD_PIXELS * np.stack([x if rightwards else 30 - x, 5 - body[..., 1]], axis=-1)
