"""Which of a joint's two points is the left one: Viterbi's search through the frames.

Points are complex numbers in animal sizes, (frames, side, joints), and each joint is joined to the next by a bone.
Costs are roughly negative log likelihoods. The weights were chosen on horse01 to horse24 of horse-walk.
"""

from functools import cache
from itertools import product

import numpy as np

from core.pose.arrays import Floats, Ints, Mask, Points

_LENGTH_COST, _UNEQUAL_COST = 5.0, 2.0
"""For each bone length by which the two bones are longer than they could be, and by which they differ."""
_SHORTEST_BONE = 0.05
_ACCELERATION = 0.075
"""A frame squared. Up to this it is cheap. Far beyond it the cost levels off, since a point may be simply wrong."""
_SPEED_COST = 2.5


def exchanged_in_stills(points: Points, costs: Floats) -> Mask:
    """(frames, joints): where left and right must change places for whole legs, each frame on its own.

    `costs` are those of overruling the network there.
    """
    choices, _ = _choices(points.shape[2])
    alone = costs @ choices.T + _bone_costs(points, np.ones_like(costs), choices)
    return np.asarray(choices[alone.argmin(axis=1)], np.bool_)


def exchanged_in_video(points: Points, costs: Floats, trust: Floats) -> Mask:
    """The same for legs that also move smoothly, in three frames or more. `trust` is how far positions count."""
    frames, _, joints = points.shape
    choices, parts = _choices(joints)
    alone = costs @ choices.T + _bone_costs(points, trust, choices)

    # Legs that really cross do so at an even speed. An exchange turns the line between them around at once.
    between = (points[:, 0] - points[:, 1])[..., None] * (1, -1)
    steps = between[1:, :, None, :] - between[:-1, :, :, None]
    known = np.minimum(trust[1:], trust[:-1])[..., None, None]
    speed = _SPEED_COST * np.abs(steps) * known
    acceleration = np.abs(steps[1:, :, None] - steps[:-1, ..., None]) / _ACCELERATION
    motion = np.log1p(acceleration**2) * np.minimum(known[1:], known[:-1])[..., None] + speed[1:, :, None]
    triples = (motion.reshape(frames - 2, -1) @ parts).reshape(-1, *[len(choices)] * 3) + alone[2:, None, None]
    first = alone[0, :, None] + alone[1] + speed[0, np.arange(joints), choices[:, None], choices].sum(axis=-1)
    return np.asarray(choices[_cheapest_path(first, triples)], np.bool_)


@cache
def _choices(joints: int) -> tuple[Ints, Floats]:
    """Each way to exchange joints, the first being none; and the matrix that sums the joints' own costs.

    It takes (joints, 2, 2, 2), by whether the joint is exchanged in each of three frames, to (ways, ways, ways).
    """
    choices = np.array(list(product((0, 1), repeat=joints)))
    cases = (4 * choices[:, None, None] + 2 * choices[:, None] + choices).reshape(-1, joints)
    return choices, np.eye(8)[cases].reshape(len(cases), -1).T.copy()


def _bone_costs(points: Points, trust: Floats, choices: Ints) -> Floats:
    """(frames, ways). Bones that form an X are longer than the true ones, and seldom of one length."""
    ends, starts = points[..., 1:], points[..., :-1]
    lengths = np.abs(np.stack([ends - starts, ends[:, ::-1] - starts]))
    mean, unequal = lengths.mean(axis=2), np.abs(lengths[:, :, 0] - lengths[:, :, 1])
    costs = (_LENGTH_COST * mean + _UNEQUAL_COST * unequal) / (mean.min(axis=0) + _SHORTEST_BONE)
    crossing = (costs[1] - costs[0]) * np.minimum(trust[:, 1:], trust[:, :-1])
    return np.asarray(crossing @ np.abs(np.diff(choices)).T)


def _cheapest_path(first: Floats, triples: Floats) -> list[int]:
    """`first` are the costs of the first two frames' states, and `triples` those of each state after two others."""
    totals = [first]
    for costs in triples:
        totals.append(np.minimum.reduce(totals[-1][:, :, None] + costs))
    path = list(divmod(int(totals.pop().argmin()), len(first)))[::-1]
    for total, costs in zip(totals[::-1], triples[::-1], strict=True):
        path.append(int((total[:, path[-1]] + costs[:, path[-1], path[-2]]).argmin()))
    return path[::-1]
