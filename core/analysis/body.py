"""An animal seen from above, as the social measures need it."""

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.path import body_path, check_shape, jumps, tail_base, trunk
from core.analysis.series import distances
from core.analysis.trajectory import usual_length
from core.pose.arrays import Floats, Ints
from core.pose.naming import head_points
from core.pose.skeleton import Skeleton, name_key

_APPENDAGES = ("leg", "wing", "antenna", "whisker")
"""An outline around their tips would be mostly air."""
_SWAP_LENGTHS, _SWAP_RATIO = 0.5, 3
"""In a swap, two tracks each move this many body lengths in one frame, and this many times as far as if crossed."""


class Body:
    """Each array has a row for each frame of `track`, in pixels, with NaN for no position."""

    def __init__(self, name: str, track: CleanedTrajectory, skeleton: Skeleton) -> None:
        path, raw = body_path(track, skeleton), track.raw
        check_shape(track)
        self.name, self.track, self.centre, self.points = name, track, path.xy, path.points
        core = [n for n in trunk(skeleton) if not any(word in name_key(skeleton.names[n]) for word in _APPENDAGES)]
        self.outline = track.xy[:, core or path.points]
        self.radius: Floats = np.fmax.reduce(np.linalg.norm(self.outline - self.centre[:, None], axis=2), axis=1)
        steps = np.diff(self.centre, axis=0) / np.diff(raw.times)[:, None]
        self.velocity: Floats = np.concatenate([steps, steps[-1:]])
        # A fly's foremost keypoint is its head.
        nose = next((skeleton.column[id_] for id_ in head_points(skeleton)[:2] if id_ is not None), None)
        ends, nowhere = (nose, tail_base(skeleton)), np.full_like(self.centre, np.nan)
        self.nose, self.tail = (nowhere if point is None else track.xy[:, point] for point in ends)
        lengths = distances(np.stack([self.nose, self.tail], axis=1), 0, 1)
        self.length = float(np.median(lengths)) if len(lengths) else usual_length(track.xy[:, path.points])
        self.jumps: Ints = np.array(jumps(track, path, range(len(self.centre))), int) + raw.first
        """Frames of the video."""
        moves = _moves(track.kept_xy[:-1], track.kept_xy[1:])
        self._leaps = np.flatnonzero(moves > _SWAP_LENGTHS * (self.length or np.inf)) + 1 + raw.first

    def swaps(self, other: "Body") -> Ints:
        """The video's frames on which each of the two is suddenly where the other was."""
        frames = np.intersect1d(self._leaps, other._leaps)
        (was, now), (other_was, other_now) = (
            [body.track.raw.at(body.track.kept_xy, own) for own in (frames - 1, frames)] for body in (self, other)
        )
        crossed = _moves(was, other_now) + _moves(other_was, now)
        return frames[_SWAP_RATIO * crossed < _moves(was, now) + _moves(other_was, other_now)]


def _moves(before: Floats, after: Floats) -> Floats:
    """For poses (rows, keypoints, 2): the mean distance between like points, or NaN where they share none."""
    apart = np.linalg.norm(after - before, axis=2)
    shared = np.isfinite(apart).sum(axis=1)
    return np.asarray(np.nansum(apart, axis=1) / np.where(shared, shared, np.nan))
