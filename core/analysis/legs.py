"""Whether a trajectory shows a quadruped from the side, and which of its parts can be trusted."""

from collections.abc import Mapping

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.cycles import GaitCycles
from core.analysis.metrics import UnmeasurableError
from core.analysis.quadruped import Quadruped
from core.analysis.series import distances, runs, spread

NOT_AN_ANIMAL = (
    "The points do not move like an animal that is seen from the side. Review them, or train a better model."
)
HOOVES_UNSEEN = "The hooves are seldom or never seen with enough confidence."
HOOF_UNSEEN = "is seldom seen with enough confidence"
HOOF_SWAPPED = "changes places with the other side's hoof"
_LEAST_SEEN = 0.25
"""Of the frames with the animal. A far hoof is often behind a near one."""
# These are in body lengths. Real cows and horses stay within half of each limit.
_BONE_SPREAD, _HEIGHT_SPREAD, _BACK_SPREAD = 0.06, 0.18, 0.15
_LEAST_DEPTH = 0.05
"""A hoof is this far below the back."""
_LEAST_APART = 0.06
"""A left and a right hoof are further apart than this for a quarter of the time or more."""
_HEAD_LENGTHS, _HEAD_SPREAD = (0.04, 0.6), 0.25
"""The head's length, and its spread as a share of that."""
_LEAST_IN_STEP = 0.4
"""Of a leg's cycles, the share that are as long as those of the others."""
_SWAP_LENGTH, _SWAP_SECONDS = 0.12, 0.25
"""In a swap, one hoof goes back by this many body lengths within this time, while its partner goes forward as far."""
_SPOILED_SECONDS = 8
"""Swaps that are seen have others around them, made unseen where the two legs cross."""


def swapped_hooves(track: CleanedTrajectory, body: Quadruped) -> list[int]:
    """The pairs that change places too often to be measured. On steady ground, no hoof steps back in a walk."""
    lag, swapped = max(round(_SWAP_SECONDS * track.time_scale / track.raw.period), 1), list[int]()
    for pair in body.hooves:
        moves = (track.xy[lag:, pair, 0] - track.xy[:-lag, pair, 0]) / track.raw.body_length
        swaps = runs((moves.min(axis=1) < -_SWAP_LENGTH) & (moves.max(axis=1) > _SWAP_LENGTH))
        if len(swaps) * _SPOILED_SECONDS > np.isfinite(moves).all(axis=1).sum() * track.raw.period:
            swapped += pair
    return swapped


def faulty_hooves(track: CleanedTrajectory, body: Quadruped, cycles: Mapping[int, GaitCycles]) -> dict[int, str]:
    """By position in the skeleton, what is wrong with each. Raises where the poses as a whole are nonsense."""
    seen = track.kept[track.kept.any(axis=1)].mean(axis=0)
    unseen = {hoof: HOOF_UNSEEN for hoof in body.feet if seen[hoof] < _LEAST_SEEN}
    if len(body.feet) - len(unseen) < 2:
        raise UnmeasurableError(HOOVES_UNSEEN)
    wrong = {hoof: "does not move like a hoof" for hoof in body.feet if not _plausible(track, body, hoof)}
    for pair in body.hooves:
        apart = distances(track.xy, *pair)
        if len(apart) and np.percentile(apart, 75) < _LEAST_APART * track.raw.body_length:
            wrong |= dict.fromkeys(pair, "lies on the other side's hoof")
    if (every := GaitCycles.joined(cycles[hoof] for hoof in body.feet if hoof not in unseen | wrong)).enough:
        astray = (hoof for hoof, own in cycles.items() if own.enough and own.share_near(every.period) < _LEAST_IN_STEP)
        wrong = dict.fromkeys(astray, "is out of step with the others") | wrong
    if len(wrong.keys() - unseen.keys()) > 1 or len(body.feet) - len(wrong | unseen) < 2:
        raise UnmeasurableError(NOT_AN_ANIMAL)
    return wrong | unseen


def head_length(track: CleanedTrajectory, body: Quadruped) -> float:
    """In pixels; 0 where the head is not seen, or is not the size of a head."""
    if not (body.head and len(lengths := distances(track.xy, *body.head))):
        return 0.0
    usual, (least, most) = float(np.median(lengths)), _HEAD_LENGTHS
    sound = least < usual / track.raw.body_length < most and spread(lengths) < _HEAD_SPREAD * usual
    return usual if sound else 0.0


def back_line(track: CleanedTrajectory, body: Quadruped) -> tuple[int, int, int] | None:
    """The ends of the back and the point midway between them, where three are seen and keep their distances."""
    lengths = {(a, b): own for a in body.back for b in body.back if a != b and len(own := distances(track.xy, a, b))}
    usual = {pair: float(np.median(own)) for pair, own in lengths.items()}
    first, last = max(usual, key=usual.__getitem__, default=(0, 0))
    if not (inner := [point for point in body.back if (first, point) in usual and (point, last) in usual]):
        return None
    middle = min(inner, key=lambda point: abs(usual[first, point] - usual[point, last]))
    limit = _BACK_SPREAD * track.raw.body_length
    steady = all(spread(lengths[middle, end]) < limit and usual[middle, end] > limit / 3 for end in (first, last))
    return (first, middle, last) if steady else None


def _plausible(track: CleanedTrajectory, body: Quadruped, hoof: int) -> bool:
    """It stays at the end of its leg and below the back. Judged before smoothing, which makes any noise look calm."""
    xy, size = track.kept_xy, track.raw.body_length
    for joint in (a + b - hoof for a, b in body.bones if hoof in (a, b)):
        if spread(distances(xy, hoof, joint)) > _BONE_SPREAD * size:
            return False
    depths = xy[:, hoof, 1] - np.fmin.reduce(xy[:, body.back, 1], axis=1, initial=np.nan)
    if not len(depths := depths[np.isfinite(depths)]):
        return True
    below = body.from_above or np.percentile(depths, 20) > _LEAST_DEPTH * size
    return bool(below and spread(depths) < _HEIGHT_SPREAD * size)
