"""Whether a difference between two scores is more than chance."""

from math import nan

import numpy as np

from core.evaluation.pck import PointErrors
from core.pose.arrays import Floats, Ints, Mask

SIGNIFICANT = 0.05


def wilcoxon(first: PointErrors, second: PointErrors, threshold: float, where: Mask | None = None) -> float:
    """The two-sided p of Wilcoxon's signed-rank test on each frame's PCK; 1 where no frame differs.

    Both must be for the same points. Frames of one video are not independent, so p is on the low side.
    """
    from scipy import stats  # slow to load

    differences = _frame_pck(first, threshold, where) - _frame_pck(second, threshold, where)
    # Rounding lets equal differences tie, as the test's ranks need.
    return float(stats.wilcoxon(differences.round(9)).pvalue) if differences.any() else 1.0


def mann_whitney(first: PointErrors, second: PointErrors, threshold: float) -> float:
    """The same question for scores on different frames, which cannot be paired."""
    from scipy import stats

    scores = [_frame_pck(errors, threshold, None) for errors in (first, second)]
    return float(stats.mannwhitneyu(*scores).pvalue) if np.ptp(np.concatenate(scores)) else 1.0


def interval(correct: Mask, units: Ints, frames: Ints) -> tuple[float, float]:
    """A 95% interval for a PCK, in percent, where the points of one unit, such as a video, go together.

    It is Wilson's, on the number of independent points that would vary as much as the units do.
    """
    from scipy.special import stdtrit

    sizes, right = np.bincount(units), np.bincount(units, correct)
    count = np.count_nonzero(sizes)
    if count < 2:
        return nan, nan
    share, t = correct.mean(), stdtrit(count - 1, 1 - SIGNIFICANT / 2)
    variance = count / (count - 1) * ((right - share * sizes) ** 2).sum() / len(correct) ** 2
    worth = min(share * (1 - share) / variance, len(correct)) if variance > 1e-12 else len(np.unique(frames))
    middle, half = share + t**2 / (2 * worth), t * np.sqrt(share * (1 - share) / worth + t**2 / (4 * worth**2))
    low, high = (100 * float(end / (1 + t**2 / worth)) for end in (middle - half, middle + half))
    return max(low, 0), min(high, 100)


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _frame_pck(errors: PointErrors, threshold: float, where: Mask | None) -> Floats:
    rows = slice(None) if where is None else where
    points = np.bincount(errors.frame[rows])
    return np.bincount(errors.frame[rows], errors.relative[rows] <= threshold)[points > 0] / points[points > 0]
