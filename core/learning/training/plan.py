"""How long one training is, and how its stages share a time limit."""

import math
from dataclasses import dataclass

import numpy as np

from core.learning.data.loading import FrameLimits
from core.pose.models import QUICK_MINUTES, TrainSettings
from core.pose.networks import DEFAULT_NETWORK, STARTER

_OCCLUDER_FACTOR = 1.3
"""Learning to see past occluders takes longer."""
_GPU_FACTOR = 3
_MOST_FACTOR = 4
"""A time limit is used up, but for no more than this many full trainings. More would gain nothing."""
_LEAST_RETRAINING_STEPS, _STEPS_FOR_NEW = 400, 60
_FINE_TUNING_SHARE = 0.5
_NEARLY = 0.9
_LOADING_SHARE = 0.4
"""Reading frames may take this much of a time limit; training then uses those that were read."""
_LEAST_TRAINING_SHARE = 0.25
"""Training gets this much of a time limit even if a slow download has used it all."""
_FINISHING_SHARE, _FINISHING_SECONDS = 0.06, 1.8
"""Left at the end for storing the model, choosing the precision, and the first predictions."""
_QUICK_FINISHING_SHARE = 0.16
"""A quick retraining's limit also covers comparing the models, compiling the new one, and predicting a clip."""
CONTEXT_SHARE = 0.09
"""Learning the context comes last, and takes this much of the time, up to the next limits."""
_CONTEXT_SECONDS, _CONTEXT_CLIPS = 40, 450
_RELEARN_CONTEXT_SECONDS, _RELEARN_CONTEXT_STEPS = 120, 1200
"""A shorter retraining keeps its parent's context, which depends on the animals' motion and not on the weights."""
_CONTEXT_FRAMES, _CONTEXT_CHECKS = 40, 25
"""Frames kept as clips for each second that the context gets: to learn from, and to validate on."""
_VALIDATIONS, _VALIDATION_FRAMES = (2, 12), (32, 128)
"""The fewest and the most. In between, one validation for each 15 seconds of a limit, and one frame a second."""
_STEPS_BETWEEN_VALIDATIONS = 150


@dataclass(frozen=True)
class TrainingPlan:
    settings: TrainSettings
    started: float
    """When the user asked, on the monotonic clock."""
    animals: int
    new_frames: int
    earlier_steps: int
    """Those of the model's ancestors."""
    occluders: bool = False
    on_gpu: bool = False

    @property
    def usual_steps(self) -> int:
        """A full training on these labels."""
        steps = self.settings.spec.usual_steps(self.animals)
        return round(steps * _OCCLUDER_FACTOR) if self.occluders else steps

    @property
    def fine_tuning(self) -> bool:
        return self.quick or self.earlier_steps >= _FINE_TUNING_SHARE * self.usual_steps

    @property
    def limit(self) -> float:
        """In seconds."""
        minutes = self.settings.time_limit
        return math.inf if minutes is None else 60 * minutes

    @property
    def quick(self) -> bool:
        """A few seconds' retraining on a CPU, which changes only what the corrections need."""
        brief = self.limit <= 60 * QUICK_MINUTES and self.settings.model == DEFAULT_NETWORK
        trained = self.earlier_steps >= min(_FINE_TUNING_SHARE * self.usual_steps, _LEAST_RETRAINING_STEPS)
        return brief and trained and not self.on_gpu

    @property
    def open_ended(self) -> bool:
        """The user set no length, so validation may ask for more."""
        return self.limit == math.inf and self.settings.schedule is None

    @property
    def steps(self) -> int:
        if self.settings.schedule is not None:
            return max(round(self.settings.schedule * self.settings.spec.usual_steps(self.animals)), 1)
        factor = _GPU_FACTOR if self.on_gpu else 1
        if not self.open_ended and self.settings.model != STARTER:  # more would make it forget what it knew
            return _MOST_FACTOR * factor * self.usual_steps
        for_new = np.clip(_STEPS_FOR_NEW * math.sqrt(self.new_frames), _LEAST_RETRAINING_STEPS, self.usual_steps)
        return factor * max(self.usual_steps - self.earlier_steps, round(for_new))

    def steps_left(self, taken: int) -> int:
        """What is missing of a full training after so many steps; 0 if that is little."""
        wanted = self.usual_steps if self.settings.schedule is None else self.earlier_steps + self.steps
        done = self.earlier_steps + taken
        return wanted - done if done < _NEARLY * wanted else 0

    @property
    def loading_seconds(self) -> float:
        return _LOADING_SHARE * self.limit

    def deadline(self, now: float) -> float:
        """For a training whose steps begin now."""
        finishing = min(_FINISHING_SHARE * self.limit, _FINISHING_SECONDS)
        finishing = _QUICK_FINISHING_SHARE * self.limit if self.quick else finishing
        return max(self.started + self.limit - finishing, now + _LEAST_TRAINING_SHARE * self.limit)

    @property
    def validations(self) -> int:
        if self.quick:
            return 1
        return int(np.clip(min(self.limit / 15, self.steps / _STEPS_BETWEEN_VALIDATIONS), *_VALIDATIONS))

    @property
    def relearns_context(self) -> bool:
        return self.limit >= _RELEARN_CONTEXT_SECONDS and self.steps >= _RELEARN_CONTEXT_STEPS

    @property
    def context_clips(self) -> int:
        """Predicting one costs about as much as a training step."""
        return min(math.ceil(CONTEXT_SHARE * self.steps), _CONTEXT_CLIPS)

    @property
    def context_seconds(self) -> float:
        return min(CONTEXT_SHARE * self.limit, _CONTEXT_SECONDS * self.context_clips / _CONTEXT_CLIPS)

    def frame_limits(self, context: bool) -> FrameLimits:
        seconds = self.context_seconds if context else 0
        checks = int(np.clip(self.limit, *_VALIDATION_FRAMES))
        return FrameLimits(checks, round(seconds * _CONTEXT_FRAMES), round(min(seconds, 15) * _CONTEXT_CHECKS))
