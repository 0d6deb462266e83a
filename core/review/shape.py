"""Faults that show in one frame: limbs of an unlikely length, and left where right should be."""

from itertools import combinations

import numpy as np

from core.pose.arrays import Floats, Ints
from core.pose.geometry import diameter
from core.pose.skeleton import Skeleton

_FEWEST_POSES = 5
_SMALL_SKELETON = 6
"""Up to this many keypoints, every distance is checked and not only the edges."""
_SPREADS, _LEAST_SPREAD = 6, 0.05
"""A length is unlikely this many standard deviations from its median, which count as at least this share of it."""
_JITTER = 0.01
"""Of the animal's size: the least standard deviation of a short limb."""
_TIP_BLAME = 0.5
_CONSISTENT = 0.95
_MOST_POSES = 5000


class ShapeModel:
    """What the animal usually looks like. Poses are (poses, keypoints, 2), with NaN for no position."""

    def __init__(self, skeleton: Skeleton, poses: Floats) -> None:
        poses = poses[:: len(poses) // _MOST_POSES + 1]
        every = list(combinations(range(len(skeleton)), 2))
        self.links = (
            every if len(skeleton) <= _SMALL_SKELETON else skeleton.columns(skeleton.edges) or _near(every, poses)
        )
        self._usual = median(self._lengths(poses), axis=0, least=_FEWEST_POSES)
        ratios = self._ratios(poses)
        self._middle = median(ratios, axis=0)
        size = median(np.array([diameter(xy) for xy in poses[:: len(poses) // 50 + 1]]), axis=0)
        least = np.fmax(_JITTER * size / np.where(self._usual > 0, self._usual, np.nan), _LEAST_SPREAD)
        self._spread = np.fmax(1.4826 * median(np.abs(ratios - self._middle), axis=0), least)
        self.sides = {pair: side for pair in skeleton.columns(skeleton.pairs) if (side := _side(skeleton, pair, poses))}
        """Seen from above, a pair has a handedness: by pair, the point that shows it, and its sign."""

    def strain(self, poses: Floats, one_animal: bool = False) -> Floats:
        """(poses, links): signed, and beyond 1 or -1 where a length is unlikely. 0 where it is unknown.

        If the poses are all of `one_animal`, a length that is usual for it is its build, and no fault.
        """
        strain = (self._ratios(poses) - self._middle) / (_SPREADS * self._spread)
        if one_animal:
            own = strain - median(strain, axis=0, least=2 * _FEWEST_POSES)
            strain = np.where(np.abs(own) < np.abs(strain), own, strain)
        return np.nan_to_num(strain)

    def culprits(self, strain: Floats, link: Ints) -> Ints:
        """(poses, 2): the ends of one link in each pose, the one that is more likely out of place first.

        That is the end whose other links are strained too, or a limb's tip if the joint above it is in place.
        """
        links = np.array(self.links)
        ends, others = links[link], np.arange(len(links)) != link[:, None]
        meets = (links == ends[:, :, None, None]).any(axis=-1) & others[:, None]
        blame = np.where(meets.any(axis=-1), (np.abs(strain)[:, None] * meets).max(axis=-1), _TIP_BLAME)
        return np.where(blame[:, :1] >= blame[:, 1:], ends, ends[:, ::-1])

    def mirrored(self, poses: Floats) -> Floats:
        """(poses, sides): above 0 where a pair lies the other way round than usual."""
        turns = [-sign * _turn(poses, pair, third) for pair, (third, sign) in self.sides.items()]
        return np.nan_to_num(np.array(turns).T.reshape(len(poses), len(turns)))

    def _lengths(self, poses: Floats) -> Floats:
        first, second = np.array(self.links, int).reshape(-1, 2).T
        return np.linalg.norm(poses[:, first] - poses[:, second], axis=-1)

    def _ratios(self, poses: Floats) -> Floats:
        """Against the usual length, for an animal as near to the camera as this one."""
        ratios = self._lengths(poses) / np.where(self._usual > 0, self._usual, np.nan)
        scale = median(ratios, axis=1, least=3)[:, None]
        return ratios / np.where(scale > 0, scale, np.nan)


def median(values: Floats, axis: int, least: int = 1) -> Floats:
    """Of the known values; NaN where there are fewer than `least`. Much faster than NumPy's nanmedian."""
    known = np.isfinite(values).sum(axis=axis, keepdims=True)
    if not values.shape[axis]:
        return np.full(known.shape, np.nan).squeeze(axis)
    ordered = np.sort(values, axis=axis)
    low, high = (np.take_along_axis(ordered, place, axis) for place in (np.maximum(known - 1, 0) // 2, known // 2))
    return np.where(known >= least, (low + high) / 2, np.nan).squeeze(axis)


def _near(links: list[tuple[int, int]], poses: Floats) -> list[tuple[int, int]]:
    """For a skeleton without edges: each keypoint with its two nearest."""
    apart = np.nan_to_num(median(np.linalg.norm(poses[:500, :, None] - poses[:500, None], axis=-1), axis=0), nan=np.inf)
    nearest = np.argsort(apart, axis=1)[:, 1:3]
    return [(a, b) for a, b in links if b in nearest[a] or a in nearest[b]]


def _turn(poses: Floats, pair: tuple[int, int], third: int) -> Floats:
    (ax, ay), (bx, by) = ((poses[:, point] - poses[:, third]).T for point in pair)
    return np.sign(ax * by - ay * bx)


def _side(skeleton: Skeleton, pair: tuple[int, int], poses: Floats) -> tuple[int, int] | None:
    paired = {point for other in skeleton.columns(skeleton.pairs) for point in other}
    found = []
    for third in (point for point in range(len(skeleton)) if point not in paired and skeleton.view != "side"):
        turns = _turn(poses, pair, third)
        if len(turns := turns[np.isfinite(turns)]) >= _FEWEST_POSES:
            found.append((abs(turns.mean()), third, int(np.sign(turns.mean()))))
    agreement, third, sign = max(found, default=(0, 0, 0))
    return (third, sign) if agreement >= 2 * _CONSISTENT - 1 else None
