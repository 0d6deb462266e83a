"""Sending labels back to the CVAT tasks that they came from, and to new tasks where they came from none."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from core.errors import counted, listing
from core.exchange.matching import find_image, image_positions, video_stem
from core.exchange.originals import load_originals
from core.exchange.selection import Selection
from core.formats.annotations import frame_name
from core.formats.cvat_original import Original
from core.formats.cvat_revision import Scheme
from core.formats.cvat_writer import new_task, write_cvat
from core.media.sizes import image_size
from core.pose.corrections import as_shown
from core.pose.geometry import has_position
from core.pose.labels import FrameLabels, Origin, State
from core.pose.predictions import Predictions
from core.project.provenance import CvatLink
from core.project.records import Video

UPLOAD_WARNING = "An upload replaces all of a task's annotations, so work done in CVAT since the import would be lost."


def write_tasks(folder: Path, selection: Selection, predictions: bool, all_keyframes: bool) -> int:
    """Returns the number of points. With `predictions`, those fill the points that have no label."""
    return _Export(folder, selection, predictions, all_keyframes).write()


class _Poses(Mapping[int, FrameLabels]):
    """A video's labels over its predictions, on some frames, under a task's numbers for those."""

    def __init__(
        self, labels: Mapping[int, FrameLabels], predicted: Predictions | None, numbers: dict[int, int]
    ) -> None:
        self._labels, self._predicted = labels, predicted
        found = set(np.nonzero(predicted.found)[0].tolist() if predicted is not None else ())
        self.numbers = {own: n for own, n in numbers.items() if n in labels or n in found}

    def __getitem__(self, frame: int) -> FrameLabels:
        labels = self._labels.get(number := self.numbers[frame], FrameLabels())
        if self._predicted is None or labels.empty:
            return labels
        poses = as_shown(labels, self._predicted.xy[number])[0].poses
        return FrameLabels(
            tuple(
                own.changed(~own.labelled & has_position(own.xy), state=State.VISIBLE, origin=Origin.NONE)
                for own in poses
            )
        )

    def __iter__(self) -> Iterator[int]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)


class _Export:
    def __init__(self, folder: Path, selection: Selection, predictions: bool, all_keyframes: bool) -> None:
        self._folder, self._selection, self._all_keyframes = folder, selection, all_keyframes
        self._predictions: Callable[[Video], Predictions | None] = (
            selection.predictions if predictions else lambda _: None
        )
        linked = [video for video in selection.videos if selection.project.provenance.links(video.id)]
        self._wanted = selection.predicted() if predictions else selection.labelled(also=linked)
        self._covered: dict[str, set[int]] = defaultdict(set)
        """By video id, the frames that belong to a task."""
        self._lacking: set[str] = set()

    def write(self) -> int:
        selection, project, points = self._selection, self._selection.project, 0
        files: dict[str, dict[str, list[tuple[Video, CvatLink]]]] = defaultdict(lambda: defaultdict(list))
        for video in project.videos():  # also those not chosen: a task with several folders must go back whole
            for link in project.provenance.links(video.id):
                files[link.file][link.task].append((video, link))
        wanted = {video.id for video in self._wanted}
        for file, every in files.items():
            tasks = {key: parts for key, parts in every.items() if any(video.id in wanted for video, _ in parts)}
            edited = {name for parts in tasks.values() for _, link in parts for name in _edited(link)}
            originals = load_originals(project, file, edited) if tasks else {}
            points += sum(self._write_task(originals[key], parts) for key, parts in tasks.items())
        points += sum(map(self._write_rest, self._wanted))
        if self._lacking:
            selection.notes.append(
                f"The tasks have no place for {listing(sorted(self._lacking))}, so those are left out."
            )
        selection.notes.append(UPLOAD_WARNING)
        return points

    def _write_task(self, original: Original, parts: Sequence[tuple[Video, CvatLink]]) -> int:
        (first, link), selection = parts[0], self._selection
        selection.report(f"Exporting {first.name}")
        whole_video = first.info.kind == "video"
        frames = original.frames(first.info.frames if whole_video else 0)
        poses: dict[int, FrameLabels] = {}
        places = {(video.id, own.folder): (video, own) for video, own in parts}.values()
        for video, own in places:
            numbers = {n: n for n in frames} if whole_video else _image_numbers(original, frames, video, own.folder)
            self._covered[video.id] |= set(numbers.values())
            poses |= _Poses(selection.labels(video), self._predictions(video), numbers)
        if original.images and whole_video:  # an export lists no deleted frames, and an edited one may list few
            size = first.info.width, first.info.height
            original.images |= {n: (frame_name(n), size) for n in poses if n not in original.images}
        shared = len({own.identity for own in selection.project.provenance.links(first.id)}) > 1
        name = link.name if len(places) > 1 else f"{video_stem(first.name)} {link.name}" if shared else first.name
        schemes = [self._scheme(original, own) for own in {own.animal: own for _, own in parts}.values()]
        return self._write(name, original, schemes, poses, frames)

    def _write_rest(self, video: Video) -> int:
        """What belongs to no task. Of a video, a task leaves frames out on purpose, so those get no predictions."""
        covered, selection = self._covered[video.id], self._selection
        predicted = None if covered and video.info.kind == "video" else self._predictions(video)
        if len(covered) == video.info.frames:
            return 0
        labels = {n: own for n, own in selection.labels(video).items() if own.mark and not own.empty}
        poses = _Poses(labels, predicted, {n: n for n in range(video.info.frames) if n not in covered})
        if not poses:
            return 0
        original, schemes = new_task(selection.skeleton, video.name, video.info)
        if place := selection.project.locate(video):
            there = ((n, name) for n, name in enumerate(video.info.images) if (place / name).is_file())
            original.images |= {n: (name, image_size(place / name)) for n, name in there}
        name = f"{video_stem(video.name)} outside its task" if covered else video.name
        if covered:
            selection.notes.append(
                f"{video.name}: {counted(len(poses), 'frame')} outside its task went to '{name}.xml'."
            )
        return self._write(name, original, schemes, poses, range(video.info.frames))

    def _scheme(self, original: Original, link: CvatLink) -> Scheme:
        skeleton, names = self._selection.skeleton, list(link.keypoints)
        dots = [str(number) for number in range(len(names))] if link.style == "numbered" else names
        columns = {
            dot: skeleton.column[id_] for dot, id_ in zip(dots, link.keypoints.values(), strict=True) if id_ is not None
        }
        self._lacking |= set(np.delete(skeleton.names, list(columns.values())).tolist())
        tracked = any(figure.track is not None for figures in original.figures.values() for figure in figures)
        return Scheme(link.style, link.animal, columns, dots, tracked or not original.images)

    def _write(
        self,
        name: str,
        original: Original,
        schemes: list[Scheme],
        poses: Mapping[int, FrameLabels],
        frames: Sequence[int],
    ) -> int:
        path = self._folder / f"{self._selection.stem(name)}.xml"
        return write_cvat(path, original, schemes, poses, frames, self._all_keyframes)


def _edited(link: CvatLink) -> list[str]:
    """The labels of the shapes that the project has taken over."""
    return [name for name, id_ in link.keypoints.items() if id_ is not None] if link.style == "loose" else [link.animal]


def _image_numbers(original: Original, frames: Sequence[int], video: Video, folder: str) -> dict[int, int]:
    """By the task's frame, the number of its image in this folder."""
    positions, numbers = image_positions(video.info.images), {}
    for frame in frames:
        path = original.images[frame][0] if frame in original.images else frame_name(frame + original.task.offset)
        inner, _, name = path.rpartition("/")
        if inner == folder and (number := find_image(positions, name)) is not None:
            numbers[frame] = number
    return numbers
