"""Scoring models on the held-out frames with test bars painted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.errors import TleapError
from core.evaluation.bar_sets import DRAWN, BarPlacer, BarsByFrame, BarSet
from core.evaluation.pck import PointErrors, measure_errors
from core.evaluation.scoring import HeldOut
from core.evaluation.trials import Trial, make_trials, trial_poses
from core.pose.arrays import Mask
from core.pose.bars import BarKind, covered, shapes_on


@dataclass(frozen=True, eq=False)
class BarScore:
    errors: PointErrors
    """Of the same points, in the same order, as the clean score."""
    under: Mask
    """The points whose label is under a bar."""


class OcclusionTest:
    def __init__(self, held: HeldOut, sets: Sequence[BarSet]) -> None:
        self.held = held
        self._bars = {bar_set: self._place(bar_set) for bar_set in sets}
        self._trials = {bar_set: make_trials(bars) for bar_set, bars in self._bars.items()}

    @property
    def sets(self) -> list[BarSet]:
        return list(self._bars)

    def pending(self, model: str) -> tuple[Trial, ...]:
        """What a model must carry out before it has a score for every set."""
        return tuple(trial for bar_set in self._trials for trial in self._pending(model, bar_set))

    def scores(self, model: str) -> dict[BarSet, BarScore]:
        """For the sets that the model has done."""
        return {bar_set: self._score(model, bar_set) for bar_set in self._trials if not self._pending(model, bar_set)}

    def _pending(self, model: str, bar_set: BarSet) -> list[Trial]:
        return [trial for trial in self._trials[bar_set] if not self.held.predictions.has_trial(model, trial.name)]

    def _score(self, model: str, bar_set: BarSet) -> BarScore:
        held = self.held
        errors = measure_errors(held.labels, trial_poses(held.predictions, model, self._trials[bar_set]), held.lengths)
        return BarScore(errors, under_bars(errors, self._bars[bar_set]))

    @cached_property
    def _placer(self) -> BarPlacer:
        return BarPlacer(self.held.skeleton, self.held.labels)

    def _place(self, bar_set: BarSet) -> BarsByFrame:
        held = self.held
        if bar_set != DRAWN:
            return self._placer.place(bar_set)
        bars = {(video, frame): shapes_on(held.bars[video], BarKind.TEST, frame) for video, frame in held.labels}
        if not any(bars.values()):
            raise TleapError(f"No test bar is drawn on the {held.description}.")
        return bars


def under_bars(errors: PointErrors, bars: BarsByFrame) -> Mask:
    edges = np.searchsorted(errors.frame, range(len(errors.frames) + 1))
    return np.concatenate(
        [covered(errors.xy[edges[n] : edges[n + 1]], bars[key]) for n, key in enumerate(errors.frames)]
    )
