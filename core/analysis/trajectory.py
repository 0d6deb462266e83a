"""One animal's raw trajectory: its predictions, with the labels in their place wherever there are any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.analysis.metrics import UnmeasurableError
from core.analysis.settings import ASSUMED_FPS, Settings
from core.pose.arrays import Floats, Mask
from core.pose.corrections import as_shown
from core.pose.geometry import has_position
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.project.predictors import Predictor
from core.project.project import Project
from core.project.records import Video

ASSUMED = "an assumed frame rate"
_SIZE_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Trajectory:
    xy: Floats
    """(frames, keypoints, 2) in pixels; NaN for no position."""
    confidence: Floats
    labelled: Mask
    """(frames, keypoints): the position is a label."""
    times: Floats
    """Seconds, rising."""
    time_from: str = "timestamps"

    @cached_property
    def period(self) -> float:
        """The usual seconds between frames."""
        return float(np.median(np.diff(self.times)))

    @cached_property
    def span(self) -> range:
        """From the first frame with the animal to the last."""
        seen = np.flatnonzero(has_position(self.xy).any(axis=1))
        return range(seen[0], seen[-1] + 1) if len(seen) else range(0)

    @cached_property
    def body_length(self) -> float:
        """In pixels: the usual largest distance between two points. A lone point gives 0."""
        count = has_position(self.xy).sum(axis=1)
        whole = np.flatnonzero(count >= max(np.median(count[count > 0]), 1))
        xy = self.xy[whole[:: len(whole) // _SIZE_SAMPLES + 1]]
        return float(np.median(np.nanmax(np.linalg.norm(xy[:, :, None] - xy[:, None], axis=-1), axis=(1, 2))))


def load_trajectory(project: Project, video: Video, model: Predictor | None, settings: Settings) -> Trajectory:
    """Without `model`, it is of the labels alone."""
    info, store = video.info, project.predictions
    if not info.consecutive or info.breaks or info.frames < 2:
        raise UnmeasurableError("Its pictures are stills, not one run of frames.")
    found = store.read_video(model.id, video)[0] if model else Predictions.none(info.frames, store.keypoints)
    if (animal := settings.animal - 1) >= found.xy.shape[1]:
        raise UnmeasurableError(f"It has no animal {settings.animal}.")
    xy, labelled = found.xy[:, animal].astype(float), np.zeros(found.confidence[:, animal].shape, np.bool_)
    for frame, labels in project.video_labels(video.id).items():
        if labels.empty:
            xy[frame] = np.nan
        elif (own := _own_pose(labels, found.xy[frame], animal)) is not None:
            pose = labels.poses[own]
            xy[frame, pose.known_absent] = np.nan
            xy[frame, pose.positioned], labelled[frame] = pose.xy[pose.positioned], pose.positioned
    track = Trajectory(
        xy, np.where(labelled, 1, found.confidence[:, animal]), labelled, *_times(project, video, settings)
    )
    if not track.span:
        raise UnmeasurableError("No animal was found in it." if model else "It has neither predictions nor labels.")
    return track


def _own_pose(labels: FrameLabels, predicted: Floats, animal: int) -> int | None:
    """Which of a frame's labelled animals is this one. Where the model was far off or found none, the first."""
    live = [own for own, pose in enumerate(labels.poses) if pose.labelled.any()]
    if len(live) == len(predicted) == 1:
        return live[0]
    owners = {own: row for own, row in as_shown(labels, predicted)[1].items() if own < len(labels.poses)}
    free = [own for own in live if own not in owners and len(predicted) == 1]
    return next((own for own in live if owners.get(own) == animal), free[0] if free else None)


def _times(project: Project, video: Video, settings: Settings) -> tuple[Floats, str]:
    frames, media = video.info.frames, project.media(video)
    if video.info.steady:
        return np.arange(frames) / video.info.fps, "timestamps"
    if media and video.info.kind == "video":
        with media.open() as reader:
            times = np.array([reader.time(frame) for frame in range(frames)], float)
        if (np.diff(times) > 0).all():
            return times, "timestamps"
    source = "the file's frame rate" if video.info.fps else "the set frame rate" if settings.fps else ASSUMED
    return np.arange(frames) / (video.info.fps or settings.fps or ASSUMED_FPS), source
