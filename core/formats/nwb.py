"""NWB files with the ndx-pose extension: `PoseEstimation` for predictions, `PoseTraining` for labels."""

import re
import uuid
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any

import h5py
import numpy as np

from core.errors import TleapError
from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile, NoKeypointsError
from core.formats.hdf5 import text
from core.formats.outgoing import Outgoing, Videos
from core.pose.arrays import Floats, Ints
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable

_SOFTWARE = "T-LEAP Studio"
_REFERENCE_FRAME = "(0, 0) is the middle of the top-left pixel; x runs to the right and y down."


def read_nwb(path: Path, file: h5py.File) -> LabelFile:
    """sleap-io finds only the estimates that SLEAP wrote, and numbers their frames by counting, so these are ours."""
    typed: dict[str, list[Any]] = defaultdict(list)
    file.visititems(lambda _, item: typed[text(item.attrs.get("neurodata_type"))].append(item))
    kinds, notes = list[Annotations](), list[str]()
    if typed["TrainingFrame"]:
        from sleap_io.io.nwb_annotations import load_labels

        from core.formats.sleap import from_sleap

        if any("://" in text(name) for series in typed["ImageSeries"] for name in series.get("external_file", ())):
            raise TleapError(f"{path}: it names its videos by web addresses, which are never opened.")
        kinds += from_sleap(load_labels(path), "", "").kinds
    grouped: dict[tuple[str, tuple[str, ...]], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for group in typed["PoseEstimation"]:
        grouped[_model(group), tuple(_series(group))][(*_files(group), path.stem)[0]].append(group)
    for (model, keypoints), videos in grouped.items():
        clips = [_clip(video, groups, notes) for video, groups in videos.items()]
        skeleton = _skeleton(next(iter(videos.values()))[0])
        ends = skeleton["edges"][:].tolist() if "edges" in skeleton else []
        nodes = [text(name) for name in skeleton["nodes"]] if "nodes" in skeleton else []
        edges = tuple((nodes[a], nodes[b]) for a, b in ends if {nodes[a], nodes[b]} <= set(keypoints))
        kinds.append(Annotations(ANIMAL, keypoints, edges, tuple(clip for clip in clips if len(clip.poses)), model))
    if not kinds:
        raise NoKeypointsError(f"{path}: this NWB file holds no poses (ndx-pose).")
    return LabelFile("NWB", tuple(kinds), tuple(dict.fromkeys(notes)))


def _model(group: Any) -> str:
    software, scorer = (text(group[name][()]) if name in group else "" for name in ("source_software", "scorer"))
    return scorer if scorer and not scorer.startswith("{") else software or "NWB"  # SLEAP's scorer is a whole record


def _files(group: Any) -> list[str]:
    """The video, or the images. Older versions of ndx-pose list them in the estimate itself."""
    files = group.get("source_video/external_file") or group.get("original_videos")
    return [] if files is None else [text(name) for name in files[:]]


def _skeleton(group: Any) -> Any:
    """Before ndx-pose 0.2, the estimate itself held the nodes and edges."""
    return next((item for item in group.values() if isinstance(item, h5py.Group) and "nodes" in item), group)


def _series(group: Any) -> dict[str, Any]:
    """By keypoint, in the skeleton's order."""
    found = {name: item for name, item in group.items() if item.attrs.get("neurodata_type") == "PoseEstimationSeries"}
    nodes = [text(name) for name in _skeleton(group).get("nodes", ())]
    ordered = {node: found.pop(_legal(node)) for node in nodes if _legal(node) in found}
    return ordered | found


def _clip(video: str, groups: list[Any], notes: list[str]) -> Clip:
    every = [(animal, point, s) for animal, g in enumerate(groups) for point, s in enumerate(_series(g).values())]
    times = [_times(series) for *_, series in every]
    known = np.unique(np.concatenate(times))
    frames, fps = _frames(known, complete=all(len(own) == len(known) for own in times), model=_model(groups[0]))
    if len(known) and frames[0] == 0 and known[0] > 0:
        notes.append(f"its first sample, at {known[0]:g} s, is taken for the video's first frame.")
    points = np.full((len(known), len(groups), len(every) // len(groups), 3), np.nan, np.float32)
    for (animal, point, series), own in zip(every, times, strict=True):
        data, unit = series["data"], text(series["data"].attrs.get("unit", "pixels"))
        if data.shape[1:] != (2,) or not unit.casefold().startswith(("pix", "px")):
            raise ValueError(f"{series.name} is not x and y in pixels")
        corner = "corner" in text(series["reference_frame"][()]).split(".")[0] and "SLEAP" not in _model(groups[0])
        rows = np.searchsorted(known, own)
        points[rows, animal, point, :2] = data[:] + PIXEL_CENTRE * (not corner)
        points[rows, animal, point, 2] = series["confidence"][:] if "confidence" in series else 1
    flat, animals = points.reshape(-1, *points.shape[2:]), np.tile(np.arange(len(groups)), len(known))
    poses = PoseTable.of(np.repeat(frames, len(groups)), flat[..., :2], confidence=flat[..., 2], animal=animals)
    clip, files = Clip("", poses, source=video, fps=fps), _files(groups[0])
    if len(files) == len(known) > 1:  # a folder of images
        images = {frame: PureWindowsPath(name).as_posix() for frame, name in enumerate(files)}
        return replace(clip, source="", from_video=False, images=images)
    return clip


def _times(series: Any) -> Floats:
    if "timestamps" in series:
        return series["timestamps"][:].astype(float).round(6)
    start = series["starting_time"]
    if not (rate := float(start.attrs["rate"])) > 0:
        raise ValueError(f"{series.name} has a rate of 0")
    return (float(start[()]) + np.arange(len(series["data"])) / rate).round(6)


def _frames(times: Floats, complete: bool, model: str) -> tuple[Ints, float]:
    """The frame of each time, and the frame rate if the times are seconds."""
    steps = np.diff(times)
    if (times == times.round()).all() and (model.startswith("SLEAP") or not len(steps) or steps.min() == 1):
        return times.astype(int), 0  # frame numbers, which SLEAP writes where it knows no rate
    if not len(steps):
        return np.zeros(1, int), 0
    period = float(np.median(steps))
    if complete and not model.startswith("SLEAP"):  # a row for each frame, however uneven their times
        return np.arange(len(times)), round(len(steps) / float(times[-1] - times[0]), 3)
    return np.cumsum(np.round(np.r_[times[0], steps] / period)).astype(int), round(1 / period, 3)


def write_nwb(path: Path, skeleton: Skeleton, videos: Videos) -> None:
    every = list(videos)
    if every[0].model:
        _write_estimates(path, skeleton, every)
        return
    from sleap_io import save_nwb

    from core.formats.sleap import to_sleap

    if lost := [video.name for video in every if video.media is None]:
        raise TleapError(f"{lost[0]} cannot be found, and NWB labels must name their video.")
    save_nwb(to_sleap(skeleton, every, open_videos=True), path, "annotations")


def _write_estimates(path: Path, skeleton: Skeleton, videos: list[Outgoing]) -> None:
    """sleap-io would drop the frames without an animal, and their times."""
    import ndx_pose
    import pynwb
    from pynwb.image import ImageSeries

    about = f"Keypoints predicted with {_SOFTWARE}. The time of recording is not known: this is the time of export."
    file = pynwb.NWBFile(about, str(uuid.uuid4()), datetime.now().astimezone())
    module = file.create_processing_module("behavior", "Pose estimates")
    edges = np.array(skeleton.columns(skeleton.edges), np.uint16).reshape(-1, 2)
    body = ndx_pose.Skeleton(name=_legal(skeleton.name), nodes=list(skeleton.names), edges=edges)
    module.add(ndx_pose.Skeletons(skeletons=[body]))
    for video in videos:
        points, times = video.every_frame(), _timestamps(video)
        files = [str(video.path / image) for image in video.info.images] or [str(video.path)]
        starts = list(range(len(files)))
        source = ImageSeries(
            name=_legal(video.stem), external_file=files, format="external", starting_frame=starts, timestamps=times
        )
        file.add_acquisition(source)
        for animal in range(points.shape[1]):
            series = [
                ndx_pose.PoseEstimationSeries(
                    name=_legal(name),
                    data=points[:, animal, point, :2] - PIXEL_CENTRE,
                    confidence=points[:, animal, point, 2],
                    reference_frame=_REFERENCE_FRAME,
                    timestamps=times,
                )
                for point, name in enumerate(skeleton.names)
            ]
            number = len(module.data_interfaces)
            module.add(
                ndx_pose.PoseEstimation(
                    name="PoseEstimation" + f"_{number:03d}" * (number > 1),
                    pose_estimation_series=series,
                    description=f"Animal {animal + 1} in {video.name}",
                    source_video=source,
                    scorer=video.model,
                    source_software=_SOFTWARE,
                    skeleton=body,
                )
            )
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)


def _timestamps(video: Outgoing) -> Floats:
    """Seconds; frame numbers where there is no rate."""
    if video.media is None or video.info.images:
        return np.arange(video.info.frames) / (video.info.fps or 1)
    with video.media.open() as reader:
        return np.array([reader.time(frame) for frame in range(video.info.frames)], float)


def _legal(name: str) -> str:
    return re.sub("[/:]", "_", name)
