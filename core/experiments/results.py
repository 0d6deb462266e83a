"""An experiment, and what it finds: tables that know how to be drawn, and findings beside the published ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from core.evaluation.pck import PointErrors, ReferenceLengths
from core.evaluation.statistics import SIGNIFICANT, mann_whitney, p_text, wilcoxon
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

    @staticmethod
    def of(claim: str, published: str, higher: PointErrors, lower: PointErrors, threshold: float) -> "Finding":
        test = wilcoxon if higher.frames == lower.frames else mann_whitney
        return Finding(claim, published, higher.pck(threshold), lower.pck(threshold), test(higher, lower, threshold))

    @property
    def measured(self) -> str:
        return f"{self.higher:.1f} against {self.lower:.1f} ({p_text(self.p)})"

    @property
    def verdict(self) -> str:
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
