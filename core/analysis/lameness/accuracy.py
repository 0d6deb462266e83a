"""How well a classifier does on cows that it has not learnt from."""

import numpy as np

from core.analysis.lameness.classifier import Examples, fit, folds
from core.analysis.lameness.results import LIKELY_LAME, Accuracy, CalibrationBin, Estimate
from core.pose.arrays import Floats, Ints, Mask

_RESAMPLES, _BINS = 1000, 5


def held_out_probabilities(examples: Examples, seed: int) -> Floats:
    """Each from a classifier that made all its choices without that cow."""
    probabilities = np.empty(len(examples.lame))
    for learn, judge in folds(examples, seed):
        probabilities[judge] = fit(learn, seed).probabilities(examples.values[judge])
    return probabilities


def accuracy_of(examples: Examples, probabilities: Floats, unnamed_passes: int = 0) -> Accuracy:
    """`probabilities` are (splits, passes), and each figure is the mean over the splits.

    The intervals come from resampling whole cows, since one cow's passes are alike.
    """
    lame, cows = examples.lame, np.unique(examples.cows, return_inverse=True)[1]
    count = int(cows.max()) + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), drawn])[:, cows]
    weights = weights[(weights @ lame > 0) & (weights @ ~lame > 0)]
    figures = np.mean([_figures(lame, own, weights) for own in probabilities], axis=0)
    accuracy, sensitivity, specificity, auc, brier, slope, offset = (
        Estimate(float(own[0]), *np.percentile(own[1:], (2.5, 97.5)).tolist()) for own in figures
    )
    bins, every = _bins(probabilities), np.broadcast_to(lame, probabilities.shape)
    calibration = tuple(
        CalibrationBin(round(own.sum() / len(own)), float(probabilities[own].mean()), float(every[own].mean()))
        for own in (bins == number for number in np.unique(bins))
    )
    return Accuracy(
        len(lame),
        int(lame.sum()),
        count,
        unnamed_passes,
        _widened(accuracy, count),
        _widened(sensitivity, len(set(cows[lame]))),
        _widened(specificity, len(set(cows[~lame]))),
        auc,
        brier,
        slope,
        offset,
        calibration,
    )


def _figures(lame: Mask, probabilities: Floats, weights: Floats) -> Floats:
    """(7, resamples), in the order of `Accuracy`. `weights` are (resamples, passes): how often each is drawn."""
    right, total = (probabilities >= LIKELY_LAME) == lame, weights.sum(axis=1)
    ill, well = weights[:, lame], weights[:, ~lame]
    above = (np.sign(probabilities[lame, None] - probabilities[~lame]) + 1) / 2
    apart = probabilities - (weights @ probabilities / total)[:, None]
    return np.array(
        [
            weights @ right / total,
            ill @ right[lame] / ill.sum(axis=1),
            well @ right[~lame] / well.sum(axis=1),
            (ill @ above * well).sum(axis=1) / ill.sum(axis=1) / well.sum(axis=1),
            weights @ (probabilities - lame) ** 2 / total,
            (weights * apart) @ lame / np.maximum((weights * apart**2).sum(axis=1), 1e-12),
            weights @ (probabilities - lame) / total,
        ]
    )


def _widened(share: Estimate, cows: int) -> Estimate:
    """Resampling finds no doubt in five right out of five. This adds the exact interval of a share of all or none."""
    least = 0.025 ** (1 / cows)
    return Estimate(share.value, min(share.low, least), max(share.high, 1 - least))


def _bins(probabilities: Floats) -> Ints:
    return np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
