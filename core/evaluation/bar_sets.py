"""The cow paper's occlusion test sets: where their bars stand in each scored frame."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
_LEGS_APART = 0.15
_UPRIGHT_SHARE = 0.3
"""From above, half of all animals face up or down rather than sideways."""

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


class _Placement(NamedTuple):
    """Where an animal is in its frame."""

    crop: Square
    axes: Floats
    """(2, 2): unit vectors ahead of the animal and across it, a row each."""


class BarPlacer:
    """Knows where each body part is, on average, in the crops of a test set."""

    def __init__(
        self, skeleton: Skeleton, labels: Mapping[FrameKey, FrameLabels], given: Mapping[FrameKey, Square] | None = None
    ) -> None:
        """A crop is the paper's square around an animal's labels, unless one is `given`."""
        self.skeleton, self._head = skeleton, _head(skeleton)
        self._frames: dict[FrameKey, list[_Placement]] = {key: [] for key in labels}
        self._shared = {key for key, found in labels.items() if sum(p.positioned.any() for p in found.poses) > 1}
        videos: dict[str, list[tuple[FrameKey, Floats]]] = defaultdict(list)
        for key, found in labels.items():
            videos[key[0]] += [(key, pose.only(pose.positioned)) for pose in found.poses if pose.scored.any()]
        self._from_above = skeleton.view == "top" or (
            skeleton.view is None and self._faces_every_way([xy for own in videos.values() for _, xy in own])
        )
        in_crops = [np.full((len(skeleton), 2), np.nan)]
        for animals in filter(None, videos.values()):
            usual = float(np.median([length(xy) for _, xy in animals]))
            mostly = sum(self._direction(xy, 0) for _, xy in animals) or 1
            for key, xy in animals:
                crop, axes = given[key] if given else paper_crop(xy, usual), self._axes(xy, mostly)
                self._frames[key].append(_Placement(crop, axes))
                # As if all walked rightwards, as the paper's cows do.
                in_crops.append((xy - (crop.x, crop.y)) / crop.side @ axes.T)
        self._usual_pose = _mean(np.array(in_crops), axis=0)

    def place(self, bar_set: BarSet) -> BarsByFrame:
        """For each frame of the test set, the bars of all its scored animals."""
        places = self._places(bar_set)
        return {key: _bars(bar_set, places, animals, key in self._shared) for key, animals in self._frames.items()}

    def around(self, bar_set: BarSet, poses: Sequence[Floats]) -> tuple[Bar, ...]:
        """For the animals of any other frame."""
        animals = [_Placement(paper_crop(xy), self._axes(xy, 1)) for xy in poses]
        return _bars(bar_set, self._places(bar_set), animals, len(animals) > 1)

    def _places(self, bar_set: BarSet) -> list[Floats]:
        pose = self._usual_pose
        return [_mean(pose[_part(part, self.skeleton, pose)], axis=0) for part in bar_set.parts]

    def _heading(self, xy: Floats) -> Floats:
        """From the middle of a pose to its head; NaN without one."""
        return np.asarray(_mean(xy[self._head], axis=0) - bounds(xy).mean(axis=0))

    def _faces_every_way(self, poses: list[Floats]) -> bool:
        """Seen from the side, few animals have their head above or below the body. Only groups are judged so."""
        x, y = np.abs(np.reshape([self._heading(xy) for xy in poses], (-1, 2))).T
        return bool(self._shared) and bool((y > x).sum() > _UPRIGHT_SHARE * np.isfinite(x).sum())

    def _direction(self, xy: Floats, otherwise: float) -> float:
        """1 where the head is on the right, and -1 on the left."""
        ahead = self._heading(xy)[0]
        return float(np.sign(ahead if abs(ahead) > 0 else otherwise))

    def _axes(self, xy: Floats, otherwise: float) -> Floats:
        """An animal seen from above is turned, and one seen from the side is mirrored."""
        if self._from_above and (reach := np.hypot(*(heading := self._heading(xy)))) > 0:
            x, y = heading / reach
            return np.array([[x, y], [-y, x]])
        return np.diag([self._direction(xy, otherwise), 1])


def _bars(bar_set: BarSet, places: Sequence[Floats], animals: Sequence[_Placement], shared: bool) -> tuple[Bar, ...]:
    """In a frame that is `shared` by several animals a bar ends with its own crop, or it would cross the others."""
    bars = []
    for crop, axes in animals:
        turn = math.degrees(math.atan2(-axes[1, 0], axes[1, 1])) + bar_set.slant
        size = bar_set.width / 100 * crop.side, crop.side if shared else _ENDLESS
        for x, y in ((place @ axes * crop.side + (crop.x, crop.y)).tolist() for place in places):
            bars.append(Bar(x, y, *size, turn, bar_set.look))
    return tuple(bars)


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
        every = [
            *map(list, skeleton.columns(skeleton.pairs)),
            *([skeleton.position(own)] for own in skeleton.without_partner),
        ]
        pairs = [pair for pair in every if not set(pair) & set(head)]
        along = np.array([_mean(x[pair], axis=0) for pair in pairs])
        # The joints of one leg lie apart too, but not by much.
        if np.isfinite(along).sum() > 1 and np.nanmax(along) - np.nanmin(along) > _LEGS_APART * (
            np.nanmax(x) - np.nanmin(x)
        ):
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
