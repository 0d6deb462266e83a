"""A figure of the animal that shows where each keypoint goes, and how to turn it the way an animal faces."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from core.pose.anatomy import body_part, partners
from core.pose.arrays import Floats, Image
from core.pose.geometry import bounds, diameter, has_position
from core.pose.naming import is_side_on
from core.pose.presets import PRESETS, load_skeleton
from core.pose.skeleton import Skeleton

_MOST_OF_PRESET = 0.75
_TELLING_SPAN = 0.35
"""Points tell which way an animal faces once they span this much of its length. Two front legs do not."""
_TELLING_AGREEMENT = 0.6
_DEGREES_STEP = 15
"""From above, the figure turns in steps, so that it does not tremble during play."""


class Stance(NamedTuple):
    """How a figure is shown: mirrored from the side, or turned clockwise from above."""

    mirrored: bool = False
    degrees: int = 0


class Photo(NamedTuple):
    image: Image
    box: Floats
    """[[left, top], [right, bottom]] of the image, in the pose's coordinates."""


class _Place(msgspec.Struct):
    xy: tuple[float, float]
    anatomy: str


@dataclass(frozen=True, eq=False)
class Figure:
    xy: Floats
    """(keypoints, 2), with NaN for those that it does not show."""
    view: Literal["side", "top"] | None = None
    faces_right: bool | None = None
    """Known only from the side."""
    anatomy: tuple[str, ...] = ()
    """A line for each keypoint of a drawing."""
    svg: str = ""
    """A drawing in the coordinates of `xy`, with `$names` for its colours."""
    photo: Photo | None = None

    def points(self, skeleton: Skeleton, stance: Stance) -> Floats:
        """`xy`, for the figure once it is shown so. In a mirror, the near legs are those of the other side."""
        return self.xy[partners(skeleton)] if stance.mirrored else self.xy

    def near_side(self, stance: Stance) -> Literal["left", "right"] | None:
        """An animal that faces right shows its right side to the camera."""
        return None if self.faces_right is None else "right" if self.faces_right != stance.mirrored else "left"

    def stance_of(self, skeleton: Skeleton, xy: Floats) -> Stance | None:
        """The stance that is most like this pose; None if too little of the pose is known."""
        # From the side, a pair stands for its middle, since either of two legs may be ahead.
        own = (self.xy + self.points(skeleton, Stance(mirrored=self.view == "side"))) / 2
        known = has_position(own + xy)
        if self.view is None or known.sum() < 2:
            return None
        ours, theirs = (points[known] - points[known].mean(axis=0) for points in (own, xy))
        if self.view == "top":
            angle = np.angle(np.vdot(ours @ (1, 1j), theirs @ (1, 1j)), deg=True)
            return Stance(degrees=round(angle / _DEGREES_STEP) * _DEGREES_STEP % 360)
        ours, theirs = ours[:, 0], theirs[:, 0]
        spans = np.ptp(ours) > _TELLING_SPAN * np.ptp(bounds(own)[:, 0])
        agrees = abs(ours @ theirs) > _TELLING_AGREEMENT * np.linalg.norm(ours) * np.linalg.norm(theirs)
        return Stance(mirrored=bool(ours @ theirs < 0)) if spans and agrees else None


def drawn_figure(skeleton: Skeleton) -> Figure | None:
    """The drawing of the preset that most of these keypoints are from, by name or alias."""
    for name in PRESETS:
        preset, drawing = _drawing(name)
        places = skeleton.matches_in(preset)
        shared = sum(place is not None for place in places)
        same_animal = skeleton.name == name or shared >= _MOST_OF_PRESET * len(preset)
        if same_animal and 2 * shared > len(skeleton) and skeleton.view in (None, preset.view):
            xy = np.array([(np.nan, np.nan) if place is None else drawing.xy[place] for place in places])
            return replace(drawing, xy=xy, anatomy=tuple("" if n is None else drawing.anatomy[n] for n in places))
    return None


def posed_figure(skeleton: Skeleton, xy: Floats, photo: Photo | None = None) -> Figure:
    """One of the project's own poses."""
    if not is_side_on(skeleton):
        return Figure(xy, skeleton.view, photo=photo)
    head, known = np.isin(np.arange(len(xy)), body_part(skeleton, "head")), has_position(xy)
    ahead = float(xy[head & known, 0].mean() - xy[known, 0].mean()) if (head & known).any() else 0
    return Figure(xy, "side", ahead > 0 if abs(ahead) > 0.1 * diameter(xy) else None, photo=photo)


def plain_figure(skeleton: Skeleton, xy: Floats | None = None) -> Figure:
    """A pose with every keypoint. Those without a position go in a row below the others."""
    xy = np.full((len(skeleton), 2), np.nan) if xy is None else xy.copy()
    missing = ~has_position(xy)
    (left, top), (right, bottom) = bounds(xy) if (~missing).sum() > 1 else np.array([(0, 0), (1, 1)])
    xy[missing, 0], xy[missing, 1] = np.linspace(left, right, missing.sum()), bottom + (bottom - top) / 5
    return Figure(xy)


@cache
def _drawing(name: str) -> tuple[Skeleton, Figure]:
    """Each is drawn facing right."""
    preset, folder = load_skeleton(name), files("resources") / "drawings"
    by_name = msgspec.json.decode((folder / f"{name}.json").read_bytes(), type=dict[str, _Place])
    places = [by_name[keypoint] for keypoint in preset.names]
    return preset, Figure(
        np.array([place.xy for place in places]),
        preset.view,
        True if preset.view == "side" else None,
        tuple(place.anatomy for place in places),
        (folder / f"{name}.svg").read_text("utf-8"),
    )
