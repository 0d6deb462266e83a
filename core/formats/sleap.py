"""Reading SLEAP's files through sleap-io. Videos are never opened with it: a file may name a web address for one."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import sleap_io as sio

from core.errors import TleapError, counted
from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile, ReadOptions
from core.formats.hdf5 import opened, text
from core.formats.sleap_csv import analysed_video
from core.media.writing import write_image
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED


def read_slp(path: Path, options: ReadOptions) -> LabelFile:
    """The pictures in a package are written to the scratch folder."""
    with opened(path):
        labels = sio.load_slp(str(path), open_videos=False)
        if any(getattr(video, "is_cropped", False) or "crop" in video.backend_metadata for video in labels.videos):
            raise TleapError(f"{path}: its videos are virtual crops. Apply the crops in SLEAP first.")
        return _from_sleap(labels, path, options.scratch)


def read_analysis(path: Path, options: ReadOptions) -> LabelFile:
    with opened(path) as file:
        video = text(file["video_path"][()]) if "video_path" in file else ""
        labels = sio.load_analysis_h5(str(path), video=sio.Video(video or analysed_video(path), open_backend=False))
        return _from_sleap(labels, path, options.scratch)


def _from_sleap(labels: Any, path: Path, scratch: Path) -> LabelFile:
    model = _model_name(labels)
    found: dict[tuple[Any, bool], dict[Any, list[tuple[int, Any]]]] = defaultdict(lambda: defaultdict(list))
    for frame in labels.labeled_frames:
        for instance in frame.instances:
            predicted = isinstance(instance, sio.PredictedInstance)
            found[instance.skeleton, predicted][frame.video].append((frame.frame_idx, instance))
    kinds, tracks = [], {track: number for number, track in enumerate(labels.tracks)}
    for (skeleton, predicted), videos in found.items():
        clips = [_clip(video, _poses(rows, tracks, predicted), path, scratch) for video, rows in videos.items()]
        name = skeleton.name if skeleton.name and not skeleton.name.casefold().startswith("skeleton") else ANIMAL
        edges, live = tuple(skeleton.edge_names), tuple(clip for clip in clips if len(clip.poses))
        kinds.append(Annotations(name, tuple(skeleton.node_names), edges, live, model if predicted else ""))
    negative = sum(bool(getattr(frame, "is_negative", False)) for frame in labels.labeled_frames)
    note = f"{counted(negative, 'frame')} marked as having no animal are taken as unlabelled."
    return LabelFile(tuple(kinds), (note,) if negative else ())


def _model_name(labels: Any) -> str:
    models = labels.provenance.get("model_paths") or [""]
    last = PureWindowsPath(str(models[-1]))
    name = last.parent.name if last.suffix in (".json", ".yaml", ".ckpt") else last.name
    return str(labels.provenance.get("model_name") or f"SLEAP {name}".strip())


def _poses(rows: list[tuple[int, Any]], tracks: dict[Any, int], predicted: bool) -> PoseTable:
    if predicted:  # without tracks, the surest animal comes first
        rows = sorted(rows, key=lambda row: -np.nan_to_num(row[1].score or 0))
    frames, points = [frame for frame, _ in rows], [instance.points for _, instance in rows]
    # SLEAP has one flag for hidden and for absent, and the position of such a point is a leftover.
    visible = np.array([own["visible"] for own in points])
    xy = np.where(visible[..., None], np.array([own["xy"] for own in points]) + PIXEL_CENTRE, np.nan)
    confidence = np.array([own["score"] for own in points]) if predicted else None
    score = [instance.score for _, instance in rows] if predicted else None
    track = [tracks.get(instance.track, UNTRACKED) for _, instance in rows]
    return PoseTable.of(frames, xy, confidence=confidence, score=score, track=track, names=[own.name for own in tracks])


def _clip(video: Any, poses: PoseTable, path: Path, scratch: Path) -> Clip:
    if isinstance(video.filename, list):
        images = {frame: str(video.filename[frame]).replace("\\", "/") for frame in poses.frames}
        return Clip("", poses, from_video=False, images=images)
    shape = video.backend_metadata.get("shape")
    clip = Clip("", poses, source=str(video.filename), size=(int(shape[2]), int(shape[1])) if shape else None)
    if Path(video.filename) != path:
        return clip
    dataset = video.backend_metadata["dataset"]
    original = video.source_video.filename if video.source_video else ""
    name = PureWindowsPath(original).name if isinstance(original, str) else ""
    folder = scratch / dataset.replace("/", "-").lstrip(".") / (Path(name).stem.lstrip(".") or path.name.split(".")[0])
    folder.mkdir(parents=True, exist_ok=True)
    pictures = sio.Video.from_filename(str(path), dataset=dataset, grayscale=False)
    for frame in set(poses.frames) & set(pictures.backend.embedded_frame_inds):
        image = pictures[frame]
        write_image(folder / f"{clip.image(frame)}.png", np.broadcast_to(image, (*image.shape[:2], 3)))
    pictures.close()
    return replace(clip, source=original if name else "", folder=folder)
