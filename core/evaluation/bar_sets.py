"""The cow paper's occlusion test sets: where their bars stand in each scored frame."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.pose.anatomy import body_part
from core.pose.arrays import Floats
from core.pose.bars import Bar, Look
from core.pose.geometry import Square, bounds, length, paper_crop
from core.pose.labels import FrameLabels
from core.pose.skeleton import Skeleton

PARTS = ("hind", "fore", "head")
PAPER_WIDTH = 5.0
_ENDLESS = 1e5

BarsByFrame = dict[FrameKey, tuple[Bar, ...]]


@dataclass(frozen=True)
class BarSet:
    """Bars over some of the body's `PARTS`. Without parts, the test bars that the user drew."""

    parts: tuple[str, ...] = ()
    width: float = PAPER_WIDTH
    """In percent of the side of the paper's crop."""
    look: Look = "grey"
    slant: float = 0.0
    """Degrees, clockwise."""

    def __post_init__(self) -> None:
        if not (0 < self.width <= 100 and abs(self.slant) <= 90):
            raise TleapError("A bar's width must be above 0 and at most 100%, and its slant from -90 to 90 degrees.")

    @property
    def title(self) -> str:
        if not self.parts:
            return "Your test bars"
        twists = {
            f"{self.width:g}% wide": self.width != PAPER_WIDTH,
            "wood": self.look == "wood",
            f"slanted {self.slant:g}°": self.slant != 0,
        }
        return ", ".join([" + ".join(self.parts).capitalize(), *(text for text, used in twists.items() if used)])


DRAWN = BarSet()
PAPER_SETS = (BarSet(("hind",)), BarSet(("fore",)), BarSet(("hind", "fore")), BarSet(PARTS))
UNSEEN_SETS = (BarSet(PARTS, width=7.5), BarSet(PARTS, look="wood"), BarSet(PARTS, slant=20))
"""Bars of kinds that training never shows."""
_NAMED = {"paper": PAPER_SETS, "unseen": UNSEEN_SETS, "drawn": (DRAWN,)}


def parse_bar_sets(text: str) -> tuple[BarSet, ...]:
    """'hind,fore' is one set with two bars. 'paper', 'unseen' and 'drawn' name whole sets."""
    words = set(re.findall(r"[^\s,;+]+", text.casefold()))
    if words and words <= set(PARTS):
        return (BarSet(tuple(part for part in PARTS if part in words)),)
    if words and words <= set(_NAMED):
        return tuple(bar_set for name, sets in _NAMED.items() if name in words for bar_set in sets)
    raise TleapError(f"'{text}': give body parts ({', '.join(PARTS)}) or the names of sets ({', '.join(_NAMED)}).")


class BarPlacer:
    """Knows where each body part is, on average, in the crops of a test set."""

    def __init__(
        self, skeleton: Skeleton, labels: Mapping[FrameKey, FrameLabels], given: Mapping[FrameKey, Square] | None = None
    ) -> None:
        """A crop is the paper's square around the frame's labels, unless one is `given`."""
        self._skeleton, self._head, self._keys = skeleton, _head(skeleton), list(labels)
        videos: dict[str, list[tuple[FrameKey, Floats]]] = defaultdict(list)
        for key, found in labels.items():
            videos[key[0]] += [(key, pose.only(pose.positioned)) for pose in found.poses if pose.scored.any()]
        self._animals: list[tuple[FrameKey, Square, float]] = []
        in_crops = [np.full((len(skeleton), 2), np.nan)]
        for animals in filter(None, videos.values()):
            usual = float(np.median([length(xy) for _, xy in animals]))
            mostly = sum(self._direction(xy, 0) for _, xy in animals) or 1
            for key, xy in animals:
                crop, way = given[key] if given else paper_crop(xy, usual), self._direction(xy, mostly)
                self._animals.append((key, crop, way))
                # As if all walked rightwards, as the paper's cows do.
                in_crops.append((xy - (crop.x, crop.y)) / crop.side * (way, 1))
        self._usual_pose = _mean(np.array(in_crops), axis=0)

    def place(self, bar_set: BarSet) -> BarsByFrame:
        """For each frame of the test set."""
        places = self._places(bar_set)
        bars: BarsByFrame = dict.fromkeys(self._keys, ())
        for key, crop, way in self._animals:
            bars[key] += _bars(bar_set, places, crop, way)
        return bars

    def around(self, bar_set: BarSet, xy: Floats) -> tuple[Bar, ...]:
        """For any other pose."""
        return _bars(bar_set, self._places(bar_set), paper_crop(xy), self._direction(xy, 1))

    def _places(self, bar_set: BarSet) -> list[Floats]:
        pose = self._usual_pose
        return [_mean(pose[_part(part, self._skeleton, pose)], axis=0) for part in bar_set.parts]

    def _direction(self, xy: Floats, otherwise: float) -> float:
        """1 where the head is on the right, and -1 on the left."""
        ahead = _mean(xy[self._head, 0], axis=0) - bounds(xy)[:, 0].mean()
        return float(np.sign(ahead if abs(ahead) > 0 else otherwise))


def _bars(bar_set: BarSet, places: Sequence[Floats], crop: Square, way: float) -> tuple[Bar, ...]:
    middles = ((place * (way, 1) * crop.side + (crop.x, crop.y)).tolist() for place in places)
    return tuple(Bar(x, y, bar_set.width / 100 * crop.side, _ENDLESS, bar_set.slant, bar_set.look) for x, y in middles)


def _head(skeleton: Skeleton) -> list[int]:
    head = body_part(skeleton, "head") or [skeleton.column[id_] for id_ in skeleton.reference or ()]
    if not head:
        raise TleapError("The paper's bars need to know the head. Set the reference length to two points on it.")
    return head


def _part(part: str, skeleton: Skeleton, usual_pose: Floats) -> list[int]:
    """Legs are the left/right pairs outside the head. Their place along the body tells fore from hind."""
    x, head = usual_pose[:, 0], _head(skeleton)
    points = head if part == "head" else body_part(skeleton, part)
    if not points:
        pairs = [list(pair) for pair in skeleton.columns(skeleton.pairs) if not set(pair) & set(head)]
        along = np.array([_mean(x[pair], axis=0) for pair in pairs])
        if np.isfinite(along).sum() > 1:
            ahead = along > (np.nanmin(along) + np.nanmax(along)) / 2
            points = [n for pair, fore in zip(pairs, ahead, strict=True) if fore == (part == "fore") for n in pair]
    if not np.isfinite(x[points]).any():
        needs = "keypoints on the head" if part == "head" else "left/right pairs on the fore and hind legs"
        raise TleapError(f"The '{part}' bar needs labelled {needs}, and the held-out frames have none.")
    return points


def _mean(values: Floats, axis: int) -> Floats:
    """NaN, without NumPy's warning, where all values are NaN."""
    count = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count, count, np.nan)
