"""Writing NWB files with the ndx-pose extension: `PoseEstimation` for predictions, `PoseTraining` for labels.

pynwb makes the empty file with its schema. The rest is added with h5py, a range of frames at a time: pynwb would hold
all of it in memory, and takes several times as long for each series.
"""

import uuid
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np

from core.formats.annotations import PIXEL_CENTRE
from core.formats.export_video import ExportVideo
from core.formats.hdf5_writer import create_hdf5
from core.formats.nwb import SOFTWARE, legal_name
from core.pose.arrays import Floats
from core.pose.skeleton import Skeleton
from core.pose.tracks import MAIN_TRACK, default_name

_ABOUT = f"Keypoints from {SOFTWARE}. The time of recording is not known: this is the time of export."
_REFERENCE_FRAME = "(0, 0) is the middle of the top-left pixel; x runs to the right and y down."
_UNSCALED = {"conversion": 1.0, "offset": 0.0, "resolution": -1.0}
_CHUNK_FRAMES = 5000


def write_nwb(path: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    with create_hdf5(path, _empty_file()) as file:
        now = datetime.now().astimezone().isoformat()
        file.attrs["object_id"] = file["identifier"][()] = str(uuid.uuid4())
        file["session_start_time"][()] = file["timestamps_reference_time"][()] = file["file_create_date"][0] = now
        module = _group(file["processing"], "behavior", "ProcessingModule", "core")
        module.attrs["description"] = "Poses"
        body = _group(_group(module, "Skeletons", "Skeletons"), skeleton.name, "Skeleton")
        body["nodes"] = list(skeleton.names)
        body["edges"] = np.array(skeleton.columns(skeleton.edges), np.uint16).reshape(-1, 2)
        if videos[0].model:
            for video in videos:
                _add_estimates(module, body, skeleton.names, video, name_video=len(videos) > 1)
        else:
            _add_labels(module, body, videos)


@cache
def _empty_file() -> bytes:
    import ndx_pose  # noqa: F401 - pynwb stores the schema of each extension that is loaded
    import pynwb

    buffer = BytesIO()
    with h5py.File(buffer, "w") as file, pynwb.NWBHDF5IO(file=file, mode="w") as writer:
        writer.write(pynwb.NWBFile(_ABOUT, "", datetime.now().astimezone()))
    return buffer.getvalue()


def _add_estimates(
    module: h5py.Group, body: h5py.Group, keypoints: Sequence[str], video: ExportVideo, name_video: bool
) -> None:
    """Each series has a row for every frame. Chunks without the animal take no space."""
    source, estimates = _add_video(module.file["acquisition"], video), []
    for animal in video.summary.animals:
        name = "PoseEstimation" if animal == default_name(MAIN_TRACK) else f"track={animal}"
        estimate = _group(module, f"{name} in {video.stem}" if name_video else name, "PoseEstimation")
        estimate.update(description=f'Track "{animal}" in {video.name}', scorer=video.model, source_software=SOFTWARE)
        estimate["source_video"] = h5py.SoftLink(source.name)
        estimates.append(_add_series(estimate, keypoints, source))
        _link(estimate, body)
    for frames, poses in video.chunks():
        slots = poses.slots(list(video.summary.tracks))
        for slot in np.unique(slots).tolist():
            own = poses.rows(slots == slot)
            xy = np.full((len(keypoints), len(frames), 2), np.nan, np.float32)
            confidence = np.zeros(xy.shape[:2], np.float32)
            xy[:, own.frame - frames.start] = own.xy.swapaxes(0, 1) - PIXEL_CENTRE
            confidence[:, own.frame - frames.start] = own.confidence.T
            for point, series in enumerate(estimates[slot]):
                _write_rows(module, f"{series}/data", frames.start, xy[point])
                _write_rows(module, f"{series}/confidence", frames.start, confidence[point])


def _write_rows(group: h5py.Group, name: str, start: int, rows: Floats) -> None:
    """As `group[name][start:stop] = rows`, which takes five times as long."""
    dataset = h5py.h5d.open(group.id, name.encode())
    (place := dataset.get_space()).select_hyperslab((start, 0)[: rows.ndim], rows.shape)
    dataset.write(h5py.h5s.create_simple(rows.shape), place, rows)


def _add_series(estimate: h5py.Group, keypoints: Sequence[str], source: h5py.Group) -> list[str]:
    """An empty one for each keypoint. Returns their paths. Copying the first is quicker than making each."""
    frames = len(source["timestamps"])
    first, rows = _group(estimate, keypoints[0], "PoseEstimationSeries"), min(frames, _CHUNK_FRAMES)
    data = first.create_dataset("data", (frames, 2), "f4", chunks=(rows, 2), fillvalue=np.nan)
    data.attrs.update(_UNSCALED, unit="pixels")
    first.create_dataset("confidence", (frames,), "f4", chunks=(rows,))
    first.update(reference_frame=_REFERENCE_FRAME, timestamps=h5py.SoftLink(source["timestamps"].name))
    paths, home = [first.name], estimate.name
    for keypoint in keypoints[1:]:
        name = _free_name(estimate, keypoint)
        h5py.h5o.copy(first.id, b".", estimate.id, name.encode())
        object_id = h5py.h5a.open(estimate.id, b"object_id", obj_name=name.encode())
        object_id.write(np.array(str(uuid.uuid4()), h5py.string_dtype()))
        paths.append(f"{home}/{name}")
    return paths


def _add_labels(module: h5py.Group, body: h5py.Group, videos: Sequence[ExportVideo]) -> None:
    training = _group(module, "PoseTraining", "PoseTraining")
    sources = _group(training, "source_videos", "SourceVideos")
    frames, count = _group(training, "training_frames", "TrainingFrames"), 0
    for video in videos:
        source, animals = _add_video(sources, video), video.summary.animals
        for number, poses in video.frames():
            frame, count = _group(frames, f"frame_{count:07d}", "TrainingFrame"), count + 1
            frame.attrs["source_video_frame_index"] = np.uint32(number)
            frame["source_video"] = h5py.SoftLink(source.name)
            instances = _group(frame, "skeleton_instances", "SkeletonInstances")
            for row, slot in enumerate(poses.slots(list(video.summary.tracks)).tolist()):
                instance = _group(instances, animals[slot], "SkeletonInstance")
                instance.attrs["id"] = np.uint32(slot)
                instance.update(node_locations=poses.xy[row] - PIXEL_CENTRE, node_visibility=poses.placed[row])
                _link(instance, body)


def _add_video(parent: h5py.Group, video: ExportVideo) -> h5py.Group:
    series, files = _group(parent, video.stem, "ImageSeries", "core"), video.files
    series.create_dataset("data", (0, 0, 0), "u1").attrs.update(_UNSCALED, unit="unknown")
    series.update(format="external", timestamps=_timestamps(video))
    # With track_order, an attribute may be larger than 64 KB, as it is for a folder of many images.
    series.create_dataset("external_file", data=files, dtype=h5py.string_dtype(), track_order=True)
    series["external_file"].attrs["starting_frame"] = np.arange(len(files), dtype=np.int32)
    series["timestamps"].attrs.update(interval=1, unit="seconds")
    if video.info.width:
        series["dimension"] = video.info.width, video.info.height
    return series


def _timestamps(video: ExportVideo) -> Floats:
    """Seconds; frame numbers where there is no rate."""
    if video.media is None or video.info.images or video.info.steady:
        return np.arange(video.info.frames) / (video.info.fps or 1)
    with video.media.open() as reader:
        return np.fromiter(map(reader.time, range(video.info.frames)), float)


def _group(parent: h5py.Group, name: str, kind: str, namespace: str = "ndx-pose") -> h5py.Group:
    group = parent.create_group(_free_name(parent, name))
    group.attrs.update(namespace=namespace, neurodata_type=kind, object_id=str(uuid.uuid4()))
    return group


def _link(parent: h5py.Group, target: h5py.Group) -> None:
    parent[_free_name(parent, target.name.rpartition("/")[2])] = h5py.SoftLink(target.name)


def _free_name(parent: h5py.Group, name: str) -> str:
    name = legal_name(name)
    while parent.id.links.exists(name.encode()):
        name += "_"
    return name
