"""The T-LEAP authors' layout: a CSV of `video,frame,<keypoint>_x,_y,_likelihood`, and a folder of frames a video.

Frames are named by their numbers. Tables of `filename,start_frame,end_frame` list the samples: short runs
of frames, each cropped on its own.
"""

from array import array
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.errors import TleapError
from core.formats.annotations import ANIMAL, Annotations, Clip, LabelFile, ReadOptions
from core.formats.tables import Spellings, Table, begins_with, half_points_notes
from core.pose.arrays import Floats
from core.pose.table import PoseTable

_MODEL = "T-LEAP"
_PARTS = ("x", "y", "likelihood")
_SAMPLE_COLUMNS = ("filename", "start_frame", "end_frame")
_LONGEST_SAMPLE = 4
_TAKEN = {
    "labels": "taken as labels, since its frames are beside it.",
    "predictions": "taken as predictions, since no folder of its frames is beside it.",
}


def looks_like_sample_list(path: Path) -> bool:
    return begins_with(path, *_SAMPLE_COLUMNS)


def read_tleap_csv(path: Path, options: ReadOptions) -> LabelFile:
    """The file does not say what it holds. Without a role, its frames beside it make it labels."""
    names, videos = _read(path)
    folders = {video: _frames_folder(path, video) for video in videos}
    taken = options.role or ("labels" if any(folders.values()) else "predictions")
    clips, notes = [], [] if options.role else [_TAKEN[taken]]
    for video, rows in videos.items():
        poses, folder = _poses(path, video, rows), folders[video]
        notes += half_points_notes(rows[:, 1:].reshape(len(rows), -1, len(_PARTS)), names)
        starts = {start for parent in path.parents[:3] for start in _sample_starts(parent, video)}
        if taken == "labels" and len(kept := _without_repeats(poses, starts)) < len(poses):
            poses = kept
            notes.append("a pose that is repeated on every frame of a sample is taken for its last frame only.")
        if folder:
            images = {frame: str(frame) for frame in poses.frames}
            clips.append(Clip(video, poses, from_video=False, images=images, folder=folder, shots=frozenset(starts)))
        else:  # studies know a trajectory by its file's name
            clips.append(Clip(path.stem if len(videos) == 1 else video, poses, recording=video))
    model = _MODEL if taken == "predictions" else ""
    kind = Annotations(ANIMAL, names, (), tuple(clip for clip in clips if len(clip.poses)), model)
    return LabelFile((kind,), tuple(dict.fromkeys(notes)))


def _read(path: Path) -> tuple[tuple[str, ...], dict[str, Floats]]:
    """The keypoints, and by video its rows: the frame, then x, y and likelihood of each."""
    table, spellings = Table(path, ("video", "frame")), Spellings()
    names, video, frame = table.keypoints("_"), table.column("video"), table.column("frame")
    columns = [table.column(f"{name}_{part}") for name in names for part in _PARTS]
    videos: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for row in table.data_rows():
        videos[spellings[table.name(row, video)]].extend((table.frame(row, frame), *table.numbers(row, columns)))
    if "" in videos and len(videos) > 1:
        raise TleapError(f"{path}: the row of frame {videos[''][0]:.0f} names no video.")
    return names, {name: np.asarray(values).reshape(-1, 1 + len(columns)) for name, values in videos.items()}


def _poses(path: Path, video: str, rows: Floats) -> PoseTable:
    frames, first, inverse = np.unique(rows[:, 0], return_index=True, return_inverse=True)
    if not (same := np.isclose(rows, rows[first[inverse]], 0, 0, equal_nan=True).all(axis=1)).all():
        raise TleapError(f"{path}: frame {rows[~same][0, 0]:.0f} of {video} has two rows that disagree.")
    points = rows[first, 1:].reshape(len(first), -1, len(_PARTS))
    xy = np.where(points[..., 2:] == 0, np.nan, points[..., :2])
    return PoseTable.of(frames.astype(np.int64), xy, confidence=points[..., 2])


def _frames_folder(path: Path, video: str) -> Path | None:
    places = (parent / Path(video).name for parent in path.parents[:2] if video.strip("./\\"))
    return next((place for place in places if any(file.stem.isdecimal() for file in place.glob("*.[pPjJ]*"))), None)


def _without_repeats(poses: PoseTable, starts: set[int]) -> PoseTable:
    kept = np.ones(len(poses), np.bool_)
    begins = np.flatnonzero((np.diff(poses.frame) > 1) | np.isin(poses.frame[1:], list(starts))) + 1
    for sample in np.split(np.arange(len(poses)), begins) if len(poses) else ():
        last = poses.xy[sample[-1]]
        if len(sample) <= _LONGEST_SAMPLE and all(np.array_equal(xy, last, equal_nan=True) for xy in poses.xy[sample]):
            kept[sample[:-1]] = False
    return poses.rows(kept)


def _sample_starts(folder: Path, video: str) -> list[int]:
    lists = (path for path in folder.glob("*set*.[cC][sS][vV]") if path.is_file() and looks_like_sample_list(path))
    return [start for path in lists for start in _read_starts(path, path.stat().st_mtime_ns).get(video, [])]


@lru_cache(maxsize=8)
def _read_starts(path: Path, _modified: int) -> dict[str, list[int]]:
    table, starts = Table(path, _SAMPLE_COLUMNS), defaultdict(list)
    video, start = table.column("filename"), table.column("start_frame")
    for row in table.data_rows():
        starts[table.name(row, video)].append(table.frame(row, start))
    return starts
