"""A score taken apart: by keypoint, group, video, animal, tag, and whether the model knew the animal."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from math import nan

import numpy as np

from core.errors import TleapError
from core.evaluation.pck import PointErrors
from core.evaluation.scoring import HeldOut, Score
from core.evaluation.statistics import interval
from core.pose.arrays import Ints, Mask
from core.pose.tracks import MAIN_TRACK, Track
from core.project.records import Video

KEYPOINT, GROUP, VIDEO, SUBJECT, STATE = "keypoint", "group", "video", "known or unknown subject", "visible or occluded"
ANIMAL = "animal"
_FEWEST_UNITS = 3
_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class SubsetScore:
    rows: Mask
    """Its points, among the score's."""
    pck: float
    low: float
    high: float
    """The ends of the 95% confidence interval."""
    pixels: float
    """The mean error of the points that have a prediction."""

    @property
    def points(self) -> int:
        return int(self.rows.sum())


def ways(held: HeldOut) -> list[str]:
    """What a score can be broken down by. Tags are given as 'tag NAME'."""
    tags = sorted({name for video in held.videos for name in video.tags})
    named = any(pose.track > MAIN_TRACK for found in held.labels.values() for pose in found.poses)
    return [KEYPOINT, GROUP, VIDEO, *([ANIMAL] if named else []), SUBJECT, STATE, *(f"tag {name}" for name in tags)]


def way_named(held: HeldOut, typed: str) -> str:
    """One of `ways`, by the word that a user types for it."""
    names = {way.split()[-1] if way == SUBJECT else way.removeprefix("tag "): way for way in ways(held) if way != STATE}
    if way := (names | {"state": STATE}).get(typed.strip().casefold()):
        return way
    raise TleapError(f"A score cannot be broken down by '{typed}'. Choose: state, {', '.join(names)}.")


class Breakdown:
    def __init__(self, held: HeldOut, score: Score, threshold: float) -> None:
        self._held, self._score, self._threshold = held, score, threshold
        numbers = {video.id: number for number, video in enumerate(held.videos)}
        self._video: Ints = np.array([numbers[video] for video, _ in score.errors.frames])[score.errors.frame]
        subjects = [video.subject or video.id for video in held.videos]
        self._subject: Ints = np.unique(subjects, return_inverse=True)[1][self._video]

    def whole(self) -> SubsetScore:
        return self._part(np.ones(len(self._score.errors), np.bool_))

    def by(self, way: str) -> dict[str, SubsetScore]:
        return {name: self._part(rows) for name, rows in self._masks(way).items()}

    def titled(self, way: str) -> dict[str, SubsetScore]:
        """`by`, with keypoints under their titles."""
        parts = self.by(way)
        return dict(zip(self._held.skeleton.titles, parts.values(), strict=True)) if way == KEYPOINT else parts

    def _masks(self, way: str) -> dict[str, Mask]:
        held, errors = self._held, self._score.errors
        if way in (KEYPOINT, GROUP):
            return (errors.keypoints if way == KEYPOINT else errors.groups)(held.skeleton)
        if way == STATE:
            return {"Visible": ~errors.occluded, "Occluded": errors.occluded}
        if way == VIDEO:
            return self._by_video(lambda video: held.titles[video.id])
        if way == ANIMAL:
            return self._by_animal()
        if way == SUBJECT:
            trained = self._score.model.trained_on
            known = {held.subjects.get(id_) for id_ in trained} - {"", None}

            def standing(video: Video) -> str:
                if video.id in trained or video.subject in known:
                    return "Known subject"
                return "Unknown subject" if video.subject else "Other video, no subject given"

            return self._by_video(standing)
        return self._by_video(lambda video: video.tags.get(way.removeprefix("tag "), "not given"))

    def _by_animal(self) -> dict[str, Mask]:
        """Animals of different videos stay apart: 'animal1' is seldom the same one in two of them."""
        from natsort import natsorted

        held, names, points = self._held, [], []
        for (video, _), found in held.labels.items():  # in the order of the score's rows
            for pose in found.poses:
                name = (held.tracks[video].get(pose.track) or Track.default(pose.track)).name or "no track"
                names.append(f"{held.titles[video]}: {name}" if len(held.videos) > 1 else name)
                points.append(int(pose.scored.sum()))
        every, animal = np.unique(names, return_inverse=True)
        rows = animal.repeat(points)
        return {name: rows == number for name, number in natsorted(zip(every.tolist(), count()))}

    def _by_video(self, name: Callable[[Video], str]) -> dict[str, Mask]:
        from natsort import natsorted

        names = np.array([name(video) for video in self._held.videos])
        return {text: (names == text)[self._video] for text in natsorted(set(names.tolist()))}

    def _part(self, rows: Mask) -> SubsetScore:
        errors = self._score.errors
        pixels = errors.pixels[rows & np.isfinite(errors.pixels)]
        ends = interval(errors.relative[rows] <= self._threshold, self._units(errors, rows), errors.frame[rows])
        return SubsetScore(rows, errors.pck(self._threshold, rows), *ends, float(pixels.mean()) if len(pixels) else nan)

    def _units(self, errors: PointErrors, rows: Mask) -> Ints:
        """What counts as independent: animals, else videos, else blocks of frames."""
        for units in (self._subject[rows], self._video[rows]):
            if len(np.unique(units)) >= _FEWEST_UNITS:
                return units
        frames, order = np.unique(errors.frame[rows], return_inverse=True)
        return order * _BLOCKS // max(len(frames), 1)
