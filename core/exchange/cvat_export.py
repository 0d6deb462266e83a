"""Sending labels back to the CVAT tasks that they came from, and to new tasks where they came from none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.errors import counted, listing
from core.exchange.matching import find_image, image_positions, video_stem
from core.exchange.originals import load_originals
from core.exchange.selection import FinishedLabels, Selection
from core.formats.annotations import frame_name
from core.formats.cvat_labels import labels_json
from core.formats.cvat_original import Original
from core.formats.cvat_revision import LabelMapping
from core.formats.cvat_writer import LabelLookup, new_task, write_cvat
from core.formats.track_marks import NAME_ATTRIBUTE
from core.media.names import on_disk
from core.media.sizes import image_size
from core.pose.arrays import Floats, Mask
from core.pose.final import final_poses
from core.pose.labels import FrameLabels, Origin, State
from core.pose.skeleton import Skeleton
from core.pose.tracks import MAIN_TRACK, default_name
from core.project.poses import CHUNK_FRAMES, VideoPoses
from core.project.provenance import CvatLink
from core.project.records import Video

UPLOAD_WARNING = "An upload replaces all of a task's annotations, so work done in CVAT since the import would be lost."
LABELS_FILE = "labels.json"
_NAMES_NOTE = f"CVAT keeps the animals' names only if their label has a text attribute '{NAME_ATTRIBUTE}'."
_WHOLE_SHAPES_NOTE = (
    "A task's shapes of numbered points cannot skip one that this project lacks. "
    "So corrections go back to it, but poses on frames that had none are left out."
)

_Names = Callable[[int], Mapping[int, str]]


def write_tasks(folder: Path, selection: Selection) -> int:
    """Returns the number of points."""
    return _CvatExport(folder, selection).write()


class _FrameReader:
    """A video's final poses by frame. It holds one range of frames, so ask in order."""

    def __init__(self, poses: VideoPoses, selection: Selection, skipped: Mask | None = None) -> None:
        self._poses, self._selection, self._skipped = poses, selection, skipped
        self._frames = range(0)
        self._stored: Mapping[int, FrameLabels] = {}
        self._final: Mapping[int, FrameLabels] = {}

    def get(self, frame: int) -> FrameLabels | None:
        if self._skipped is not None and self._skipped[frame]:
            return None
        if frame not in self._frames:
            self._read(range(start := frame - frame % CHUNK_FRAMES, start + CHUNK_FRAMES))
        final, stored = self._final.get(frame), self._stored.get(frame)
        if stored is None:
            return final
        removed = (pose for pose in stored.poses if not pose.labelled.any())  # their shapes must go too
        return FrameLabels((*(final.poses if final else ()), *removed), stored.empty)

    def _read(self, frames: range) -> None:
        video = self._poses.video
        self._selection.report(f"Exporting {video.name}: {frames.start * 100 // video.info.frames}%")
        self._frames, self._stored = frames, self._poses.labels(frames)
        table = final_poses(self._stored, self._poses.detections(frames)).table
        predicted = table.origin == Origin.PREDICTED
        self._final = replace(table, state=np.where(predicted, np.uint8(State.VISIBLE), table.state)).frames


class _CvatExport:
    def __init__(self, folder: Path, selection: Selection) -> None:
        self._folder, self._selection = folder, selection
        linked = [video for video in selection.videos if selection.project.provenance.links(video.id)]
        self._wanted = selection.predicted() if selection.predictions else selection.labelled(also=linked)
        self._covered: dict[str, Mask] = {}
        """By video id, the frames that belong to a task."""
        self._labels: dict[str, FinishedLabels] = {}
        self._lacking: set[str] = set()
        self._removed: set[str] = set()
        self._new_tasks = 0
        self._named = False
        self._example: Floats | None = None

    def write(self) -> int:
        selection, project, points = self._selection, self._selection.project, 0
        files: dict[str, dict[str, list[tuple[Video, CvatLink]]]] = defaultdict(lambda: defaultdict(list))
        for video in project.videos():  # also those not chosen: a task with several folders must go back whole
            self._covered[video.id] = np.zeros(video.info.frames, np.bool_)
            for link in project.provenance.links(video.id):
                files[link.file][link.task].append((video, link))
        wanted = {video.id for video in self._wanted}
        for file, every in files.items():
            tasks = {key: parts for key, parts in every.items() if any(video.id in wanted for video, _ in parts)}
            edited = {
                name for parts in tasks.values() for _, link in parts for name in _edited(link, selection.skeleton)
            }
            originals = load_originals(project, file, edited) if tasks else {}
            points += sum(self._write_task(originals[key], parts) for key, parts in tasks.items())
        points += sum(map(self._write_rest, self._wanted))
        if self._new_tasks:
            (self._folder / LABELS_FILE).write_text(labels_json(selection.skeleton, self._example), "utf-8")
            selection.notes.append(f'For a new task, first paste {LABELS_FILE} into the "Raw" tab of its labels.')
        if self._lacking:
            lacking = listing(sorted(self._lacking))
            selection.notes.append(f"The tasks have no place for {lacking}, so those are left out.")
        if self._removed:
            removed = listing(sorted(self._removed))
            selection.notes.append(f"You have removed {removed} here. The tasks keep those points as they had them.")
        selection.note_left_out(list(self._labels.values()))
        selection.notes.append(UPLOAD_WARNING)
        return points

    def _poses(self, video: Video, predictions: bool) -> VideoPoses:
        if predictions and (video.id in self._selection.models or self._selection.wanted.uncorrected):
            return self._selection.final_poses(video)
        return self._labels.setdefault(video.id, FinishedLabels(self._selection.project, video, keep_interpolated=True))

    def _names(self, poses: VideoPoses) -> dict[int, str]:
        """By track. A video's only animal needs none, unless it was given one."""
        names = {track.id: track.name for track in poses.tracks}
        names = {} if names == {MAIN_TRACK: default_name(MAIN_TRACK)} else names
        self._named |= bool(names)
        return names

    def _write_task(self, original: Original, parts: Sequence[tuple[Video, CvatLink]]) -> int:
        (first, link), selection = parts[0], self._selection
        places = {(video.id, own.folder): (video, own) for video, own in parts}.values()
        labels: LabelLookup
        names: _Names
        if first.info.kind == "video":
            frames = original.frames(first.info.frames)
            numbers = np.fromiter(frames, int)
            self._covered[first.id][numbers[numbers < first.info.frames]] = True
            poses = self._poses(first, selection.predictions)
            labels, names = _FrameReader(poses, selection), _always(self._names(poses))
            original.task = replace(original.task, size=original.task.size or _size(first))
        else:
            frames, by_image = original.frames(0), dict[int, FrameLabels]()
            named = defaultdict[int, Mapping[int, str]](dict)
            for video, own in places:
                images = _image_numbers(original, frames, video, own.folder)
                self._covered[video.id][list(images.values())] = True
                poses = self._poses(video, selection.predictions)
                by_image |= _renumbered(_FrameReader(poses, selection), images)
                named |= dict.fromkeys(images, self._names(poses))
            labels, names = by_image, named.__getitem__
        if selection.wanted.uncorrected:
            original.shapes.clear()
        shared = len({own.identity for own in selection.project.provenance.links(first.id)}) > 1
        name = link.name if len(places) > 1 else f"{video_stem(first.name)} {link.name}" if shared else first.name
        mappings = [self._mapping(original, own) for own in {own.animal: own for _, own in parts}.values()]
        if self._named and NAME_ATTRIBUTE not in original.labels and _NAMES_NOTE not in selection.notes:
            selection.notes.append(_NAMES_NOTE)
        return self._write(name, original, mappings, labels, frames, names)

    def _write_rest(self, video: Video) -> int:
        """What belongs to no task. Of a video, a task leaves frames out on purpose, so those get no predictions."""
        covered, selection = self._covered[video.id], self._selection
        if covered.all():
            return 0
        poses = self._poses(video, selection.predictions and not (covered.any() and video.info.kind == "video"))
        if selection.wanted.uncorrected and isinstance(poses, FinishedLabels):
            return 0
        wanted = np.zeros_like(covered)
        for table in poses.chunks():
            wanted[table.frame] = ~covered[table.frame]
            if self._example is None:
                self._example = next(iter(table.xy[table.placed.all(axis=1)]), None)
        if not wanted.any():
            return 0
        self._new_tasks += 1
        name = f"{video_stem(video.name)} outside its task" if covered.any() else video.name
        if covered.any():
            frames = counted(int(wanted.sum()), "frame")
            selection.notes.append(f"{video.name}: {frames} outside its task went to '{name}.xml'.")
        original, mappings = new_task(selection.skeleton, video.name, video.info)
        reader, names = _FrameReader(poses, selection, skipped=~wanted), _always(self._names(poses))
        if not video.info.images:
            return self._write(name, original, mappings, reader, range(video.info.frames), names)
        images = self._upload_order(original, video, wanted)
        return self._write(name, original, mappings, _renumbered(reader, images), range(len(images)), names)

    def _upload_order(self, original: Original, video: Video, posed: Mask) -> dict[int, int]:
        """List the images as a new task of their folder has them. Returns, by the task's frame, the project's.

        CVAT looks for each name. If its own have a folder in front, as from a zip, it goes by the number instead,
        and it sorts the names letter by letter: 10.png comes before 2.png.
        """
        place, names = self._selection.project.locate(video), video.info.images
        paths = {n: path for n, name in enumerate(names) if place and (path := on_disk(place / name)).is_file()}
        gone = [n for n in range(len(names)) if n not in paths and (place is None or posed[n])]
        order = [*sorted(paths, key=names.__getitem__), *sorted(gone, key=names.__getitem__)]
        original.task = replace(original.task, frames=range(len(order)))
        original.images = {
            own: (names[n], image_size(paths[n]) if n in paths else (0, 0)) for own, n in enumerate(order)
        }
        if twins := [stem for stem, count in Counter(Path(names[n]).stem for n in order).items() if count > 1]:
            self._selection.notes.append(
                f"{video.name}: CVAT cannot tell images apart that differ only in their extension: {listing(twins)}."
            )
        return dict(enumerate(order))

    def _mapping(self, original: Original, link: CvatLink) -> LabelMapping:
        skeleton, names = self._selection.skeleton, list(link.keypoints)
        points = [str(number) for number in range(len(names))] if link.style == "numbered" else names
        ids = zip(points, link.keypoints.values(), strict=True)
        columns = {point: skeleton.column[id_] for point, id_ in ids if id_ in skeleton.column}
        self._removed |= {
            name for name, id_ in link.keypoints.items() if id_ is not None and id_ not in skeleton.column
        }
        if link.style == "numbered" and len(columns) < len(points) and _WHOLE_SHAPES_NOTE not in self._selection.notes:
            self._selection.notes.append(_WHOLE_SHAPES_NOTE)
        self._lacking |= set(np.delete(skeleton.names, list(columns.values())).tolist())
        tracked = any(shape.track is not None for shapes in original.shapes.values() for shape in shapes)
        return LabelMapping(link.style, link.animal, columns, points, tracked or not original.images)

    def _write(
        self,
        name: str,
        original: Original,
        mappings: list[LabelMapping],
        labels: LabelLookup,
        frames: Sequence[int],
        names: _Names,
    ) -> int:
        path = self._folder / f"{self._selection.stem(name)}.xml"
        return write_cvat(path, original, mappings, labels, frames, names, self._selection.wanted.all_keyframes)


def _always(names: Mapping[int, str]) -> _Names:
    return lambda _: names


def _size(video: Video) -> tuple[int, int] | None:
    return (video.info.width, video.info.height) if video.info.width else None


def _renumbered(reader: _FrameReader, numbers: Mapping[int, int]) -> dict[int, FrameLabels]:
    """The poses of images, under a task's own numbers for them."""
    in_order = sorted(numbers.items(), key=lambda item: item[1])
    return {own: labels for own, frame in in_order if (labels := reader.get(frame))}


def _edited(link: CvatLink, skeleton: Skeleton) -> list[str]:
    """The labels of the shapes that the project has taken over."""
    taken = [name for name, id_ in link.keypoints.items() if id_ in skeleton.column]
    return taken if link.style == "loose" else [link.animal]


def _image_numbers(original: Original, frames: Sequence[int], video: Video, folder: str) -> dict[int, int]:
    """By the task's frame, the number of its image in this folder."""
    positions, numbers = image_positions(video.info.images), {}
    for frame in frames:
        path = original.images[frame][0] if frame in original.images else frame_name(frame + original.task.offset)
        inner, _, name = path.rpartition("/")
        if inner == folder and (number := find_image(positions, name)) is not None:
            numbers[frame] = number
    return numbers
