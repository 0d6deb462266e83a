"""Reading DeepLabCut's tables of labels and of predictions, as CSV or H5."""

import re
from array import array
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np

from core.errors import TleapError, listing
from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile, NotLabelsError
from core.formats.documents import read_pickle, read_yaml
from core.formats.tables import begins_with, from_text, numbers, read_table, without_totals
from core.pose.arrays import Floats
from core.pose.table import MAX_ANIMALS, MAX_KEYPOINTS, PoseTable

if TYPE_CHECKING:
    from core.formats.hdf5 import Frame

COORDINATES = ("x", "y", "likelihood")
_UNIQUE = "single"
"""The "individual" that holds landmarks which belong to no animal."""


def looks_like_dlc_csv(path: Path) -> bool:
    return begins_with(path, "scorer", "bodyparts")


def read_dlc_csv(path: Path) -> LabelFile:
    from core.formats.hdf5 import Frame

    header, rows = read_table(path, ["scorer"])
    levels = [header]
    while "coords" not in (last := [cell.casefold() for cell in levels[-1]]):
        if len(levels) == 4 or (row := next(rows, None)) is None:
            raise TleapError(f"{path}: DeepLabCut's rows 'bodyparts' and 'coords' must follow the row 'scorer'.")
        levels.append(row)
    wanted = [number for number, cell in enumerate(last) if cell in (*COORDINATES, "z")]
    if not wanted or wanted[0] < last.index("coords"):
        raise TleapError(f"{path}: the images or frames must be in its first columns, and x and y after them.")
    first, stop = wanted[0], wanted[-1] + 1
    columns = [tuple(from_text(level[number]) for level in levels) for number in range(first, stop)]
    names, values = [], array("f")
    for row in without_totals(rows):
        try:
            values.extend(numbers(row[first:stop]))
        except ValueError as error:
            raise TleapError(f"{path}: the row '{','.join(row[:3])}…' has text for a number.") from error
        if len(row) < stop:
            raise TleapError(f"{path}: the row '{','.join(row[:3])}…' is cut short.")
        names.append(tuple(from_text(cell) for cell in row[last.index("coords") : first] if cell))
    return read_dlc_frame(path, Frame(names, columns, np.asarray(values).reshape(len(names), len(columns))))


def read_dlc_frame(path: Path, frame: "Frame") -> LabelFile:
    if not frame.columns or len(frame.columns[0]) not in (3, 4):
        raise NotLabelsError(f"{path}: a table, but not one of DeepLabCut's.")
    keypoints, points, landmarks = _points(frame)
    predicted = any(column[-1].casefold() == "likelihood" for column in frame.columns)
    notes = [f"left out points that belong to no animal: {listing(landmarks)}."] * bool(landmarks)
    scorer, names = frame.columns[0][0], ["/".join(row).replace("\\", "/") for row in frame.rows]
    if len(set(names)) < len(names):
        raise TleapError(f"{path}: '{next(n for n in names if names.count(n) > 1)}' has two rows.")
    if all(re.fullmatch(r"\d+([.,]0*)?", name) for name in names):
        video, suffix = _video_and_model(path.stem, scorer)
        corner = _crop_corner(path)
        if any(corner):
            notes.append(f"the video was cropped for analysis, so {corner[0]:g}, {corner[1]:g} is added to each point.")
        clips = [Clip(video, _poses([int(number) for number in numbers(names)], points, corner), source=video)]
        scorer = suffix or scorer
    else:
        clips = _image_clips(path, names, points)
    edges = tuple(edge for edge in _edges(path) if set(edge) <= set(keypoints))
    kind = Annotations(ANIMAL, keypoints, edges, tuple(clip for clip in clips if len(clip.poses)), scorer * predicted)
    return LabelFile("DeepLabCut", (kind,), tuple(notes))


def _points(frame: "Frame") -> tuple[tuple[str, ...], Floats, list[str]]:
    """The keypoints' names; (rows, animals, keypoints, 3) of x, y and likelihood; and the names left out."""
    columns = [(column[1] if len(column) == 4 else "", column[-2], column[-1].casefold()) for column in frame.columns]
    if odd := {coordinate for *_, coordinate in columns} - set(COORDINATES):
        raise ValueError(f"it has columns for '{odd.pop()}', and only x, y and likelihood can be read")
    if len(set(columns)) < len(columns):
        raise ValueError("two of its columns are for the same point")
    animals = list(dict.fromkeys(animal for animal, *_ in columns if animal != _UNIQUE))
    keypoints = list(dict.fromkeys(name for animal, name, _ in columns if animal != _UNIQUE))
    if len(animals) > MAX_ANIMALS or len(keypoints) > MAX_KEYPOINTS:
        raise ValueError(f"the limits are {MAX_ANIMALS} animals and {MAX_KEYPOINTS} keypoints")
    points = np.full((len(frame.rows), len(animals), len(keypoints), 3), np.nan, np.float32)
    for number, (animal, name, coordinate) in enumerate(columns):
        if animal != _UNIQUE:
            points[:, animals.index(animal), keypoints.index(name), COORDINATES.index(coordinate)] = frame.values[
                :, number
            ]
    # Frames that it never got are zeros, and animals that it did not find are -1.
    points[(points == 0).all(axis=-1) | (points[..., 2] < 0)] = np.nan
    return tuple(keypoints), points, list(dict.fromkeys(name for animal, name, _ in columns if animal == _UNIQUE))


def _poses(frames: list[int], points: Floats, corner: tuple[float, float] = (0, 0)) -> PoseTable:
    animals, flat = points.shape[1], points.reshape(len(points) * points.shape[1], *points.shape[2:])
    xy = flat[..., :2] + np.array(corner, np.float32) + PIXEL_CENTRE
    animal = np.tile(np.arange(animals), len(frames))
    return PoseTable.of(np.repeat(np.array(frames, int), animals), xy, confidence=flat[..., 2], track=animal)


def _image_clips(path: Path, names: list[str], points: Floats) -> list[Clip]:
    folders = defaultdict(list)
    for row, name in enumerate(names):
        folders[PureWindowsPath(name).parent.name].append(row)
    clips = []
    for folder, rows in folders.items():
        images = {row: PureWindowsPath(names[row]).name for row in rows}
        homes = [path.parent.parent / folder] * bool(folder) + [path.parent] * (len(folders) == 1)
        home = next((home for home in homes if any((home / name).is_file() for name in images.values())), None)
        clip = Clip(folder, _poses(rows, points[rows]), from_video=False, images=images, folder=home)
        clips.append(
            clip if home else replace(clip, images={row: f"{folder}/{images[row]}".lstrip("/") for row in rows})
        )
    return clips


def _video_and_model(stem: str, scorer: str) -> tuple[str, str]:
    """A file of predictions is named for its video, then its model, then any filter or tracker."""
    start = stem.rfind(scorer) if scorer in stem else max(stem.rfind("DLC"), stem.rfind("DeepCut"))
    return (stem[:start], stem[start:]) if start > 0 else (stem, "")


def _crop_corner(path: Path) -> tuple[float, float]:
    """Its positions count from the corner of the crop, which only the file beside it records."""
    stem = re.sub(r"(_el|_bx|_sk)?(_tr)?(_filtered)?$", "", path.stem)
    for meta in (path.with_name(f"{stem}_meta.pickle"), path.with_name(f"{stem}includingmetadata.pickle")):
        if meta.is_file() and (data := read_pickle(meta)["data"]).get("cropping"):
            left, _, top, _ = data["cropping_parameters"]
            return float(left), float(top)
    return 0, 0


def _edges(path: Path) -> list[tuple[str, str]]:
    configs = (folder / "config.yaml" for folder in path.parents[:3])
    links = next((read_yaml(config).get("skeleton") for config in configs if config.is_file()), None)
    return [(str(link[0]), str(link[1])) for link in links or () if isinstance(link, list) and len(link) == 2]
