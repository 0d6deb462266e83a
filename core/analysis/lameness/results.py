"""What training and screening give."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from core.analysis.metrics import shown
from core.errors import counted
from core.project.records import Video

LIKELY_LAME = 0.5
"""From this probability on, a pass counts as lame."""
SCREENING_AID = "This is a screening aid, not a diagnosis. It says which animals to look at first."


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def percent(self) -> str:
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"


class CalibrationBin(NamedTuple):
    """The passes whose probabilities lie in one fifth of the scale."""

    passes: int
    probability: float
    """Their mean."""
    lame: float
    """The share of them that was scored lame."""


@dataclass(frozen=True)
class Accuracy:
    """Of scored passes, each judged by a model that learnt from other cows only. Shares are from 0 to 1."""

    passes: int
    lame_passes: int
    cows: int
    unnamed_passes: int
    """Those without a subject, each of which had to be taken for a cow of its own."""
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    auc: Estimate
    brier: Estimate
    """The mean squared error of the probabilities."""
    calibration_slope: Estimate
    """Of the line through the share that is lame against the probability: 1 is right, and less is too sure."""
    calibration_offset: Estimate
    """The mean probability less the share that is lame: 0 is right."""
    calibration: tuple[CalibrationBin, ...]

    def facts(self) -> dict[str, object]:
        """For JSON. Each estimate is a number, with its interval under NAME_interval."""
        facts: dict[str, object] = {}
        for name, value in vars(self).items():
            if isinstance(value, Estimate):
                facts |= {name: value.value, f"{name}_interval": [value.low, value.high]}
            else:
                facts[name] = value
        return facts | {"calibration": [own._asdict() for own in self.calibration]}

    @property
    def text(self) -> str:
        unseen = "videos" if self.unnamed_passes else "animals"
        guess = max(self.lame_passes, self.passes - self.lame_passes) / self.passes
        text = (
            f"On {unseen} of this herd that it had not learnt from, it agreed with your scores on "
            f"{self.accuracy.percent} of {self.passes:,} passes; always giving the commoner answer would reach "
            f"{guess:.0%}. It found {self.sensitivity.percent} of the lame passes, and cleared "
            f"{self.specificity.percent} of the others. The ranges are 95% intervals."
        )
        if not self.unnamed_passes:
            return text
        return (
            f"{text} The animal is not named in {counted(self.unnamed_passes, 'video')}. "
            "If an animal is in several of them, these figures are too high."
        )


@dataclass(frozen=True)
class Sign:
    """A sign of lameness in one pass."""

    sign: str
    """In a vet's words, such as 'Arched back'."""
    measure: str
    """What `value` is, such as 'bend of the back'."""
    value: float
    unit: str
    normal: tuple[float, float]
    """The range of the middle 80% of the passes scored sound; without scores, of the whole herd."""
    frames: range
    """The video's frames of a stride that shows it."""

    @property
    def outside(self) -> bool:
        """False where the value only leans towards lameness."""
        return not self.normal[0] <= self.value <= self.normal[1]

    @property
    def title(self) -> str:
        return self.sign if self.outside else f"{self.sign} (slight)"

    @property
    def detail(self) -> str:
        unit = self.unit if self.unit[:1] in "°%" else f" {self.unit}"
        low, high = map(shown, self.normal)
        return f"{self.measure} {shown(self.value)}{unit}, normally {low} to {high}"

    @property
    def text(self) -> str:
        return f"{self.title}: {self.detail}"


@dataclass(frozen=True, eq=False)
class ScreenedPass:
    """It has a probability, or an unusualness, or else a `problem`."""

    video: Video
    title: str
    """The video's name, with the animal's where that says anything."""
    label: str
    """That of its row in the gait study."""
    track: int | None
    pass_number: int
    subject: str
    frames: range | None
    date: date | None = None
    score: float | None = None
    """The one that a person gave."""
    probability: float | None = None
    unusualness: float | None = None
    """From 0 up, where no scores have been learnt. It ranks the herd, and is no probability."""
    problem: str = ""
    """Why it cannot be measured."""
    reasons: Sequence[Sign] = ()
    """Up to three, the weightiest first."""

    @property
    def value(self) -> float | None:
        return self.unusualness if self.probability is None else self.probability


@dataclass(frozen=True, eq=False)
class Cow:
    """A subject, or a pass that has none."""

    name: str
    value: float | None
    """The mean of its measured passes on its latest date; None if that date has none."""
    shown: ScreenedPass
    """The worst pass of that date. Its reasons, or its problem, are the cow's."""
    passes: Sequence[ScreenedPass]
    """The oldest first."""
    trend: Sequence[tuple[date, float]]
    """The mean on each date with a measured pass, the oldest first."""


@dataclass(frozen=True, eq=False)
class Screening:
    passes: Sequence[ScreenedPass]
    """In the project's order."""
    cows: Sequence[Cow]
    """The highest value first, and those that cannot be measured last."""
    accuracy: Accuracy | None
    """None where no scores have been learnt."""
    notes: Sequence[str] = ()

    @property
    def trained(self) -> bool:
        return self.accuracy is not None

    @property
    def heading(self) -> str:
        """What the values are."""
        return "Probability of lameness" if self.trained else "How unusual the gait is"

    @property
    def statement(self) -> str:
        """What a reader of the list must know of it."""
        if self.accuracy:
            return f"{SCREENING_AID} {self.accuracy.text}"
        return (
            f"{SCREENING_AID} No lameness scores have been learnt, so the animals are ranked by how unusual their gait "
            "is in this herd. That is not a probability of lameness, and its accuracy is not known."
        )
