"""Making poses of collected shapes, which may be skeletons, single points, or several points in order."""

from collections import defaultdict

import numpy as np

from core.errors import counted, listing
from core.formats.annotations import ANIMAL, Annotations, Style, numbered_keypoints, video_frame
from core.formats.cvat_meta import Meta
from core.formats.shapes import CollectedShapes, ShapeCollector
from core.formats.track_marks import tracks_of
from core.pose.arrays import Ints, Mask
from core.pose.labels import Origin, State
from core.pose.table import MAX_CELLS, MAX_KEYPOINTS, PoseTable

_LISTED_FRAMES = 30


def assemble(meta: Meta, collector: ShapeCollector) -> tuple[tuple[Annotations, ...], list[str]]:
    """The kinds of animal, and notes on what was left out."""
    assembler = _PoseAssembler(meta, collector.finish())
    kinds, notes = tuple(assembler.kinds()), assembler.notes()
    if collector.others:
        shapes = listing([counted(count, f"{tag} shape") for tag, count in collector.others.items()])
        notes.append(f"only keypoints are shown. Left out, but written back in a CVAT export: {shapes}.")
    return kinds, notes


class _PoseAssembler:
    def __init__(self, meta: Meta, found: CollectedShapes) -> None:
        self._meta, self._found = meta, found
        self._mistakes: dict[str, list[str]] = defaultdict(list)

    def kinds(self) -> list[Annotations]:
        found, shapes = self._found, self._found.shapes
        kinds = [
            self._kind(found.names[label], self._points_of(shapes.skeleton & (shapes.label == label)))
            for label in np.unique(shapes.label[shapes.skeleton]).tolist()
        ]
        usual = self._usual_lengths()
        wanted = usual[shapes.label]
        for shape in np.flatnonzero(~shapes.skeleton & (shapes.length != wanted)).tolist():
            self._note_mistake(f"'{found.names[shapes.label[shape]]}' has a wrong number of coordinates", shape)
        sound = ~shapes.skeleton & (shapes.length == wanted)
        for label in np.flatnonzero(usual > 1).tolist():
            points = self._points_of(sound & (shapes.label == label))
            names = numbered_keypoints(found.names[label], usual[label])
            rows, columns = found.points.shape[points], np.arange(len(points)) % len(names)
            kinds.append(self._annotations(found.names[label], names, points, rows, columns, "numbered"))
        if len(single := self._points_of(sound & (wanted == 1))):
            kinds.append(self._loose(single, {kind.animal for kind in kinds}))
        return kinds

    def notes(self) -> list[str]:
        found, notes = self._found, []
        for mistake, shape in found.mistakes:
            self._note_mistake(mistake, shape)
        for mistake, frames in self._mistakes.items():
            where = f"{'frames' if len(frames) > 1 else 'frame'} {listing(frames, _LISTED_FRAMES)}"
            notes.append(f"{mistake}, so it was left out on {where}.")
        if frozen := found.frozen_shapes():
            notes.append(
                f"tracks stand still on {counted(frozen, 'frame')} after their last keyframe. "
                "If the animal had left by then, they were never closed in CVAT."
            )
        if found.automatic:
            notes.append(
                f"CVAT marks {counted(found.automatic, 'shape')} as a model's unedited work. "
                "If nobody checked them, import the file as predictions."
            )
        return notes

    def _points_of(self, shapes: Mask) -> Ints:
        return np.flatnonzero(shapes[self._found.points.shape])

    def _note_mistake(self, text: str, shape: int) -> None:
        frame, task = int(self._found.shapes.frame[shape]), self._found.tasks[self._found.shapes.task[shape]]
        image = self._found.images[task].get(frame, "")
        place = image if image and video_frame(image) is None else f"task {task}" if len(self._meta.tasks) > 1 else ""
        self._mistakes[text].append(f"{frame} ({place})" if place else str(frame))

    def _usual_lengths(self) -> Ints:
        """By label, the number of coordinates that its stand-alone shapes should have; 0 if it has none."""
        shapes = self._found.shapes
        alone = ~shapes.skeleton
        pairs, counts = np.unique(shapes.label[alone].astype(np.int64) << 32 | shapes.length[alone], return_counts=True)
        usual = np.zeros(len(self._found.names), int)
        for pair in pairs[np.lexsort((-pairs, counts))].tolist():  # the commonest comes last, and stays
            usual[pair >> 32] = pair & 0xFFFFFFFF
        if 2 * (usual == 1).sum() > (usual > 0).sum():
            usual[usual == 2] = 1  # one label per keypoint: a rare label with two coordinates is a double click
        return usual

    def _kind(self, animal: str, points: Ints) -> Annotations:
        names, columns = self._columns(self._meta.keypoints.get(animal, []), points)
        return self._annotations(animal, names, points, self._found.points.shape[points], columns, "skeleton")

    def _loose(self, points: Ints, taken: set[str]) -> Annotations:
        """A frame's single points are one animal. Groups tell several apart only where a label repeats,
        since some teams group by limb."""
        shapes, shape = self._found.shapes, self._found.points.shape[points]
        names, columns = self._columns([name for name in self._meta.keypoints.get("", []) if name not in taken], points)
        place = np.unique(shapes.task[shape].astype(np.int64) << 32 | shapes.frame[shape], return_inverse=True)[1]
        uses = np.sort(place * len(names) + columns)
        repeats = np.isin(place, uses[1:][np.diff(uses) == 0] // len(names))
        rows = place << 32 | np.where(repeats, shapes.group[shape], 0)
        return self._annotations("", names, points, rows, columns, "loose")

    def _columns(self, declared: list[str], points: Ints) -> tuple[tuple[str, ...], Ints]:
        every, ids = self._found.names, self._found.points.name[points]
        names = dict.fromkeys([*declared, *(every[id_] for id_ in np.unique(ids).tolist())])
        column = {name: number for number, name in enumerate(names)}
        return tuple(names), np.array([column.get(name, -1) for name in every], np.int32)[ids]

    def _annotations(
        self, label: str, names: tuple[str, ...], points: Ints, animals: Ints, columns: Ints, style: Style
    ) -> Annotations:
        """Each of `points` goes to the keypoint in `columns`, of the animal that its key in `animals` stands for."""
        found, unplaced = self._found, State.UNLABELLED if style == "loose" else State.ABSENT
        _, first, rows = np.unique(animals, return_index=True, return_inverse=True)
        if len(names) > MAX_KEYPOINTS or len(first) * len(names) > MAX_CELLS:
            raise ValueError(
                f"it has {len(names)} keypoints on {len(first):,} animals, and the limits are {MAX_KEYPOINTS} "
                f"keypoints and {MAX_CELLS:,} points"
            )
        size, shapes = (len(first), len(names)), found.points.shape[points[first]]
        xy, state = np.full((*size, 2), np.nan, np.float32), np.full(size, unplaced, np.uint8)
        origin = np.full(size, Origin.IMPORTED if unplaced == State.ABSENT else Origin.NONE, np.uint8)
        at = rows, columns
        xy[at], state[at], origin[at] = found.points.xy[points], found.points.state[points], found.points.origin[points]
        cells = np.sort(rows * len(names) + columns)
        for cell in np.unique(cells[1:][np.diff(cells) == 0]).tolist():
            row, column = divmod(cell, len(names))
            xy[row, column], state[row, column], origin[row, column] = np.nan, State.UNLABELLED, Origin.NONE
            self._note_mistake(f"'{names[column]}' is placed more than once", shapes[row])
        clips, tasks, marks = [], found.shapes.task[shapes], found.shapes.track[shapes]
        if style == "loose":  # each point has a track of its own, and only their group stands for the animal
            groups = found.shapes.group[shapes]
            mixed = np.bincount(rows, found.shapes.group[found.points.shape[points]] != groups[rows]) > 0
            grouped = np.array([name not in ("", "0") for name in found.names])[groups]
            marks = np.where((marks >= 0) & grouped & ~mixed, groups, -1)
        order = np.argsort(tasks, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(tasks[order])) + 1) if len(order) else ():
            frames, scores = found.shapes.frame[shapes[own]], found.shapes.score[shapes[own], None]
            track, called = tracks_of(frames, marks[own], found.shapes.animal[shapes[own]], found.names)
            poses = PoseTable.of(
                frames, xy[own], state=state[own], origin=origin[own], confidence=scores, track=track, names=called
            )
            if len(poses):
                key = found.tasks[tasks[own[0]]]
                clips.append(self._meta.task(key).clip(poses, found.images[key], found.sizes[key], key))
        edges = tuple(edge for edge in self._meta.edges.get(label, []) if set(edge) <= set(names))
        return Annotations(label or ANIMAL, names, edges, tuple(clips), style=style)
