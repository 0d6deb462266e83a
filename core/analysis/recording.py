"""Measuring one video: which rows it has, and the figures of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.analysis import floor
from core.analysis.body import Body
from core.analysis.camera import camera_motion
from core.analysis.cleaning import CleanedTrajectory, clean
from core.analysis.cycles import HOOVES_SLIDE
from core.analysis.gait import GROUND_LOST, clean_for_gait, measure_gait, measure_steadied
from core.analysis.metrics import Measurement, Metric, Need, UnmeasurableError
from core.analysis.open_field import measure_open_field
from core.analysis.passes import split_passes
from core.analysis.quadruped import quadruped
from core.analysis.rows import StudyDetail, StudyRow
from core.analysis.settings import GAIT, OPEN_FIELD, Settings
from core.analysis.shots import Shot, find_shots
from core.analysis.social import FEWEST_SHARED_FRAMES, measure_social
from core.analysis.steadying import SteadyWalk, steady_walk
from core.analysis.trajectory import Trajectory, dense_trajectory, usual_length
from core.errors import TleapError, counted
from core.media.opening import Media
from core.pose.arrays import Floats, Ints
from core.pose.geometry import has_position
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable
from core.pose.tracks import Track
from core.project.records import Video

_FEWEST_FRAMES = 10
_LEAST_WALK = 0.5
"""In body lengths."""
_BODIES_IN_A_PICTURE = 5
"""Stands in for the size of an animal that is a single point."""

Measurer = Callable[[StudyRow], StudyDetail]


@dataclass(frozen=True, eq=False)
class Recording:
    video: Video
    media: Media | None
    poses: PoseTable
    """The final poses of all its animals."""
    times: Floats
    time_from: str
    scene: Scene
    skeleton: Skeleton
    settings: Settings
    cache: Path
    """A folder for what is read from the pictures."""

    def plan(self, kind: str, blank: StudyRow, tracks: list[Track]) -> tuple[list[StudyRow], Measurer]:
        """Its rows, made from `blank` and still without figures, and what measures one of them."""
        if kind == GAIT:
            passes = {row: own for track in tracks for row, own in self._passes(replace(blank, track=track))}
            return list(passes), lambda row: self._gait(row, passes[row])
        if kind == OPEN_FIELD:
            return [replace(blank, track=track) for track in tracks], self._open_field
        if len(tracks) < 2:
            raise UnmeasurableError("It has only one animal with a track, and the social measures need two.")
        frames = {track: self.poses.frame[self.poses.track == track.id] for track in tracks}
        if not (pairs := [(a, b) for a, b in permutations(tracks, 2) if _meet(frames[a], frames[b])]):
            raise UnmeasurableError(f"No two of its animals are seen together on {FEWEST_SHARED_FRAMES} frames.")
        return [replace(blank, track=a, partner=b) for a, b in pairs], _Group(self, tracks).measure

    def cleaned(self, track: Track) -> CleanedTrajectory:
        """From its first frame to its last."""
        own = self._own(track)
        return clean(self._trajectory(own, _span(own)), self.settings)

    def in_square_pixels(self, track: CleanedTrajectory) -> CleanedTrajectory:
        if not track.kept.any():
            raise UnmeasurableError("No point is seen with enough confidence. Review it, or lower the cut-off.")
        return track.stretched(self.video.info.pixel_aspect)

    @property
    def square_scene(self) -> Scene:
        return floor.stretched(self.scene, self.video.info.pixel_aspect)

    def detail(self, row: StudyRow, track: CleanedTrajectory, measure: Callable[[], Measurement]) -> StudyDetail:
        """A row without figures keeps its trajectory, so that the window can show what is wrong."""
        try:
            found = measure().shifted(track.raw.first)
        except UnmeasurableError as error:
            return StudyDetail(replace(row, reason=str(error)), track)
        if found.path is not None:
            found = replace(found, path=found.path / (self.video.info.pixel_aspect, 1))
        row = replace(row, reason=" ".join(found.reasons), figures=found.figures, bins=found.bins)
        quality = [own.shifted(track.raw.first) for own in _quality(track, found.points)]
        return StudyDetail(replace(row, quality=quality), track, found)

    def camera_faults(self, track: Trajectory) -> Need:
        """Over the time that is measured from above."""
        if self.media is None:
            return Need.NOTHING
        seconds = self.settings.duration_s
        frames = _span(self.poses)[: round(seconds / track.period) + 1 if seconds else None]
        try:
            motion = camera_motion(self.media, self.poses, frames, track.period, self.cache)
        except TleapError:  # pictures that cannot be read say no more than absent ones
            return Need.NOTHING
        info = self.video.info
        return motion.unmet(track.body_length or max(info.width, info.height) / _BODIES_IN_A_PICTURE)

    def _own(self, track: Track | None) -> PoseTable:
        assert track is not None
        return self.poses.rows(self.poses.track == track.id)

    def _trajectory(self, poses: PoseTable, frames: range) -> Trajectory:
        if len(poses) < _FEWEST_FRAMES:
            raise UnmeasurableError(f"The animal is found on only {counted(len(poses), 'frame')}.")
        return dense_trajectory(poses, frames, self.times, self.time_from)

    def _passes(self, row: StudyRow) -> Iterator[tuple[StudyRow, "_Pass"]]:
        poses = self._own(row.track)
        whole = map(poses.rows, split_passes(poses, self.times, self.settings.cutoff))
        passes = [part for own in whole for part in self._between_cuts(own)]
        for number, own in enumerate(passes, 1):
            yield replace(row, pass_number=number if len(passes) > 1 else 0, frames=_span(own.poses)), own

    def _between_cuts(self, poses: PoseTable) -> list["_Pass"]:
        """A pass for each shot with a walk in it, which leaves out title cards and views from behind."""
        if self.media is None or len(poses) < _FEWEST_FRAMES:
            return [_Pass(poses)]
        body, track = quadruped(self.skeleton), self._trajectory(poses, _span(poses))
        shots = find_shots(self.media, track, body, self.poses, self.settings.cutoff, self.cache)
        parts = [self._in_shot(poses.during(shot.frames), shot) for shot in shots]
        if len(parts) == 1:
            return parts
        return [own for own in parts if own.walks] or [max(parts, key=lambda own: len(own.poses))]

    def _in_shot(self, poses: PoseTable, shot: Shot) -> "_Pass":
        if len(poses) < _FEWEST_FRAMES:
            return _Pass(poses, walks=False)
        frames = _span(poses)
        if shot.motion is None:
            across = np.fmin.reduce(poses.xy[..., 0], axis=1)
            return _Pass(poses, walks=bool(np.ptp(across) > _LEAST_WALK * usual_length(poses.xy)))
        motion = shot.motion[frames.start - shot.frames.start : frames.stop - shot.frames.start]
        track = clean(self._trajectory(poses, frames), self.settings)
        walk = steady_walk(track, quadruped(self.skeleton), motion, self.video.info.pixel_aspect)
        return _Pass(poses, walk, bool(walk and walk.used.any()))

    def _gait(self, row: StudyRow, own: "_Pass") -> StudyDetail:
        body, settings, scale = quadruped(self.skeleton), self.settings, floor.cm_per_pixel(self.square_scene)
        track = clean_for_gait(self._trajectory(own.poses, _span(own.poses)), body, settings)

        def in_picture() -> Measurement:
            return measure_gait(self.in_square_pixels(track), body, settings, scale, own.walk is not None)

        if (walk := own.walk) is None:
            return replace(self.detail(row, track, in_picture), steady=track.stretched(self.video.info.pixel_aspect))
        steady = walk.only_used(clean_for_gait(walk.track, body, settings)) if walk.used.any() else track
        found = self.detail(row, track, partial(measure_steadied, walk, steady, body, settings, scale))
        if any(reason in found.row.reason for reason in (GROUND_LOST, HOOVES_SLIDE)):
            return self.detail(row, track, in_picture)
        return replace(found, steady=steady if walk.used.any() else None)

    def _open_field(self, row: StudyRow) -> StudyDetail:
        track = clean(self._trajectory(self._own(row.track), range(len(self.times))), self.settings)

        def measure() -> Measurement:
            square, camera = self.in_square_pixels(track), self.camera_faults(track.raw)
            return measure_open_field(square, self.skeleton, self.settings, self.square_scene, camera)

        return self.detail(row, track, measure)


class _Pass(NamedTuple):
    poses: PoseTable
    walk: SteadyWalk | None = None
    """None before a fixed camera."""
    walks: bool = True


class _Group:
    """A video's animals, each cleaned once for all the pairs that it is in."""

    def __init__(self, recording: Recording, tracks: list[Track]) -> None:
        self._recording = recording
        self._cleaned: dict[Track | None, CleanedTrajectory] = {}
        self._bodies: dict[Track | None, Body] = {}
        self._faults: dict[Track | None, str] = {}
        for track in tracks:
            try:
                self._cleaned[track] = cleaned = recording.cleaned(track)
                self._bodies[track] = Body(track.name, recording.in_square_pixels(cleaned), recording.skeleton)
            except UnmeasurableError as error:
                self._faults[track] = f"{track.name}: {error}"
        bodies = self._bodies.values()
        self._swaps = {own: {other: own.swaps(other) for other in bodies if other is not own} for own in bodies}

    def measure(self, row: StudyRow) -> StudyDetail:
        if faults := [self._faults[track] for track in (row.track, row.partner) if track in self._faults]:
            raise UnmeasurableError(" ".join(faults))
        own, track = self._recording, self._cleaned[row.track]
        pair, camera = (self._bodies[row.track], self._bodies[row.partner]), own.camera_faults(track.raw)
        measure = partial(measure_social, *pair, own.settings, own.square_scene, camera, self._swaps)
        return replace(own.detail(row, track, measure), partner=self._cleaned[row.partner])


def _span(poses: PoseTable) -> range:
    return range(int(poses.frame[0]), int(poses.frame[-1]) + 1)


def _meet(first: Ints, second: Ints) -> bool:
    """Whether two tracks share enough frames. Most pieces of broken tracks do not even overlap."""
    overlap = first[0] <= second[-1] and second[0] <= first[-1]
    return bool(overlap and np.isin(first, second).sum() >= FEWEST_SHARED_FRAMES)


def _quality(track: CleanedTrajectory, points: Sequence[int]) -> list[Metric]:
    """Shares of the frames from the animal's first to its last, on which any of the points used is so."""
    span = track.raw.span
    kinds = {"Filled": track.filled, "Missing": ~has_position(track.xy), "Labelled": track.raw.labelled}
    figures = []
    for title, mask in kinds.items():
        frames = np.flatnonzero(mask[span.start : span.stop, list(points)].any(axis=1)) + span.start
        first = range(frames[0], frames[0] + 1) if len(frames) else None
        figures.append(Metric(f"{title} frames", "percent", 100 * len(frames) / len(span), first))
    figures.append(Metric("Frames", "", len(span), span))
    return [*figures, Metric("Frame rate", "fps", 1 / track.raw.period)] if track.raw.timed else figures
