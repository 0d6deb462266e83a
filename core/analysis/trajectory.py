"""One animal's raw trajectory: its final poses on a run of a video's frames, with their times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.analysis.settings import USUAL_FPS, Settings
from core.pose.arrays import Floats, Ints, Mask
from core.pose.geometry import has_position
from core.pose.labels import Origin
from core.pose.table import PoseTable
from core.project.predictors import ImportedModel, Predictor
from core.project.project import Project
from core.project.records import Video

UNKNOWN_RATE = "unknown"
TLEAP_RATE = "the T-LEAP format's frame rate"
TLEAP_MODEL = "T-LEAP"
"""The title under which projects store the trajectories of T-LEAP CSV files."""
_SIZE_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Trajectory:
    xy: Floats
    """(frames, keypoints, 2) in pixels; NaN for no position."""
    confidence: Floats
    labelled: Mask
    """(frames, keypoints): the position is a label."""
    interpolated: Mask
    """(frames, keypoints): the position was worked out from labels on other frames, and nothing saw it."""
    times: Floats
    """Seconds, rising. Where the frame rate is unknown they only serve the cleaning, and give no figure."""
    time_from: str = "timestamps"
    first: int = 0
    """The video's frame that its first row is."""

    @property
    def timed(self) -> bool:
        return self.time_from != UNKNOWN_RATE

    @cached_property
    def period(self) -> float:
        """The usual seconds between frames."""
        return float(np.median(np.diff(self.times)))

    @cached_property
    def span(self) -> range:
        """From the first row with the animal to the last."""
        seen = np.flatnonzero(has_position(self.xy).any(axis=1))
        return range(seen[0], seen[-1] + 1) if len(seen) else range(0)

    @cached_property
    def body_length(self) -> float:
        return usual_length(self.xy)

    @property
    def frames(self) -> range:
        """The video's, for which it has rows."""
        return range(self.first, self.first + len(self.times))

    def at(self, values: Floats, frames: Ints) -> Floats:
        """An array that has this trajectory's rows, on any of the video's frames. Beyond its own, it is NaN."""
        found = values.take(frames - self.first, axis=0, mode="clip")
        found[(frames < self.first) | (frames >= self.frames.stop)] = np.nan
        return found


def usual_length(xy: Floats) -> float:
    """Of poses (rows, keypoints, 2): the usual largest distance between two points. A lone point gives 0."""
    count = has_position(xy).sum(axis=1)
    whole = np.flatnonzero(count >= max(np.median(count[count > 0]), 1))
    xy = xy[whole[:: len(whole) // _SIZE_SAMPLES + 1]]
    return float(np.median(np.nanmax(np.linalg.norm(xy[:, :, None] - xy[:, None], axis=-1), axis=(1, 2))))


def dense_trajectory(poses: PoseTable, frames: range, times: Floats, time_from: str) -> Trajectory:
    """`poses` are one animal's final poses, all within `frames`. `times` are those of the whole video."""
    shape, rows = (len(frames), poses.xy.shape[1]), poses.frame - frames.start
    xy, confidence, origin = np.full((*shape, 2), np.nan), np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
    xy[rows], confidence[rows] = poses.xy, poses.confidence
    origin[rows] = np.where(poses.placed, poses.origin, np.uint8(Origin.NONE))
    labelled = (origin != Origin.NONE) & (origin != Origin.PREDICTED)
    interpolated = (origin == Origin.INTERPOLATED) | (origin == Origin.PROPAGATED)
    return Trajectory(
        xy, confidence, labelled, interpolated, times[frames.start : frames.stop], time_from, frames.start
    )


def frame_times(project: Project, video: Video, model: Predictor | None, settings: Settings) -> tuple[Floats, str]:
    """Seconds for each frame, and where they come from."""
    info, frames = video.info, np.arange(video.info.frames)
    if info.fps and not info.fps_guessed:
        if info.steady:
            return frames / info.fps, "timestamps"
        if info.kind == "video" and (media := project.media(video)):
            with media.open() as reader:
                times = np.array([reader.time(frame) for frame in frames.tolist()], float)
            if (np.diff(times) > 0).all():
                return times, "timestamps"
        return frames / info.fps, "the file's frame rate"
    if settings.fps:
        return frames / settings.fps, "the set frame rate"
    # That format has no field for a rate: it is the output of one method, which films at 30 frames a second.
    tleap = video.trajectory_only and isinstance(model, ImportedModel) and model.title == TLEAP_MODEL
    return frames / USUAL_FPS, TLEAP_RATE if tleap else UNKNOWN_RATE
