"""Faults that show in time: left and right changing places, and points that jump.

Trajectories are (frames, keypoints, 2), with NaN for no position. `size` is the animal's, in the same pixels.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position

_SWITCH_COST, _SWAPPED_COST = 0.14, 0.012
"""In animal sizes: of each start or end of a swap, and of each frame in one."""
_SNAP = 0.03
"""Models and people keep crossing legs about this far apart until they snap past, so it is taken off."""
SWAP_FRAMES = 512
"""Long videos are worked on in pieces side by side. A swap that fills most of one is taken for the truth."""
_SMOOTHER = 4
"""An exchange is clear if mending it cuts the acceleration by this factor."""
_APART = 0.04
"""In animal sizes: points that are nearer have met, and cannot be seen to change places."""
_SLIP = 0.4
"""A pair that closes to this share of its distance, and opens again the same way, has not crossed."""
_LONGEST_GAP = 15
_JUMP = 0.08
_RETURN = 1.0
"""How far a jump may miss its way back, in its own lengths."""
_REACH = 3
"""The longest jump that is found, in frames."""


def find_swaps(xy: Floats, pairs: Sequence[tuple[int, int]], size: float) -> Mask:
    """(frames, pairs): where exchanging a pair makes its motion smooth again.

    Legs that really cross do so at an even speed; a swap turns the line between them around at once.
    """
    if len(xy) < 3 or not pairs:
        return np.zeros((len(xy), len(pairs)), np.bool_)
    left, right = np.array(pairs).T
    between = _without_slips(((xy[:, left] - xy[:, right]) @ np.array([1, 1j], np.complex64)) / size)
    length, apart = min(len(xy), SWAP_FRAMES), np.abs(between)
    padded = np.pad(
        between * (1 - _SNAP / apart.clip(min=_SNAP)), ((0, -len(xy) % length), (0, 0)), constant_values=np.nan
    )
    chunks = padded.reshape(-1, length, len(pairs)).transpose(1, 0, 2).reshape(length, -1)
    swapped = _smoothest(chunks).reshape(length, -1, len(pairs)).transpose(1, 0, 2).reshape(-1, len(pairs))
    return np.asarray(_evident(between, swapped[: len(xy)]) & np.isfinite(between))


def unswapped(xy: Floats, pairs: Sequence[tuple[int, int]], swaps: Mask) -> Floats:
    result = xy.copy()
    for (left, right), frames in zip(pairs, swaps.T, strict=True):
        result[frames, left], result[frames, right] = xy[frames, right], xy[frames, left]
    return result


def find_jumps(xy: Floats, size: float) -> Mask:
    """(frames, keypoints): points that leave their path for a few frames. Undo any swaps first.

    A jump is two sudden steps, out and back. A leg that starts or stops only changes its speed.
    """
    jumps = np.zeros(xy.shape[:2], np.bool_)
    if len(xy) <= _REACH + 2:
        return jumps
    steps = np.diff(xy, axis=0)
    windows = sliding_window_view(np.pad(steps, ((2, 2), (0, 0), (0, 0)), "reflect"), 5, axis=0)
    sudden = (steps - np.partition(windows, 2, axis=-1)[..., 2]) @ np.array([1, 1j], np.complex64) / size
    for length in range(1, _REACH + 1):
        out, back = sudden[:-length], sudden[length:]
        far = np.minimum(np.abs(out), np.abs(back))
        starts = (far > _JUMP) & (np.abs(out + back) < _RETURN * far)
        for frame in range(1, length + 1):
            jumps[frame : frame + len(starts)] |= starts
    return jumps


def find_gaps(xy: Floats) -> Mask:
    """(frames, keypoints): points that have no position for a short while, and one before and after."""
    known, frames = has_position(xy), np.arange(len(xy))[:, None]
    before = np.maximum.accumulate(np.where(known, frames, -_LONGEST_GAP - 2))
    after = np.minimum.accumulate(np.where(known, frames, len(xy) + _LONGEST_GAP + 1)[::-1])[::-1]
    return np.asarray(~known & (after - before <= _LONGEST_GAP + 1))


def runs(frames: Mask) -> list[range]:
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def _without_slips(between: Floats) -> Floats:
    """Bridge the frames in which one point slips onto the other and back. They would pass for legs that cross."""
    result = between.copy()
    for length in range(1, min(_REACH, len(between) - 2) + 1):
        windows = sliding_window_view(between, length + 2, axis=0)
        before, inside, after = windows[..., 0], np.abs(windows[..., 1:-1]).max(axis=-1), windows[..., -1]
        slips = ((before * after.conj()).real > 0) & (inside < _SLIP * np.minimum(np.abs(before), np.abs(after)))
        for frame in range(1, length + 1):
            result[frame : frame + len(slips)][slips] = (before + (after - before) * frame / (length + 1))[slips]
    return result


def _evident(between: Floats, swapped: Mask) -> Mask:
    """Keep a swap only from a clear exchange of places up to where the pair meets.

    A weak model's legs stick together and then snap past each other. Calling all that follows a swap can make that a
    little smoother, though the points are right. And where legs meet, a model often finds the right ones again.
    """
    frames, pairs = np.nonzero(swapped[1:] != swapped[:-1])  # the last frame before each change
    mended = np.where(swapped, -between, between)
    around = np.pad(mended, ((1, 1), (0, 0)), constant_values=np.nan)[frames[:, None] + np.arange(4), pairs[:, None]]
    smooth, rough = (np.nansum(np.abs(np.diff(around * way, 2)), axis=1) for way in (1, (1, 1, -1, -1)))
    clear = (rough > _SMOOTHER * smooth) & (np.abs(around[:, 1:3]).min(axis=1) > _APART)
    starts = np.ones(swapped.shape, np.bool_)
    starts[1:] = (swapped[1:] != swapped[:-1]) | ((mended[1:] * mended[:-1].conj()).real < _APART**2)
    piece = np.cumsum(starts.T).reshape(starts.T.shape).T
    return np.isin(piece, piece[frames + ~swapped[frames, pairs], pairs][clear])


def _smoothest(between: Floats) -> Mask:
    """Viterbi's search over whether each frame is swapped, for the least acceleration. (frames, series)."""
    sign = np.array([1, -1], np.float32)
    before, middle, after = (
        sign.reshape(shape) * part[:, None, None, None]
        for shape, part in (((2, 1, 1, 1), between[:-2]), ((2, 1, 1), between[1:-1]), ((2, 1), between[2:]))
    )
    swapped, switch = np.array([[0], [_SWAPPED_COST]], np.float32), _SWITCH_COST * (1 - np.eye(2, dtype=np.float32))
    costs = np.nan_to_num(np.abs(before - 2 * middle + after)) + switch[..., None] + swapped
    total = np.zeros_like(costs[0, 0]) + switch[..., None] + swapped + swapped[:, None]
    choices = np.zeros((len(costs), *total.shape), np.intp)
    for frame, cost in enumerate(costs):
        ways = total[:, :, None] + cost
        choices[frame], total = ways[1] < ways[0], ways.min(axis=0)
    series, states = np.arange(between.shape[1]), np.zeros(between.shape, np.intp)
    states[-2], states[-1] = np.divmod(total.reshape(4, -1).argmin(axis=0), 2)
    for frame in reversed(range(len(costs))):
        states[frame] = choices[frame, states[frame + 1], states[frame + 2], series]
    return states > 0
