"""The frames to label first: those that stand for the most others, where the starter is least sure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.evaluation.pck import FrameKey
from core.media.opening import Media
from core.pose.arrays import Floats
from core.review.varied import spread, spread_frames, varied_frames

MOST_FRAMES = 20
"""The encoder is slow, so it chooses no more than these. After so many labels it is time to train."""
_CANDIDATES, _MOST_CANDIDATES, _MOST_LABELLED = 5, 60, 10
_LEAST_WEIGHT = 0.25
"""What a frame counts for when the starter has no doubt of it. Its doubt, up to 1, is added."""
_UNSURE = 0.4
VARIED = "A varied frame to label"
UNSURE = "A varied frame, and the starter is unsure of it"


@dataclass(frozen=True, eq=False)
class FrameFeatures:
    features: Floats
    doubt: float
    """From 0 to 1."""


Described = dict[FrameKey, FrameFeatures]
Describer = Callable[[dict[str, Media], tuple[FrameKey, ...]], Described]
"""It leaves out the frames that are not worth a label, and all of them where there is no encoder."""


def first_frames(
    media: Mapping[str, Media],
    usable: Callable[[FrameKey], bool],
    labelled: Sequence[FrameKey],
    count: int,
    report: Callable[[str], None],
    describe: Describer | None,
) -> dict[FrameKey, str]:
    """Best first, each with its reason. What the encoder does not choose is chosen by thumbnails."""
    chosen: dict[FrameKey, str] = {}
    if describe and (candidates := spread_frames(media, usable, min(_CANDIDATES * count, _MOST_CANDIDATES))):
        known = spread([key for key in labelled if key[0] in media], _MOST_LABELLED)
        found = describe(dict(media), (*candidates, *known))
        covered = [found.pop(key) for key in known if key in found]
        for key in most_telling(found, covered, min(count, MOST_FRAMES)):
            chosen[key] = UNSURE if found[key].doubt > _UNSURE else VARIED
    rest = varied_frames(media, lambda key: key not in chosen and usable(key), count - len(chosen), report)
    return chosen | dict.fromkeys(rest, VARIED)


def most_telling(candidates: Described, labelled: Sequence[FrameFeatures], count: int) -> list[FrameKey]:
    """Each next frame is the one that most shortens the way from all candidates to their nearest labelled frame.

    This is greedy facility location, weighted by doubt. It passes over a lone odd frame, which helps no other.
    """
    if not candidates:
        return []
    keys, features = list(candidates), np.array([own.features for own in (*candidates.values(), *labelled)], float)
    features -= features.mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-9)
    apart = 1 - features @ features[: len(keys)].T
    weights = _LEAST_WEIGHT + np.array([own.doubt for own in candidates.values()])
    nearest, chosen = apart[len(keys) :].min(axis=0, initial=2), list[int]()
    for _ in range(min(count, len(keys))):
        gains = (nearest - apart[: len(keys)]).clip(min=0) @ weights
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, apart[chosen[-1]])
    return [keys[number] for number in chosen]
