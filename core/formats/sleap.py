"""SLEAP's files, through sleap-io. Videos are never opened with it: a file may name a web address for one."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import sleap_io as sio

from core.errors import TleapError, counted
from core.formats.annotations import ANIMAL, PIXEL_CENTRE, Annotations, Clip, LabelFile
from core.formats.outgoing import Outgoing, Videos
from core.media.writing import write_image
from core.pose.skeleton import Skeleton
from core.pose.table import MAX_ANIMALS, PoseTable


def read_slp(path: Path, scratch: Path) -> LabelFile:
    """The pictures in a package are written under `scratch`."""
    labels = sio.load_slp(str(path), open_videos=False)
    if any(getattr(video, "is_cropped", False) or "crop" in video.backend_metadata for video in labels.videos):
        raise TleapError(f"{path}: its videos are virtual crops. Apply the crops in SLEAP first.")
    return from_sleap(labels, "SLEAP", _model_name(labels, path), path, scratch)


def read_analysis(path: Path, video: str) -> LabelFile:
    labels = sio.load_analysis_h5(str(path), video=sio.Video(video or path.name.split(".")[0], open_backend=False))
    return from_sleap(labels, "SLEAP analysis", _model_name(labels, path))


def from_sleap(labels: Any, title: str, model: str, path: Path | None = None, scratch: Path | None = None) -> LabelFile:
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
        kinds.append(Annotations(name, tuple(skeleton.node_names), edges, live, model * predicted))
    negative = sum(bool(getattr(frame, "is_negative", False)) for frame in labels.labeled_frames)
    notes = [f"{counted(negative, 'frame')} marked as having no animal are taken as unlabelled."] * bool(negative)
    return LabelFile(title, tuple(kinds), tuple(notes))


def _model_name(labels: Any, path: Path) -> str:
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
    animal = np.unique([tracks.get(instance.track, len(tracks)) for _, instance in rows], return_inverse=True)[1]
    poses = PoseTable.of(frames, xy, confidence=confidence, animal=animal)
    packed = poses.renumbered()
    # Tracking often breaks one animal's path into many tracks.
    return packed if packed.animals == 1 or poses.animals > min(2 * packed.animals, MAX_ANIMALS) else poses


def _clip(video: Any, poses: PoseTable, path: Path | None, scratch: Path | None) -> Clip:
    if isinstance(video.filename, list):
        images = {frame: str(video.filename[frame]).replace("\\", "/") for frame in poses.frames}
        return Clip("", poses, from_video=False, images=images)
    shape = video.backend_metadata.get("shape")
    clip = Clip("", poses, source=str(video.filename), size=(int(shape[2]), int(shape[1])) if shape else None)
    if path is None or scratch is None or Path(video.filename) != path:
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
    return replace(clip, source=name, folder=folder)


def write_slp(path: Path, skeleton: Skeleton, videos: Videos) -> None:
    sio.save_slp(to_sleap(skeleton, videos), str(path), verbose=False)


def to_sleap(skeleton: Skeleton, videos: Videos, open_videos: bool = False) -> Any:
    def named(links: tuple[tuple[int, int], ...]) -> list[tuple[str, str]]:
        return [(skeleton.name_of(a), skeleton.name_of(b)) for a, b in links]

    own = sio.Skeleton(list(skeleton.names), named(skeleton.edges), named(skeleton.pairs), skeleton.name)
    frames, tracks, models = [], list[Any](), dict[str, None]()
    for video in videos:
        poses, source = video.poses, _video(video, open_videos)
        instances = defaultdict(list)
        if video.model:
            models[video.model] = None
            tracks += [sio.Track(f"animal{number + 1}") for number in range(len(tracks), poses.animals)]
        for row, frame in enumerate(poses.frame.tolist()):
            xy, sure = poses.xy[row].astype(float) - PIXEL_CENTRE, poses.confidence[row]
            if video.model:
                score, track = float(sure[poses.placed[row]].mean()), tracks[poses.animal[row]]
                instances[frame].append(sio.PredictedInstance.from_numpy(xy, own, sure, score, track))
            else:
                instances[frame].append(sio.Instance.from_numpy(xy, own))
        frames += [sio.LabeledFrame(source, frame, found) for frame, found in instances.items()]
    provenance = {"model_name": ", ".join(models)} if models else {}
    return sio.Labels(frames, skeletons=[own], tracks=tracks, provenance=provenance)


def _video(video: Outgoing, opened: bool) -> Any:
    info = video.info
    name = [str(video.path / image) for image in info.images] or str(video.path)
    if opened:
        return sio.Video(name)
    facts: dict[str, object] = {"type": "ImageVideo", "filenames": name} if info.images else {"type": "MediaVideo"}
    facts |= {"shape": (info.frames, info.height, info.width, 3)} if info.width else {}
    return sio.Video(name, backend_metadata=facts | {"grayscale": False}, open_backend=False)
