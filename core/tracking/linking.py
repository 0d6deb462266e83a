"""From a video's detections to a track for each: safe tracklets first, and then the best way to join them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array

from core.pose.arrays import Ints
from core.pose.table import PoseTable
from core.pose.track_edits import Anchor, Pin, Sighting, TrackMap, follow_pins
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Crossing, track_spans
from core.tracking.appearance import Appearance
from core.tracking.census import Census, take_census
from core.tracking.colours import BodyColours
from core.tracking.doubt import find_crossings
from core.tracking.motion import Motion, bridge_gaps
from core.tracking.stitching import fill_gaps, stitch
from core.tracking.tracklets import Bodies, safe_tracklets

_CUT_FRAMES = 100_000
"""How long a cut between two shots is taken to last."""
_FEWEST_ROWS = 8
"""A passing animal with fewer detections is a false one."""


@dataclass(frozen=True, eq=False)
class Linking:
    track: Ints
    """For each detection: an id, or UNTRACKED for one that is false or one too many."""
    crossings: list[Crossing]


def link(
    detections: PoseTable,
    animals: int | None = None,
    *,
    labelled: int | None = None,
    named: Ints | None = None,
    hinted: Ints | None = None,
    colours: BodyColours | None = None,
    breaks: Sequence[int] = (),
    report: Callable[[float], None] = lambda _: None,
) -> Linking:
    """Tracks are numbered from 1 as they appear, and from left to right. A lone animal is the main track.

    The detections' own tracks, and their order within a frame, play no part.

    Args:
        animals: There are never more tracks than this.
        labelled: The number of animals in every labelled frame. It holds like `animals` if the detections agree.
        named: For each detection, the track that a person has given it, or UNTRACKED.
        hinted: For each detection, a track that it had before. The new tracks take over those ids where they fit.
        colours: What some of the detections look like.
        breaks: The frames at which a new shot begins.
        report: Is told the share that is done.
    """
    track = np.full(len(detections), UNTRACKED)
    left = np.fmin.reduce(detections.xy, axis=1, initial=np.inf)
    rows = np.lexsort((left[:, 1], left[:, 0], detections.frame))
    rows = rows[np.isfinite(left[rows, 0])]
    if not len(rows):
        return Linking(track, [])
    frame = detections.frame[rows]
    time = frame + _CUT_FRAMES * np.searchsorted(breaks, frame, "right")
    bodies = Bodies.of(time, detections.xy[rows], np.nan_to_num(detections.score[rows], nan=1).clip(0, 1))
    if colours:
        places = np.full(len(detections), -1)
        places[rows] = np.arange(len(rows))
        known = places[colours.rows] >= 0
        colours = BodyColours(places[colours.rows][known], colours.values[known])

    tracklets = safe_tracklets(bodies)
    tracklets = bridge_gaps(tracklets, Motion(bodies, tracklets))
    motion, appearance = Motion(bodies, tracklets), Appearance.learn(bodies, tracklets, colours)
    census = Census(animals, fixed=True) if animals else take_census(bodies, tracklets, labelled)
    weights = (bodies.score / (np.percentile(bodies.score, 75) or 1)).clip(max=1) ** 2  # each model has its own scale
    animal = stitch(motion, appearance, np.bincount(tracklets.of_row, weights), census, report)
    if census.passing:
        real = np.bincount(animal[tracklets.of_row] + 1)[1:] >= _FEWEST_ROWS
        animal = np.append(np.where(real, real.cumsum() - 1, -1), -1)[animal]
    if animal.max() < 0:
        return Linking(track, [])

    ids = _ids(animal[tracklets.of_row], None if hinted is None else hinted[rows])
    track[rows] = np.append(ids, UNTRACKED)[fill_gaps(animal[tracklets.of_row], bodies, weights)]
    crossings = []
    for own in find_crossings(animal, motion, appearance, census):
        start, middle, last = frame[np.searchsorted(time, (own.start, own.frame, own.stop - 1))].tolist()
        crossings.append(Crossing(start, last + 1, middle, tuple(sorted(ids[list(own.tracks)].tolist())), own.doubt))
    linking = Linking(track, crossings)
    return linking if named is None else _named(linking, detections, named, census.animals if census.fixed else None)


def _ids(animal: Ints, hinted: Ints | None) -> Ints:
    """Each animal's track id, from each detection's animal and hint."""
    count = int(animal.max()) + 1
    if count == 1:
        return np.array([MAIN_TRACK])
    ids = np.full(count, UNTRACKED)
    if hinted is not None:
        both = (animal >= 0) & (hinted != UNTRACKED)
        if 0 < len(np.unique(hinted[both])) <= count:  # more are another tracker's fragments
            for own, hint, votes in _most_agreeing(animal[both], count, hinted[both]):
                ids[own] = hint if votes else UNTRACKED
    new = ids == UNTRACKED
    ids[new] = np.setdiff1d(np.arange(1, count + 1), ids)[: new.sum()]
    return ids


def _named(linking: Linking, detections: PoseTable, named: Ints, most: int | None) -> Linking:
    """Under a person's names. Where two of those contradict a track, it changes animals at its likeliest switch."""
    usable = (named != UNTRACKED) & (linking.track != UNTRACKED)
    names = [name for name, _ in Counter(named[usable].tolist()).most_common(most)]
    if not len(rows := np.flatnonzero(usable & np.isin(named, names))):
        return linking
    if most:  # each name takes a track from the start, so that none adds to their number later
        ids = np.unique(linking.track[linking.track != UNTRACKED])
        pairs = _most_agreeing(np.searchsorted(ids, linking.track[rows]), len(ids), named[rows])
        linking = _pinned(linking, detections, [(0, int(ids[own]), name) for own, name, _ in pairs])
    stated = np.column_stack([detections.frame, linking.track, named])[rows]
    return _pinned(linking, detections, stated.tolist())


def _most_agreeing(animal: Ints, count: int, names: Ints) -> list[tuple[int, int, int]]:
    """Pairs animals and names one to one, from each detection's. With each pair, on how many they agree."""
    known, column = np.unique(names, return_inverse=True)
    votes = coo_array((np.ones_like(column), (animal, column)), (count, len(known))).toarray()
    ours, theirs = linear_sum_assignment(votes, maximize=True)
    return list(zip(ours.tolist(), known[theirs].tolist(), votes[ours, theirs].tolist(), strict=True))


def _pinned(linking: Linking, detections: PoseTable, stated: Iterable[Sequence[int]]) -> Linking:
    """Each statement is a frame, a linked track, and the track that it is there."""
    track = linking.track
    pins = [(Pin(Anchor(frame, ()), name), Sighting(linked)) for frame, linked, name in stated]
    naming = TrackMap(follow_pins(pins, track_spans(detections.frame, track), linking.crossings))
    crossings = [
        replace(own, tracks=tuple(sorted(naming.naming(linked, own.frame).track for linked in own.tracks)))
        for own in linking.crossings
    ]
    return Linking(naming.apply(replace(detections, track=track)).track, crossings)
