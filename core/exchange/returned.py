"""Recognising the project's own predictions when they come back as labels.

CVAT and the other tools do not say which exported points a person has moved. One that lies where a model put it,
apart from rounding, is still the model's, and must never judge a model.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from core.exchange.matching import find_image, image_positions
from core.pose.arrays import Floats, Ints, Mask
from core.pose.labels import Origin
from core.pose.table import PoseTable
from core.project.project import Project
from core.project.records import Video

_ROUNDED = 0.006
"""In pixels. CVAT keeps two decimals."""
_NEAR = 0.04
"""In pixels. Our CVAT export needs no keyframe where interpolation comes about this close."""


class ReturnedPredictions:
    def __init__(self, project: Project) -> None:
        self._project, self._store = project, project.predictions
        self._models = [model.id for model in project.predictors().every]

    def marked(self, video: Video, labels: PoseTable) -> tuple[PoseTable, int]:
        """The labels with such points made proposals, as interpolated ones are; and how many those were."""
        returned = np.zeros_like(labels.placed)
        for original, frames in self._originals(video, labels.frame):
            for rows, predicted in self._predictions(original, frames):
                returned[rows] |= _unmoved(labels.xy[rows], predicted)
        # What the project has already is what it was: placed by a person, or accepted, or repaired.
        known = self._project.marks(video.id)
        for row in np.flatnonzero(np.isin(labels.frame, list(known))).tolist():
            for pose in self._project.frame_labels(video.id, int(labels.frame[row])).poses:
                same = (np.abs(labels.xy[row] - pose.xy) <= _ROUNDED).all(axis=-1)
                returned[row, same] = ~pose.scored[same]
        returned &= labels.origin != Origin.INTERPOLATED
        origin = np.where(returned, np.uint8(Origin.INTERPOLATED), labels.origin)
        return replace(labels, origin=origin), int(returned.sum())

    @cached_property
    def _predicted(self) -> list[Video]:
        return [v for v in self._project.videos() if any(self._store.parts(model, v) for model in self._models)]

    def _originals(self, video: Video, frames: Ints) -> Iterator[tuple[Video, Ints]]:
        """Where the pictures may have been predicted, with each row's frame there, or -1.

        An export with pictures comes back as a new folder. Their names end in their frame's number or their old name.
        """
        stems = [PurePath(video.info.images[frame]).stem for frame in frames.tolist()] if video.info.images else []
        for other in self._predicted if self._models else ():
            if other.id == video.id:
                yield other, frames
            elif stems and other.info.images:
                positions = image_positions(other.info.images)
                yield other, np.array([_old_position(stem, positions) for stem in stems])
            elif stems and video.info.width in (0, other.info.width):
                numbers = (re.search(r"[0-9]{1,9}$", stem) for stem in stems)
                yield other, np.array([int(number[0]) if number else -1 for number in numbers])

    def _predictions(self, video: Video, frames: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Rows, and for each of them one animal that a model found on its frame, as (rows, keypoints, 2)."""
        for model in self._models:
            for part in self._store.parts(model, video):
                rows = np.flatnonzero((frames >= part.start) & (frames < part.stop))
                if not len(rows):
                    continue
                found = self._store.read_part(model, video, part).table
                first, stop = (np.searchsorted(found.frame, frames[rows], side) for side in ("left", "right"))
                for animal in range((stop - first).max()):
                    there = first + animal < stop
                    yield rows[there], found.xy[first[there] + animal]


def _old_position(stem: str, positions: dict[str, int]) -> int:
    """Exports put the folder's name before an image's, and a number after one that is not unique."""
    words = stem.split("_")
    names = ("_".join(own[start:]) for own in (words, words[:-1]) for start in range(len(own)))
    return next((found for name in names if (found := find_image(positions, name)) is not None), -1)


def _unmoved(labelled: Floats, predicted: Floats) -> Mask:
    """(rows, keypoints). A good model may come very near to one of a person's points by chance, but not to two."""
    apart = np.abs(labelled - predicted).max(axis=-1)
    near = apart <= _NEAR
    count = near.sum(axis=1, keepdims=True)
    # Some models answer in whole pixels, as some people label. There, only most of a pose is past chance.
    whole = (np.nan_to_num(predicted) % 0.5 == 0).all(axis=(1, 2))[:, None]
    most = 2 * count > np.isfinite(apart).sum(axis=1, keepdims=True)
    return np.asarray(near & np.where(whole, most, (count > 1) | (apart <= _ROUNDED)))
