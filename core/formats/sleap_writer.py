"""Writing a SLEAP file. sleap-io makes an object of each pose first, which for a long video takes gigabytes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import sleap_io as sio
from sleap_io.io.slp import serialize_skeletons

from core.formats.annotations import PIXEL_CENTRE
from core.formats.export_video import ExportVideo
from core.formats.hdf5_writer import create_hdf5
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable

_FORMAT = 1.4
_POINT = [("x", "f8"), ("y", "f8"), ("visible", "?"), ("complete", "?")]
_TABLES = {
    "points": _POINT,
    "pred_points": [*_POINT, ("score", "f8")],
    "instances": [
        *(("instance_id", "i8"), ("instance_type", "u1"), ("frame_id", "u8"), ("skeleton", "u4"), ("track", "i4")),
        *(("from_predicted", "i8"), ("score", "f4"), ("point_id_start", "u8"), ("point_id_end", "u8")),
        ("tracking_score", "f4"),
    ],
    "frames": [
        *(("frame_id", "u8"), ("video", "u4"), ("frame_idx", "u8")),
        *(("instance_id_start", "u8"), ("instance_id_end", "u8")),
    ],
}
_NONE = -1


def write_slp(path: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    """Tracks of one name are one track in all videos, as in SLEAP itself."""
    names = dict.fromkeys(name for video in videos for name in video.summary.tracks.values())
    numbers = {name: number for number, name in enumerate(names)}
    with create_hdf5(path) as file:
        file.create_group("metadata").attrs.update(format_id=_FORMAT, json=np.bytes_(_metadata(skeleton, videos)))
        spawned = [[0, name] for name in names]
        for name, rows in (("videos", [*map(_video, videos)]), ("tracks", spawned), ("suggestions", ())):
            file.create_dataset(f"{name}_json", data=[json.dumps(row) for row in rows], dtype=h5py.string_dtype())
        for name, fields in _TABLES.items():
            file.create_dataset(name, (0,), np.dtype(fields), maxshape=(None,), chunks=(1024,))
        for number, video in enumerate(videos):
            tracks = {id_: numbers[name] for id_, name in video.summary.tracks.items()}
            for _, poses in video.chunks():
                _add_poses(file, number, poses, tracks, predicted=bool(video.model))


def _add_poses(file: h5py.File, video: int, poses: PoseTable, tracks: dict[int, int], predicted: bool) -> None:
    points, keypoints = file["pred_points" if predicted else "points"], poses.xy.shape[1]
    frames, starts, frame_of_row = np.unique(poses.frame, return_index=True, return_inverse=True)
    first_frame, first_instance, rows = len(file["frames"]), len(file["instances"]), np.arange(len(poses))
    _append(
        file["frames"],
        frame_id=first_frame + np.arange(len(frames)),
        video=video,
        frame_idx=frames,
        instance_id_start=first_instance + starts,
        instance_id_end=first_instance + np.searchsorted(poses.frame, frames, "right"),
    )
    _append(
        file["instances"],
        instance_id=first_instance + rows,
        instance_type=predicted,
        frame_id=first_frame + frame_of_row,
        track=[tracks.get(track, _NONE) for track in poses.track.tolist()],
        from_predicted=_NONE,
        score=poses.score if predicted else 0,
        point_id_start=len(points) + keypoints * rows,
        point_id_end=len(points) + keypoints * (rows + 1),
    )
    x, y = poses.xy.reshape(-1, 2).T.astype(float) - PIXEL_CENTRE
    scores = {"score": poses.confidence.ravel()} if predicted else {}
    _append(points, x=x, y=y, visible=poses.placed.ravel(), **scores)


def _append(table: h5py.Dataset, **columns: Any) -> None:
    """The first column gives the number of rows. One that is not given is 0."""
    rows = np.zeros(len(next(iter(columns.values()))), table.dtype)
    for name, values in columns.items():
        rows[name] = values
    if len(rows):
        table.resize((len(table) + len(rows),))
        table[-len(rows) :] = rows


def _metadata(skeleton: Skeleton, videos: Sequence[ExportVideo]) -> str:
    def named(links: tuple[tuple[int, int], ...]) -> list[tuple[str, str]]:
        return [(skeleton.name_of(a), skeleton.name_of(b)) for a, b in links]

    own = sio.Skeleton(list(skeleton.names), named(skeleton.edges), named(skeleton.pairs), skeleton.name)
    skeletons, nodes = serialize_skeletons([own])
    models = ", ".join(dict.fromkeys(video.model for video in videos if video.model))
    return json.dumps(
        {"version": "2.0.0", "skeletons": skeletons, "nodes": nodes, "videos": [], "tracks": [], "suggestions": []}
        | {"negative_anchors": {}, "provenance": {"model_name": models} if models else {}}
    )


def _video(video: ExportVideo) -> dict[str, object]:
    info, files = video.info, video.files
    backend: dict[str, object] = {"type": "MediaVideo", "filename": files[0], "grayscale": False}
    if info.images:
        backend |= {"type": "ImageVideo", "filenames": files}
    if info.width:
        backend["shape"] = info.frames, info.height, info.width, 3
    return {"filename": files if info.images else files[0], "backend": backend}
