"""Measures of an animal in an arena, seen from above."""

from collections.abc import Iterator

import numpy as np

from core.analysis import floor
from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import NO_FRAME_RATE, Measurement, Metric, Need, UnmeasurableError, withhold
from core.analysis.path import body_path, check_shape, jumps, step_lengths
from core.analysis.series import beginning_in, covered, ranges, runs
from core.analysis.settings import Settings
from core.analysis.timing import LEAST_TRACKED, WHOLE_PATH, TrackedTime
from core.errors import counted
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.naming import head_points
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton

IMMOBILE = "Immobile"
_FEWEST_FRAMES = 10
_GLIMPSE_SHARE, _GLIMPSE_SECONDS = 0.1, 10
"""An animal that is tracked for less than both this share of the video and this time was only glimpsed."""


def measure_open_field(
    track: CleanedTrajectory, skeleton: Skeleton, settings: Settings, scene: Scene, camera: Need = Need.NOTHING
) -> Measurement:
    """Time runs from the first tracked frame. Frames on which the animal is lost count towards nothing.

    `camera` is what the camera fails to give.
    """
    if Need.STEADY_CAMERA in camera:
        raise UnmeasurableError("The camera moves, so the picture does not show where the animal is on the floor.")
    field = _Field(track, skeleton, settings, scene)
    time, unmet = field.time, field.unmet
    if Need.SAME_VIEW in camera:
        unmet[Need.SAME_VIEW] = "The camera is moved during the video, so the arena and the zones do not stay in place."
    figures, reasons = withhold(field.figures(time.span, whole=True), unmet)
    own = {need: reason for need, reason in unmet.items() if need != Need.WHOLE_PATH}
    bins = [[*ends, *withhold(field.figures(frames), own | field.lost(frames))[0]] for frames, ends in time.bins()]
    if not figures:
        raise UnmeasurableError(" ".join(reasons))
    events = {name.capitalize(): ranges(visits) for name, (_, visits) in field.zones.items()}
    events |= {} if field.pauses is None or not track.raw.timed else {IMMOBILE: ranges(field.pauses)}
    return Measurement(figures, events, bins, tuple(field.points), field.xy, reasons)


class _Field:
    def __init__(self, track: CleanedTrajectory, skeleton: Skeleton, settings: Settings, scene: Scene) -> None:
        path = body_path(track, skeleton, settings.point)
        self.points, self.xy = path.points, path.xy
        self.time = time = TrackedTime(track.raw, has_position(self.xy), settings)
        self._known, self._seconds = time.known, time.seconds
        self.xy[time.span.stop :] = np.nan
        if (share := time.share(time.span)) < LEAST_TRACKED:
            raise UnmeasurableError(
                f"The animal is tracked on only {share:.0%} of the frames. Review it, or lower the cut-off."
            )
        tracked = self._seconds.sum()
        glimpsed = not settings.duration_s and tracked < min(_GLIMPSE_SECONDS, _GLIMPSE_SHARE * np.ptp(time.times))
        if glimpsed or self._known.sum() < _FEWEST_FRAMES:
            frames = counted(int(self._known.sum()), "frame")
            raise UnmeasurableError(f"The animal is tracked on only {frames}. Review it, or lower the cut-off.")
        check_shape(track)
        on_floor = floor.in_cm(scene, self.xy)
        self._steps = {unit: step_lengths(xy) for unit, xy in (("cm", on_floor), ("px", self.xy)) if xy is not None}
        self.zones = {name: _visits(region, self.xy, path.tolerance) for name, region in floor.regions(scene).items()}
        self.pauses = self._pauses(track.raw.body_length, settings) if track.raw.body_length else None
        self._still = covered(np.empty((0, 2), int) if self.pauses is None else self.pauses, len(self.xy))
        self._heading = _heading(track, skeleton, scene)
        self._by_arena = Need.SAME_VIEW if scene.arena and scene.arena.cm else Need.NOTHING
        self.unmet = ({} if track.raw.timed else {Need.FRAME_RATE: NO_FRAME_RATE}) | self.lost(time.span)
        if leaps := jumps(track, path, time.span):
            self.unmet[Need.NO_JUMPS] = (
                f"The track jumps across the picture {counted(len(leaps), 'time')}, first at frame {leaps[0]:,}, "
                "so there are no distances, speeds or entries. Review it."
            )

    def lost(self, frames: range) -> dict[Need, str]:
        if (share := self.time.share(frames)) >= WHOLE_PATH:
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
            still, own = self._still[part], beginning_in(self.pauses, frames)
            longest = max(own, key=len, default=None)
            yield Metric("Immobile time", "s", float(seconds[still].sum()), longest, path)
            yield Metric("Immobile episodes", "", len(own), longest, path | Need.FRAME_RATE)
        unit, steps = next(iter(self._steps.items()))
        for name, (inside, visits) in self.zones.items():
            own, title = beginning_in(visits, frames), name.capitalize()
            time, longest = float(seconds[inside[part]].sum()), max(own, key=len, default=None)
            yield Metric(f"{title} time", "s", time, longest, zoned | Need.WHOLE_PATH)
            yield Metric(f"{title} share", "percent", 100 * time / total, longest, zoned)
            yield Metric(f"{title} entries", "", len(own), own[0] if own else None, zoned | path)
            if whole and own:
                yield Metric(f"{title} latency", "s", float(self.time.times[own[0].start]), own[0], zoned | path)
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
