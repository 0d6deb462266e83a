"""Writing labels as a DeepLabCut project, and predictions as its tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml

from core.formats.annotations import PIXEL_CENTRE
from core.formats.deeplabcut import COORDINATES
from core.formats.export_video import ExportVideo, as_rows
from core.formats.hdf5_writer import create_hdf5
from core.formats.tables import write_table
from core.media.writing import write_image
from core.pose.arrays import Floats
from core.pose.skeleton import Skeleton
from core.pose.tracks import MAIN_TRACK, default_name

_SCORER, _MODEL = "tleap", "DLC_tleap"
_USUAL = {
    **{"identity": False, "engine": "pytorch", "start": 0, "stop": 1, "numframes2pick": 20},
    **{"skeleton_color": "black", "pcutoff": 0.6, "dotsize": 6, "alphavalue": 0.7, "colormap": "rainbow"},
    **{"TrainingFraction": [0.95], "iteration": 0, "default_net_type": "resnet_50", "default_augmenter": "default"},
    **{"snapshotindex": -1, "detector_snapshotindex": -1, "batch_size": 8, "detector_batch_size": 1},
    **{"cropping": False, "x1": 0, "x2": 640, "y1": 0, "y2": 480, "corner2move2": [50, 50], "move2corner": True},
}

_Levels = Mapping[str, Sequence[str] | range]
"""An index of rows or columns: every combination of these values, by the name of their level."""


def write_dlc(folder: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    if not videos[0].model:
        _write_project(folder, skeleton, videos)
        return
    for video in videos:
        rows, blocks = {"": video.info.images or range(video.info.frames)}, (points for _, points in video.dense())
        columns = _columns(_MODEL, video.summary.animals, skeleton, COORDINATES)
        _write_tables(folder / f"{video.stem}{_MODEL}", rows, columns, blocks)


def _write_project(folder: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    several = any(max(video.summary.most_in_frame, len(video.summary.tracks)) > 1 for video in videos)
    animals = list(dict.fromkeys(name for video in videos for name in video.summary.animals)) if several else [""]
    columns, sets = _columns(_SCORER, animals, skeleton, COORDINATES[:2]), {}
    for video in videos:
        (home := folder / "labeled-data" / video.stem).mkdir(parents=True)
        names = [f"{video.image_stem(frame, 'img{:06d}'.format)}.png" for frame, _ in video.frames()]
        rows = {"data": ["labeled-data"], "video": [video.stem], "image": names}
        _write_tables(home / f"CollectedData_{_SCORER}", rows, columns, _labels(home, video, names, animals))
        # It finds each video's labels by the stem of this path.
        own = video.info.kind == "video" and video.relative_path.stem == video.stem
        path = str(video.relative_path) if own else f"videos/{video.stem}.mp4"
        sets[path] = {"crop": f"0, {video.info.width}, 0, {video.info.height}"}
    parts: dict[str, object] = {"bodyparts": list(skeleton.names)}
    if several:
        parts = {"individuals": animals, "uniquebodyparts": [], "bodyparts": "MULTI!"}
        parts |= {"multianimalbodyparts": list(skeleton.names), "default_track_method": "ellipse"}
    links = [[skeleton.name_of(id_) for id_ in edge] for edge in skeleton.edges]
    about = {"Task": skeleton.name, "scorer": _SCORER, "date": f"{date.today():%b%d}", "multianimalproject": several}
    # DeepLabCut sets project_path to wherever it finds the file.
    config = about | {"project_path": ".", "video_sets": sets} | parts | {"skeleton": links} | _USUAL
    (folder / "config.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), "utf-8")
    (folder / "videos").mkdir()


def _labels(home: Path, video: ExportVideo, names: list[str], animals: list[str]) -> Iterator[Floats]:
    """Writes each picture, and yields its points as (1, animals, keypoints, 2)."""
    places = np.array([animals.index(name) if len(animals) > 1 else 0 for name in video.summary.animals])
    for name, (_, poses, image) in zip(names, video.images(), strict=True):
        write_image(home / name, image)
        xy = np.full((1, len(animals), *poses.xy.shape[1:]), np.nan)
        xy[0, places[poses.slots(list(video.summary.tracks))]] = poses.xy
        yield xy


def _columns(scorer: str, animals: Sequence[str], skeleton: Skeleton, coordinates: Sequence[str]) -> _Levels:
    unnamed = len(animals) == 1 and animals[0] in ("", default_name(MAIN_TRACK))
    individuals = {} if unnamed else {"individuals": animals}
    return {"scorer": [scorer], **individuals, "bodyparts": skeleton.names, "coords": coordinates}


def _write_tables(stem: Path, rows: _Levels, columns: _Levels, blocks: Iterable[Floats]) -> None:
    """The same table as CSV and as H5. `blocks` are runs of rows, each (rows, animals, keypoints, 2 or 3)."""
    *folders, names = rows.values()
    headings = zip(*product(*columns.values()), strict=True)
    first, *heads = ([level, *[""] * len(folders), *cells] for level, cells in zip(columns, headings, strict=True))

    def body(values: h5py.Dataset) -> Iterator[list[object]]:
        start = 0
        for block in blocks:
            shifted = block.astype(float) - (PIXEL_CENTRE, PIXEL_CENTRE, 0)[: block.shape[-1]]
            values[start : start + len(block)] = shifted.reshape(len(block), -1).round(4)
            for number, row in enumerate(as_rows(shifted), start):
                yield [*(folder[0] for folder in folders), names[number], *row]
            start += len(block)

    with create_hdf5(Path(f"{stem}.h5")) as file:
        write_table(Path(f"{stem}.csv"), first, chain(heads, body(_data_frame(file, rows, columns))))


def _data_frame(file: h5py.File, rows: _Levels, columns: _Levels) -> h5py.Dataset:
    """Lay out a table as `pandas.read_hdf` reads it, and return its empty values. pandas writes only whole ones."""
    group = file.create_group("df_with_missing")
    _set(group, pandas_type="frame", pandas_version="0.15.2", encoding="UTF-8", errors="strict", ndim=2, nblocks=1)
    for key, levels in (("axis0", columns), ("block0_items", columns), ("axis1", rows)):
        if len(levels) == 1:
            _set(group, **{f"{key}_variety": "regular"})
            _index(group, key, *levels.values())
            continue
        _set(group, **{f"{key}_variety": "multi"})
        group.attrs[f"{key}_nlevels"] = len(levels)
        codes = np.indices([len(values) for values in levels.values()]).reshape(len(levels), -1)
        for number, (name, values) in enumerate(levels.items()):
            level = _index(group, f"{key}_level{number}", values)
            if levels is columns:
                _set(level, name=name)
            group[f"{key}_label{number}"] = codes[number]
    shape = [np.prod([len(values) for values in levels.values()]) for levels in (rows, columns)]
    _set(table := group.create_dataset("block0_values", shape, float), transposed=1)
    return table


def _index(group: h5py.Group, key: str, values: Sequence[str] | range) -> h5py.Dataset:
    group[key] = np.arange(len(values)) if isinstance(values, range) else np.array([own.encode() for own in values])
    _set(group[key], kind="integer" if isinstance(values, range) else "string")
    return group[key]


def _set(node: Any, **attributes: str | int) -> None:
    """PyTables takes only UTF-8 of a fixed length for text."""
    for name, value in attributes.items():
        node.attrs[name] = (
            np.array(value.encode(), h5py.string_dtype(length=len(value))) if isinstance(value, str) else value
        )
