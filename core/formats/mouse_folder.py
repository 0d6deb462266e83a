"""The mouse paper's layout: `images`, and beside it `labels` with a text file for each image.

A file has three lines: the image's name, a box, and x y of each keypoint, with `nan` where it is hidden.
"""

import re
from pathlib import Path

import numpy as np

from core.errors import counted, listing
from core.formats.annotations import Annotations, Clip, LabelFile, ReadOptions
from core.pose.table import PoseTable

KEYPOINTS = ("nose", "left_ear", "right_ear", "tail_base")
_BOX_NUMBERS = 4
_MAX_BYTES = 4096
_PROBED = 5


def looks_like_mouse_labels(folder: Path) -> bool:
    return any(_points(path) is not None for path in _files(folder)[:_PROBED])


def read_mouse_labels(folder: Path, _: ReadOptions) -> LabelFile:
    found = {path: _points(path) for path in _files(folder)}
    good = [(path, xy) for path, xy in found.items() if xy is not None]
    images = next((path for path in folder.parent.iterdir() if path.name.casefold() == "images"), folder)
    clip = Clip(
        folder.parent.name,
        PoseTable.of(range(len(good)), np.reshape([xy for _, xy in good], (-1, len(KEYPOINTS), 2))),
        from_video=False,
        images={number: path.stem for number, (path, _) in enumerate(good)},
        folder=images,
    )
    bad = [path.name for path, xy in found.items() if xy is None]
    notes = [f"left out {counted(len(bad), 'file')} without a name, a box and 4 points: {listing(bad)}."] if bad else []
    return LabelFile((Annotations("mouse", KEYPOINTS, (), (clip,)),), tuple(notes))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.casefold() == ".txt" and path.name[0] != ".")


def _points(path: Path) -> list[float] | None:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return None
    lines = [line for line in path.read_text("utf-8-sig", errors="replace").splitlines() if line.strip()]
    try:
        box, points = ([float(word) for word in re.findall(r"[^\s,;]+", line)] for line in lines[1:])
    except ValueError:
        return None
    return points if (len(box), len(points)) == (_BOX_NUMBERS, 2 * len(KEYPOINTS)) else None
