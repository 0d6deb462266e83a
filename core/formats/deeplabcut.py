"""Reading DeepLabCut's tables of labels and of predictions, as CSV or H5. Lightning Pose writes the same CSV."""

import re
from array import array
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from core.errors import TleapError, listing
from core.formats.annotations import (
    ANIMAL,
    PIXEL_CENTRE,
    Annotations,
    Clip,
    LabelFile,
    NotLabelsError,
    ReadOptions,
    with_visibility,
)
from core.formats.documents import read_pickle, read_yaml
from core.formats.tables import LevelledTable, Spellings, Table, begins_with, from_text, half_points_notes, spelling_key
from core.pose.arrays import Floats
from core.pose.table import MAX_ANIMALS, MAX_CELLS, MAX_KEYPOINTS, PoseTable

COORDINATES = ("x", "y", "likelihood")
_VALUES = (*COORDINATES, "visible")
"""The last is Lightning Pose's, and counts as COCO's visibility does."""
_UNIQUE = "single"
"""The "individual" that holds landmarks which belong to no animal."""
_MODEL_IN_NAME = re.compile(r"_?superanimal_|DLC_?(?=[A-Za-z])|DeepCut_")


class _Column(NamedTuple):
    individual: str
    keypoint: str
    value: str


class _ScorerTable(NamedTuple):
    """The part of a file that one scorer made."""

    scorer: str
    rows: list[str]
    """Each row's image or frame number."""
    columns: list[_Column]
    values: Floats

    @property
    def model(self) -> str:
        """Empty for labels."""
        return self.scorer or "DeepLabCut" if any(own.value == "likelihood" for own in self.columns) else ""


def read_dlc_csv(path: Path, _: ReadOptions) -> LabelFile:
    if not begins_with(path, "coords"):
        raise TleapError(f"{path}: DeepLabCut's row 'coords', with x and y, must follow its row 'bodyparts'.")
    table = Table(path, ["coords"])
    start, levels = table.column("coords"), [*table.rows_above(), table.header]
    firsts = [spelling_key(level[start]) for level in levels]
    top = next((firsts.index(name) for name in ("scorer", "individuals", "bodyparts") if name in firsts), 0)
    levels = levels[top:] if "scorer" in firsts else [["DeepLabCut"] * len(table.header), *levels[top:]]
    if len(levels) not in (3, 4):
        raise TleapError(f"{path}: DeepLabCut's rows 'scorer', 'bodyparts' and 'coords' must follow each other.")
    wanted = [number for number, cell in enumerate(table.header) if spelling_key(cell) in (*_VALUES, "z")]
    if not wanted:
        raise TleapError(f"{path}: its row 'coords' has no x and y.")
    # The image's path is in the column of the levels' names, and in the unnamed ones between that and the points.
    between = range(start + 1, wanted[0]) if start < wanted[0] else range(start - 1, wanted[-1], -1)
    index = [start, *(number for number in between if not table.header[number] and not levels[-2][number])]
    columns = list(zip(*(_unmerged([from_text(level[number]) for number in wanted]) for level in levels), strict=True))
    table.header = [f"{name} {value}".strip() for name, value in zip(levels[-2], table.header, strict=True)]
    names, values = [], array("f")
    for row in table.data_rows():
        values.extend(numbers := table.numbers(row, wanted))
        names.append(tuple(from_text(row[number]) for number in index if row[number]))
        if not names[-1] and np.isfinite(numbers).any():
            raise table.error("it names no image or frame")
    return _read(path, [LevelledTable(names, columns, np.asarray(values).reshape(len(names), len(columns)))])


def read_dlc_h5(path: Path, _: ReadOptions) -> LabelFile:
    from core.formats import hdf5

    with hdf5.opened(path) as file:
        tables = hdf5.pandas_tables(file)
    own = [table for table in tables if not table.rows or len(table.columns[0]) in (3, 4)]
    if not own:
        raise NotLabelsError(f"{path}: a table, but not one of DeepLabCut's.")
    return _read(path, own)


def _unmerged(cells: list[str]) -> list[str]:
    """A spreadsheet saves merged cells as the first one and empty ones."""
    last = ""
    return [last := cell or last for cell in cells]


def _read(path: Path, tables: list[LevelledTable]) -> LabelFile:
    """People's labels are joined, whoever the scorer is. Each model's predictions stay apart."""
    by_model, spellings = defaultdict(list), Spellings()
    for block in (block for table in tables if table.rows for block in _blocks(table, spellings)):
        by_model[block.model].append(block)
    kinds, notes = [], []
    for model, blocks in by_model.items():
        if landmarks := [own.keypoint for block in blocks for own in block.columns if own.individual == _UNIQUE]:
            notes.append(f"left out points that belong to no animal: {listing(list(dict.fromkeys(landmarks)))}.")
        animals, keypoints, points = _points(blocks)
        notes += half_points_notes(points, keypoints)
        names, points, repeats = _without_repeats([name for block in blocks for name in block.rows], points)
        if repeats:
            notes.append(
                f"more than one row or scorer gives {listing(repeats)}. Where they place the same point, "
                "the first is taken."
            )
        clips = []
        if not (images := [name for name in names if not name.isdecimal()]):
            video, suffix = _video_and_model(path.stem, blocks[0].scorer)
            if any(corner := _crop_corner(path)):
                notes.append(
                    f"the video was cropped for analysis, so {corner[0]:g}, {corner[1]:g} is added to each point."
                )
            clips = [Clip(video.rstrip("_- "), _poses([*map(int, names)], points, animals, corner), source=video)]
            model = suffix if suffix and model and len(by_model) == 1 else model
        elif 2 * len(images) < len(names):
            raise TleapError(f"{path}: '{images[0]}' stands among frame numbers, and is not one.")
        else:
            clips = _image_clips(path, names, points, animals)
        edges = tuple(edge for edge in _edges(path) if set(edge) <= set(keypoints))
        kinds.append(Annotations(ANIMAL, keypoints, edges, tuple(clip for clip in clips if len(clip.poses)), model))
    return LabelFile(tuple(kinds), tuple(notes))


def _blocks(table: LevelledTable, spellings: Spellings) -> list[_ScorerTable]:
    rows = [re.sub(r"^(\d+)[.,]0{0,2}$", r"\1", "/".join(row).replace("\\", "/")) for row in table.rows]
    columns = [
        _Column(spellings[own[1]] if len(own) == 4 else "", spellings[own[-2]], spelling_key(own[-1]))
        for own in table.columns
    ]
    if any(own.value == "z" for own in columns):
        raise ValueError("its points are in 3D, and only x and y in pixels can be read")
    by_scorer, shared = defaultdict(list), len(set(columns)) == len(columns)
    for number, (scorer, *_) in enumerate(table.columns):
        if columns[number].value in _VALUES:
            by_scorer[table.columns[0][0] if shared else scorer].append(number)
    blocks = [
        _ScorerTable(scorer, rows, [columns[n] for n in own], table.values[:, own]) for scorer, own in by_scorer.items()
    ]
    for block in blocks:
        _check_columns(block.columns)
    return blocks


def _check_columns(columns: list[_Column]) -> None:
    counts = Counter(columns)
    faults = [f"'{own.keypoint}' has {count} columns for {own.value}" for own, count in counts.items() if count > 1]
    for own in counts:
        if (other := {"x": "y", "y": "x"}.get(own.value)) and own._replace(value=other) not in counts:
            faults.append(f"'{own.keypoint}' has {own.value} but no {other}")
    if faults:
        raise ValueError(f"{listing(list(dict.fromkeys(faults)))}. Correct its row 'bodyparts'")


def _points(blocks: list[_ScorerTable]) -> tuple[list[str], tuple[str, ...], Floats]:
    """The animals' and keypoints' names, and the rows of all blocks as (rows, animals, keypoints, values)."""
    columns = [own for block in blocks for own in block.columns if own.individual != _UNIQUE]
    animals = list(dict.fromkeys(own.individual for own in columns))
    keypoints = list(dict.fromkeys(own.keypoint for own in columns))
    shape = sum(len(block.rows) for block in blocks), len(animals), len(keypoints)
    if len(animals) > MAX_ANIMALS or len(keypoints) > MAX_KEYPOINTS or np.prod(shape) > MAX_CELLS:
        raise ValueError(f"the limits are {MAX_ANIMALS} animals, {MAX_KEYPOINTS} keypoints and {MAX_CELLS:,} points")
    points, start = np.full((*shape, len(_VALUES)), np.nan, np.float32), 0
    for block in blocks:
        rows = slice(start, start := start + len(block.rows))
        for (animal, name, value), numbers in zip(block.columns, block.values.T, strict=True):
            if animal != _UNIQUE:
                points[rows, animals.index(animal), keypoints.index(name), _VALUES.index(value)] = numbers
    # Frames that it never got are zeros, and animals that it did not find are -1.
    points[(points[..., :3] == 0).all(axis=-1) | (points[..., 2] < 0)] = np.nan
    return animals, tuple(keypoints), points


def _without_repeats(names: list[str], points: Floats) -> tuple[list[str], Floats, list[str]]:
    """One row for each name that has points, and the names whose rows differ. Later rows only fill gaps."""
    placed = np.isfinite(points[..., :2]).all(axis=-1)
    first: dict[str, int] = {}
    differing: dict[str, None] = {}
    for row in np.flatnonzero(placed.any(axis=(1, 2))).tolist():
        if (kept := first.setdefault(names[row], row)) != row:
            if not np.array_equal(points[kept], points[row], equal_nan=True):
                differing[f"'{names[row]}'"] = None
            gaps = placed[row] & ~placed[kept]
            points[kept, gaps], placed[kept, gaps] = points[row, gaps], True
    return list(first), points if len(first) == len(points) else points[list(first.values())], list(differing)


def _poses(frames: list[int], points: Floats, animals: list[str], corner: tuple[float, float] = (0, 0)) -> PoseTable:
    flat = points.reshape(len(points) * len(animals), *points.shape[2:])
    xy, state = with_visibility(flat[..., :2] + np.array(corner, np.float32) + PIXEL_CENTRE, flat[..., 3])
    frame, track = np.repeat(np.array(frames, int), len(animals)), np.tile(np.arange(len(animals)), len(frames))
    return PoseTable.of(frame, xy, state=state, confidence=flat[..., 2], track=track, names=animals)


def _image_clips(path: Path, names: list[str], points: Floats, animals: list[str]) -> list[Clip]:
    folders = defaultdict(list)
    for row, name in enumerate(names):
        folders[PureWindowsPath(name).parent.name].append(row)
    clips = []
    for folder, rows in folders.items():
        images = {row: PureWindowsPath(names[row]).name for row in rows}
        homes = [path.parent.parent / folder, path.parent / "labeled-data" / folder] if folder else []
        if len(folders) == 1:
            homes.append(path.parent)
        home = next((home for home in homes if any((home / name).is_file() for name in images.values())), None)
        clip = Clip(folder, _poses(rows, points[rows], animals), from_video=False, images=images, folder=home)
        clips.append(
            clip if home else replace(clip, images={row: f"{folder}/{images[row]}".lstrip("/") for row in rows})
        )
    return clips


def _video_and_model(stem: str, scorer: str) -> tuple[str, str]:
    """A file of predictions is named for its video, then its model, then any filter or tracker.

    SuperAnimal models put an underscore between the first two.
    """
    found = _MODEL_IN_NAME.search(stem, 1)
    start = stem.rfind(scorer) if scorer and scorer in stem else found.start() if found else 0
    if start <= 0:
        return stem, ""
    video, model = stem[:start], stem[start:].removeprefix("_")
    return video if model.startswith(("DLC", "DeepCut")) else video.removesuffix("_"), model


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
