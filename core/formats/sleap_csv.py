"""SLEAP's analysis CSV: a row for each animal and frame, with the columns `NODE.x`, `NODE.y` and `NODE.score`."""

import re
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile, ReadOptions
from core.formats.tables import Table, half_points_notes
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED

_MODEL = "SLEAP"


def analysed_video(path: Path) -> str:
    """SLEAP names an analysis file `PROJECT.NNN_VIDEO.analysis.csv`, where NNN is the video's number."""
    return re.sub(r"^.*?\.\d{3}_|\.analysis$", "", path.stem)


def read_sleap_csv(path: Path, _: ReadOptions) -> LabelFile:
    """A row without any score was placed by a person."""
    table = Table(path, ["frame_idx"])
    keypoints = table.keypoints(".")
    frame, track, video = (table.find(name) for name in ("frame_idx", "track", "video_path"))
    columns = [table.find("instance.score") or table.find("score")]
    for name in keypoints:
        columns += [table.column(f"{name}.x"), table.column(f"{name}.y"), table.find(f"{name}.score")]
    tracks: dict[str, int] = {}
    videos: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for row in table.data_rows():
        name = table.cell(row, track)
        number = tracks.setdefault(name, len(tracks)) if name else UNTRACKED
        videos[table.cell(row, video)].extend((table.frame(row, frame), number, *table.numbers(row, columns)))
    clips: dict[str, list[Clip]] = defaultdict(list)
    notes = []
    for source, values in videos.items():
        rows = np.asarray(values).reshape(-1, 2 + len(columns))
        points = rows[:, 3:].reshape(len(rows), -1, 3)
        predicted = np.isfinite(rows[:, 2]) | (points[..., 2] > 0).any(axis=1)
        notes += half_points_notes(points, keypoints)
        for model, own in ((_MODEL, predicted), ("", ~predicted)):
            poses = PoseTable.of(
                rows[own, 0].astype(int),
                points[own, :, :2] + PIXEL_CENTRE,
                confidence=points[own, :, 2] if model else None,
                score=rows[own, 2],
                track=rows[own, 1].astype(int),
                names=list(tracks),
            )
            if len(poses):
                clips[model].append(Clip("", poses, source=source or analysed_video(path)))
    kinds = tuple(Annotations(ANIMAL, keypoints, (), tuple(own), model) for model, own in clips.items())
    return LabelFile(kinds, tuple(notes))
