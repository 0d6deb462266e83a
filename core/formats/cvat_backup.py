"""Reading a CVAT task backup: `task.json`, `annotations.json`, and the media under `data`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from natsort import natsorted

from core.errors import TleapError, counted, listing
from core.formats import cvat_text
from core.formats.annotations import LabelFile, NoKeypointsError, ReadOptions, frame_name
from core.formats.backup_shapes import BackupJob, BackupShape, BackupTrack, FilledTrack, shape_xml
from core.formats.cvat import read_cvat
from core.formats.cvat_meta import Task, frame_step
from core.formats.documents import read_json
from core.media.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from core.pose.identity import same_animal
from core.pose.table import MAX_FRAME

MAX_TASK_FRAMES, MAX_FILLED_POINTS = 2_000_000, 5_000_000
"""A backup of a few bytes can describe any number of either."""


class _BackupLabel(msgspec.Struct):
    name: str
    type: str = "any"
    sublabels: list["_BackupLabel"] = []
    svg: str = ""


class _Data(msgspec.Struct):
    stop_frame: int
    start_frame: int = 0
    frame_filter: str = ""
    deleted_frames: list[int] = []
    sorting_method: str = "lexicographical"


class _Segment(msgspec.Struct):
    start_frame: int = 0
    stop_frame: int = MAX_FRAME
    type: str = "annotation"


class _BackupTask(msgspec.Struct):
    labels: list[_BackupLabel]
    data: _Data
    name: str = ""
    subset: str = ""
    jobs: list[_Segment] = []


class _ManifestLine(msgspec.Struct):
    name: str = ""
    extension: str = ""
    width: int = 0
    height: int = 0


def read_backup(path: Path, options: ReadOptions) -> LabelFile:
    """`path` is the task's description."""
    task, stored = read_json(path, _BackupTask), path.with_name("annotations.json")
    if not stored.is_file():
        found = [f"'{label.name}' ({counted(len(label.sublabels), 'keypoint')})" for label in task.labels]
        raise NoKeypointsError(
            f"{path}: this describes a CVAT task with the labels {listing(found)}, but its annotations.json is not "
            "beside it. Import the whole backup."
        )
    jobs = read_json(stored, list[BackupJob])
    frames = range(task.data.start_frame, task.data.stop_frame + 1, frame_step(task.data.frame_filter))
    if frames.stop > MAX_FRAME:
        raise ValueError(f"frame {frames.stop} is beyond the limit of {MAX_FRAME:,}")
    if len(frames) > MAX_TASK_FRAMES:
        raise ValueError(f"it has over {MAX_TASK_FRAMES:,} frames, the limit for a backup. Export CVAT XML instead")
    files = [file for file in (path.parent / "data").rglob("[!.]*") if file.is_file()]
    video = next((file for file in files if file.suffix.casefold() in VIDEO_SUFFIXES), None)
    images = None if video else _images(path, files, task.data, frames)
    backup = _MergedJobs(frames, set(task.data.deleted_frames))
    segments = [*task.jobs, *[_Segment()] * (len(jobs) - len(task.jobs))]
    for job, segment in zip(jobs, segments, strict=False):
        if segment.type == "annotation":
            backup.add(job, range(segment.start_frame, min(segment.stop_frame + 1, len(frames))))
    labels = (
        cvat_text.skeleton_label(label.name, [child.name for child in label.sublabels], svg=label.svg)
        if label.sublabels
        else cvat_text.plain_label(label.name, label.type)
        for label in task.labels
    )
    source = video.relative_to(path.parent).as_posix() if video else ""
    about = Task(task.name, source, task.subset, images is None, frames=frames)
    cvat_text.write_document(xml := options.scratch / "annotations.xml", about, "".join(labels), backup.pieces(images))
    file = read_cvat(xml, options)
    others = sum(segment.type != "annotation" for segment in segments)
    notes = [f"left out {counted(others, 'ground truth or consensus job')}."] if others else []
    if backup.repeats:
        notes.append(f"jobs overlap; of {counted(backup.repeats, 'shape')} drawn twice, the first job's is taken.")
    return replace(file, notes=(*file.notes, *notes))


def _images(path: Path, files: list[Path], data: _Data, frames: range) -> list[tuple[str, tuple[int, int]]] | None:
    """For each of the task's frames; None for a video that the backup does not hold."""
    manifest, home = path.parent / "data" / "manifest.jsonl", path.parent / "data"
    if manifest.is_file():
        lines = msgspec.json.Decoder(_ManifestLine).decode_lines(manifest.read_bytes())
        images = [(line.name + line.extension, (line.width, line.height)) for line in lines if line.name]
    else:
        names = [file.relative_to(home).as_posix() for file in files if file.suffix.casefold() in IMAGE_SUFFIXES]
        if not names or data.sorting_method not in ("lexicographical", "natural"):
            raise TleapError(f"{path}: the backup does not say which picture each frame is. Export CVAT XML instead.")
        images = [(name, (0, 0)) for name in (natsorted(names) if data.sorting_method == "natural" else sorted(names))]
    if images and len(images) != len(frames):  # all that were uploaded, of which the task uses a part
        images = images[frames.start : frames.stop : frames.step]
        if len(images) != len(frames):
            raise TleapError(f"{path}: the task has {len(frames)} frames, but the backup has other pictures.")
    return images or None


class _MergedJobs:
    """The jobs' shapes together. Its frames count within the task, from 0 and without the step."""

    def __init__(self, frames: range, deleted: set[int]) -> None:
        self._frames, self._deleted = frames, deleted
        self._shapes: dict[int, list[str]] = defaultdict(list)
        self._tracks: list[str] = []
        self._earlier: dict[int, list[BackupShape]] = defaultdict(list)
        self.repeats = self._filled = 0

    def add(self, job: BackupJob, span: range) -> None:
        own: list[BackupShape] = []
        for shape in (*job.tags, *job.shapes):
            if shape.frame not in self._deleted and not self._repeated(shape.label, shape):
                own.append(shape)
                about = {"label": shape.label, "source": shape.source, "group_id": shape.group or None}
                self._shapes[shape.frame].append(shape_xml(shape, about))
        tracks = [FilledTrack(track, span, self._deleted) for track in job.tracks]
        self._filled += sum(filled.points for filled in tracks)
        if self._filled > MAX_FILLED_POINTS:
            raise ValueError(
                f"its tracks fill in over {MAX_FILLED_POINTS:,} points, the limit for a backup. Export CVAT XML instead"
            )
        for filled in tracks:
            shapes = [shape for shape in filled if not self._repeated(filled.track.label, shape)]
            own += shapes
            self._add_track(filled.track, shapes)
        for shape in own:
            self._earlier[shape.frame].append(shape)

    def pieces(self, images: list[tuple[str, tuple[int, int]]] | None) -> Iterator[str]:
        if beyond := [index for index in self._shapes if not 0 <= index < len(self._frames)]:
            raise ValueError(f"frame {beyond[0]} is outside its task")
        for index, frame in enumerate(self._frames if images or self._shapes or self._deleted else ()):
            if index not in self._deleted:
                name, size = images[index] if images else (frame_name(frame), (0, 0))
                yield cvat_text.image(frame, name, size, "".join(self._shapes.get(index, ())))
        yield from self._tracks

    def _add_track(self, track: BackupTrack, shapes: list[BackupShape]) -> None:
        about = {"id": len(self._tracks), "label": track.label, "source": track.source, "group_id": track.group or None}
        inner = (shape_xml(s, {"frame": self._frames[s.frame], "keyframe": s.keyframe}) for s in shapes)
        self._tracks.append(cvat_text.element("track", about, "".join(inner)))

    def _repeated(self, label: str, shape: BackupShape) -> bool:
        """Whether an earlier job has these keypoints on this frame."""
        rivals = [other for other in self._earlier.get(shape.frame, ()) if other.label == label]
        if not rivals or shape.type not in ("points", "skeleton") or not np.isfinite(xy := shape.places()).any():
            return False
        places = [other.places() for other in rivals if np.isfinite(other.places()).any()]
        repeated = any(other.shape == xy.shape and (len(xy) == 1 or same_animal(xy, other)) for other in places)
        self.repeats += repeated
        return repeated
