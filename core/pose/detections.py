"""What a model found in a run of frames, with a row for each detection."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.predictions import Predictions
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED


@dataclass(frozen=True, eq=False)
class Detections:
    frames: range
    table: PoseTable
    others: Mask
    """(frames,): an animal is in view that has no row of its own."""
    done: Mask
    """(frames,): the model has seen the frame, whether or not it found anything."""

    def poses(self, frame: int) -> list[Floats]:
        return list(self.table.during(range(frame, frame + 1)).xy)

    @staticmethod
    def of(start: int, predictions: Predictions) -> "Detections":
        """Animals with a score are untracked. Without, one a frame is the main track, and several go by their place."""
        frame, place = np.nonzero(predictions.found)
        xy, confidence = predictions.xy[frame, place], predictions.confidence[frame, place]
        if predictions.score is not None:
            track, score = np.full_like(place, UNTRACKED), predictions.score[frame, place]
        else:
            track = place + 1 if predictions.xy.shape[1] > 1 else np.full_like(place, MAIN_TRACK)
            score = np.mean(confidence, axis=1, where=np.isfinite(xy[..., 0]))
        table = PoseTable.detections(frame + start, track, xy, confidence, score)
        frames = range(start, start + len(predictions))
        return Detections(frames, table, predictions.others, np.ones(len(frames), np.bool_))

    @staticmethod
    def gather(parts: Iterable["Detections"], frames: range, keypoints: int) -> "Detections":
        """What any of these parts say about these frames."""
        tables, (others, done) = [], np.zeros((2, len(frames)), np.bool_)
        for part in parts:
            if shared := overlap(part.frames, frames):
                ours, theirs = (
                    slice(shared.start - own.start, shared.stop - own.start) for own in (frames, part.frames)
                )
                others[ours], done[ours] = part.others[theirs], part.done[theirs]
                tables.append(part.table.during(shared))
        return Detections(frames, PoseTable.joined(tables) if tables else PoseTable.empty(keypoints), others, done)


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))
