"""Scoring each frame of a video for how much is probably wrong in it, with the reason."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from core.media.source import MediaInfo
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import diameter, has_position
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.skeleton import Skeleton
from core.review.motion import find_jumps, find_swaps, runs, unswapped
from core.review.shape import Shape

CLEAR = 0.5
"""One finding of this weight flags a frame. Its score, the sum of all, is roughly its number of wrong points."""
_LOST_FRAMES = 30
"""A longer run without an animal is taken to be empty."""
_SURE, _FAR = 0.9, 4
"""A label is doubted where the model is this sure, and this many PCK thresholds away."""
_DOUBLED = 0.002
"""In animal sizes."""


@dataclass(frozen=True, eq=False)
class _Sign:
    """One kind of evidence: a weight for each frame and each of some things, such as points or pairs."""

    weights: Floats
    explain: Callable[[int, int], tuple[str, int | None]]
    """From a frame and a thing, the reason and the keypoint to look at."""


class Flags:
    def __init__(self, signs: list[_Sign], frames: int) -> None:
        self._signs = [sign for sign in signs if sign.weights.size]
        self.scores: Floats = sum((sign.weights.sum(axis=1) for sign in self._signs), np.zeros(frames, np.float32))
        self.flagged: Mask = np.zeros(frames, np.bool_)
        for sign in self._signs:
            self.flagged |= sign.weights.max(axis=1) >= CLEAR

    def reason(self, frame: int) -> tuple[str, int | None]:
        """The strongest evidence in words, and the keypoint to look at."""
        sign = max(self._signs, key=lambda sign: sign.weights[frame].max())
        return sign.explain(frame, int(sign.weights[frame].argmax()))


def flag_predictions(predictions: Predictions, done: Mask, info: MediaInfo, skeleton: Skeleton, shape: Shape) -> Flags:
    """`predictions` has a row for every frame, and `done` says which the model has seen."""
    xy, confidence, found = predictions.xy[:, 0], predictions.confidence[:, 0], predictions.found[:, 0]
    lost = done & ~found
    for run in runs(lost) if info.consecutive else ():
        between = run.start > 0 and run.stop < len(found) and found[run.start - 1] and found[run.stop]
        lost[run.start : run.stop] = between and len(run) <= _LOST_FRAMES

    def unsure(frame: int, point: int) -> tuple[str, int]:
        sure = confidence[frame, point]
        return f"{'Low confidence in' if sure < 0.9 else 'Least sure of'} {skeleton.names[point]} ({sure:.0%})", point

    signs = [
        _Sign(np.where(has_position(xy), 1 - confidence, 0), unsure),
        _Sign(2.0 * lost[:, None], lambda *_: ("No animal found", None)),
        _Sign(0.1 * predictions.others[:, None], lambda *_: ("Another animal is in view", None)),
    ]
    return Flags([*signs, *_in_frame(xy, info, skeleton, shape, ""), *_in_time(xy, info, skeleton, "")], len(xy))


def flag_labels(
    labels: Mapping[int, FrameLabels],
    predictions: Predictions | None,
    info: MediaInfo,
    skeleton: Skeleton,
    shape: Shape,
    tolerance: float,
) -> Flags:
    """Labels that are probably wrong. `tolerance` is the PCK threshold in pixels."""
    frames = max(labels, default=-1) + 1
    animals = max((len(found.poses) for found in labels.values()), default=0)
    xy = np.full((animals, frames, len(skeleton), 2), np.nan, np.float32)
    alone = np.zeros(frames, np.bool_)
    for frame, found in labels.items():
        alone[frame] = len(found.poses) == 1
        for animal, pose in enumerate(found.poses):
            xy[animal, frame] = pose.only(pose.trained)
    # Labels do not say which animal is which, so motion and the model are consulted only where there is one.
    signs = [sign for poses in xy for sign in _in_frame(poses, info, skeleton, shape, "Label: ")]
    if animals:
        single = np.where(alone[:, None, None], xy[0], np.nan)
        signs += [_doubled(single, skeleton), *_in_time(single, info, skeleton, "Label: ")]
        if predictions:
            far = np.linalg.norm(predictions.xy[:frames, 0] - single, axis=-1) > _FAR * tolerance
            doubted = far & (predictions.confidence[:frames, 0] > _SURE) & ~predictions.others[:frames, None]
            signs.append(
                _Sign(doubted * 1.0, lambda _, n: (f"Label: the model is sure {skeleton.names[n]} is elsewhere", n))
            )
    return Flags([_Sign(np.where(sign.weights >= CLEAR, sign.weights, 0), sign.explain) for sign in signs], frames)


def _in_frame(xy: Floats, info: MediaInfo, skeleton: Skeleton, shape: Shape, prefix: str) -> list[_Sign]:
    strain, names = shape.strain(xy, one_animal=info.consecutive), skeleton.names
    worst: Ints = np.abs(strain).argmax(axis=1) if shape.links else np.zeros(len(xy), int)

    def length(frame: int, _: int) -> tuple[str, int]:
        (a, b), word = shape.links[worst[frame]], "long" if strain[frame, worst[frame]] > 0 else "short"
        return f"{prefix}{names[a]} to {names[b]} is unusually {word}", a

    # A length counts for a little as it nears the limit, and for a whole point well past it.
    weight = np.interp(np.abs(strain).max(axis=1, initial=0), (0.4, 1, 2), (0, CLEAR, 1))
    return [_Sign(weight[:, None], length), _swapped(shape.mirrored(xy) > 0, list(shape.sides), skeleton, prefix)]


def _in_time(xy: Floats, info: MediaInfo, skeleton: Skeleton, prefix: str) -> list[_Sign]:
    size, pairs = _size(xy), skeleton.columns(skeleton.pairs)
    if not info.consecutive or not size > 0:
        return []
    if info.breaks:  # nothing moves smoothly from one shot into the next
        xy = xy.copy()
        xy[[frame + side for frame in info.breaks for side in (-1, 0) if frame < len(xy)]] = np.nan
    swaps = find_swaps(xy, pairs, size)
    jumps = find_jumps(unswapped(xy, pairs, swaps), size)
    jumped = _Sign(jumps * 1.0, lambda _, point: (f"{prefix}{skeleton.names[point]} jumps", point))
    return [_swapped(swaps, pairs, skeleton, prefix), jumped]


def _swapped(swaps: Mask, pairs: list[tuple[int, int]], skeleton: Skeleton, prefix: str) -> _Sign:
    def explain(_: int, pair: int) -> tuple[str, int]:
        left, right = pairs[pair]
        return f"{prefix}{skeleton.names[left]} and {skeleton.names[right]} look swapped", left

    return _Sign(2.0 * swaps, explain)


def _doubled(xy: Floats, skeleton: Skeleton) -> _Sign:
    """Two points on one spot. A pair may really coincide, seen from the side."""
    pairs = {frozenset(pair) for pair in skeleton.columns(skeleton.pairs)}
    links = [(a, b) for b in range(len(skeleton)) for a in range(b) if frozenset((a, b)) not in pairs]
    first, second = np.array(links, int).reshape(-1, 2).T
    rows = np.flatnonzero(has_position(xy).any(axis=1))
    close = np.linalg.norm(xy[rows][:, first] - xy[rows][:, second], axis=-1) < _DOUBLED * _size(xy)
    weights, which = np.zeros((len(xy), 1)), {}
    for row, link in np.argwhere(close).tolist():
        weights[rows[row]], which[rows[row]] = 1, links[link]

    def explain(frame: int, _: int) -> tuple[str, int]:
        a, b = which[frame]
        return f"Label: {skeleton.names[a]} and {skeleton.names[b]} are on one spot", a

    return _Sign(weights, explain)


def _size(xy: Floats) -> float:
    whole = xy[2 * has_position(xy).sum(axis=1) > xy.shape[1]]
    return float(np.median([diameter(pose) for pose in whole[:: len(whole) // 30 + 1]])) if len(whole) else np.nan
