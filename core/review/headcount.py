"""Faults in the number of animals: one that is missed, and one that is found twice."""

import numpy as np

from core.pose.arrays import Floats, Ints, Mask
from core.pose.identity import ON_TOP, centres, separation
from core.pose.table import PoseTable
from core.review.motion import runs

_LOST_FRAMES = 30
"""A longer run without any animal is taken to be empty."""
_USUAL_SHARE = 0.7


def lost_frames(counts: Ints, done: Mask, consecutive: bool) -> Mask:
    """Where no animal was found, though one was to be expected. `counts` are the animals in each frame."""
    lost = done & (counts == 0)
    for run in runs(lost) if consecutive else ():
        between = run.start > 0 and run.stop < len(counts) and counts[run.start - 1] and counts[run.stop]
        lost[run.start : run.stop] = between and len(run) <= _LOST_FRAMES
    return lost


def short_frames(counts: Ints, consecutive: bool) -> Mask:
    """Where there are fewer animals than nearly all other frames have. In a video, only where that begins."""
    tally = np.bincount(counts, minlength=2)[1:]
    short = (counts > 0) & (counts < tally.argmax() + 1) & (tally.max() >= _USUAL_SHARE * tally.sum())
    return short & np.diff(short, prepend=False) if consecutive else short


def last_seen(frames: Ints) -> Ints:
    """Of a track's frames, the positions of those after which it is away for a while and then comes back."""
    return np.flatnonzero(np.diff(frames) > 1)


def doubles(table: PoseTable, rank: Floats) -> Mask:
    """(rows,): the poses that lie on another of their frame. Of each two, it is the one of the lower `rank`."""
    doubled, middle = np.zeros(len(table), np.bool_), centres(table.xy)
    size = np.linalg.norm(np.fmax.reduce(table.xy, axis=1) - middle, axis=1)
    for step in range(1, len(table)):
        first = np.flatnonzero(table.frame[step:] == table.frame[:-step])
        if not len(first):
            break
        near = np.linalg.norm(middle[first] - middle[first + step], axis=1) <= np.fmax(size[first], size[first + step])
        first = first[near]
        first = first[separation(table.xy[first], table.xy[first + step]) <= ON_TOP]
        doubled[np.where(rank[first] < rank[first + step], first, first + step)] = True
    return doubled
