"""Reading NWB files with the ndx-pose extension: `PoseEstimation` for predictions, `PoseTraining` for labels."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import h5py
import numpy as np

from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile, NoKeypointsError, ReadOptions
from core.formats.hdf5 import opened, text
from core.media.source import IMAGE_SUFFIXES
from core.pose.arrays import Floats, Ints
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED

SOFTWARE = "T-LEAP Studio"
_UNTRACKED = re.compile(r"untracked[0-9]*")


def read_nwb(path: Path, _: ReadOptions) -> LabelFile:
    with opened(path) as file:
        return _read(path, file)


def _read(path: Path, file: h5py.File) -> LabelFile:
    """sleap-io finds only SLEAP's own estimates, numbers their frames by counting, and drops labels' tracks."""
    typed: dict[str, list[Any]] = defaultdict(list)
    file.visititems(lambda _, item: typed[text(item.attrs.get("neurodata_type"))].append(item))
    kinds, notes = _labels(file, typed["TrainingFrame"]), list[str]()
    grouped: dict[tuple[str, tuple[str, ...]], dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for group in typed["PoseEstimation"]:
        video = (*_files(group), path.stem)[0], group.get("source_video")  # two videos may have one name
        grouped[_model(group), tuple(_series(group))][video].append(group)
    for (model, keypoints), videos in grouped.items():
        clips = [_clip(video, groups, notes) for (video, _), groups in videos.items()]
        edges = _edges(_skeleton(next(iter(videos.values()))[0]), keypoints)
        kinds.append(Annotations(ANIMAL, keypoints, edges, tuple(clip for clip in clips if len(clip.poses)), model))
    if not kinds:
        raise NoKeypointsError(f"{path}: this NWB file holds no poses (ndx-pose).")
    return LabelFile(tuple(kinds), tuple(dict.fromkeys(notes)))


def _labels(file: h5py.File, frames: list[Any]) -> list[Annotations]:
    """One for each skeleton."""
    ours = SOFTWARE in text(file["session_description"][()])
    subjects = [text(name) for name in file.get("general/SubjectsTable/subject_id", ())]
    found: dict[Any, dict[Any, list[tuple[int, str, Floats]]]] = defaultdict(lambda: defaultdict(list))
    for frame in frames:
        for name, instance in frame["skeleton_instances"].items():
            xy = instance["node_locations"][:] + PIXEL_CENTRE
            if "node_visibility" in instance:
                xy[~instance["node_visibility"][:].astype(bool)] = np.nan
            track = name if ours else subjects[instance.attrs["id"]] if subjects else ""
            number = int(frame.attrs.get("source_video_frame_index", 0))
            found[_skeleton(instance)][frame["source_video"]].append((number, track, xy))
    kinds = []
    for skeleton, videos in found.items():
        keypoints, name = tuple(text(node) for node in skeleton["nodes"]), skeleton.name.rpartition("/")[2]
        clips = (_labelled_clip(video, rows) for video, rows in videos.items())
        animal = ANIMAL if name.casefold().startswith("skeleton") else name
        kinds.append(
            Annotations(animal, keypoints, _edges(skeleton, keypoints), tuple(c for c in clips if len(c.poses)))
        )
    return kinds


def _labelled_clip(video: Any, rows: list[tuple[int, str, Floats]]) -> Clip:
    frames, names, xy = zip(*rows, strict=True)
    numbers = {name: n for n, name in enumerate(dict.fromkeys(names))}
    track = [numbers[name] if name and not _UNTRACKED.fullmatch(name) else UNTRACKED for name in names]
    poses = PoseTable.of(frames, np.array(xy), track=track, names=list(numbers))
    files = [PureWindowsPath(text(name)).as_posix() for name in video["external_file"][:]]
    if len(files) > 1 or Path(files[0]).suffix.casefold() in IMAGE_SUFFIXES:
        return Clip("", poses, from_video=False, images={frame: files[frame] for frame in poses.frames})
    return Clip("", poses, source=files[0])


def _track_name(group: Any) -> str:
    """As we write it, else as SLEAP does. Empty if the estimate has none."""
    description = text(group["description"][()]) if "description" in group else ""
    found = re.match(r'Track "(.*?)" in ', description) or re.search(r"/track=([^/]*)$", group.name)
    return found[1] if found else ""


def _edges(skeleton: Any, keypoints: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    ends = skeleton["edges"][:].tolist() if "edges" in skeleton else []
    nodes = [text(name) for name in skeleton.get("nodes", ())]
    return tuple((nodes[a], nodes[b]) for a, b in ends if {nodes[a], nodes[b]} <= set(keypoints))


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
    ordered = {node: found.pop(legal_name(node)) for node in nodes if legal_name(node) in found}
    return ordered | found


def _clip(video: str, groups: list[Any], notes: list[str]) -> Clip:
    """Each of `groups` is one track."""
    known, lengths, model = np.empty(0), set(), _model(groups[0])
    for series in (series for group in groups for series in _series(group).values()):
        if not np.array_equal(times := _times(series), known):
            known = np.union1d(known, times)
        lengths.add(len(times))
    frames, fps = _frames(known, complete=lengths == {len(known)}, model=model)
    if len(known) and frames[0] == 0 and known[0] > 0:
        notes.append(f"its first sample, at {known[0]:g} s, is taken for the video's first frame.")
    rows, points = zip(*(_points(group, known, model) for group in groups), strict=True)
    names, flat = [_track_name(group) for group in groups], np.concatenate(points)
    tracks = [UNTRACKED if _UNTRACKED.fullmatch(name) else number for number, name in enumerate(names)]
    track = np.repeat(tracks, [len(own) for own in rows])
    poses = PoseTable.of(frames[np.concatenate(rows)], flat[..., :2], confidence=flat[..., 2], track=track, names=names)
    clip, files = Clip("", poses, source=video, fps=fps), _files(groups[0])
    if len(files) == len(known) > 1:  # a folder of images
        images = {frame: PureWindowsPath(name).as_posix() for frame, name in enumerate(files)}
        return replace(clip, source="", from_video=False, images=images)
    return clip


def _points(group: Any, times: Floats, model: str) -> tuple[Ints, Floats]:
    """The rows of `times` that have the animal, and for those (rows, keypoints, 3): x, y and confidence."""
    every = _series(group)
    points = np.full((len(times), len(every), 3), np.nan, np.float32)
    for point, series in enumerate(every.values()):
        data, unit = series["data"], text(series["data"].attrs.get("unit", "pixels"))
        if data.shape[1:] != (2,) or not unit.casefold().startswith(("pix", "px")):
            raise ValueError(f"{series.name} is not x and y in pixels")
        corner = "corner" in text(series["reference_frame"][()]).split(".")[0] and "SLEAP" not in model
        rows = np.searchsorted(times, _times(series))
        points[rows, point, :2] = data[:] + (0 if corner else PIXEL_CENTRE)
        points[rows, point, 2] = series["confidence"][:] if "confidence" in series else 1
    found = np.flatnonzero(np.isfinite(points[..., 0]).any(axis=1))
    return found, points[found]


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


def legal_name(name: str) -> str:
    """For a group in an NWB file."""
    return re.sub(r"[/:]|^\.$", "_", name)
