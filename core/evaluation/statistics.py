"""Whether a difference between two scores is more than chance."""

from collections.abc import Mapping, Sequence
from math import isnan, nan

import numpy as np

from core.evaluation.pck import FrameKey, PointErrors
from core.media.source import MediaInfo
from core.pose.arrays import Floats, Ints, Mask

SIGNIFICANT = 0.05
FEWEST_STRETCHES = 10
_USUAL_FPS = 30


def stretches(frames: Sequence[FrameKey], media: Mapping[str, MediaInfo]) -> Ints:
    """A number for each frame. Frames of one second of video are much alike, so they share one; stills do not."""
    numbers: dict[FrameKey, int] = {}
    number, first = -1, ("", 0)
    for video, frame in sorted(frames):
        span = (media[video].fps or _USUAL_FPS) if media[video].consecutive else 1
        if video != first[0] or frame >= first[1] + span:
            number, first = number + 1, (video, frame)
        numbers[video, frame] = number
    return np.array([numbers[key] for key in frames], int)


def enough_for_a_test(errors: PointErrors, stretch: Ints) -> bool:
    return len(np.unique(stretch[errors.frame])) >= FEWEST_STRETCHES


def wilcoxon(first: PointErrors, second: PointErrors, threshold: float, stretch: Ints) -> float:
    """The two-sided p of Wilcoxon's signed-rank test on the PCK of each of the frames' `stretches`.

    Both must be for the same points. It is 1 where no stretch differs, and NaN where they are too few.
    """
    from scipy import stats  # slow to load

    if not enough_for_a_test(first, stretch):
        return nan
    differences = _pck_of(first, threshold, stretch[first.frame]) - _pck_of(second, threshold, stretch[second.frame])
    # Rounding lets equal differences tie, as the test's ranks need.
    return float(stats.wilcoxon(differences.round(9)).pvalue) if differences.any() else 1.0


def mann_whitney(first: PointErrors, second: PointErrors, threshold: float) -> float:
    """The same question for scores on different frames, which cannot be paired."""
    from scipy import stats

    scores = [_pck_of(errors, threshold, errors.frame) for errors in (first, second)]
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


def p_text(p: float | None) -> str:
    if p is None or isnan(p):
        return "too few frames"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _pck_of(errors: PointErrors, threshold: float, units: Ints) -> Floats:
    points = np.bincount(units)
    return np.bincount(units, errors.relative <= threshold)[points > 0] / points[points > 0]
