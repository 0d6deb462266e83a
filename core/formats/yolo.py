"""Ultralytics YOLO Pose: a `data.yaml`, and a text file for each image under `labels`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.errors import counted, listing
from core.formats import coco
from core.formats.annotations import Annotations, Clip, LabelFile, NoKeypointsError, numbered_keypoints
from core.formats.cvat import video_frame
from core.formats.cvat_text import image_ids
from core.formats.tables import numbers
from core.pose.arrays import Floats
from core.pose.geometry import has_position
from core.pose.labels import State
from core.pose.table import MAX_KEYPOINTS, PoseTable

_BOX_FIELDS = 5
_LISTS = ("classes.txt", "train.txt", "val.txt", "test.txt")


class _Config(msgspec.Struct):
    kpt_shape: tuple[int, int]
    names: dict[int, str | int] | list[str | int]
    kpt_names: dict[int, list[str | int]] = {}


def read_yolo(path: Path, document: dict[str, Any]) -> LabelFile:
    config = msgspec.convert(document, _Config, strict=False)
    count, values = config.kpt_shape
    if not (0 < count <= MAX_KEYPOINTS and values in (2, 3)):
        raise ValueError(f"kpt_shape must be 1 to {MAX_KEYPOINTS} keypoints with 2 or 3 values each")
    classes = config.names if isinstance(config.names, dict) else dict(enumerate(config.names))
    clips: dict[int, list[Clip]] = defaultdict(list)
    bad: list[str] = []
    for folder, files in _label_folders(path.parent).items():
        stems, rows = [file.stem for file in files], []
        frames = image_ids(stems)
        for frame, file in zip(frames, files, strict=True):
            lines = [_line(text, count * values) for text in file.read_text("utf-8-sig").splitlines() if text.strip()]
            good = [[frame, *line] for line in lines if line and line[0] in classes]
            rows += good
            bad += [file.name] * (len(good) < len(lines))
        table = np.array(rows, float).reshape(-1, 2 + count * values)
        images = [part if part != "labels" else "images" for part in folder.relative_to(path.parent).parts]
        name = " ".join([path.parent.name, *(part for part in images if part != "images")])
        pictures = path.parent.joinpath(*images)
        for class_ in np.unique(table[:, 1]).tolist():
            own = table[table[:, 1] == class_]
            clips[int(class_)].append(
                Clip(
                    name,
                    _poses(own[:, 0], own[:, 2:].reshape(-1, count, values)),
                    from_video=all(video_frame(stem) is not None for stem in stems),
                    images=dict(zip(frames, stems, strict=True)),
                    folder=pictures if pictures.is_dir() else None,
                    relative=True,
                )
            )
    if not clips:
        raise NoKeypointsError(f"{path}: no folder 'labels' beside it has lines with {counted(count, 'keypoint')}.")
    kinds = tuple(_kind(str(classes[n]), own, count, config.kpt_names.get(n)) for n, own in clips.items())
    notes = [f"lines with an unknown class or a wrong number of fields were left out of {listing(bad)}."] * bool(bad)
    return LabelFile("YOLO Pose", kinds, tuple(notes))


def _label_folders(root: Path) -> dict[Path, list[Path]]:
    folders = defaultdict(list)
    for pattern in ("labels/**/[!.]*.txt", "*/labels/[!.]*.txt"):
        for file in sorted(root.glob(pattern)):
            if file.name not in _LISTS:
                folders[file.parent].append(file)
    return folders


def _line(text: str, length: int) -> list[float] | None:
    """The class and the points. A track's id may follow them."""
    try:
        fields = numbers(text.split())
    except ValueError:
        return None
    return [fields[0], *fields[_BOX_FIELDS:][:length]] if len(fields) - _BOX_FIELDS - length in (0, 1) else None


def _poses(frames: Floats, points: Floats) -> PoseTable:
    xy = points[..., :2]
    # Without v, Ultralytics marks a missing point by negative numbers, and others by zeros.
    v = points[..., 2] if points.shape[2] == 3 else coco.VISIBLE * ((xy >= 0).all(axis=-1) & xy.any(axis=-1))
    there = (v > coco.ABSENT) & has_position(xy)
    state = np.select([~there, v == coco.OCCLUDED], [State.ABSENT, State.OCCLUDED], State.VISIBLE)
    return PoseTable.of(frames.astype(int), np.where(there[..., None], xy, np.nan), state=state)


def _kind(animal: str, clips: list[Clip], count: int, names: list[str | int] | None) -> Annotations:
    clips = [clip for clip in clips if len(clip.poses)]
    whole = Annotations(animal, numbered_keypoints(animal, count), (), tuple(clips))
    keypoints = tuple(map(str, names or ()))[:count]
    needed = max(whole.used, default=0) + 1
    if len(keypoints) < needed:  # a class with fewer keypoints than the largest is padded
        keypoints = whole.keypoints[:needed]
    kept = {point: point for point in range(len(keypoints))}
    trimmed = (replace(clip, poses=clip.poses.in_columns(kept, len(kept))) for clip in clips)
    return Annotations(animal, keypoints, (), tuple(trimmed))
