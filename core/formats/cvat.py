"""Reading CVAT XML 1.1, both "for images" and "for video"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import isfinite, nan
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from core.errors import TleapError, counted, listing
from core.formats.annotations import Annotations, Clip, LabelFile
from core.formats.cvat_meta import Meta, Task, read_meta
from core.pose.labels import Origin, Pose, State

MAX_DEPTH = 32
MAX_KEYPOINTS = 500
MAX_FRAME = 50_000_000
_LOOSE = ""
"""The kind of animal that stand-alone points make up."""
_VIDEO_FRAME = re.compile(r"frame_(\d{6,})(\.png)?", re.IGNORECASE)


class NotCvatError(TleapError):
    """Well-formed XML of some other kind."""


class _Point(NamedTuple):
    name: str
    x: float
    y: float
    state: int
    origin: int


class _Place(NamedTuple):
    task: str
    frame: int


class _Shape(NamedTuple):
    """A stand-alone <points>."""

    group: str
    label: str
    points: list[_Point]


def read_cvat(path: Path, shown_as: str) -> LabelFile:
    """Messages call the file `shown_as`, which differs from its path inside a zip."""
    export = _Export()
    try:
        for element in _top_level_elements(path, shown_as):
            export.add(element)
        return export.finish()
    except ParseError as error:
        raise TleapError(f"{shown_as}: the XML is broken: {error}.") from error
    except DefusedXmlException as error:
        raise TleapError(f"{shown_as}: the XML defines entities, which CVAT exports never do.") from error
    except KeyError as error:
        raise TleapError(f"{shown_as}: a shape lacks its {error} attribute.") from error
    except (ValueError, LookupError) as error:
        raise TleapError(f"{shown_as}: not valid CVAT XML: {error}.") from error


def _top_level_elements(path: Path, shown_as: str) -> Iterator[Element]:
    depth = 0
    with path.open("rb") as file:
        for event, element in iterparse(file, ("start", "end")):
            if depth == 0 and element.tag != "annotations":
                raise NotCvatError(f"{shown_as}: not a CVAT export: it begins with <{element.tag}>.")
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise ValueError(f"elements nest more than {MAX_DEPTH} deep")
            if event == "end" and depth == 1:
                yield element
                element.clear()


class _Export:
    """Gathers the shapes of one file."""

    def __init__(self) -> None:
        self._meta = Meta()
        self._animals: dict[str, dict[_Place, list[list[_Point]]]] = defaultdict(lambda: defaultdict(list))
        self._shapes: dict[_Place, list[_Shape]] = defaultdict(list)
        self._images: dict[str, dict[int, tuple[str, tuple[int, int]]]] = defaultdict(dict)
        self._other_shapes: Counter[str] = Counter()
        self._slips: dict[str, list[int]] = defaultdict(list)

    def add(self, element: Element) -> None:
        task = element.get("task_id", "") if "" not in self._meta.tasks else ""
        if element.tag == "meta":
            self._meta = read_meta(element)
        elif element.tag == "image":
            self._add_image(task, element)
        elif element.tag == "track":
            self._add_track(task, element)

    def _add_image(self, task: str, image: Element) -> None:
        place = self._place(task, image.attrib["id"])
        size = int(image.get("width") or 0), int(image.get("height") or 0)
        if place.frame in self._images[task]:
            raise ValueError(f"two images have the id {image.attrib['id']}")
        self._images[task][place.frame] = image.attrib["name"].replace("\\", "/"), size
        for shape in image:
            self._add_shape(place, shape, shape)

    def _add_track(self, task: str, track: Element) -> None:
        # CVAT 2.2 and 2.3 write a skeleton's keypoints as tracks within its track.
        nested: dict[_Place, list[_Point]] = defaultdict(list)
        for child in track:
            if child.tag == "track":
                for shape in child.iterfind("points"):
                    nested[self._place(task, shape.attrib["frame"])] += _points(_label(child), shape)
            elif child.tag != "attribute":
                self._add_shape(self._place(task, child.attrib["frame"]), child, track)
        for place, points in nested.items():
            self._animals[_label(track)][place].append(points)

    def _add_shape(self, place: _Place, shape: Element, owner: Element) -> None:
        if shape.tag == "skeleton":
            points = [point for child in shape.iterfind("points") for point in _points(_label(child), child)]
            if not _flag(shape, "outside"):
                self._animals[_label(owner)][place].append(points)
        elif _flag(shape, "outside"):
            return  # the copy that closes a track
        elif shape.tag == "points":
            label = _label(owner)
            self._shapes[place].append(_Shape(owner.get("group_id", ""), label, _points(label, shape)))
        else:
            self._other_shapes[shape.tag] += 1

    def _place(self, task: str, number: str) -> _Place:
        frame = int(number) - self._meta.tasks.get(task, Task()).offset
        if not 0 <= frame <= MAX_FRAME:
            raise ValueError(f"frame {number} is outside its task")
        return _Place(task, frame)

    def finish(self) -> LabelFile:
        self._gather_loose_points()
        kinds = [self._annotations(kind) for kind in self._animals]
        notes = [
            f"{slip}, so it was left out on {'frames' if len(frames) > 1 else 'frame'} {listing(frames)}."
            for slip, frames in self._slips.items()
        ]
        if self._other_shapes:
            shapes = [counted(count, f"{tag} shape") for tag, count in self._other_shapes.items()]
            notes.append(f"Only keypoints are imported. Left out: {listing(shapes)}.")
        return LabelFile(tuple(kind for kind in kinds if kind.points), tuple(notes))

    def _gather_loose_points(self) -> None:
        """Make animals of stand-alone points: of a frame's single points, or of one multi-point shape."""
        lengths: dict[str, Counter[int]] = defaultdict(Counter)
        for shapes in self._shapes.values():
            for shape in shapes:
                lengths[shape.label][len(shape.points)] += 1
        usual = {label: max(counts, key=lambda n: (counts[n], -n)) for label, counts in lengths.items()}
        if sum(length == 1 for length in usual.values()) > len(usual) / 2:
            # One label per keypoint: a rare label with two coordinates is a double click, not an animal.
            usual = {label: 1 if length <= 2 else length for label, length in usual.items()}
        for place, shapes in self._shapes.items():
            groups: dict[str, list[_Point]] = defaultdict(list)
            for group, label, points in shapes:
                if len(points) != usual[label]:
                    self._slips[f"'{label}' has a wrong number of coordinates"].append(place.frame)
                elif len(points) > 1:
                    numbered = [point._replace(name=f"{label}[{n}]") for n, point in enumerate(points)]
                    self._animals[label][place].append(numbered)
                else:
                    groups[group] += points
            every = [point for points in groups.values() for point in points]
            # Groups tell animals apart only where a label repeats: some teams group by limb.
            one_animal = len({point.name for point in every}) == len(every)
            self._animals[_LOOSE][place] += [every] if one_animal else groups.values()

    def _annotations(self, kind: str) -> Annotations:
        animals = self._animals[kind]
        used = (point.name for poses in animals.values() for points in poses for point in points)
        declared = [name for name in self._meta.keypoints.get(kind, []) if kind or name not in self._animals]
        columns = {name: column for column, name in enumerate(dict.fromkeys([*declared, *used]))}
        if len(columns) > MAX_KEYPOINTS:
            raise ValueError(f"it has {len(columns)} keypoints, and the limit is {MAX_KEYPOINTS}")
        tasks: dict[str, dict[int, tuple[Pose, ...]]] = defaultdict(dict)
        for place in sorted(animals):
            poses = (self._pose(points, columns, place, kind) for points in animals[place])
            if live := tuple(pose for pose in poses if pose.positioned.any()):
                tasks[place.task][place.frame] = live
        edges = tuple(edge for edge in self._meta.edges.get(kind, []) if set(edge) <= columns.keys())
        clips = tuple(self._clip(task, frames) for task, frames in tasks.items())
        return Annotations(kind or "animal", tuple(columns), edges, clips)

    def _pose(self, points: list[_Point], columns: dict[str, int], place: _Place, kind: str) -> Pose:
        unplaced = (State.UNLABELLED, Origin.NONE) if kind == _LOOSE else (State.ABSENT, Origin.IMPORTED)
        rows: list[tuple[float, ...]] = [(nan, nan, *unplaced)] * len(columns)
        uses = Counter(point.name for point in points)
        for point in points:
            rows[columns[point.name]] = point[1:]
        for name in (name for name, count in uses.items() if count > 1):
            rows[columns[name]] = nan, nan, State.UNLABELLED, Origin.NONE
            self._slips[f"'{name}' is placed more than once"].append(place.frame)
        table = np.array(rows, np.float32).reshape(-1, 4)
        return Pose(table[:, :2], table[:, 2].astype(np.uint8), table[:, 3].astype(np.uint8))

    def _clip(self, task_id: str, frames: dict[int, tuple[Pose, ...]]) -> Clip:
        task, images = self._meta.tasks.get(task_id, Task()), self._images[task_id]
        names = {frame: name for frame, (name, _) in images.items()}
        sizes = {frame: size for frame, (_, size) in images.items() if all(size)}
        numbered = all(
            (match := _VIDEO_FRAME.fullmatch(name)) and int(match[1]) == frame + task.offset
            for frame, name in names.items()
        )
        from_video = numbered if task.from_video is None else task.from_video or not names
        return Clip(
            name=task.name,
            frames=frames,
            source=task.source,
            from_video=from_video,
            size=task.size or (next(iter(sizes.values()), None) if from_video else None),
            images=names or {frame: f"frame_{frame + task.offset:06d}" for frame in frames},
            image_sizes=sizes,
            subset=task.subset,
        )


def _points(name: str, shape: Element) -> list[_Point]:
    if _flag(shape, "outside"):  # its coordinates are leftovers
        return [_Point(name, nan, nan, State.ABSENT, Origin.IMPORTED)]
    state = State.OCCLUDED if _flag(shape, "occluded") else State.VISIBLE
    origin = Origin.IMPORTED if _flag(shape, "keyframe", "1") else Origin.INTERPOLATED
    pairs = shape.attrib["points"].strip("; ").split(";")
    return [_Point(name, *_coordinates(name, pair), state, origin) for pair in pairs]


def _coordinates(name: str, pair: str) -> tuple[float, float]:
    try:
        x, y = map(float, pair.split(","))
    except ValueError:
        x = y = nan
    if not (isfinite(x + y) and abs(x) + abs(y) < 1e7):
        raise ValueError(f"'{name}' has the position '{pair[:40]}', which is not x,y in pixels")
    return x, y


def _flag(shape: Element, name: str, default: str = "0") -> bool:
    return shape.get(name, default).strip().casefold() in ("1", "true")


def _label(element: Element) -> str:
    return element.attrib["label"].strip()
