"""Keeping legs whole: a leg's joints stay together, and left and right keep their names through a crossing.

A network answers for each keypoint on its own. So it may exchange a left and a right point, or put both on one leg.
Inside this module, points are complex numbers in animal sizes, and a pair of limbs is (frames, side, joints).
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.learning.inference.limb_filling import filled_in_stills, filled_in_video, filled_middles
from core.learning.inference.limb_sides import exchanged_in_stills, exchanged_in_video
from core.pose.anatomy import Limb
from core.pose.arrays import Floats, Mask, Points

GUESSED = 0.4
"""The most confidence of a point that is not where the network saw one. It is shown as doubtful."""
_ONE_SPOT = 0.05
_NUDGE = 0.018
"""A point on its partner's spot may really be there, so it stays unless it would move further than this."""
_UNSURE, _ASTRAY = 0.38, 0.08
"""Any other point is moved only if it has less than this confidence, and is this far from its path."""
_CLEAR = 4
"""In a still, the evidence by which one naming of whole legs must beat the opposite one."""
_EVIDENCE = 0.3
"""Its weight on video. It is low since a network's mistakes run through several frames."""
_GUESS_TRUST = 0.5
_MIDDLE_HOLD, _DOUBLED_HOLD, _UNSURE_HOLD, _STILL_HOLD = 0.075, 0.03, 0.3, 0.1
FEWEST_FRAMES = 5
"""In fewer, motion tells nothing."""
_JERKY = 0.33
"""Motion would mislead if the acceleration of left against right is over this share of their usual distance.
That is so where a stride takes under about seven frames. Flips are jerky too, so the calmest third of frames tell."""

_Mending = Callable[[Points, Floats], tuple[Points, Floats]]


def whole_in_stills(xy: Floats, confidence: Floats, sizes: Floats, limbs: Sequence[Limb]) -> tuple[Floats, Floats]:
    """New positions (poses, keypoints, 2) and confidences, for unrelated poses of animals of these sizes."""
    return _each_limb(xy, confidence, xy @ (1, 1j) / sizes[:, None], sizes[:, None, None], limbs, _mended_in_stills)


def whole_in_video(xy: Floats, confidence: Floats, size: float, limbs: Sequence[Limb]) -> tuple[Floats, Floats]:
    """The same for one animal in `FEWEST_FRAMES` or more in a row."""
    trunk = np.delete(xy, [point for limb in limbs for pair in limb for point in pair], axis=1)
    # Legs are followed against the body, so that a shaking camera does not count as their motion.
    steps = np.median(np.diff(trunk if trunk.shape[1] >= 3 else xy, axis=0, prepend=0), axis=1, keepdims=True)
    return _each_limb(xy, confidence, (xy - steps.cumsum(axis=0)) @ (1, 1j) / size, size, limbs, _mended_in_video)


def _each_limb(
    xy: Floats, confidence: Floats, points: Points, size: Floats | float, limbs: Sequence[Limb], mend: _Mending
) -> tuple[Floats, Floats]:
    xy, confidence = xy.copy(), confidence.copy()
    for columns in map(np.transpose, limbs):
        seen = points[:, columns]
        mended, confidence[:, columns] = mend(seen, confidence[:, columns])
        moved = (mended - seen) * size
        xy[:, columns] += np.stack([moved.real, moved.imag], axis=-1)
    return xy, confidence


def _mended_in_stills(points: Points, confidence: Floats) -> tuple[Points, Floats]:
    lost = _lost(points, confidence)
    evidence = _evidence(confidence, lost)
    exchanged = exchanged_in_stills(points, evidence)
    named, sure, lost = _exchanged(exchanged, points, confidence, lost)
    mended, sure = _moved(named, sure, filled_in_stills(named, lost, _STILL_HOLD * _firmness(sure)), _ASTRAY)
    # Bones cannot tell apart two points that stay on one spot, but the network may have.
    kept = (lost & (mended == named)).any(axis=1, keepdims=True)
    mended, sure = np.where(kept, points, mended), np.where(kept, confidence, sure)
    # A whole leg under the wrong name is worse than a broken one, so where the name is a toss-up, it is only doubted.
    clear = (np.where(exchanged, -evidence, evidence).sum(axis=1) > _CLEAR)[:, None, None]
    doubted = np.where(mended == points, confidence, confidence.clip(max=GUESSED))
    return np.where(clear, mended, points), np.where(clear, sure, doubted)


def _mended_in_video(points: Points, confidence: Floats) -> tuple[Points, Floats]:
    between = points[:, 0] - points[:, 1]
    if np.percentile(np.abs(np.diff(between, 2, axis=0)), 33) > _JERKY * np.percentile(np.abs(between), 75):
        return _mended_in_stills(points, confidence)
    lost = _lost(points, confidence)
    # Where both lie on one leg, the other leg is first taken to be opposite, across their usual middle.
    doubled, middles = lost.any(axis=1), points.mean(axis=1)
    shift = filled_middles(middles, doubled, _MIDDLE_HOLD * _firmness(confidence.min(axis=1))) - middles
    guess, trust = points + 2 * lost * shift[:, None], np.where(doubled, _GUESS_TRUST, 1)
    exchanged = exchanged_in_video(guess, _EVIDENCE * _evidence(confidence, lost), trust)
    points, confidence, lost = _exchanged(exchanged, points, confidence, lost)
    holds = np.where(lost, _DOUBLED_HOLD, _UNSURE_HOLD) * _firmness(confidence)
    filled = filled_in_video(points, lost | (confidence < _UNSURE), holds)
    return _moved(points, confidence, filled, np.where(lost, _NUDGE, _ASTRAY))


def _lost(points: Points, confidence: Floats) -> Mask:
    """Of a left and a right point on one spot, the less sure."""
    left_is_weaker = confidence[:, 0] < confidence[:, 1]
    return np.stack([left_is_weaker, ~left_is_weaker], axis=1) & (np.abs(points - points[:, ::-1]) < _ONE_SPOT)


def _evidence(confidence: Floats, lost: Mask) -> Floats:
    """(frames, joints): for the network's naming. It is never 0, so a tie changes nothing."""
    sure = np.log(1.01 / (1.01 - confidence))
    return np.asarray(np.where(lost, -sure, sure).sum(axis=1) + 0.01)


def _exchanged(joints: Mask, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
    return [np.where(joints[:, None], own[:, ::-1], own) for own in arrays]


def _firmness(confidence: Floats) -> Floats:
    """About the odds that a point is right."""
    return (confidence / (1.02 - confidence) + 0.01) ** 1.3


def _moved(points: Points, confidence: Floats, filled: Points, least: Floats | float) -> tuple[Points, Floats]:
    """Only what would move by more than `least`. The further it goes, the more confidence it loses."""
    distance = np.abs(filled - points)
    moves = distance > least
    most = np.interp(distance * moves, (0, _ONE_SPOT), (1, GUESSED))
    return np.where(moves, filled, points), np.minimum(confidence, most)
