"""Near and far instead of left and right.

From the side, a leg shows whether it is near or far; whether that is left or right depends on the way
the animal faces. Networks are slow to learn this twist, so they are spared it: for an animal that faces
one way, left and right are exchanged in the targets, and exchanged back in the answer.
"""

from collections.abc import Sequence

import numpy as np

from core.pose.arrays import Floats, Ints
from core.pose.geometry import diameter, has_position
from core.pose.models import PreprocessConfig

_SIDE_ON = 0.6
"""How well a pose's x coordinates must follow the body axis for its direction to be clear."""
_MOSTLY = 0.95


def body_axis(poses: Sequence[Floats], mirror_order: Sequence[int], always: bool = False) -> tuple[float, ...] | None:
    """Each keypoint's usual place along the body; None unless nearly every animal is seen side-on, or `always`."""
    whole = [xy for xy in poses if 2 * has_position(xy).sum() > len(xy) and diameter(xy) > 0]
    if not whole:
        return None
    x = np.nan_to_num([(xy[:, 0] - np.nanmean(xy[:, 0])) / diameter(xy) for xy in whole])
    x = x + x[:, list(mirror_order)]
    axis = np.linalg.eigh(x.T @ x).eigenvectors[:, -1]
    axis *= np.sign(axis[np.abs(axis).argmax()])
    clear = [abs(_agreement(xy, axis, np.ones(len(xy)))) > _SIDE_ON for xy in whole]
    return tuple(axis.round(4).tolist()) if always or np.mean(clear) >= _MOSTLY else None


def heading(xy: Floats, config: PreprocessConfig, weights: Floats | None = None) -> int:
    """1 or -1 for the two directions; 0 where too few points tell. Always 1 without a body axis."""
    if config.body_axis is None:
        return 1
    return int(np.sign(_agreement(xy, np.array(config.body_axis), np.ones(len(xy)) if weights is None else weights)))


def keypoint_order(config: PreprocessConfig, exchange: bool) -> Ints | slice:
    return np.array(config.mirror_order) if exchange and config.mirror_order else slice(None)


def _agreement(xy: Floats, axis: Floats, weights: Floats) -> float:
    """The weighted correlation of x with the body axis."""
    known = has_position(xy)
    if known.sum() < 2 or not weights[known].sum() > 0:
        return 0
    pairs, shares = np.array([xy[known, 0], axis[known]]), weights[known] / weights[known].sum()
    pairs -= (pairs @ shares)[:, None]
    (across, shared), (_, along) = (pairs * shares @ pairs.T).tolist()
    return float(shared / np.sqrt(across * along)) if across * along > 1e-9 else 0
