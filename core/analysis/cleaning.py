"""Cleaning a trajectory: a confidence cut-off, outliers, short gaps, smoothing. The raw one is left as it is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.analysis.series import bridged, covered, jitter, odd_window, runs
from core.analysis.settings import Settings
from core.analysis.trajectory import Trajectory
from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position

_MEDIAN_SECONDS = 0.17
_LEAST_JUMP = 5
"""In standard deviations: ordinary jitter is for the smoothing."""
_ORDER = 3
_UNEVEN = 0.2
"""Frames that are off their usual spacing by this share are smoothed on an even grid."""


@dataclass(frozen=True, eq=False)
class CleanedTrajectory:
    raw: Trajectory
    xy: Floats
    """(frames, keypoints, 2); NaN where a gap was too long to fill."""
    kept: Mask
    """(frames, keypoints): the raw point passed. Other positions were filled in."""
    time_scale: float = 1.0
    """The share of the settings' times that was used: under 1 for an animal with quick steps."""

    @cached_property
    def kept_xy(self) -> Floats:
        """The raw positions that passed, unsmoothed."""
        return np.where(self.kept[..., None], self.raw.xy, np.nan)

    def seen(self, point: int) -> Mask:
        """(frames,): where a model or a person saw this keypoint, and it passed."""
        return self.kept[:, point] & ~self.raw.interpolated[:, point]

    def stretched(self, pixel_aspect: float) -> "CleanedTrajectory":
        """In square pixels, each as high as one of the video's."""
        if pixel_aspect == 1:
            return self
        return replace(self, raw=replace(self.raw, xy=self.raw.xy * (pixel_aspect, 1)), xy=self.xy * (pixel_aspect, 1))

    @property
    def filled(self) -> Mask:
        return has_position(self.xy) & (~self.kept | self.raw.interpolated)


def clean(track: Trajectory, settings: Settings, time_scale: float = 1.0) -> CleanedTrajectory:
    """Labels are never dropped, but they are smoothed with the rest."""
    from scipy.ndimage import median_filter  # SciPy takes most of a second to load

    times, shape = track.times, track.xy.shape
    kept = has_position(track.xy) & (track.confidence >= settings.cutoff)

    def through_kept() -> Floats:
        return bridged(np.where(kept[..., None], track.xy, np.nan).reshape(len(times), -1), times).reshape(shape)

    xy = through_kept()
    if settings.outlier and track.body_length:
        # A median follows any steady movement exactly, however fast, so only what leaves and returns is an outlier.
        usual = median_filter(
            xy, max(odd_window(_MEDIAN_SECONDS * time_scale, track.period), 3), mode="nearest", axes=0
        )
        limit = max(settings.outlier * track.body_length, _LEAST_JUMP * jitter(track.xy))
        kept &= track.labelled | ~(np.linalg.norm(xy - usual, axis=-1) > limit)
        xy = through_kept()
    alike: dict[bytes, list[int]] = {}
    for point in range(shape[1]):
        gaps = runs(~kept[:, point])
        gaps = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(times))]
        short = times[gaps[:, 1]] - times[gaps[:, 0]] <= settings.gap_s * time_scale + 1e-6
        known = kept[:, point] | covered(gaps[short], len(times))
        xy[~known, point] = np.nan
        alike.setdefault(known.tobytes(), []).append(point)
    window = odd_window(settings.smoothing_s * time_scale, track.period)
    for pattern, points in alike.items():
        for start, stop in runs(np.frombuffer(pattern, np.bool_)).tolist():
            part = xy[start:stop, points].reshape(stop - start, -1)
            xy[start:stop, points] = _smoothed(part, times[start:stop], track.period, window).reshape(
                -1, len(points), 2
            )
    return CleanedTrajectory(track, xy, kept, time_scale)


def _smoothed(values: Floats, times: Floats, period: float, window: int) -> Floats:
    from scipy.signal import savgol_filter

    window = min(window, len(values) - 1 + len(values) % 2)
    if window <= _ORDER + 1:
        return values
    if np.abs(np.diff(times) / period - 1).max() < _UNEVEN:
        return savgol_filter(values, window, _ORDER, axis=0)
    grid = np.linspace(
        times[0], times[-1], int(np.clip(round((times[-1] - times[0]) / period) + 1, window, 10 * len(times)))
    )
    return bridged(savgol_filter(bridged(values, times, grid), window, _ORDER, axis=0), grid, times)
