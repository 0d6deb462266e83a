"""The cow paper's occlusion test sets: where their bars stand in each scored frame."""

import math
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
from core.pose.geometry import Square, length, paper_crop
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


def place_bars(
    bar_set: BarSet,
    skeleton: Skeleton,
    labels: Mapping[FrameKey, FrameLabels],
    given: Mapping[FrameKey, Square] | None = None,
) -> BarsByFrame:
    """For each frame of a test set, a bar at each part's mean position in the crop of each animal.

    The crop is the paper's square around the frame's labels, unless one is `given`.
    """
    animals = [(key, p.only(p.positioned)) for key, found in labels.items() for p in found.poses if p.scored.any()]
    videos: dict[str, list[int]] = defaultdict(list)
    for number, ((video, _), _) in enumerate(animals):
        videos[video].append(number)
    poses = np.array([xy for _, xy in animals])
    crops = np.zeros((len(poses), 3))
    for numbers in videos.values():
        usual = float(np.median([length(poses[number]) for number in numbers]))
        crops[numbers] = [given[animals[n][0]] if given else paper_crop(poses[n], usual) for n in numbers]
    centres, sides = crops[:, :2], crops[:, 2]
    in_crop = (poses - centres[:, None]) / sides[:, None, None]
    # As if all walked rightwards, as the paper's cows do.
    turn = np.column_stack([_directions(in_crop, _head(skeleton), list(videos.values())), np.ones(len(poses))])
    usual_pose = _mean(in_crop * turn[:, None], axis=0)
    places = [_mean(usual_pose[_part(part, skeleton, usual_pose)], axis=0) for part in bar_set.parts]

    bars: BarsByFrame = dict.fromkeys(labels, ())
    for (key, _), centre, side, way in zip(animals, centres, sides.tolist(), turn, strict=True):
        middles = ((centre + place * way * side).tolist() for place in places)
        width = bar_set.width / 100 * side
        bars[key] += tuple(Bar(x, y, width, _ENDLESS, bar_set.slant, bar_set.look) for x, y in middles)
    return bars


def _head(skeleton: Skeleton) -> list[int]:
    head = body_part(skeleton, "head") or [skeleton.column[id_] for id_ in skeleton.reference or ()]
    if not head:
        raise TleapError("The paper's bars need to know the head. Set the reference length to two points on it.")
    return head


def _directions(in_crop: Floats, head: list[int], videos: Sequence[list[int]]) -> Floats:
    """1 where the head is on the right. Without a head, the way that the video's animals mostly face."""
    ways = np.sign(_mean(in_crop[:, head, 0], axis=1))
    for numbers in videos:
        ways[numbers] = np.nan_to_num(ways[numbers], nan=math.copysign(1, np.nansum(ways[numbers])))
    return np.where(ways < 0, -1.0, 1.0)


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
