"""An experiment, and what it finds: tables that know how to be drawn, and findings beside the published ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import numpy as np

from core.evaluation.pck import PointErrors, ReferenceLengths
from core.evaluation.statistics import SIGNIFICANT, enough_for_a_test, mann_whitney, p_text, stretches, wilcoxon
from core.experiments.protocol import TrainingRun
from core.formats.charts import ResultTable
from core.media.opening import Media


@dataclass(frozen=True)
class Finding:
    """A claim of the paper that one score is above another, and what was measured here."""

    claim: str
    published: str
    higher: float
    lower: float
    p: float

    @property
    def measured(self) -> str:
        return f"{self.higher:.1f} against {self.lower:.1f} ({p_text(self.p)})"

    @property
    def verdict(self) -> str:
        if isnan(self.p):
            return "not tested: too few frames"
        if self.p >= SIGNIFICANT:
            return "not reproduced: no clear difference"
        return "reproduced" if self.higher > self.lower else "not reproduced: the reverse"


@dataclass(frozen=True)
class ExperimentResults:
    tables: list[ResultTable]
    findings: list[Finding]


@dataclass(frozen=True, eq=False)
class Experiment(ABC):
    name: str
    title: str
    folder: Path
    runs: dict[str, TrainingRun]
    media: dict[str, Media]
    lengths: ReferenceLengths
    threshold: float
    notes: list[str]
    """What a reader must know of the data and the split."""

    @abstractmethod
    def results(self) -> ExperimentResults:
        """Once every run has been trained and tested."""

    def chance(self, first: PointErrors, second: PointErrors, threshold: float) -> float:
        """The papers' p, for which each frame counts as independent. NaN where too few frames really are."""
        infos = {id_: media.info for id_, media in self.media.items()}
        if not all(enough_for_a_test(own, stretches(own.frames, infos)) for own in (first, second)):
            return nan
        if first.frames != second.frames:
            return mann_whitney(first, second, threshold)
        return wilcoxon(first, second, threshold, np.arange(len(first.frames)))

    def finding(self, claim: str, published: str, higher: PointErrors, lower: PointErrors, threshold: float) -> Finding:
        scores = higher.pck(threshold), lower.pck(threshold)
        return Finding(claim, published, *scores, self.chance(higher, lower, threshold))
