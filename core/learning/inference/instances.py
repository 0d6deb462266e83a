"""Animals as the networks report them, and telling which of them are the same one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.pose.arrays import Floats
from core.pose.geometry import bounds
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
    ranked = sorted(animals, key=lambda animal: -animal.score)
    xy, sizes = np.array([animal.xy for animal in ranked]), np.array([animal.size for animal in ranked])
    same = _distances(xy, xy) <= SAME_ANIMAL / 2 * sizes
    rows: list[int] = []
    for row in range(len(ranked)):
        if not same[row, rows].any():
            rows.append(row)
    kept = [ranked[row] for row in rows]
    # An animal that is only partly in view has unsure points, which puts it behind a whole one.
    return sorted(kept, key=lambda animal: -animal.score * animal.confidence.mean())


def track_of(animal: Instance, clip: Sequence[Sequence[Instance]], peers: Sequence[Instance] = ()) -> Floats:
    """The animal through the frames of a clip, as `TemporalRefiner` takes it. A frame without it repeats the animal.

    `peers` are the animals of its own frame. What lies nearer to one of them is never taken for it.
    """
    track = np.zeros((len(clip), len(animal.xy), 4), np.float32)
    track[..., 2] = animal.confidence
    others = [(n, other) for n, found in enumerate(clip) for other in found if other is animal or other.score >= FAINT]
    xy = np.array([other.xy for _, other in others])
    apart = _distances(xy, animal.xy[None])[:, 0]
    rows = np.flatnonzero(apart <= SAME_ANIMAL * animal.size)
    if rivals := [peer.xy for peer in peers if peer is not animal and peer.score >= FAINT]:
        rows = rows[apart[rows] <= _distances(xy[rows], np.array(rivals)).min(axis=1)]
    for row in rows[np.argsort(-apart[rows])].tolist():  # a frame's nearest animal is written last
        frame, other = others[row]
        moved = (other.xy - animal.xy) / animal.size
        track[frame, :, :2], track[frame, :, 2], track[frame, :, 3] = moved, other.confidence, 1
    return track


def merged_heat(animals: Sequence[Instance]) -> HeatMaps | None:
    """The maps of all their crops as one, at the detail of the coarsest."""
    heats = [animal.heat for animal in animals if animal.heat]
    if len(heats) < 2:
        return heats[0] if heats else None
    low, high = bounds(np.concatenate([heat.box for heat in heats]))
    cell = max(float(np.ptp(heat.box[:, 0])) / heat.maps.shape[2] for heat in heats)
    width, height = np.ceil((high - low) / cell).astype(int).tolist()
    merged = np.zeros((len(heats[0].maps), height, width), np.float32)
    for heat in heats:
        (left, top), (right, bottom) = ((heat.box - low) / cell).round().astype(int).tolist()
        for whole, own in zip(merged[:, top:bottom, left:right], heat.maps, strict=True):
            np.maximum(whole, cv2.resize(own, whole.shape[::-1]), out=whole)
    return HeatMaps(merged, np.array([low, low + cell * np.array([width, height])]))


def _distances(first: Floats, second: Floats) -> Floats:
    """The median distance between like points, from each of some poses to each of some others."""
    return np.asarray(np.median(np.linalg.norm(first[:, None] - second, axis=-1), axis=-1))
