"""Measures of an animal in an arena, seen from above."""

from collections.abc import Iterator

import numpy as np

from core.analysis import floor
from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import Measurement, Metric, UnmeasurableError
from core.analysis.path import body_path
from core.analysis.series import covered, ranges, runs
from core.analysis.settings import Settings
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.naming import head_points
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton

IMMOBILE = "Immobile"
_LEAST_TRACKED = 0.5


def measure_open_field(track: CleanedTrajectory, skeleton: Skeleton, settings: Settings, scene: Scene) -> Measurement:
    """Time runs from the first tracked frame. Frames on which the animal is lost count towards nothing."""
    field = _Field(track, skeleton, settings, scene)
    times, span = field.times, field.span
    edges = np.arange(0, times[span.stop - 1] + 1e-6, settings.bin_s)
    starts = [*times.searchsorted(edges - 1e-6).tolist(), span.stop]
    bins = [
        [
            Metric("Start", "s", edge),
            Metric("End", "s", min(edge + settings.bin_s, field.end)),
            *field.figures(range(a, b)),
        ]
        for edge, a, b in zip(edges.tolist(), starts, starts[1:], strict=False)
    ]
    events = {name.capitalize(): ranges(visits) for name, (_, visits) in field.zones.items()}
    events |= {} if field.pauses is None else {IMMOBILE: ranges(field.pauses)}
    return Measurement(list(field.figures(span, whole=True)), events, bins, tuple(field.points), field.xy)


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
        on_floor = floor.in_cm(scene, self.xy)
        self._steps = {unit: _steps(xy) for unit, xy in (("cm", on_floor), ("px", self.xy)) if xy is not None}
        self.zones = {name: _visits(region, self.xy, path.tolerance) for name, region in floor.regions(scene).items()}
        self.pauses = self._pauses(track.raw.body_length, settings) if track.raw.body_length else None
        self._heading = _heading(track, skeleton, scene)

    def figures(self, frames: range, whole: bool = False) -> Iterator[Metric]:
        part = slice(frames.start, frames.stop)
        seconds = self._seconds[part]
        if not (total := float(seconds.sum())):
            return
        for unit, steps in self._steps.items():
            yield Metric("Distance", unit, float(steps[part].sum()), frames)
            yield Metric("Speed", f"{unit}_per_s", float(steps[part].sum()) / total, frames)
        if self.pauses is not None:
            still, own = covered(self.pauses, len(self.xy))[part], _beginning(self.pauses, frames)
            longest = max(own, key=len, default=None)
            yield Metric("Immobile time", "s", float(seconds[still].sum()), longest)
            yield Metric("Immobile episodes", "", len(own), longest)
        unit, steps = next(iter(self._steps.items()))
        for name, (inside, visits) in self.zones.items():
            own, title = _beginning(visits, frames), name.capitalize()
            time, longest = float(seconds[inside[part]].sum()), max(own, key=len, default=None)
            yield Metric(f"{title} time", "s", time, longest)
            yield Metric(f"{title} share", "percent", 100 * time / total, longest)
            yield Metric(f"{title} entries", "", len(own), own[0] if own else None)
            if whole and own:
                yield Metric(f"{title} latency", "s", float(self.times[own[0].start]), own[0])
            yield Metric(f"{title} distance", unit, float(steps[part][inside[part]].sum()), longest)
        if self._heading is not None and (seen := np.isfinite(self._heading[part]) & (seconds > 0)).any():
            mean = np.average(np.exp(1j * self._heading[part][seen]), weights=seconds[seen])
            yield Metric("Head direction", "deg", float(np.angle(mean, deg=True) % 360), frames)
            yield Metric("Head direction strength", "", float(abs(mean)), frames)
        yield Metric("Tracked time", "s", total, frames)

    def _pauses(self, body_length: float, settings: Settings) -> Ints:
        slow = runs(self._known & (self._steps["px"] <= settings.still_speed * body_length * self._seconds))
        elapsed = np.r_[0, self._seconds.cumsum()]
        return slow[elapsed[slow[:, 1]] - elapsed[slow[:, 0]] >= settings.still_s - 1e-6]


def _steps(xy: Floats) -> Floats:
    return np.nan_to_num(np.linalg.norm(np.diff(xy, axis=0, append=xy[-1:]), axis=1))


def _beginning(spans: Ints, frames: range) -> list[range]:
    return ranges(spans[slice(*spans[:, 0].searchsorted((frames.start, frames.stop)))])


def _visits(region: floor.Region, xy: Floats, tolerance: float) -> tuple[Mask, Ints]:
    """The frames inside, and the visits. A crossing counts once the animal is beyond doubt on the other side."""
    inside, known = region.holds(xy), has_position(xy)
    crossings = np.flatnonzero(known)
    side = inside[crossings]
    stretch = np.r_[0, np.cumsum(side[1:] != side[:-1])]
    sure = np.bincount(stretch, region.margin(xy[known]) > tolerance)[stretch] > 0
    sure[0] = True
    # Each frame is on the side of the last stretch that was sure, also while the animal is lost.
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
