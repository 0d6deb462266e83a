"""Small tools for values over time."""

import numpy as np

from core.pose.arrays import Floats, Ints, Mask


def runs(holds: Mask) -> Ints:
    """(runs, 2): the start and the stop of each unbroken run."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def ranges(spans: Ints) -> list[range]:
    return [range(start, stop) for start, stop in spans.tolist()]


def beginning_in(spans: Ints, frames: range) -> list[range]:
    return ranges(spans[slice(*spans[:, 0].searchsorted((frames.start, frames.stop)))])


def covered(spans: Ints, length: int) -> Mask:
    """The reverse of `runs`."""
    steps = np.zeros(length + 1, np.int32)
    np.add.at(steps, spans[:, 0], 1)
    np.add.at(steps, spans[:, 1], -1)
    return steps.cumsum(dtype=np.int32)[:-1] > 0


def bridged(values: Floats, times: Floats, at: Floats | None = None) -> Floats:
    """`values` are (frames, columns). Each column's NaNs are interpolated, and its ends held; or it is read `at`."""
    at = times if at is None else at
    result = np.full((len(at), values.shape[1]), np.nan)
    for column, own in enumerate(values.T):
        if (known := np.isfinite(own)).any():
            result[:, column] = np.interp(at, times[known], own[known])
    return result


def odd_window(seconds: float, period: float) -> int:
    """The nearest odd number of frames: an even one would shift everything by half a frame."""
    return 2 * round(max(seconds / period - 1, 0) / 2) + 1


def distances(xy: Floats, first: int, second: int) -> Floats:
    """Between two keypoints of (frames, keypoints, 2), on the frames that have both."""
    lengths: Floats = np.linalg.norm(xy[:, first] - xy[:, second], axis=1)
    return lengths[np.isfinite(lengths)]


def spread(values: Floats) -> float:
    """The median absolute deviation; 0 of no values."""
    return float(np.median(np.abs(values - np.median(values)))) if len(values) else 0.0


def jitter(xy: Floats) -> float:
    """The standard deviation of a coordinate's noise. Third differences hold little of any real movement."""
    third = np.abs(np.diff(xy, 3, axis=0)[:: len(xy) // 5000 + 1])
    return 1.4826 * float(np.nanmedian(third)) / np.sqrt(20) if np.isfinite(third).any() else 0.0
