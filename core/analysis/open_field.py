"""Measures of an animal in an arena, seen from above."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from core.analysis import floor
from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import NO_FRAME_RATE, Measurement, Metric, Need, UnmeasurableError, withhold
from core.analysis.path import body_path
from core.analysis.series import covered, distances, ranges, runs, spread
from core.analysis.settings import Settings
from core.errors import counted
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.naming import head_points
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton

IMMOBILE = "Immobile"
_LEAST_TRACKED, _WHOLE_PATH = 0.5, 0.9
"""Shares of the frames from the animal's first to its last: for any figure, and for totals."""
_FEWEST_FRAMES = 10
_GLIMPSE_SHARE, _GLIMPSE_SECONDS = 0.1, 10
"""An animal that is tracked for less than both this share of the video and this time was only glimpsed."""
_SHAPE_SPREAD = 0.15
"""In body lengths: how much the distances between the body's points usually vary, at most."""
_JUMP_LENGTHS, _JUMP_SPEED, _JUMP_SHARE = 1.0, 20.0, 0.05
"""A step of more body lengths and more of them a second is a jump. Jumps may be this share of the distance."""
_SHAPE_SAMPLES = 500


def measure_open_field(
    track: CleanedTrajectory, skeleton: Skeleton, settings: Settings, scene: Scene, camera: Need = Need.NOTHING
) -> Measurement:
    """Time runs from the first tracked frame. Frames on which the animal is lost count towards nothing.

    `camera` is what the camera fails to give.
    """
    if Need.STEADY_CAMERA in camera:
        raise UnmeasurableError("The camera moves, so the picture does not show where the animal is on the floor.")
    if settings.duration_s and not track.raw.timed:
        raise UnmeasurableError(NO_FRAME_RATE)
    field = _Field(track, skeleton, settings, scene)
    times, span, unmet = field.times, field.span, field.unmet
    if Need.SAME_VIEW in camera:
        unmet[Need.SAME_VIEW] = "The camera is moved during the video, so the arena and the zones do not stay in place."
    figures, reasons = withhold(field.figures(span, whole=True), unmet)
    edges = np.arange(0, times[span.stop - 1] + 1e-6 if track.raw.timed else 0, settings.bin_s)
    starts = [*times.searchsorted(edges - 1e-6).tolist(), span.stop]
    bins = []
    for edge, start, stop in zip(edges.tolist(), starts, starts[1:], strict=False):
        own = {need: reason for need, reason in unmet.items() if need != Need.WHOLE_PATH}
        frames = range(start, min(stop, span.stop))
        ends = Metric("Start", "s", edge), Metric("End", "s", min(edge + settings.bin_s, field.end))
        bins.append([*ends, *withhold(field.figures(frames), own | field.lost(frames))[0]])
    if not figures:
        raise UnmeasurableError(" ".join(reasons))
    events = {name.capitalize(): ranges(visits) for name, (_, visits) in field.zones.items()}
    events |= {} if field.pauses is None or not track.raw.timed else {IMMOBILE: ranges(field.pauses)}
    return Measurement(figures, events, bins, tuple(field.points), field.xy, reasons)


class _Field:
    def __init__(self, track: CleanedTrajectory, skeleton: Skeleton, settings: Settings, scene: Scene) -> None:
        path = body_path(track, skeleton, settings.point)
        self.points, self.xy = path.points, path.xy
        first, last = np.flatnonzero(has_position(self.xy))[[0, -1]].tolist()
        self.times = track.raw.times - track.raw.times[first]
        stop = int(self.times.searchsorted(settings.duration_s - 1e-6)) if settings.duration_s else len(self.times)
        self.span = range(first, max(min(last + 1, stop), first + 1))
        self.xy[self.span.stop :] = np.nan
        self._known = has_position(self.xy)
        # A frame lasts until the next, and its step is the way there.
        self._seconds = np.diff(self.times, append=self.times[-1] + track.raw.period) * self._known
        self.end = float(self.times[self.span.stop - 1] + track.raw.period)
        if (share := self._known[first : self.span.stop].mean()) < _LEAST_TRACKED:
            raise UnmeasurableError(
                f"The animal is tracked on only {share:.0%} of the frames. Review it, or lower the cut-off."
            )
        tracked = self._seconds.sum()
        glimpsed = not settings.duration_s and tracked < min(_GLIMPSE_SECONDS, _GLIMPSE_SHARE * np.ptp(self.times))
        if glimpsed or self._known.sum() < _FEWEST_FRAMES:
            frames = counted(int(self._known.sum()), "frame")
            raise UnmeasurableError(f"The animal is tracked on only {frames}. Review it, or lower the cut-off.")
        if not _keeps_its_shape(track):
            raise UnmeasurableError("The points do not keep an animal's shape. Review them, or train a better model.")
        on_floor = floor.in_cm(scene, self.xy)
        self._steps = {unit: _steps(xy) for unit, xy in (("cm", on_floor), ("px", self.xy)) if xy is not None}
        self.zones = {name: _visits(region, self.xy, path.tolerance) for name, region in floor.regions(scene).items()}
        self.pauses = self._pauses(track.raw.body_length, settings) if track.raw.body_length else None
        self._still = covered(np.empty((0, 2), int) if self.pauses is None else self.pauses, len(self.xy))
        self._heading = _heading(track, skeleton, scene)
        self._by_arena = Need.SAME_VIEW if scene.arena and scene.arena.cm else Need.NOTHING
        self.unmet = ({} if track.raw.timed else {Need.FRAME_RATE: NO_FRAME_RATE}) | self.lost(self.span)
        if jumps := _jumps(track, self.points, self.span, float(self._steps["px"].sum())):
            self.unmet[Need.NO_JUMPS] = (
                f"The track jumps across the picture {counted(len(jumps), 'time')}, first at frame {jumps[0]:,}, "
                "so there are no distances, speeds or entries. Review it."
            )

    def lost(self, frames: range) -> dict[Need, str]:
        if not frames or (share := self._known[frames.start : frames.stop].mean()) >= _WHOLE_PATH:
            return {}
        return {Need.WHOLE_PATH: f"The animal is lost on {1 - share:.0%} of the frames, so there are no totals."}

    def figures(self, frames: range, whole: bool = False) -> Iterator[Metric]:
        path, zoned = Need.WHOLE_PATH | Need.NO_JUMPS, Need.SAME_VIEW
        part = slice(frames.start, frames.stop)
        seconds = self._seconds[part]
        if not (total := float(seconds.sum())):
            return
        for unit, steps in self._steps.items():
            distance, scaled = float(steps[part].sum()), self._by_arena if unit == "cm" else Need.NOTHING
            yield Metric("Distance", unit, distance, frames, path | scaled)
            yield Metric("Speed", f"{unit}_per_s", distance / total, frames, Need.NO_JUMPS | scaled)
        if self.pauses is not None:
            still, own = self._still[part], _beginning(self.pauses, frames)
            longest = max(own, key=len, default=None)
            yield Metric("Immobile time", "s", float(seconds[still].sum()), longest, path)
            yield Metric("Immobile episodes", "", len(own), longest, path | Need.FRAME_RATE)
        unit, steps = next(iter(self._steps.items()))
        for name, (inside, visits) in self.zones.items():
            own, title = _beginning(visits, frames), name.capitalize()
            time, longest = float(seconds[inside[part]].sum()), max(own, key=len, default=None)
            yield Metric(f"{title} time", "s", time, longest, zoned | Need.WHOLE_PATH)
            yield Metric(f"{title} share", "percent", 100 * time / total, longest, zoned)
            yield Metric(f"{title} entries", "", len(own), own[0] if own else None, zoned | path)
            if whole and own:
                yield Metric(f"{title} latency", "s", float(self.times[own[0].start]), own[0], zoned | path)
            yield Metric(f"{title} distance", unit, float(steps[part][inside[part]].sum()), longest, zoned | path)
        if self._heading is not None and (seen := np.isfinite(self._heading[part]) & (seconds > 0)).any():
            mean = np.average(np.exp(1j * self._heading[part][seen]), weights=seconds[seen])
            yield Metric("Head direction", "deg", float(np.angle(mean, deg=True) % 360), frames)
            yield Metric("Head direction strength", "", float(abs(mean)), frames)
        yield Metric("Tracked time", "s", total, frames)

    def _pauses(self, body_length: float, settings: Settings) -> Ints:
        slow = runs(self._known & (self._steps["px"] <= settings.still_speed * body_length * self._seconds))
        elapsed = np.r_[0, self._seconds.cumsum()]
        return slow[elapsed[slow[:, 1]] - elapsed[slow[:, 0]] >= settings.still_s - 1e-6]


def _keeps_its_shape(track: CleanedTrajectory) -> bool:
    """Points that a model scatters at random, or puts all in one place, do not. A lone point cannot be judged."""
    several = np.flatnonzero(track.kept.sum(axis=1) > 1)
    xy = track.kept_xy[several[:: len(several) // _SHAPE_SAMPLES + 1]]
    lengths = [own for pair in combinations(range(xy.shape[1]), 2) if len(own := distances(xy, *pair))]
    return not lengths or bool(np.median([spread(own) for own in lengths]) < _SHAPE_SPREAD * track.raw.body_length)


def _jumps(track: CleanedTrajectory, points: list[int], span: range, distance: float) -> list[int]:
    """The frames on which the whole animal leaps, as to a reflection or another animal; none if they hardly count."""
    frames = np.flatnonzero(track.kept[span.start : span.stop, points].any(axis=1)) + span.start
    steps = np.fmin.reduce(np.linalg.norm(np.diff(track.kept_xy[frames][:, points], axis=0), axis=2), axis=1)
    limit = track.raw.body_length * np.maximum(_JUMP_LENGTHS, _JUMP_SPEED * np.diff(track.raw.times[frames]))
    jumps = (steps > limit) & (limit > 0)
    return frames[1:][jumps].tolist() if steps[jumps].sum() > _JUMP_SHARE * distance else []


def _steps(xy: Floats) -> Floats:
    return np.nan_to_num(np.linalg.norm(np.diff(xy, axis=0, append=xy[-1:]), axis=1))


def _beginning(spans: Ints, frames: range) -> list[range]:
    return ranges(spans[slice(*spans[:, 0].searchsorted((frames.start, frames.stop)))])


def _visits(region: floor.Region, xy: Floats, tolerance: float) -> tuple[Mask, Ints]:
    """The frames inside, and the visits. A crossing counts once the animal is beyond doubt on the other side."""
    inside, known = region.holds(xy), has_position(xy)
    crossings = np.flatnonzero(known)
    side = inside[crossings]
    run = np.r_[0, np.cumsum(side[1:] != side[:-1])]
    sure = np.bincount(run, region.margin(xy[known]) > tolerance)[run] > 0
    sure[0] = True
    # Each frame is on the side of the last run that was sure, also while the animal is lost.
    last = np.full(len(xy), -1)
    last[crossings[sure]] = crossings[sure]
    last = np.maximum.accumulate(last)
    return inside, runs(inside[last] & (last >= 0) & (np.arange(len(xy)) <= crossings[-1]))


def _heading(track: CleanedTrajectory, skeleton: Skeleton, scene: Scene) -> Floats | None:
    """Radians anticlockwise from the picture's right: from between the ears, or the top of the head, to the nose."""
    nose, crown, ears = head_points(skeleton)
    if nose is None or not (behind := ears or ([] if crown is None else [crown])):
        return None
    ends = [track.xy[:, [skeleton.column[id_] for id_ in ids]].mean(axis=1) for ids in (behind, [nose])]
    start, end = (own if (cm := floor.in_cm(scene, own)) is None else cm for own in ends)
    return np.arctan2(start[:, 1] - end[:, 1], end[:, 0] - start[:, 0])
