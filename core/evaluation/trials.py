"""A trial: chosen frames of one video, each predicted on its own, behind bars or in a given crop."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from core.evaluation.pck import FrameKey
from core.pose.arrays import Floats
from core.pose.bars import Bar
from core.pose.geometry import Square
from core.project.prediction_store import PredictionStore


@dataclass(frozen=True)
class Trial:
    video: str
    bars: dict[int, tuple[Bar, ...]]
    """By frame, in rising order."""
    crops: dict[int, Square] = field(default_factory=dict)
    forced: bool = False
    """The answer is never "no animal", as in the papers."""

    @cached_property
    def name(self) -> str:
        """Changes with anything that could change the answers."""
        return hashlib.sha256(msgspec.json.encode([self.video, self.bars, self.crops, self.forced])).hexdigest()[:24]


def make_trials(
    bars: Mapping[FrameKey, tuple[Bar, ...]], crops: Mapping[FrameKey, Square] | None = None, forced: bool = False
) -> tuple[Trial, ...]:
    """A trial for each video that `bars` has frames of."""
    videos: dict[str, dict[int, tuple[Bar, ...]]] = defaultdict(dict)
    for video, frame in sorted(bars):
        videos[video][frame] = bars[video, frame]
    return tuple(
        Trial(video, frames, {frame: crops[video, frame] for frame in frames} if crops else {}, forced)
        for video, frames in videos.items()
    )


def trial_poses(store: PredictionStore, model: str, trials: Iterable[Trial]) -> dict[FrameKey, list[Floats]]:
    """The answers of finished trials."""
    found = ((trial, store.read_trial(model, trial.name)) for trial in trials)
    return {(trial.video, frame): rows.poses(row) for trial, rows in found for row, frame in enumerate(trial.bars)}
