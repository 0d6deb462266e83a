"""The T-LEAP authors' layout: a CSV of `video,frame,<keypoint>_x,_y,_likelihood`, and a folder of frames a video.

Frames are named by their numbers. Tables of `filename,start_frame,end_frame` list the samples: short runs
of frames, each cropped on its own.
"""

import math
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.errors import TleapError
from core.formats.annotations import Annotations, Clip, LabelFile, imported_pose
from core.formats.tables import begins_with, read_table
from core.pose.arrays import Floats

_SAMPLE_COLUMNS = ("filename", "start_frame", "end_frame")
_LONGEST_SAMPLE = 4


def looks_like_tleap_csv(path: Path) -> bool:
    return begins_with(path, "video", "frame", "likelihood")


def looks_like_sample_list(path: Path) -> bool:
    return begins_with(path, *_SAMPLE_COLUMNS)


def read_tleap_csv(path: Path) -> LabelFile:
    header, rows = read_table(path, ("video", "frame"))
    header = [heading.replace(" ", "_") for heading in header]
    column = {heading.casefold(): number for number, heading in enumerate(header)}
    names = tuple(heading[:-2] for heading in header if heading.casefold().endswith("_x"))
    videos: dict[str, dict[int, Floats]] = defaultdict(dict)
    for row in rows:
        try:
            cells = [row[column[f"{name.casefold()}_{part}"]] for name in names for part in ("x", "y", "likelihood")]
            points = np.array([_number(cell) for cell in cells]).reshape(-1, 3)
            video, frame = row[column["video"]], int(_number(row[column["frame"]]))
        except KeyError as error:
            raise TleapError(f"{path}: the column {error} is missing.") from error
        except (ValueError, IndexError, OverflowError) as error:
            raise TleapError(
                f"{path}: the row '{','.join(row[:3])}…' is cut short, or has text for a number."
            ) from error
        xy = np.where(points[:, 2:] == 0, np.nan, points[:, :2])
        if not np.array_equal(videos[video].setdefault(frame, xy), xy, equal_nan=True):
            raise TleapError(f"{path}: frame {frame} of {video} has two rows that disagree.")
    clips = tuple(_clip(path, video, poses) for video, poses in videos.items())
    repeats = sum(map(len, videos.values())) > sum(len(clip.frames) for clip in clips)
    notes = ("a pose that is repeated on every frame of a sample is taken for its last frame only.",) * repeats
    return LabelFile((Annotations("cow", names, (), clips),) if clips and names else (), notes)


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if cell.casefold() not in ("", "na", "n/a") else math.nan


def _clip(path: Path, video: str, poses: dict[int, Floats]) -> Clip:
    places = (parent / Path(video).name for parent in path.parents[:2])
    folder = next((place for place in places if video.strip(".") and place.is_dir()), None)
    if folder is None:
        raise TleapError(f"{path}: there is no folder of frames '{video}' beside it, so it is not taken for labels.")
    starts = {start for parent in path.parents[:3] for start in _sample_starts(parent, video)}
    samples: list[list[int]] = []
    for frame in sorted(poses):
        if frame in starts or frame - 1 not in poses:
            samples.append([])
        samples[-1].append(frame)
    kept = [
        frame
        for sample in samples
        for frame in (sample[-1:] if _repeats([poses[frame] for frame in sample]) else sample)
    ]
    return Clip(
        video,
        {frame: (imported_pose(poses[frame]),) for frame in kept},
        from_video=False,
        images={frame: str(frame) for frame in kept},
        folder=folder,
        shots=frozenset(starts),
    )


def _repeats(poses: list[Floats]) -> bool:
    return len(poses) <= _LONGEST_SAMPLE and all(np.array_equal(xy, poses[-1], equal_nan=True) for xy in poses)


def _sample_starts(folder: Path, video: str) -> list[int]:
    lists = (path for path in folder.glob("*set*.[cC][sS][vV]") if path.is_file() and looks_like_sample_list(path))
    return [start for path in lists for start in _read_starts(path, path.stat().st_mtime_ns).get(video, [])]


@lru_cache(maxsize=8)
def _read_starts(path: Path, _modified: int) -> dict[str, list[int]]:
    header, rows = read_table(path, _SAMPLE_COLUMNS)
    name, start = ([heading.casefold() for heading in header].index(wanted) for wanted in _SAMPLE_COLUMNS[:2])
    starts = defaultdict(list)
    try:
        for row in rows:
            starts[row[name]].append(int(_number(row[start])))
    except (ValueError, IndexError, OverflowError) as error:
        raise TleapError(f"{path}: a row is cut short, or its start_frame is not a number.") from error
    return starts
