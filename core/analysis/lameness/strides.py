"""A pass cut into strides, in a form that is free of the picture's size, its frame rate and the way she walks."""

from itertools import pairwise

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import Measurement, UnmeasurableError
from core.analysis.quadruped import Quadruped
from core.analysis.series import bridged
from core.pose.arrays import Floats

SAMPLES = 32
_BLUR = 0.04
"""As a share of a stride: about one frame at 25 a second."""
_USUAL_STRIDE = 1.35
"""A stride that takes this many times more or less than the median holds a halt or a missed step."""
_TOP_LINE = 0.75
"""Where the skeleton has no spine, trunk points above this share of the highest stand in for it."""
_LEGS_APART = 0.85
"""A cow's fore and hind hooves are on average this many body heights apart."""
_FEWEST_STRIDES = 2
_TOO_FEW = "Too few whole strides. Film at least three strides without a halt."
_NO_SIZE = "Neither the back nor both fore and hind legs are seen, so the animal's size is unknown."


class Strides:
    """Each leg's strides, from one lifting of its hoof to the next; so those of different legs overlap.

    `x` and `y` are (strides, SAMPLES, keypoints) in body heights: `x` forwards, and `y` up from the ground.
    A point that is not seen is NaN.
    """

    def __init__(self, track: CleanedTrajectory, body: Quadruped, measures: Measurement) -> None:
        """`track` is in steady coordinates, and `measures` are the gait study's of it."""
        times, first = track.raw.times, track.raw.first
        spans = [(a[-1] - first, b[-1] - first) for own in measures.events.values() for a, b in pairwise(own)]
        ends = np.array(sorted(spans), int).reshape(-1, 2)
        # Whole frames are too coarse, and the track's end may cut a stance short. So all are read over the usual time.
        period = next((own.value for own in measures.figures if own.column == "stride_time_s"), np.nan)
        usual = np.abs(np.log(np.diff(times[ends], axis=1)[:, 0] / period)) < np.log(_USUAL_STRIDE)
        ends = ends[usual & (times[ends[:, 0]] + period <= times[-1])]
        if len(ends) < _FEWEST_STRIDES:
            raise UnmeasurableError(_TOO_FEW)
        self.frames = [range(first + start, first + last + 1) for start, last in ends.tolist()]
        xy = _positions(track, times[ends[:, :1]] + period * np.arange(SAMPLES) / SAMPLES, _BLUR * period)
        x, y = xy[..., 0], xy[..., 1]
        travel = known_median(x[:, -1] - x[:, 0], axis=1)
        y = _ground(x[..., body.feet], y[..., body.feet])(x) - y
        x = x * np.sign(travel)[:, None, None]
        ahead = x - known_median(x[..., body.feet], axis=2)[..., None]
        self.lead: Floats = known_median(ahead.mean(axis=1), axis=0)
        """(keypoints,): orders them from tail to head."""
        self.back = self._ends_of_back(body, known_median(y.reshape(-1, y.shape[2]), axis=0))
        """Its rear and its front keypoint; None without two."""
        if self.back:
            height = known_median(y[..., list(self.back)].mean(axis=2).ravel(), axis=0)
        else:
            ends = known_median(self.lead[np.array(body.hooves)], axis=1)
            height = (np.fmax.reduce(ends) - np.fmin.reduce(ends)) / _LEGS_APART
        self.height = float(height)
        """In pixels: that of the back, or else as the legs suggest it."""
        if not self.height > 0:
            raise UnmeasurableError(_NO_SIZE)
        self.x, self.y = x / self.height, y / self.height

    def _ends_of_back(self, body: Quadruped, heights: Floats) -> tuple[int, int] | None:
        seen = np.isfinite(heights) & np.isfinite(self.lead)
        line = [point for point in body.back if seen[point]]
        if len(line) < 2:
            limbs = {point for bone in (*body.bones, *body.hooves) for point in bone}
            trunk = [point for point in np.flatnonzero(seen).tolist() if point not in {*limbs, *(body.head or ())}]
            # What is well ahead of the fore hooves is neck or head, and goes up and down.
            reach = np.fmax.reduce(self.lead[body.feet]) + 0.1 * (np.fmax.reduce(self.lead) - np.fmin.reduce(self.lead))
            trunk = [point for point in trunk if self.lead[point] < reach]
            line = [point for point in trunk if heights[point] >= _TOP_LINE * heights[trunk].max()]
        line.sort(key=self.lead.__getitem__)
        return (line[0], line[-1]) if len(line) > 1 else None


def known_median(values: Floats, axis: int) -> Floats:
    """Of what is not NaN. Unlike NumPy's, it is quick on small arrays and does not warn where nothing is known."""
    ordered, count = np.sort(values, axis=axis), np.isfinite(values).sum(axis=axis, keepdims=True)
    middle = [np.take_along_axis(ordered, np.maximum(own, 0) // 2, axis) for own in (count - 1, count)]
    return np.asarray((middle[0] + middle[1]).squeeze(axis) / 2)


def _positions(track: CleanedTrajectory, at: Floats, blur: float) -> Floats:
    """(*at.shape, keypoints, 2), smoothed by a Gaussian of `blur` seconds.

    The study's own smoothing spans a whole number of frames, so it differs between frame rates.
    """
    times, shape = track.raw.times, track.xy.shape
    known = np.isfinite(track.xy).reshape(len(times), -1)
    points = np.nan_to_num(bridged(np.where(known, track.kept_xy.reshape(known.shape), np.nan), times))
    reach = int(np.ceil(4 * blur / track.raw.period))
    nearest = times.searchsorted(at).clip(max=len(times) - 1)
    rows = nearest[..., None] + np.arange(-reach, reach + 1)
    inside, rows = (rows >= 0) & (rows < len(times)), rows.clip(0, len(times) - 1)
    weights = inside * np.exp(-(((times[rows] - at[..., None]) / blur) ** 2) / 2) + 1e-12
    smooth = (weights[..., None, :] @ points[rows])[..., 0, :] / weights.sum(axis=-1, keepdims=True)
    return np.where(known[nearest], smooth, np.nan).reshape(*at.shape, *shape[1:])


def _ground(x: Floats, y: Floats) -> np.polynomial.Polynomial:
    """The line through the hooves' (strides, SAMPLES, hooves) usual places; a camera is seldom level.

    A walking hoof stands for most of a stride, so its median height is the ground's.
    """
    x, y = known_median(x, axis=1).ravel(), known_median(y, axis=1).ravel()
    known = np.isfinite(x + y)
    if known.sum() < 2:
        raise UnmeasurableError(_TOO_FEW)
    return np.polynomial.Polynomial.fit(x[known], y[known], 1)
