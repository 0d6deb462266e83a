"""The long CSV table: one row for each point with a position."""

import csv
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.formats.annotations import ANIMAL, Annotations, Clip, LabelFile, ReadOptions
from core.formats.export_video import ExportVideo
from core.formats.tables import Spellings, Table, as_text
from core.pose.geometry import has_position
from core.pose.labels import Origin, State
from core.pose.skeleton import Skeleton
from core.pose.table import MAX_CELLS, PoseTable
from core.pose.tracks import UNTRACKED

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


@dataclass
class _VideoRows:
    values: "array[float]" = field(default_factory=lambda: array("d"))
    """For each point: frame, animal, keypoint, occluded, x, y and confidence."""
    animals: dict[str, int] = field(default_factory=dict)
    images: dict[int, str] = field(default_factory=dict)


def read_points(path: Path, _: ReadOptions) -> LabelFile:
    """A table with any predicted point holds predictions. A point without a row is not labelled."""
    table = Table(path, ["video", "frame", "animal", "keypoint", "x", "y"])
    video, frame, animal, keypoint = map(table.column, ("video", "frame", "animal", "keypoint"))
    image, state, numbers = table.find("image"), table.find("state"), [*map(table.find, ("x", "y", "confidence"))]
    videos, keypoints, spellings = defaultdict[str, _VideoRows](_VideoRows), dict[str, int](), Spellings()
    predicted = False
    for row in table.data_rows():
        own, number, kind = videos[table.name(row, video)], table.frame(row, frame), table.cell(row, state).casefold()
        if not (name := spellings[table.cell(row, keypoint)]):
            raise table.error("it names no keypoint")
        if picture := table.cell(row, image):
            own.images[number] = picture
        who = own.animals.setdefault(table.name(row, animal), len(own.animals))
        own.values.extend((number, who, keypoints.setdefault(name, len(keypoints)), kind == "occluded"))
        own.values.extend(table.numbers(row, numbers))
        predicted |= kind == "predicted"
    clips = (_clip(name, rows, len(keypoints)) for name, rows in videos.items())
    live = tuple(clip for clip in clips if len(clip.poses))
    return LabelFile((Annotations(ANIMAL, tuple(keypoints), (), live, path.stem if predicted else ""),))


def _clip(video: str, rows: _VideoRows, keypoints: int) -> Clip:
    values = np.asarray(rows.values).reshape(-1, 7)
    values = values[has_position(values[:, 4:6])]
    frame, animal, point, occluded = values[:, :4].T.astype(np.int64)
    keys, pose = np.unique(frame << 32 | animal, return_inverse=True)
    if len(keys) * keypoints > MAX_CELLS:
        raise ValueError(f"the limit is {MAX_CELLS:,} points")
    cells = np.sort(pose * keypoints + point)
    if len(twice := cells[1:][np.diff(cells) == 0]):
        raise ValueError(f"on frame {keys[twice[0] // keypoints] >> 32} of {video}, an animal has a keypoint twice")
    points, state = np.full((len(keys), keypoints, 3), np.nan), np.full((len(keys), keypoints), State.UNLABELLED)
    points[pose, point], state[pose, point] = values[:, 4:], np.where(occluded, State.OCCLUDED, State.VISIBLE)
    names = list(rows.animals)
    track = np.array([number if name else UNTRACKED for number, name in enumerate(names)])[keys & 0xFFFFFFFF]
    origin = np.where(state == State.UNLABELLED, Origin.NONE, Origin.IMPORTED)
    poses = PoseTable.of(
        keys >> 32, points[..., :2], state=state, origin=origin, confidence=points[..., 2], track=track, names=names
    )
    if rows.images:
        images = {frame: f"{video}/{name}" for frame, name in rows.images.items()}
        return Clip(video, poses, from_video=False, images=images)
    return Clip("", poses, source=video)
