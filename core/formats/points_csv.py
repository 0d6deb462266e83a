"""The long CSV table: one row for each point with a position."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from core.formats.export_video import ExportVideo
from core.formats.tables import as_text
from core.pose.labels import State
from core.pose.skeleton import Skeleton

_COLUMNS = "video", "frame", "image", "animal", "keypoint", "x", "y", "state", "confidence"
_STATES = ["predicted" if state == State.UNLABELLED else state.name.lower() for state in State]


def write_points(path: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for video in videos:
            writer.writerows(_rows(skeleton, video))


def _rows(skeleton: Skeleton, video: ExportVideo) -> Iterator[tuple[object, ...]]:
    name, keypoints = as_text(video.name), [*map(as_text, skeleton.names)]
    animals, images = [*map(as_text, video.summary.animals)], [*map(as_text, video.info.images)]
    for _, poses in video.chunks():
        row, point = at = np.nonzero(poses.placed)
        slots = poses.slots(list(video.summary.tracks))
        columns = poses.frame[row], slots[row], point, *poses.xy[at].T, poses.state[at], poses.confidence[at]
        for frame, slot, keypoint, x, y, state, confidence in zip(*(own.data for own in columns), strict=True):
            image, sure = images[frame] if images else "", f"{confidence:.4f}" if video.model else ""
            yield name, frame, image, animals[slot], keypoints[keypoint], f"{x:.2f}", f"{y:.2f}", _STATES[state], sure
