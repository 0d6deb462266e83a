"""Animals as the networks report them, and telling which of them are the same one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.pose.arrays import Floats
from core.pose.geometry import pose_distance
from core.pose.identity import SAME_ANIMAL
from core.pose.predictions import HeatMaps

FAINT = 0.25
"""The score that is enough where an animal was a moment ago."""


@dataclass(frozen=True, eq=False)
class Instance:
    """In frame pixels."""

    xy: Floats
    confidence: Floats
    size: float
    score: float
    """From 0 to 1: how sure both networks are that this is an animal."""
    heat: HeatMaps | None = None
    located: float = 1
    """The locator's share of the score."""

    def with_keypoints(self, outputs: Sequence[int | None]) -> "Instance":
        """Each keypoint takes one of these outputs. With None, it has no position."""
        rows = [-1 if output is None else output for output in outputs]

        def taken(values: Floats, blank: float) -> Floats:
            return np.concatenate([values, np.full_like(values[:1], blank)])[rows]

        heat = self.heat and HeatMaps(taken(self.heat.maps, 0), self.heat.box)
        return replace(self, xy=taken(self.xy, np.nan), confidence=taken(self.confidence, 0), heat=heat)


def distinct(animals: list[Instance]) -> list[Instance]:
    """Two places on one animal give the same pose twice."""
    if len(animals) < 2:
        return animals
    kept: list[Instance] = []
    for animal in sorted(animals, key=lambda animal: -animal.score):
        if all(pose_distance(animal.xy, other.xy) > SAME_ANIMAL / 2 * other.size for other in kept):
            kept.append(animal)
    # An animal that is only partly in view has unsure points, which puts it behind a whole one.
    return sorted(kept, key=lambda animal: -animal.score * animal.confidence.mean())


def track_of(animal: Instance, clip: Sequence[Sequence[Instance]]) -> Floats:
    """The animal through the frames of a clip, as `TemporalRefiner` takes it. A frame without it repeats the animal."""
    track = np.zeros((len(clip), len(animal.xy), 4), np.float32)
    track[..., 2] = animal.confidence
    others = [(n, other) for n, found in enumerate(clip) for other in found if other is animal or other.score >= FAINT]
    moved = (np.array([other.xy for _, other in others]) - animal.xy) / animal.size
    apart = np.median(np.linalg.norm(moved, axis=-1), axis=1)
    for row in np.argsort(-apart).tolist():  # a frame's nearest animal is written last
        if apart[row] <= SAME_ANIMAL:
            frame, other = others[row]
            track[frame, :, :2], track[frame, :, 2], track[frame, :, 3] = moved[row], other.confidence, 1
    return track
