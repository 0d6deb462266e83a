"""Ultralytics YOLO Pose: a `data.yaml`, and a text file for each image under `labels`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from core.errors import counted, listing
from core.formats.annotations import (
    OCCLUDED,
    VISIBLE,
    Annotations,
    Clip,
    LabelFile,
    NoKeypointsError,
    ReadOptions,
    image_frames,
    numbered_keypoints,
    video_frame,
    with_visibility,
)
from core.formats.documents import read_yaml
from core.pose.arrays import Floats
from core.pose.table import MAX_KEYPOINTS, PoseTable
from core.pose.tracks import UNTRACKED

_MODEL = "YOLO"
_BOX_FIELDS = 5
_LISTS = ("classes.txt", "train.txt", "val.txt", "test.txt")


class _Config(msgspec.Struct):
    kpt_shape: tuple[int, int]
    names: dict[int, str | int] | list[str | int]
    kpt_names: dict[int, list[str | int]] = {}


class _Line(NamedTuple):
    frame: int
    class_id: float
    points: list[float]
    score: float
    """NaN where the line has none."""
    track: int


def read_yolo(path: Path, _: ReadOptions) -> LabelFile:
    config = msgspec.convert(read_yaml(path), _Config, strict=False)
    count, values = config.kpt_shape
    if not (0 < count <= MAX_KEYPOINTS and values in (2, 3)):
        raise ValueError(f"kpt_shape must be 1 to {MAX_KEYPOINTS} keypoints with 2 or 3 values each")
    classes = config.names if isinstance(config.names, dict) else dict(enumerate(config.names))
    clips: dict[tuple[int, str], list[Clip]] = defaultdict(list)
    bad: list[str] = []
    for folder, files in _label_folders(path.parent).items():
        stems, lines = [file.stem for file in files], []
        frames = image_frames(stems)
        for frame, file in zip(frames, files, strict=True):
            texts = [text for text in file.read_text("utf-8-sig").splitlines() if text.strip()]
            good = [line for text in texts if (line := _line(frame, text, count * values)) and line.class_id in classes]
            lines += good
            if len(good) < len(texts):
                bad.append(file.name)
        images = [part if part != "labels" else "images" for part in folder.relative_to(path.parent).parts]
        name = " ".join([path.parent.name, *(part for part in images if part != "images")])
        pictures, predicted, groups = path.parent.joinpath(*images), _predicted_frames(lines, values), defaultdict(list)
        for line in lines:
            groups[int(line.class_id), _MODEL if line.frame in predicted else ""].append(line)
        for (class_id, model), own in sorted(groups.items()):
            clips[class_id, model].append(
                Clip(
                    name,
                    _poses(own, values, bool(model)),
                    from_video=all(video_frame(stem) is not None for stem in stems),
                    images=dict(zip(frames, stems, strict=True)),
                    folder=pictures if pictures.is_dir() else None,
                    relative=True,
                )
            )
    if not clips:
        raise NoKeypointsError(f"{path}: no folder 'labels' beside it has lines with {counted(count, 'keypoint')}.")
    kinds = tuple(
        replace(_kind(str(classes[class_id]), own, count, config.kpt_names.get(class_id)), model=model)
        for (class_id, model), own in clips.items()
    )
    notes = [f"lines with an unknown class or a wrong number of fields were left out of {listing(bad)}."] if bad else []
    if any(kind.model for kind in kinds):
        notes.append(
            "its lines with confidences are taken as predictions. If people checked them, import it as labels."
        )
    return LabelFile(kinds, tuple(notes))


def _label_folders(root: Path) -> dict[Path, list[Path]]:
    folders = defaultdict(list)
    for pattern in ("labels/**/[!.]*.txt", "*/labels/[!.]*.txt"):
        for file in sorted(root.glob(pattern)):
            if file.name not in _LISTS:
                folders[file.parent].append(file)
    return folders


def _line(frame: int, text: str, length: int) -> _Line | None:
    """A class, a box and `length` values of points. A confidence, a track's id or both may follow."""
    try:
        fields = [float(word.rstrip(",").replace(",", ".")) for word in text.split()]
    except ValueError:
        return None
    points, rest = fields[_BOX_FIELDS : _BOX_FIELDS + length], fields[_BOX_FIELDS + length :]
    track = int(rest.pop()) if rest and rest[-1].is_integer() and 0 <= rest[-1] < 2**31 else UNTRACKED
    if len(points) < length or len(rest) > 1 or not all(0 <= score <= 1 for score in rest):
        return None
    return _Line(frame, fields[0], points, rest[0] if rest else np.nan, track)


def _predicted_frames(lines: list[_Line], values: int) -> set[int]:
    """A model writes a confidence in place of the visibility. A file with only 0 and 1 follows its folder."""
    thirds = [(line, line.points[2::3] if values == 3 else []) for line in lines]
    scored = {line.frame for line, own in thirds if line.score >= 0 or any(0 < value < OCCLUDED for value in own)}
    labelled = {line.frame for line, own in thirds if VISIBLE in own or not own}
    return scored | ({line.frame for line in lines} - labelled) if scored else set()


def _poses(lines: list[_Line], values: int, predicted: bool) -> PoseTable:
    points: Floats = np.array([line.points for line in lines]).reshape(len(lines), -1, values)
    frames, xy = [line.frame for line in lines], points[..., :2]
    third = points[..., 2] if values == 3 else np.full(xy.shape[:2], np.nan)
    if predicted or values == 2:  # a missing point is then zeros, or negative numbers
        xy = np.where(((xy >= 0).all(axis=-1) & xy.any(axis=-1))[..., None], xy, np.nan)
    if predicted:
        scores, tracks = [line.score for line in lines], [line.track for line in lines]
        return PoseTable.of(frames, xy, confidence=third, score=scores, track=tracks)
    xy, state = with_visibility(xy, third)
    return PoseTable.of(frames, xy, state=state)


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
