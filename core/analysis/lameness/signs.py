"""The signs of lameness that a vet looks for, and the traits that put a number on them.

They follow Sprecher et al. 1997 (back, short strides), Flower and Weary 2006 (head bob, tracking up, stiff joints,
uneven steps, reluctance to bear weight) and Russello et al. 2024.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from core.analysis.lameness.results import LIKELY_LAME, Sign
from core.analysis.lameness.traits import Reading

FEWEST_PASSES = 5
"""Fewer give no normal range."""
_MOST_REASONS, _FEWEST_REASONS = 3, 2
_FURTHEST = 3.0
"""In the units of `_excess`. One badly tracked point must not put a cow at the top."""

Normal = Mapping[str, tuple[float, float, float]]
"""By trait: the 10th, 50th and 90th percentile."""


class SignRule(NamedTuple):
    trait: str
    words: str
    measure: str
    unit: str
    worse: int
    """1 if lame cows have more of it, and -1 if less."""


_HEIGHT = "% of body height"
SIGNS = (
    SignRule("back_arch", "Arched back", "bend of the back", "°", 1),
    SignRule("head_height", "Head held low", "height of the poll", _HEIGHT, -1),
    SignRule("nose_height", "Head held low", "height of the nose", _HEIGHT, -1),
    SignRule("head_bob", "Head bob", "rise and fall of the head", _HEIGHT, 1),
    SignRule("stride_length", "Short steps", "stride length", _HEIGHT, -1),
    SignRule("tracking", "Not tracking up", "gap from the hind to the fore print", _HEIGHT, 1),
    SignRule("step_length_unevenness", "Uneven steps", "left against right step length", "%", 1),
    SignRule("step_time_unevenness", "Uneven rhythm", "left against right step time", "%", 1),
    SignRule("speed", "Slow walk", "speed", "body heights a second", -1),
)


def normal_ranges(passes: Sequence[Mapping[str, Reading]]) -> dict[str, tuple[float, float, float]]:
    ranges = {}
    for sign in SIGNS:
        if len(values := [own[sign.trait].value for own in passes if sign.trait in own]) >= FEWEST_PASSES:
            low, middle, high = np.percentile(values, (10, 50, 90)).tolist()
            ranges[sign.trait] = low, middle, high
    return ranges


def unusualness(traits: Mapping[str, Reading], normal: Normal) -> float | None:
    """The root mean square of how far each sign lies on the lame side of the herd. None without most of them."""
    excess = list(_excess(traits, normal).values())
    return float(np.sqrt(np.mean(np.clip(excess, 0, _FURTHEST) ** 2))) if 2 * len(excess) > len(normal) else None


def reasons(traits: Mapping[str, Reading], normal: Normal, probability: float | None) -> list[Sign]:
    """The signs beyond the normal range, the furthest first. A likely lame pass also gets some that lean that way."""
    excess = _excess(traits, normal)
    leaning = sorted((sign for sign in excess if excess[sign] > 0), key=lambda sign: -excess[sign])
    count = sum(excess[sign] > 1 for sign in leaning)
    if probability is not None and probability >= LIKELY_LAME:
        count = max(count, _FEWEST_REASONS)
    found = []
    for sign in leaning[: min(count, _MOST_REASONS)]:
        (value, first, last), (low, _, high) = traits[sign.trait], normal[sign.trait]
        found.append(Sign(sign.words, sign.measure, value, sign.unit, (low, high), range(first, last + 1)))
    return found


def _excess(traits: Mapping[str, Reading], normal: Normal) -> dict[SignRule, float]:
    """How far each sign is towards lameness: 0 at the median, and 1 at the end of the normal range."""
    found = {}
    for sign in (own for own in SIGNS if own.trait in traits and own.trait in normal):
        low, middle, high = normal[sign.trait]
        reach = high - middle if sign.worse > 0 else middle - low
        found[sign] = sign.worse * (traits[sign.trait].value - middle) / max(reach, 1e-9)
    return found
