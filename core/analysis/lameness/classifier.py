"""A logistic regression on a pass's traits. It is plain numbers, so only fitting it needs scikit-learn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.analysis.lameness.strides import known_median
from core.analysis.lameness.traits import Reading
from core.pose.arrays import Floats, Ints, Mask

FOLDS = 5
_STRENGTHS = (333.0, 100.0, 33.0, 10.0, 3.3, 1.0)
"""The values of scikit-learn's alpha that are tried."""
_FURTHEST = 3.0
"""In standard deviations. One badly tracked point must not decide a pass."""
_LEAST_KNOWN = 0.5
"""A trait is used if this share of the passes has it."""


class Examples(NamedTuple):
    """Scored passes."""

    names: tuple[str, ...]
    values: Floats
    """(passes, traits); NaN for unknown."""
    lame: Mask
    cows: Ints

    def only(self, rows: Ints) -> "Examples":
        return Examples(self.names, self.values[rows], self.lame[rows], self.cows[rows])


@dataclass(frozen=True)
class Classifier:
    traits: tuple[str, ...]
    centres: tuple[float, ...]
    spreads: tuple[float, ...]
    weights: tuple[float, ...]
    bias: float

    def __post_init__(self) -> None:
        if not len(self.traits) == len(self.centres) == len(self.spreads) == len(self.weights):
            raise ValueError("the lists differ in length")

    def probabilities(self, values: Floats) -> Floats:
        """`values` are (passes, traits), and NaN for unknown."""
        odds = deviations(values, np.array(self.centres), np.array(self.spreads)) @ self.weights + self.bias
        return np.asarray((1 + np.tanh(odds / 2)) / 2)

    def share_known(self, values: Floats) -> Floats:
        """For each pass, the share of the model's weight that rests on traits that it has."""
        weights = np.square(self.weights)
        return np.asarray(1 - np.isnan(values) @ weights / (weights.sum() or 1))


def trait_table(passes: Sequence[Mapping[str, Reading]], names: Sequence[str]) -> Floats:
    rows = [[own[name].value if name in own else np.nan for name in names] for own in passes]
    return np.array(rows, float).reshape(len(passes), len(names))


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Of each column, the median and a standard deviation that a few wild values do not sway."""
    centres = known_median(values, axis=0)
    spreads = 1.4826 * known_median(np.abs(values - centres), axis=0)
    return np.nan_to_num(centres), np.where(spreads > 1e-9, spreads, 1.0)


def deviations(values: Floats, centres: Floats, spreads: Floats) -> Floats:
    """In standard deviations. What is unknown counts as usual."""
    return np.asarray(np.nan_to_num((values - centres) / spreads).clip(-_FURTHEST, _FURTHEST))


def folds(examples: Examples, seed: int) -> Iterator[tuple[Examples, Ints]]:
    """What to learn from, and the rows to judge. No cow is in both."""
    from sklearn.model_selection import StratifiedGroupKFold

    count = min(FOLDS, *(len(set(examples.cows[examples.lame == kind])) for kind in (False, True)))
    splitter = StratifiedGroupKFold(max(count, 2), shuffle=True, random_state=seed)
    for learn, judge in splitter.split(examples.values, examples.lame, examples.cows):
        yield examples.only(learn), judge


def fit(examples: Examples, seed: int = 0) -> Classifier:
    """With the strength of regularisation that best predicts held-out cows among these examples."""
    losses = np.zeros(len(_STRENGTHS))
    for learn, judge in folds(examples, seed):
        for number, own in enumerate(_regressions(learn, _STRENGTHS)):
            lame = own.probabilities(examples.values[judge])
            losses[number] -= np.log(np.where(examples.lame[judge], lame, 1 - lame) + 1e-9).sum()
    return next(_regressions(examples, [_STRENGTHS[int(losses.argmin())]]))


def _regressions(examples: Examples, strengths: Sequence[float]) -> Iterator[Classifier]:
    from sklearn.linear_model import LogisticRegression

    centres, spreads = centre_and_spread(examples.values)
    scaled = deviations(examples.values, centres, spreads) * (np.isfinite(examples.values).mean(axis=0) >= _LEAST_KNOWN)
    for strength in strengths:
        found = LogisticRegression(alpha=strength, solver="newton-cholesky").fit(scaled, examples.lame)
        numbers = (tuple(own.tolist()) for own in (centres, spreads, found.coef_[0]))
        yield Classifier(examples.names, next(numbers), next(numbers), next(numbers), float(found.intercept_[0]))
