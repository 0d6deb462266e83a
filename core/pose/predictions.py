"""What a model says about a run of frames."""

from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.geometry import has_position


@dataclass(frozen=True, eq=False)
class Predictions:
    xy: Floats
    """(frames, animals, keypoints, 2) in frame pixels; NaN where there is no animal."""
    confidence: Floats
    """(frames, animals, keypoints): the model's chance that the point is about right."""
    others: Mask
    """(frames,): another animal is in view, besides the one that is followed."""
    score: Floats | None = None
    """(frames, animals), from a model of several animals. An animal's place then says nothing of which it is."""

    @staticmethod
    def none(frames: int, keypoints: int, animals: int = 1) -> "Predictions":
        return Predictions(
            np.full((frames, animals, keypoints, 2), np.nan, np.float32),
            np.zeros((frames, animals, keypoints), np.float32),
            np.zeros(frames, np.bool_),
        )

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, frames: slice) -> "Predictions":
        score = None if self.score is None else self.score[frames]
        return Predictions(self.xy[frames], self.confidence[frames], self.others[frames], score)

    def widened(self, keypoints: int) -> "Predictions":
        """For a skeleton that has gained keypoints since the model was trained. They have no position."""
        if keypoints <= self.xy.shape[2]:
            return self
        more = (0, 0), (0, 0), (0, keypoints - self.xy.shape[2])
        xy = np.pad(self.xy, (*more, (0, 0)), constant_values=np.nan)
        return Predictions(xy, np.pad(self.confidence, more), self.others, self.score)

    @property
    def found(self) -> Mask:
        """(frames, animals)."""
        return np.asarray(has_position(self.xy).any(axis=-1))

    def poses(self, frame: int) -> list[Floats]:
        return [xy for xy in self.xy[frame] if has_position(xy).any()]


@dataclass(frozen=True, eq=False)
class HeatMaps:
    maps: Floats
    """(keypoints, height, width), each with a peak of 1."""
    box: Floats
    """[[left, top], [right, bottom]] in frame pixels."""
