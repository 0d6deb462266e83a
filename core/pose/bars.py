"""Occlusion bars as values. Coordinates are pixels of the upright frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

import numpy as np

from core.pose.arrays import Floats, Mask
from core.pose.labels import FrameLabels, State

Look = Literal["grey", "wood"]


class BarKind(StrEnum):
    TEST = "test"
    """Painted into a model's input, to see what it makes of the hidden points."""
    SCENE = "scene"
    """Marks a real obstruction. Points behind it count as occluded."""


@dataclass(frozen=True)
class Bar:
    """A rectangle around (x, y), turned clockwise by `angle` degrees."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    look: Look = "grey"

    @property
    def axes(self) -> Floats:
        """Unit vectors across and along the bar, a row each."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def corners(self) -> Floats:
        return self.to_frame(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (self.width / 2, self.height / 2))

    def to_own(self, xy: Floats) -> Floats:
        """Frame positions as distances across and along the bar, from its middle."""
        return (xy - (self.x, self.y)) @ self.axes.T

    def to_frame(self, own: Floats) -> Floats:
        return own @ self.axes + (self.x, self.y)

    def covers(self, xy: Floats) -> Mask:
        return np.asarray((np.abs(self.to_own(xy)) <= (self.width / 2, self.height / 2)).all(axis=-1))


@dataclass(frozen=True)
class DrawnBar:
    """A bar that the user drew, and where it holds: on every video of `camera`, or else on `video`."""

    id: str
    kind: BarKind
    shape: Bar
    video: str = ""
    frames: tuple[int, int] | None = None
    """The first and the last; None for the whole video."""
    camera: str = ""

    def belongs(self, video: str, camera: str) -> bool:
        return self.camera.casefold() == camera.casefold() if self.camera else self.video == video

    def holds_on(self, frame: int) -> bool:
        return self.frames is None or self.frames[0] <= frame <= self.frames[1]


def shapes_on(bars: Iterable[DrawnBar], kind: BarKind, frame: int) -> tuple[Bar, ...]:
    """Of one video's bars, those of a kind that hold on a frame."""
    return tuple(bar.shape for bar in bars if bar.kind == kind and bar.holds_on(frame))


def covered(xy: Floats, bars: Iterable[Bar]) -> Mask:
    hidden = np.zeros(xy.shape[:-1], np.bool_)
    for bar in bars:
        hidden |= bar.covers(xy)
    return hidden


def behind_bars(labels: FrameLabels, bars: tuple[Bar, ...]) -> FrameLabels:
    """The labels as they count: visible points behind a bar are occluded. For reading, never for storing."""
    if not bars:
        return labels
    poses = (pose.changed(pose.positioned & covered(pose.xy, bars), state=State.OCCLUDED) for pose in labels.poses)
    return replace(labels, poses=tuple(poses))
