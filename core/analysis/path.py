"""Where an animal is, seen from above, as one point without its tracking jitter."""

from dataclasses import dataclass

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import UnmeasurableError
from core.analysis.series import bridged, jitter, runs
from core.pose.anatomy import body_part
from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position
from core.pose.naming import name_words
from core.pose.skeleton import Skeleton

_LEAST_TOLERANCE = 0.03
"""In body lengths."""
_NOISE_MULTIPLE = 5.0
_PIECE_FRAMES = 3000
"""The simplification's cost grows faster than its length, so it is done in pieces."""


@dataclass(frozen=True, eq=False)
class BodyPath:
    xy: Floats
    """(frames, 2) in pixels; NaN where the animal is lost."""
    points: list[int]
    """The keypoints that it is from."""
    tolerance: float
    """Pixels within which a movement cannot be told from jitter."""


def body_path(track: CleanedTrajectory, skeleton: Skeleton, point: str = "") -> BodyPath:
    """Of one keypoint, or else of the middle between the head and the rest of the body."""
    known = has_position(track.xy)
    usual = 2 * known.sum(axis=0) >= max(int(known.any(axis=1).sum()), 1)
    points = [skeleton.position(point)] if point else [n for n in _trunk(skeleton) if usual[n]]
    if not points or not (whole := known[:, points].all(axis=1)).any():
        raise UnmeasurableError("The animal is never seen whole with enough confidence.")
    head = np.isin(points, body_part(skeleton, "head"))
    weights = np.where(head, 1 / max(int(head.sum()), 1), 1 / max(int((~head).sum()), 1))
    weights /= weights.sum()
    xy, times = track.xy[:, points], track.raw.times
    centre = np.einsum("fkc,k->fc", xy, weights)
    # Where points are missing, the others each say where the centre was last time, so that it does not jump.
    guesses = xy + bridged((centre[:, None] - xy).reshape(len(xy), -1), times).reshape(xy.shape)
    some = ~whole & known[:, points].any(axis=1)
    centre[some] = np.nanmean(guesses[some], axis=1)
    raw = np.einsum("fkc,k->fc", track.kept_xy[:, points], weights)
    tolerance = max(_LEAST_TOLERANCE * track.raw.body_length, _NOISE_MULTIPLE * jitter(raw), 0.5)
    return BodyPath(_simplified(centre, times, tolerance), points, tolerance)


def _trunk(skeleton: Skeleton) -> list[int]:
    """A tail swings while the animal stays, so only its base counts."""
    tails = [n for n, name in enumerate(skeleton.names) if any(word.startswith("tail") for word in name_words(name))]
    base = next((n for n in tails if any(word in skeleton.names[n].casefold() for word in ("base", "root"))), None)
    return [n for n in range(len(skeleton)) if n not in tails or n == (tails[0] if base is None else base)]


def _simplified(xy: Floats, times: Floats, tolerance: float) -> Floats:
    """The straight, steady pieces that stay within `tolerance` of the path at every moment.

    This is Douglas and Peucker's method with time as a coordinate, so stops and turning points are kept.
    """
    known = has_position(xy)
    knots: Mask = np.zeros(len(xy), np.bool_)
    knots[::_PIECE_FRAMES] = knots[(runs(known) - (0, 1)).ravel()] = True
    knots &= known
    result, open_ = xy.copy(), np.flatnonzero(known)
    while len(open_):
        at = np.flatnonzero(knots)
        result[open_] = bridged(xy[at], times[at], times[open_])
        miss = np.hypot(*(result[open_] - xy[open_]).T)
        _, starts, piece = np.unique(at.searchsorted(open_, "right"), return_index=True, return_inverse=True)
        worst = np.maximum.reduceat(miss, starts)[piece]
        knots[open_[(miss == worst) & (worst > tolerance)]] = True
        open_ = open_[worst > tolerance]
    return result
