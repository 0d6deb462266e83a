"""An animal's walk before a moving camera, as a fixed one would have seen it from the side."""

from dataclasses import dataclass, replace

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.ground import GroundMotion
from core.analysis.quadruped import Quadruped
from core.analysis.series import bridged, covered, odd_window, runs
from core.analysis.trajectory import Trajectory
from core.pose.arrays import Floats, Mask

_TREND_SECONDS, _PACE_SECONDS = 2.5, 1.0
"""The animal's size is averaged over about two strides, and its speed over about one."""
_LONGEST_LOSS = 0.13
"""Seconds for which the camera's motion is interpolated, as over a blurred frame."""
_SHORTEST_SECONDS = 1.0
_LEAST_SPAN = 0.3
"""From the side, fore and hind hooves are further apart than this share of the animal's size."""
_SLANT_NOISE, _MOST_SLANT = 0.97, 0.75
"""The animal's length over its height, as a share of its upper quartile: it is corrected between these two."""
_LEAST_PACE, _LEAST_SPEED = 0.25, 0.05
"""An animal walks at over this share of its brisker speed, and over this many of its sizes a second."""
_MOST_GROWTH = 0.08
"""An animal that always grows or shrinks by more than this share while it walks its own length is never side-on."""
_SAME_SIZE = 0.05


@dataclass(frozen=True, eq=False)
class SteadyWalk:
    track: Trajectory
    """In steady, square pixels, at the animal's usual size. It has no positions outside `used`."""
    used: Mask
    """(frames,): the ground is followed, and the animal walks side-on."""
    followed: Mask
    """(frames,): the ground is followed."""
    slanted: bool
    """It walks towards or away from the camera throughout, so there is no side view to correct its lengths by."""
    same_size: bool
    """Its size in the picture stays the same, so a length that was marked on one frame holds on all."""

    def only_used(self, track: CleanedTrajectory) -> CleanedTrajectory:
        """Cleaning fills short gaps, but nothing is known of the way across these."""
        return replace(track, xy=np.where(self.used[:, None, None], track.xy, np.nan))


def ground_places(xy: Floats, times: Floats, body: Quadruped) -> Floats | None:
    """(frames, 3): the x and y of the ground beneath the animal, and its size. None if no hoof is seen."""
    from scipy.ndimage import median_filter

    low, high = np.fmin.reduce(xy, axis=1), np.fmax.reduce(xy, axis=1)
    feet = xy[:, body.feet]
    middle = (np.fmin.reduce(feet[..., 0], axis=1) + np.fmax.reduce(feet[..., 0], axis=1)) / 2
    ground = np.fmax.reduce(feet[..., 1], axis=1)
    size = np.linalg.norm(high - low, axis=1)
    places = bridged(np.column_stack([middle, ground, np.where(size > 0, size, np.nan)]), times)
    if np.isnan(places).any():
        return None
    window = odd_window(_PACE_SECONDS, float(np.median(np.diff(times))))
    return np.asarray(median_filter(places, window, mode="mirror", axes=0))


def steady_walk(track: CleanedTrajectory, body: Quadruped, motion: GroundMotion, aspect: float) -> SteadyWalk | None:
    """`track` is one shot, in the video's pixels, which are `aspect` times as wide as high. None without hooves."""
    track = track.stretched(aspect)
    raw, times = track.raw, track.raw.times
    if (places := ground_places(track.kept_xy, times, body)) is None:
        return None

    def trend(values: Floats, seconds: float = _TREND_SECONDS) -> Floats:
        return _trend(values, odd_window(seconds, raw.period))

    lost = runs(np.isnan(motion.shift[:, 0]))
    followed = ~covered(lost[np.diff(lost)[:, 0] > max(_LONGEST_LOSS / raw.period, 1)], len(times))
    steps = np.nan_to_num(bridged(np.column_stack([motion.shift * (aspect, 1), motion.turn]), times))
    span, height = (trend(own).clip(1e-6) for own in _span_and_height(track, body, places[:, 2]))
    side_on = span > _LEAST_SPAN * places[:, 2]
    best = side_on if side_on.any() else ~side_on
    squeeze = np.minimum(span / height / (_SLANT_NOISE * np.percentile((span / height)[best], 75)), 1)
    size = (height / np.median(height[best])).clip(0.1, 10)
    scale = size[:, None] * np.column_stack([squeeze.clip(_MOST_SLANT), np.ones(len(times))])
    travel = np.cumsum((np.diff(places[:, :2], axis=0, prepend=places[:1, :2]) - steps[:, :2]) / scale, axis=0)
    zoom, roll = np.cumsum(steps[:, 2:], axis=0).T
    # Summed turns drift, so only the quick ones are taken out. The measures allow for a camera that is not level.
    upright = ((raw.xy - places[:, None, :2]) @ (1, 1j)) * np.exp(-1j * (roll - trend(roll)))[:, None]
    xy = np.stack([upright.real, upright.imag], axis=-1) / scale[:, None] + (places[0, :2] + travel)[:, None]

    speed = np.abs(trend(np.gradient(travel[:, 0], times), _PACE_SECONDS)) / np.median(places[:, 2])
    walking = speed > max(_LEAST_PACE * np.percentile(speed, 75), _LEAST_SPEED)
    stretches = runs(followed & side_on & (squeeze >= _MOST_SLANT) & walking)
    used = covered(stretches[np.diff(stretches)[:, 0] * raw.period >= _SHORTEST_SECONDS], len(times))
    xy[~used] = np.nan
    growth = np.abs(np.gradient(np.log(size) - trend(zoom), times))[used] / speed[used]
    slanted = bool(used.any() and np.percentile(growth, 25) > _MOST_GROWTH)
    same_size = bool(np.abs(size - 1).max() < _SAME_SIZE)
    return SteadyWalk(replace(raw, xy=xy), used, followed, slanted, same_size)


def _span_and_height(track: CleanedTrajectory, body: Quadruped, size: Floats) -> tuple[Floats, Floats]:
    """For each frame: from fore to hind hooves, and from the hooves up to the back, or else to the legs' joints.

    The first shrinks with distance and with a slant, and the second with distance alone. The head moves too freely to
    count. Where the keypoints do not give one of them, the animal's `size` stands in.
    """
    xy, times = track.kept_xy, track.raw.times
    often = track.kept.mean(axis=0) > 0.5 * track.kept[:, body.feet].mean()
    pairs = [own for pair in body.hooves if (own := [hoof for hoof in pair if often[hoof]])]
    joints = sorted({point for bone in body.bones for point in bone} - set(body.feet))
    upper = [point for point in body.back if often[point]] or [point for point in joints if often[point]]

    def apart(first: list[int], second: list[int], axis: int) -> Floats:
        along = xy[..., axis]
        gaps = (along[:, first, None] - along[:, None, second]).reshape(len(xy), -1)
        known = bridged(gaps[:, np.isfinite(gaps).any(axis=0)], times)
        return np.abs(known.mean(axis=1)) if known.size else size

    feet = [hoof for pair in pairs for hoof in pair]
    return apart(pairs[0], pairs[-1], 0) if len(pairs) > 1 else size, apart(feet, upper, 1) if upper else size


def _trend(values: Floats, window: int) -> Floats:
    """A moving average that follows a slope right to the ends."""
    from scipy.signal import savgol_filter

    window = min(window, len(values) - 1 + len(values) % 2)
    return np.asarray(savgol_filter(values, window, 1)) if window > 1 else values
