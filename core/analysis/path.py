"""Where an animal is, seen from above, as one point without its tracking jitter."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import UnmeasurableError
from core.analysis.series import bridged, distances, jitter, runs, spread
from core.pose.anatomy import body_part
from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position
from core.pose.naming import name_words
from core.pose.skeleton import Skeleton, name_key

_LEAST_TOLERANCE = 0.03
"""In body lengths."""
_NOISE_MULTIPLE = 5.0
_PIECE_FRAMES = 3000
"""The simplification's cost grows faster than its length, so it is done in pieces."""
_SHAPE_SPREAD, _SHAPE_SAMPLES = 0.15, 500
"""In body lengths: how much the distances between the body's points usually vary, at most."""
_JUMP_LENGTHS, _JUMP_SPEED, _JUMP_SHARE = 1.0, 20.0, 0.05
"""A step of more body lengths and more of them a second is a jump. Jumps may be this share of the distance."""
_REAR_ENDS = ("tti", "anus", "anogenital", "rump")
"""TTI is the tail-torso interface, as SLEAP's mouse skeletons call it."""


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
    points = [skeleton.position(point)] if point else [n for n in trunk(skeleton) if usual[n]]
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


def trunk(skeleton: Skeleton) -> list[int]:
    """A tail swings while the animal stays, so only its base counts."""
    tails, base = _tail(skeleton), tail_base(skeleton)
    return [n for n in range(len(skeleton)) if n not in tails or n == base] or tails


def tail_base(skeleton: Skeleton) -> int | None:
    """Where the body ends, as far as the names tell."""
    keys, tails = [name_key(name) for name in skeleton.names], _tail(skeleton)
    bases = [n for n in tails if any(word in keys[n] for word in ("base", "root", "start", "head"))]
    ends = [keys.index(name) for name in _REAR_ENDS if name in keys]
    inner = [n for n in tails if not any(word in keys[n] for word in ("tip", "end"))]
    abdomens = [n for n in _as_added(skeleton) if keys[n].startswith("abdomen")]
    return next(iter([*bases, *ends, *inner, *reversed(abdomens)]), None)


def _tail(skeleton: Skeleton) -> list[int]:
    return [n for n in _as_added(skeleton) if any(word.startswith("tail") for word in name_words(skeleton.names[n]))]


def _as_added(skeleton: Skeleton) -> list[int]:
    """Reordering the keypoints must not change which of a tail's is taken for its base."""
    return [skeleton.column[id_] for id_ in skeleton.stored_ids if id_ in skeleton.column]


def step_lengths(xy: Floats) -> Floats:
    """From each frame to the next; 0 where either has no position."""
    return np.nan_to_num(np.linalg.norm(np.diff(xy, axis=0, append=xy[-1:]), axis=1))


def check_shape(track: CleanedTrajectory) -> None:
    """Raises for points that a model scatters at random, or puts all in one place. A lone point cannot be judged."""
    several = np.flatnonzero(track.kept.sum(axis=1) > 1)
    xy = track.kept_xy[several[:: len(several) // _SHAPE_SAMPLES + 1]]
    lengths = [own for pair in combinations(range(xy.shape[1]), 2) if len(own := distances(xy, *pair))]
    if lengths and not np.median([spread(own) for own in lengths]) < _SHAPE_SPREAD * track.raw.body_length:
        raise UnmeasurableError("The points do not keep an animal's shape. Review them, or train a better model.")


def jumps(track: CleanedTrajectory, path: BodyPath, span: range) -> list[int]:
    """The frames on which the whole animal leaps, as to a reflection or another animal; none if they hardly count."""
    frames = np.flatnonzero(track.kept[span.start : span.stop, path.points].any(axis=1)) + span.start
    steps = np.fmin.reduce(np.linalg.norm(np.diff(track.kept_xy[frames][:, path.points], axis=0), axis=2), axis=1)
    limit = track.raw.body_length * np.maximum(_JUMP_LENGTHS, _JUMP_SPEED * np.diff(track.raw.times[frames]))
    leaps, distance = (steps > limit) & (limit > 0), step_lengths(path.xy[span.start : span.stop]).sum()
    return frames[1:][leaps].tolist() if steps[leaps].sum() > _JUMP_SHARE * distance else []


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
