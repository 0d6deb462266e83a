"""Cutting a track into passes, where animals walk past a camera one after another.

A model of one animal stores them all as one track, and a tracker may give a newcomer the name of one that has left.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from core.analysis.trajectory import usual_length
from core.pose.arrays import Floats, Ints
from core.pose.geometry import has_position
from core.pose.identity import centres
from core.pose.table import PoseTable

# Distances are in body lengths, along the picture's width.
_LEAST_JUMP, _JUMP_STEPS = 0.3, 3
"""A jump from one frame to the next is this long, and this many usual steps more."""
_SLACK = 0.5
"""How far an animal may be from where it is expected. One that has gone further has a direction."""
_BLINK_SECONDS = 0.25
"""After a longer absence, it must be decided whether it is still the same animal."""
_TURN_SECONDS = 1.0
"""An animal that is away for longer, and then goes the other way, makes a new pass."""
_STANDING_SECONDS, _WALKING_SECONDS = 2.0, 10.0
"""How long an animal may be hidden and still go on with its pass."""
_SHORTEST_SECONDS, _FEWEST_FRAMES = 0.5, 10


@dataclass
class _Pass:
    pieces: list[range] = field(default_factory=list)
    """Rows of the track."""
    travel: float = 0.0
    seconds: float = 0.0

    def miss(self, shift: float, absent: float, travel: float) -> float:
        """How far from its expected place a piece begins; infinite if it cannot be this animal.

        The piece begins `shift` from where this pass ended, `absent` seconds later, and then goes `travel` far.
        """
        if abs(self.travel) < _SLACK:
            return abs(shift) if absent <= _STANDING_SECONDS and abs(shift) <= _SLACK + absent else np.inf
        way, expected = np.sign(self.travel), abs(self.travel) / self.seconds * absent
        turned = absent > _TURN_SECONDS and way * travel < -_SLACK
        if turned or absent > _WALKING_SECONDS or not -_SLACK <= way * shift <= _SLACK + 2 * expected:
            return np.inf
        return float(abs(way * shift - expected))


def split_passes(poses: PoseTable, times: Floats, cutoff: float) -> list[Ints]:
    """The rows of each pass, in the order in which they begin. `poses` are one track's, and `times` the video's.

    Two passes may overlap in time, as when a model goes to and fro between a leaving and an arriving animal.
    A track with fewer than two passes is given whole.
    """
    xy = np.where((poses.confidence >= cutoff)[..., None], poses.xy, np.nan)
    sure = np.flatnonzero(has_position(xy).any(axis=1))
    if len(sure) < 2 * _FEWEST_FRAMES or not (length := usual_length(xy)):
        return [np.arange(len(poses))]
    xy, when = xy[sure] / length, times[poses.frame[sure]]
    steps, waits = _shifts(xy[:-1], xy[1:]), np.diff(when)
    jumps = np.abs(steps) > _LEAST_JUMP + _JUMP_STEPS * np.median(np.abs(steps))
    edges = [0, *(np.flatnonzero(jumps | (waits > _BLINK_SECONDS)) + 1).tolist(), len(sure)]
    passes, current = list[_Pass](), list[_Pass]()
    for start, stop in pairwise(edges):
        travel = float(steps[start : stop - 1].sum())
        current = [own for own in current if when[start] - when[own.pieces[-1][-1]] <= _WALKING_SECONDS]
        ends = [own.pieces[-1][-1] for own in current]
        shifts, absences = _shifts(xy[ends], xy[[start]]).tolist(), (when[start] - when[ends]).tolist()
        misses = [own.miss(shift, absent, travel) for own, shift, absent in zip(current, shifts, absences, strict=True)]
        if np.isfinite(min(misses, default=np.inf)):
            best = int(np.argmin(misses))
            own = current[best]
            own.travel, own.seconds = own.travel + shifts[best], own.seconds + absences[best]
        else:
            passes.append(own := _Pass())
            current.append(own)
        own.pieces.append(range(start, stop))
        own.travel, own.seconds = own.travel + travel, own.seconds + when[stop - 1] - when[start]
    fewest = max(_FEWEST_FRAMES, _SHORTEST_SECONDS / float(np.median(waits)))
    found: list[Ints] = [sure[np.concatenate(own.pieces)] for own in passes if sum(map(len, own.pieces)) >= fewest]
    return found if len(found) > 1 else [np.arange(len(poses))]


def _shifts(before: Floats, after: Floats) -> Floats:
    """For poses (rows, keypoints, 2): the median shift of like points, or else that of the centre.

    The centre alone would jump whenever points leave the picture.
    """
    moves = np.sort(after[..., 0] - before[..., 0], axis=1)  # NaN comes last
    middle = moves[np.arange(len(moves)), np.isfinite(moves).sum(axis=1) // 2]
    return np.where(np.isnan(middle), (centres(after) - centres(before))[:, 0], middle)
