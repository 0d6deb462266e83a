"""What a model says about a run of frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Floats, Mask, rearranged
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

    def rearranged(self, ids: Sequence[int], wanted: Sequence[int]) -> "Predictions":
        """From a model's keypoints to the skeleton's, which may have changed since it was trained."""
        xy, confidence = rearranged(self.xy, ids, wanted, 2, np.nan), rearranged(self.confidence, ids, wanted, 2)
        return Predictions(xy, confidence, self.others, self.score)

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

    def rearranged(self, ids: Sequence[int], wanted: Sequence[int]) -> "HeatMaps":
        return HeatMaps(rearranged(self.maps, ids, wanted, 0), self.box)
