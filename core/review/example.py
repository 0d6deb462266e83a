"""The project's first finished pose, on its part of the frame: a guide to where the keypoints go."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import cv2
import numpy as np

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.pose.arrays import Floats
from core.pose.figures import Photo
from core.pose.geometry import bounds, length
from core.pose.labels import Mark, Pose
from core.project.project import Project

_MOST_FRAMES = 200
_MARGIN = 0.18
"""Around the keypoints, in lengths of the pose."""
_PHOTO_PIXELS = 700


class Example(NamedTuple):
    key: FrameKey
    xy: Floats
    """In square pixels of the frame."""
    photo: Photo | None


def shown_points(pose: Pose) -> int:
    """How many points a finished pose shows; 0 while it is unfinished. An absent point is finished too."""
    return int(pose.positioned.sum()) if pose.labelled.all() and pose.trained.sum() > 1 else 0


def find_example(project: Project, first: FrameKey | None = None) -> Example | None:
    """The first finished pose that shows every point, or else the one that shows most. `first` is tried first."""
    best, most = None, 0
    for key in islice(chain([first] if first else [], _labelled(project)), _MOST_FRAMES):
        for pose in project.frame_labels(*key).poses:
            if (count := shown_points(pose)) > most:
                best, most = (key, pose.only(pose.positioned)), count
        if best and most == len(best[1]):
            break
    return best and _photographed(project, *best)


def _labelled(project: Project) -> Iterator[FrameKey]:
    counts = project.labelled_counts()
    for video in (video.id for video in project.videos() if counts[video.id]):
        yield from ((video, frame) for frame, mark in project.marks(video).items() if mark >= Mark.IMPORTED)


def _photographed(project: Project, key: FrameKey, xy: Floats) -> Example:
    video = next(video for video in project.videos() if video.id == key[0])
    square, photo = np.array([video.info.pixel_aspect, 1]), None
    if media := project.media(video):
        with suppress(TleapError, OSError), media.open() as reader:  # the pose alone is still a guide
            image = reader.read(key[1])
            box = (bounds(xy) + np.array([[-1], [1]]) * _MARGIN * length(xy)).clip(0, image.shape[1::-1]).astype(int)
            (left, top), (right, bottom) = box
            if (crop := image[top:bottom, left:right]).size:
                size = np.ceil((box[1] - box[0]) * min(_PHOTO_PIXELS / max(crop.shape), 1)).astype(int)
                photo = Photo(cv2.resize(crop, size.tolist(), interpolation=cv2.INTER_AREA), box * square)
    return Example(key, xy * square, photo)
