"""Writing labels as a DeepLabCut project, and predictions as its tables."""

import warnings
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from core.formats.annotations import PIXEL_CENTRE
from core.formats.deeplabcut import COORDINATES
from core.formats.outgoing import Outgoing, Videos, as_rows
from core.formats.tables import write_table
from core.pose.arrays import Floats
from core.pose.skeleton import Skeleton

_SCORER, _MODEL = "tleap", "DLC_tleap"
_USUAL = {
    **{"identity": False, "engine": "pytorch", "start": 0, "stop": 1, "numframes2pick": 20},
    **{"skeleton_color": "black", "pcutoff": 0.6, "dotsize": 6, "alphavalue": 0.7, "colormap": "rainbow"},
    **{"TrainingFraction": [0.95], "iteration": 0, "default_net_type": "resnet_50", "default_augmenter": "default"},
    **{"snapshotindex": -1, "detector_snapshotindex": -1, "batch_size": 8, "detector_batch_size": 1},
    **{"cropping": False, "x1": 0, "x2": 640, "y1": 0, "y2": 480, "corner2move2": [50, 50], "move2corner": True},
}


def write_dlc(folder: Path, skeleton: Skeleton, videos: Videos) -> None:
    labelled = []
    for video in videos:
        if video.model:
            rows = [(name,) for name in video.info.images or range(video.info.frames)]
            _write_tables(folder / f"{video.stem}{_MODEL}", _MODEL, skeleton, rows, video.every_frame())
        else:
            labelled.append(video)
    if labelled:
        _write_project(folder, skeleton, labelled)


def _write_project(folder: Path, skeleton: Skeleton, videos: list[Outgoing]) -> None:
    animals, sets = max(video.poses.animals for video in videos), {}
    for video in videos:
        home, poses = folder / "labeled-data" / video.stem, video.poses
        names = {frame: f"{stem}.png" for frame, stem in video.image_stems("img{:06d}".format).items()}
        video.save_images({frame: home / name for frame, name in names.items()})
        xy = np.full((len(names), animals, len(skeleton), 2), np.nan, np.float32)
        xy[np.unique(poses.frame, return_inverse=True)[1], poses.animal] = poses.xy
        rows = [("labeled-data", video.stem, name) for name in names.values()]
        _write_tables(home / f"CollectedData_{_SCORER}", _SCORER, skeleton, rows, xy)
        # It finds each video's labels by the stem of this path.
        own = video.info.kind == "video" and video.path.stem == video.stem
        path = str(video.path) if own else f"videos/{video.stem}.mp4"
        sets[path] = {"crop": f"0, {video.info.width}, 0, {video.info.height}"}
    parts: dict[str, object] = {"bodyparts": list(skeleton.names)}
    if animals > 1:
        parts = {"individuals": _individuals(animals), "uniquebodyparts": [], "bodyparts": "MULTI!"}
        parts |= {"multianimalbodyparts": list(skeleton.names), "default_track_method": "ellipse"}
    links = [[skeleton.name_of(id_) for id_ in edge] for edge in skeleton.edges]
    about = {
        "Task": skeleton.name,
        "scorer": _SCORER,
        "date": f"{date.today():%b%d}",
        "multianimalproject": animals > 1,
    }
    # DeepLabCut sets project_path to wherever it finds the file.
    config = about | {"project_path": ".", "video_sets": sets} | parts | {"skeleton": links} | _USUAL
    (folder / "config.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), "utf-8")
    (folder / "videos").mkdir()


def _individuals(count: int) -> list[str]:
    return [f"animal{number + 1}" for number in range(count)]


def _write_tables(stem: Path, scorer: str, skeleton: Skeleton, rows: Sequence[tuple[object, ...]], at: Floats) -> None:
    """`at` is (rows, animals, keypoints, 2 or 3)."""
    levels = {"scorer": [scorer], "individuals": _individuals(at.shape[1]), "bodyparts": list(skeleton.names)}
    levels["coords"] = list(COORDINATES[: at.shape[3]])
    if at.shape[1] == 1:
        del levels["individuals"]
    columns = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    values = (at.astype(float) - (PIXEL_CENTRE, PIXEL_CENTRE, 0)[: at.shape[3]]).reshape(len(rows), -1).round(4)
    index = pd.MultiIndex.from_tuples(rows) if len(rows[0]) > 1 else pd.Index([row[0] for row in rows])
    with warnings.catch_warnings(action="ignore"):  # PyTables warns of the pickled attributes that this format has
        pd.DataFrame(values, index, columns).to_hdf(f"{stem}.h5", key="df_with_missing", mode="w")
    first, *heads = ([name, *[""] * (len(rows[0]) - 1), *columns.get_level_values(name)] for name in levels)
    body = ([*names, *row] for names, row in zip(rows, as_rows(values), strict=True))
    write_table(Path(f"{stem}.csv"), first, (row for part in (heads, body) for row in part))
