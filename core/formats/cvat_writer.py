"""Writing a task's shapes as CVAT XML 1.1, in the form that an upload needs."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Protocol

import numpy as np

from core.formats import cvat_text
from core.formats.annotations import frame_name
from core.formats.cvat_identities import TrackAssigner
from core.formats.cvat_meta import Task
from core.formats.cvat_original import CvatPoint, CvatShape, Original
from core.formats.cvat_revision import LabelMapping, revise
from core.media.source import MediaInfo
from core.pose.labels import FrameLabels
from core.pose.skeleton import Skeleton

_SAME_PLACE = 0.03
"""In pixels. CVAT rounds both keyframes and the positions between them to two decimals."""
_HELD_SHAPES = 200
_NO_POINT = CvatPoint()


class LabelLookup(Protocol):
    def get(self, frame: int, /) -> FrameLabels | None:
        """Frames are asked for in order. None leaves the task's own shapes as they are."""


def new_task(skeleton: Skeleton, name: str, info: MediaInfo) -> tuple[Original, list[LabelMapping]]:
    """For media that never came from CVAT: a task over all of them, with the project's names."""
    edges = [(skeleton.name_of(a), skeleton.name_of(b)) for a, b in skeleton.edges]
    video, size = info.kind == "video", (info.width, info.height)
    task = Task(
        Path(name).stem, name if video else "", "", video, size if video and all(size) else None, 0, range(info.frames)
    )
    original = Original(task, cvat_text.skeleton_label(skeleton.name, skeleton.names, edges))
    original.images = {frame: (image, (0, 0)) for frame, image in enumerate(info.images)}
    columns = {keypoint: column for column, keypoint in enumerate(skeleton.names)}
    return original, [LabelMapping("skeleton", skeleton.name, columns, skeleton.names, tracked=video)]


def write_cvat(
    path: Path,
    original: Original,
    mappings: Sequence[LabelMapping],
    labels: LabelLookup,
    frames: Sequence[int],
    names: Callable[[int], Mapping[int, str]] = lambda _: {},
    all_keyframes: bool = False,
) -> int:
    """The original, with `labels` in place of its own on the task's `frames`. Returns the points of ours.

    `names` gives, for a frame, the names that the tracks of its video are to carry.
    """
    points, assigner = 0, TrackAssigner()

    def pieces(tracks: _TrackSpool) -> Iterator[str]:
        nonlocal points
        shapes: list[CvatShape] = []
        for frame in frames:
            shapes = revise(mappings, original.shapes.get(frame, []), labels.get(frame), shapes)
            shapes = assigner.assign(shapes, names(frame))
            points += sum(not point.outside for shape in shapes for point in shape.points.values())
            tracks.add(frame, [shape for shape in shapes if shape.track is not None])
            plain = [_shape(shape, _about(shape)) for shape in shapes if shape.track is None]
            if frame in original.images:
                inner = "".join([*original.other_shapes.get(frame, []), *plain])
                yield cvat_text.image(frame, original.upload_name(frame), original.images[frame][1], inner)
            elif plain:  # an export lists no deleted frames, and an edited one may list few
                yield cvat_text.image(frame, frame_name(frame), original.task.size or (0, 0), "".join(plain))
        ids = count()
        yield from tracks.elements(ids)
        for properties, others in original.other_tracks:
            yield cvat_text.element("track", {"id": next(ids)} | properties, "".join(others))

    children = {own.animal: own.points for own in mappings if own.style == "skeleton"}
    with TemporaryFile(dir=path.parent) as spool:
        tracks = _TrackSpool(spool, children, all_keyframes)
        cvat_text.write_document(path, original.task, original.labels, pieces(tracks))
    return points


@dataclass
class _SpooledTrack:
    properties: dict[str, object]
    points: dict[str, None]
    """The names of all that it has had."""
    held: list[tuple[int, CvatShape]] = field(default_factory=list)
    """By frame, the shapes that are not written yet."""
    parts: list[tuple[int, int]] = field(default_factory=list)
    """The offset and length of each run of shapes in the file."""


class _TrackSpool:
    """The shapes come frame by frame, and the XML lists them track by track. Meanwhile they wait in a file."""

    def __init__(self, file: IO[bytes], children: dict[str, Sequence[str]], all_keyframes: bool) -> None:
        self._file, self._children, self._all_keyframes = file, children, all_keyframes
        self._tracks: dict[Hashable, _SpooledTrack] = {}
        self._last: dict[Hashable, CvatShape] = {}

    def add(self, frame: int, shapes: list[CvatShape]) -> None:
        """Call it for each of the task's frames, in order."""
        # In CVAT a track has one group, and a shape one number of points.
        now: dict[Hashable, CvatShape] = {(s.track, s.group, s.skeleton or len(s.points)): s for s in shapes}
        for key, shape in self._last.items():
            if key not in now:  # CVAT would fill the gap by interpolation, so an all-outside keyframe closes it
                outside = {name: point._replace(outside=True) for name, point in shape.points.items()}
                self._tracks[key].held.append((frame, shape._replace(points=outside)))
                self._write(self._tracks[key])
        for key, shape in now.items():
            if key not in self._tracks:
                names = self._children.get(shape.label, ()) if shape.skeleton else ()
                self._tracks[key] = _SpooledTrack(_about(shape), dict.fromkeys(names))
            track = self._tracks[key]
            # Between two keyframes in a row, no interpolation reaches across.
            if len(track.held) >= _HELD_SHAPES and _is_keyframe(shape) and _is_keyframe(track.held[-1][1]):
                self._write(track)
            track.held.append((frame, shape))
        self._last = now

    def elements(self, ids: Iterator[int]) -> Iterator[str]:
        for key in self._last:
            self._write(self._tracks[key])
        for track in self._tracks.values():
            yield cvat_text.start_tag("track", {"id": next(ids)} | track.properties)
            for offset, length in track.parts:
                self._file.seek(offset)
                yield self._file.read(length).decode()
            yield "</track>\n"

    def _write(self, track: _SpooledTrack) -> None:
        frames, shapes = zip(*track.held, strict=True)
        track.points |= dict.fromkeys(name for shape in shapes for name in shape.points)
        moves = shapes[0].skeleton or len(track.points) == 1  # CVAT holds a shape of several points where it is
        paths = {
            name: _keyed([shape.points.get(name, _NO_POINT) for shape in shapes], frames, moves, self._all_keyframes)
            for name in track.points
        }
        text = "".join(
            _shape(shape._replace(points={name: path[row] for name, path in paths.items()}), {"frame": frame})
            for row, (frame, shape) in enumerate(track.held)
        )
        track.parts.append((self._file.tell(), self._file.write(text.encode())))
        track.held = []


def _is_keyframe(shape: CvatShape) -> bool:
    return not any(point.interpolated for point in shape.points.values())


def _about(shape: CvatShape) -> dict[str, object]:
    return {"label": shape.label, "source": shape.source, "group_id": shape.group}


def _shape(shape: CvatShape, properties: dict[str, object]) -> str:
    points = list(shape.points.values())
    properties = properties | {"keyframe": not all(point.interpolated for point in points), "z_order": shape.z_order}
    if shape.skeleton:
        children = (
            cvat_text.child_point(name, *point[:4], not point.interpolated, point.attributes, properties.get("frame"))
            for name, point in shape.points.items()
        )
        return cvat_text.element("skeleton", properties, "".join(children) + shape.attributes)
    flags = {"outside": all(point.outside for point in points), "occluded": any(point.occluded for point in points)}
    where = {"points": cvat_text.coordinates([value for point in points for value in point[:2]])}
    return cvat_text.element("points", properties | flags | where, shape.attributes)


def _keyed(points: list[CvatPoint], frames: Sequence[int], moves: bool, all_keyframes: bool) -> list[CvatPoint]:
    """CVAT discards what is not a keyframe and computes it again. So a point stays interpolated only if that
    brings it back."""
    if not any(point.interpolated for point in points):
        return points
    table, times = np.array([point[:5] for point in points], float), np.array(frames)
    xy, (outside, occluded, free) = table[:, :2], table[:, 2:].T > 0
    free &= ~outside & np.r_[False, ~outside[:-1]] & (not all_keyframes)
    for row in np.flatnonzero(outside[1:] & free[:-1]) + 1:  # CVAT heads for an outside keyframe too
        speed = (xy[row - 1] - xy[row - 2]) / (times[row - 1] - times[row - 2])
        xy[row] = xy[row - 1] + speed * (times[row] - times[row - 1])
    for beside_keys in (True, False, False):  # next to a correction, one keyframe usually mends a whole stretch
        keys = np.flatnonzero(~free)
        last = keys[np.searchsorted(keys, np.arange(len(points)), "right") - 1]
        computed = np.stack([np.interp(times, times[keys], axis[keys]) for axis in xy.T], 1) if moves else xy[last]
        wrong = (np.abs(computed - xy).max(axis=1) > _SAME_PLACE) | (occluded != occluded[last])
        free &= ~(wrong & (np.r_[False, ~free[:-1]] | np.r_[~free[1:], False] | (not beside_keys)))
    rows = zip(points, xy.round(3).tolist(), free.tolist(), strict=True)
    return [point._replace(x=x, y=y, interpolated=computed) for point, (x, y), computed in rows]
