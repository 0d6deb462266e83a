"""Measures of two animals seen from above: how far apart they are, and what one does to the other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from core.analysis import floor
from core.analysis.body import Body
from core.analysis.metrics import NO_FRAME_RATE, Measurement, Metric, Need, UnmeasurableError, withhold
from core.analysis.series import beginning_in, covered, ranges, runs
from core.analysis.settings import Settings
from core.analysis.timing import LEAST_TRACKED, WHOLE_PATH, TrackedTime
from core.errors import counted
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.scene import Scene

CONTACT, NOSE_TO_NOSE, NOSE_TO_TAIL, FOLLOWING = "Contact", "Nose to nose", "Nose to tail", "Following"
_NEEDS = {
    CONTACT: Need.BODY,
    NOSE_TO_NOSE: Need.BODY | Need.NOSES,
    NOSE_TO_TAIL: Need.BODY | Need.NOSE_AND_TAIL | Need.NO_SWAPS,
    FOLLOWING: Need.BODY | Need.STEADY_CAMERA | Need.FRAME_RATE | Need.NO_SWAPS,
}
FEWEST_SHARED_FRAMES = 10
_BREAK_SECONDS = 0.25
"""A shorter break does not end an episode."""
_FOLLOWING_SECONDS, _FOLLOWING_DEGREES = 0.5, 45
_MOST_UNSEEN = 0.2
"""Of the frames on which the two are close, a nose or a tail base may be missing on this share."""
_DIRECTIONS = np.stack([wave(np.linspace(0, np.pi, 90, endpoint=False)) for wave in (np.cos, np.sin)])
_BLOCK_FRAMES = 2000


def measure_social(
    animal: Body,
    partner: Body,
    settings: Settings,
    scene: Scene,
    camera: Need = Need.NOTHING,
    swaps: Mapping[Body, Mapping[Body, Ints]] | None = None,
) -> Measurement:
    """What `animal` does to `partner`, on the frames that have both. Frames count as in the animal's trajectory.

    `camera` is what the camera fails to give. `swaps` has, for each animal, the frames on which it changes places
    with each other one.
    """
    pair = _Pair(animal, partner, settings, scene)
    time, unmet = pair.time, pair.unmet | _identity_faults(animal, partner, swaps or {}, pair.time.span)
    if Need.STEADY_CAMERA in camera:
        unmet[Need.STEADY_CAMERA] = "The camera moves, so following cannot be told."
    if Need.SAME_VIEW in camera:
        unmet[Need.SAME_VIEW] = "The camera is moved during the video, so the arena gives no cm."
    lost = pair.lost(time.span)
    figures, reasons = withhold(pair.figures(time.span, whole=True), lost | unmet)
    if lost:  # that is reason enough for what a missing nose would take away
        reasons = [own for own in reasons if own not in (unmet.get(Need.NOSES), unmet.get(Need.NOSE_AND_TAIL))]
    bins = [[*ends, *withhold(pair.figures(frames), unmet | pair.lost(frames))[0]] for frames, ends in time.bins()]
    sound = (name for name, needs in _NEEDS.items() if not any(need & needs for need in unmet))
    events = {name: ranges(pair.episodes[name]) for name in sound}
    return Measurement(figures, events, bins, tuple(animal.points), animal.centre, reasons, pair.distances["px"])


class _Pair:
    def __init__(self, animal: Body, partner: Body, settings: Settings, scene: Scene) -> None:
        raw = animal.track.raw

        def theirs(values: Floats) -> Floats:
            return partner.track.raw.at(values, np.arange(raw.frames.start, raw.frames.stop))

        centre = theirs(partner.centre)
        if (both := has_position(animal.centre) & has_position(centre)).sum() < FEWEST_SHARED_FRAMES:
            raise UnmeasurableError(f"The two are seen together on only {counted(int(both.sum()), 'frame')}.")
        self.time = time = TrackedTime(raw, both, settings)
        if (share := time.share(time.span)) < LEAST_TRACKED:
            raise UnmeasurableError(
                f"Both are tracked on only {share:.0%} of the frames. Review them, or lower the cut-off."
            )
        apart = _distance(animal.centre, centre)
        length = (animal.length + partner.length) / 2 if animal.length and partner.length else np.nan
        ours, others = floor.in_cm(scene, animal.centre), floor.in_cm(scene, centre)
        self.distances = {} if ours is None or others is None else {"cm": _distance(ours, others)}
        self.distances |= {"px": apart, "bl": apart / length}
        self._by_arena = Need.SAME_VIEW if scene.arena and scene.arena.cm else Need.NOTHING

        reach, nose, tail = settings.contact * length, theirs(partner.nose), theirs(partner.tail)
        near = np.flatnonzero(time.known & (apart <= animal.radius + theirs(partner.radius) + reach))
        touching = np.zeros_like(both)
        for rows in np.array_split(near, len(near) // _BLOCK_FRAMES + 1):
            outline = partner.track.raw.at(partner.outline, rows + raw.first)
            touching[rows] = outline_gap(animal.outline[rows], outline) <= reach
        slowest, velocities = settings.still_speed * length, (animal.velocity, theirs(partner.velocity))
        behind = _same_way(animal.velocity, centre - animal.centre) & (apart <= settings.following * length)
        moving = np.logical_and(*(np.hypot(*own.T) > slowest for own in velocities))
        following = time.known & moving & behind & _same_way(*velocities)
        chases = self._joined(following)
        lasting = time.times[chases[:, 1] - 1] + raw.period - time.times[chases[:, 0]] >= _FOLLOWING_SECONDS - 1e-6
        self._holds: dict[str, Mask] = {
            CONTACT: touching,
            NOSE_TO_NOSE: time.known & (_distance(animal.nose, nose) <= reach),
            NOSE_TO_TAIL: time.known & (_distance(animal.nose, tail) <= reach),
            FOLLOWING: following & covered(chases[lasting], len(both)),
        }
        self.episodes = {name: self._joined(holds) for name, holds in self._holds.items()}

        self.unmet = {} if raw.timed else {Need.FRAME_RATE: NO_FRAME_RATE}
        if np.isnan(length):
            self.unmet[Need.BODY] = "A single point has no size, so there are only distances."
            return
        close = time.known & (touching | (apart <= length + reach))
        for need, other, figure, parts in (
            (Need.NOSES, nose, "nose to nose", "A nose"),
            (Need.NOSE_AND_TAIL, tail, "nose to tail", "The nose or the partner's tail base"),
        ):
            seen = has_position(animal.nose) & has_position(other)
            if not seen.any():
                self.unmet[need] = f"{parts} is never seen, or is not in the skeleton, so there is no {figure}."
            elif close.any() and (unseen := 1 - seen[close].mean()) > _MOST_UNSEEN:
                self.unmet[need] = (
                    f"{parts} is missing on {unseen:.0%} of the frames on which the two are close, "
                    f"so there is no {figure}."
                )

    def lost(self, frames: range) -> dict[Need, str]:
        """Animals are mostly lost when they touch, so even the shares of the time would be wrong."""
        if (share := self.time.share(frames)) >= WHOLE_PATH:
            return {}
        return {
            Need.WHOLE_PATH: f"One of the two is lost on {1 - share:.0%} of the frames, so there are only distances."
        }

    def figures(self, frames: range, whole: bool = False) -> Iterator[Metric]:
        rows = np.flatnonzero(self.time.known[frames.start : frames.stop]) + frames.start
        seconds = self.time.seconds[rows]
        if not (total := float(seconds.sum())):
            return
        closest = int(rows[self.distances["px"][rows].argmin()])
        for unit, apart in self.distances.items():
            needs = self._by_arena if unit == "cm" else Need.NOTHING
            yield Metric("Mean distance", unit, float(apart[rows] @ seconds) / total, frames, needs)
            yield Metric("Least distance", unit, float(apart[rows].min()), range(closest, closest + 1), needs)
        for name, holds in self._holds.items():
            own, needs = beginning_in(self.episodes[name], frames), _NEEDS[name] | Need.WHOLE_PATH
            time = Metric(
                f"{name} time", "s", float(seconds[holds[rows]].sum()), max(own, key=len, default=None), needs
            )
            yield time
            yield replace(time, title=f"{name} share", unit="percent", value=100 * time.value / total)
            yield Metric(f"{name} episodes", "", len(own), own[0] if own else None, needs | Need.FRAME_RATE)
            if whole and own and name == CONTACT:
                yield Metric(f"{name} latency", "s", float(self.time.times[own[0].start]), own[0], needs)
        yield Metric("Tracked time", "s", total, frames)

    def _joined(self, holds: Mask) -> Ints:
        spans, times = runs(holds), self.time.times
        long = times[spans[1:, 0]] - times[spans[:-1, 1]] >= _BREAK_SECONDS - 1e-6
        return np.column_stack([np.r_[spans[:1, 0], spans[1:, 0][long]], np.r_[spans[:-1, 1][long], spans[-1:, 1]]])


def outline_gap(first: Floats, second: Floats) -> Floats:
    """For poses (rows, keypoints, 2): the distance between their convex hulls, which is 0 where they overlap.

    It is the widest gap between their shadows on any line. Lines every 2° find it to within 1% of a body length.
    """
    shadows = first @ _DIRECTIONS, second @ _DIRECTIONS
    (low, other_low), (high, other_high) = ([end.reduce(own, axis=1) for own in shadows] for end in (np.fmin, np.fmax))
    return np.asarray(np.maximum(other_low - high, low - other_high).max(axis=1).clip(min=0))


def _identity_faults(
    animal: Body, partner: Body, swaps: Mapping[Body, Mapping[Body, Ints]], span: range
) -> dict[Need, str]:
    """A swap between the two leaves their distance right. One with a third animal, or a jump, raises."""
    first, unmet = animal.track.raw.first, {}

    def measured(frames: Ints) -> Ints:
        return frames[(frames > span.start + first) & (frames < span.stop + first)]

    between = swaps.get(animal, {}).get(partner, np.empty(0, int))
    if len(own := measured(between)):
        unmet[Need.NO_SWAPS] = (
            f"The two change places {counted(len(own), 'time')}, first at frame {own[0]:,}, so their names are "
            "probably swapped, and there is no nose to tail or following. Review it."
        )
    for body in (partner, animal):
        if len(own := measured(np.setdiff1d(np.concatenate([body.jumps, *swaps.get(body, {}).values()]), between))):
            raise UnmeasurableError(
                f"The track of {body.name} jumps {counted(len(own), 'time')}, first at frame {own[0]:,}. Review it."
            )
    return unmet


def _distance(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.hypot(*(first - second).T))


def _same_way(first: Floats, second: Floats) -> Mask:
    least = np.cos(np.radians(_FOLLOWING_DEGREES)) * np.hypot(*first.T) * np.hypot(*second.T)
    return np.asarray((first * second).sum(axis=1) >= least)
