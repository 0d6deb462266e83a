"""A synthetic pen from above: mice that chase each other, cross and hide, and what a model would find of them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from core.media.writing import write_video
from core.pose.arrays import Floats, Image, Ints, Points
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED

FPS = 30
SIDE = 512
_LENGTH = 56.0
_BODY = np.array([0.5, 0.25 - 0.13j, 0.25 + 0.13j, -0.5])
"""The mouse preset's keypoints, in body lengths along and across, as complex numbers."""
_SHELTER = (40, 40), (170, 170)
_GOAL_FRAMES = 45
"""How long a mouse keeps to one aim, on average."""


class Pen:
    """The same arguments give the same pen. The mice differ by a few percent in build, and somewhat in their coats."""

    def __init__(self, seed: int, animals: int, frames: int = 900) -> None:
        rng = np.random.default_rng([seed, animals])
        self._seed, self.animals, self.frames = seed, animals, frames
        self._lengths = _LENGTH * rng.normal(1, 0.04, animals)
        self._coats = rng.uniform(50, 130, (animals, 1)) + rng.normal(0, 6, (animals, 3))
        self._centre, self._heading = _wander(rng, animals, frames)
        stretch = 1 + 0.08 * np.sin(np.cumsum(rng.normal(0.1, 0.1, (frames, animals)), axis=0))
        points = self._centre[..., None] + (self._heading * self._lengths * stretch)[..., None] * _BODY
        self.xy: Floats = np.stack([points.real, points.imag], axis=-1).astype(np.float32)
        """(frames, animals, keypoints, 2), also where they are hidden."""

    def detections(self) -> tuple[PoseTable, Ints]:
        """Untracked and shuffled, and for each its animal, or -1 for a false one.

        Points jitter, more so in contact. A mouse is missed now and then, often under another, and under the shelter.
        """
        rng = np.random.default_rng([self._seed, self.animals, 1])
        apart = np.abs(self._centre[:, :, None] - self._centre[:, None]) / _LENGTH + 9 * np.eye(self.animals)
        covered = np.where(np.triu(np.ones(apart.shape[1:], np.bool_)), apart, 9).min(axis=2) < 0.4
        contact = apart.min(axis=2) < 0.7
        xy = self.xy + rng.normal(size=self.xy.shape) * np.where(contact, 3, 1.2)[..., None, None]
        hidden = ((self.xy > _SHELTER[0]) & (self.xy < _SHELTER[1])).all(axis=-1)
        xy[hidden | (rng.random(hidden.shape) < np.where(contact, 0.1, 0.01)[..., None])] = np.nan
        seen = ((~np.isnan(xy[..., 0])).sum(axis=2) > 1) & (rng.random(covered.shape) > np.where(covered, 0.7, 0.01))
        frame, animal = np.nonzero(seen)
        score = rng.normal(np.where(contact, 0.7, 0.9)[seen], 0.08)

        false = rng.integers(len(frame), size=self.frames // 100)
        ghosts = xy[seen][false] + rng.normal(0, _LENGTH, (len(false), 1, 2))
        frame, animal = np.append(frame, frame[false]), np.append(animal, np.full(len(false), -1))
        xy, score = np.concatenate([xy[seen], ghosts]), np.append(score, rng.uniform(0.2, 0.6, len(false)))
        order = np.lexsort((rng.random(len(frame)), frame))
        xy, score = xy[order].astype(np.float32), score[order].clip(0, 1).astype(np.float32)
        confidence = score[:, None] * ~np.isnan(xy[..., 0])
        return PoseTable.detections(frame[order], np.full(len(xy), UNTRACKED), xy, confidence, score), animal[order]

    def images(self) -> Iterator[Image]:
        """Later mice lie over earlier ones. The light is uneven, so a coat's shade depends on the place."""
        rng = np.random.default_rng([self._seed, self.animals, 2])
        floor = cv2.resize(rng.normal(205, 8, (64, 64, 1)).repeat(3, axis=2), (SIDE, SIDE)).astype(np.uint8)
        light = np.broadcast_to(np.linspace(190, 255, SIDE).astype(np.uint8)[:, None], floor.shape).copy()
        for frame in range(self.frames):
            image = floor.copy()
            for xy, length, coat in zip(self.xy[frame], self._lengths, self._coats.tolist(), strict=True):
                (nose, *ears, tail), along = xy, xy[0] - xy[-1]
                size, angle = (float(np.hypot(*along)), 0.36 * length), np.degrees(np.arctan2(along[1], along[0]))
                cv2.ellipse(image, (((nose + tail) / 2).tolist(), size, float(angle)), coat, -1, cv2.LINE_AA)
                for ear in ears:
                    cv2.circle(image, ear.round().astype(int).tolist(), 4, (200, 150, 150), -1, cv2.LINE_AA)
            cv2.rectangle(image, *_SHELTER, (150, 70, 60), -1)
            yield cv2.multiply(image, light, scale=1 / 255)

    def write(self, video: Path) -> None:
        write_video(video, self.images(), FPS)


def _wander(rng: np.random.Generator, animals: int, frames: int) -> tuple[Points, Points]:
    """(frames, animals) of centres and of unit headings. A mouse makes for a place or another mouse, or rests."""
    low, high = _LENGTH / 2, SIDE - _LENGTH / 2

    def places() -> Points:
        return rng.uniform(low, high, animals) + 1j * rng.uniform(low, high, animals)

    centre, goal, angle = places(), places(), rng.uniform(-np.pi, np.pi, animals)
    speed, pace, chased = np.zeros(animals), rng.uniform(2, 6, animals), np.full(animals, -1)
    centres, angles = np.empty((frames, animals), complex), np.empty((frames, animals))
    changes, wobble = rng.random((frames, animals)) < 1 / _GOAL_FRAMES, rng.normal(0, 0.06, (frames, animals))
    for frame in range(frames):
        if (new := changes[frame]).any():
            other = (np.arange(animals) + rng.integers(1, max(animals, 2), animals)) % animals
            goal[new], chased[new] = places()[new], np.where(rng.random(animals) < 0.3, other, -1)[new]
            pace[new] = (rng.uniform(2, 7, animals) * (rng.random(animals) > 0.2))[new]
        way = np.where(chased < 0, goal, centre[chased]) - centre
        speed += 0.15 * (pace * (np.abs(way) > 0.6 * _LENGTH) - speed)
        angle += (np.angle(way * np.exp(-1j * angle)).clip(-0.2, 0.2) + wobble[frame]) * np.minimum(speed / 2 + 0.1, 1)
        centre = centre + speed * np.exp(1j * angle)
        centre = centre.real.clip(low, high) + 1j * centre.imag.clip(low, high)
        centres[frame], angles[frame] = centre, angle
    return centres, np.exp(1j * angles)
