"""Joining tracklets into tracks over the whole video.

It is a beam search through the tracklets in the order of their first frames. Each hypothesis holds every animal's last
tracklet and what it has learnt of that animal's looks, so a choice stays open until later tracklets settle it.
"""

from collections.abc import Callable

import numpy as np

from core.pose.arrays import Floats, Ints
from core.tracking.appearance import Appearance, Belief
from core.tracking.census import Census
from core.tracking.motion import Motion
from core.tracking.tracklets import Bodies, pairs_between

NEW_ANIMAL = 6.0
"""Costs are in the units of `Motion`."""
_ONE_MORE, _ONE_MORE_TRACKLET = 300.0, 10.0
"""For an animal beyond the usual number, which takes some fifty detections, and for each of its tracklets."""
_LEFT_OUT, _LEFT_OUT_ROW = 4.0, 6.0
"""For calling a tracklet false, and for each of its detections, times that one's weight."""
_HYPOTHESES = 48
_SPARE_PLACES = 4
_PASSING_DETOUR = 1.5
"""Body sizes. A passing animal goes on within this distance of its way, or else it is another."""
_MISSED_FRAMES = 5
_REPORT_TRACKLETS = 500


def stitch(
    motion: Motion, appearance: Appearance, weight: Floats, census: Census, report: Callable[[float], None]
) -> Ints:
    """Each tracklet's animal, numbered from 0 as they appear, or -1. `weight` sums its detections' weights."""
    count, places = len(weight), census.animals + (0 if census.fixed else _SPARE_PLACES)
    places = min(places, count)
    stop = np.append(motion.stop, -1)  # an unused place has the tracklet -1
    # Hypotheses with the same last tracklets have the same sum of these, and only the best of them goes on.
    marks = np.append(np.random.default_rng(0).integers(1 << 48, size=count), 0)
    last, total = np.full((1, places), -1), np.zeros(1)
    known = Belief(*(np.tile(own, (1, places, 1)) for own in appearance.anyone))
    history = np.zeros((count, _HYPOTHESES), np.int32)
    for tracklet in range(count):
        if tracklet % _REPORT_TRACKLETS == 0:
            report(tracklet / count)
        start, seen, ended = motion.start[tracklet], appearance.seen.pick(tracklet), stop[last]
        # The choices: go on with the animal of any place, begin a new animal, or leave the tracklet out.
        cost = np.full((len(last), places + 2), np.inf)
        free = (ended <= start) & (last >= 0)
        earlier, inverse = np.unique(last[free], return_inverse=True)
        if len(earlier):
            looks = appearance.cost(known.pick(free), seen)
            cost[:, :places][free] = continuation(motion, earlier, tracklet, census)[inverse] + looks
        if not census.passing:
            cost[:, census.animals : places] += _ONE_MORE_TRACKLET
        vacant, every = ended.argmin(axis=1), np.arange(len(last))
        room = ended[every, vacant] <= (start if census.passing else -1)
        usual = census.passing | (vacant < census.animals)
        cost[room, places] = np.where(usual, NEW_ANIMAL * (start > motion.start[0]), _ONE_MORE)[room]
        cost[:, -1] = _LEFT_OUT + _LEFT_OUT_ROW * weight[tracklet]

        totals = (total[:, None] + cost).ravel()
        best = np.argsort(totals, kind="stable")[: min(3 * _HYPOTHESES, np.isfinite(totals).sum())]
        parent, choice = np.divmod(best, places + 2)
        place, kept = np.where(choice < places, choice, vacant[parent]), choice <= places
        keys = marks[last].sum(axis=1)[parent] + kept * (marks[tracklet] - marks[last[parent, place]])
        chosen = np.sort(np.unique(keys, return_index=True)[1])[:_HYPOTHESES]
        parent, choice, place, total = parent[chosen], choice[chosen], place[chosen], totals[best[chosen]]
        # Past `places`, a place stands for a new animal in it, and the last value for none.
        action = np.where(choice > places, 2 * places, place + places * (choice == places))
        history[tracklet, : len(chosen)] = parent * (2 * places + 1) + action

        last, known = last[parent], known.pick(parent)
        new, taken = ((rows, place[rows]) for rows in map(np.flatnonzero, (choice == places, choice <= places)))
        last[taken] = tracklet
        known.mean[new], known.variance[new] = appearance.anyone
        known.mean[taken], known.variance[taken] = known.pick(taken).after(seen)
    return _animals(history, places)


def continuation(motion: Motion, earlier: Ints, later: Ints | int, census: Census) -> Floats:
    """The cost of each earlier tracklet going on in the later."""
    later = np.broadcast_to(later, earlier.shape)
    cost = motion.cost(earlier, later)
    if census.passing:
        cost[motion.detour(earlier, later) > _PASSING_DETOUR] = np.inf
    return cost


def _animals(history: Ints, places: int) -> Ints:
    """Follows the best hypothesis back to the start, and then carries out its choices."""
    actions, hypothesis = [], 0
    for step in history[::-1]:
        hypothesis, action = divmod(int(step[hypothesis]), 2 * places + 1)
        actions.append(action)
    animals, holders, count = [], [-1] * places, 0
    for action in reversed(actions):
        if places <= action < 2 * places:
            holders[action - places], count = count, count + 1
        animals.append(holders[action % places] if action < 2 * places else -1)
    return np.array(animals, np.int64)


def fill_gaps(animal: Ints, bodies: Bodies, weight: Floats) -> Ints:
    """Each row's animal, after giving those that were left out to a nearby animal that is missed for a moment.

    They are mostly poor poses of that animal, whose tracklet was bridged across them. A weak one must lie closer.
    """
    animal, frame, rows = animal.copy(), bodies.frame, np.flatnonzero(animal < 0)
    span = int(frame[-1]) + 1 + _MISSED_FRAMES
    keys = animal * span + frame
    keys = np.append(np.sort(keys), np.iinfo(np.int64).max)
    for own, other in pairs_between(frame[rows] - _MISSED_FRAMES, frame[rows], frame):
        row = rows[own]
        wanted = animal[other] * span + frame[row]
        after = np.searchsorted(keys, wanted)
        missed = (animal[other] >= 0) & (keys[after] > wanted) & (keys[after] <= wanted + _MISSED_FRAMES)
        apart = np.abs(bodies.centre[row] - bodies.centre[other])
        best = np.flatnonzero(missed & (apart < weight[row]))
        for key in (row, wanted):  # the nearest animal for each row, and then the nearest row for each animal
            best = best[np.argsort(apart[best], kind="stable")]
            best = best[np.unique(key[best], return_index=True)[1]]
        best = best[~np.isin(wanted[best], animal[rows] * span + frame[rows])]
        animal[row[best]] = animal[other[best]]
    return animal
