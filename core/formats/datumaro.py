"""Reading Datumaro 1.0, as CVAT exports it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from core.errors import counted, listing
from core.formats import cvat_text, datasets
from core.formats.annotations import ABSENT, OCCLUDED, VISIBLE, Annotations, LabelFile, ReadOptions, image_frames
from core.formats.assembly import assemble
from core.formats.cvat_meta import Meta
from core.formats.documents import read_json
from core.formats.shapes import ShapeCollector
from core.pose.labels import Origin, State

_TAGS = {"points": "points", "polygon": "polygon", "polyline": "polyline", "bbox": "box", "label": "tag"}


class _Label(msgspec.Struct):
    name: str
    parent: str = ""


class _Labels(msgspec.Struct):
    labels: list[_Label]


class _Skeleton(msgspec.Struct):
    label_id: int
    labels: list[str] = []
    joints: list[tuple[int, int]] = []


class _Skeletons(msgspec.Struct):
    items: list[_Skeleton] = []


class _Categories(msgspec.Struct):
    label: _Labels
    points: _Skeletons = msgspec.field(default_factory=_Skeletons)


class _Annotation(msgspec.Struct):
    type: str
    label_id: int | None = None
    attributes: dict[str, Any] = {}
    group: int = 0
    points: list[float] = []
    visibility: list[int] = []
    points_attributes: list[dict[str, Any]] = []
    bbox: tuple[float, float, float, float] = (0, 0, 0, 0)


class _Image(msgspec.Struct):
    path: str = ""
    size: tuple[int, int] = (0, 0)
    """Height first."""


class _Item(msgspec.Struct):
    id: str | int
    annotations: list[_Annotation] = []
    image: _Image = msgspec.field(default_factory=_Image)


class _DatumaroFile(msgspec.Struct):
    categories: _Categories
    items: list[_Item]


def read_datumaro(path: Path, options: ReadOptions) -> LabelFile:
    data = _DatumaroDataset(path, read_json(path, _DatumaroFile))
    kinds, notes = data.read()
    return LabelFile(kinds, tuple(notes), lambda: data.write_cvat(options.scratch / "annotations.xml"))


class _DatumaroDataset:
    def __init__(self, path: Path, file: _DatumaroFile) -> None:
        self._task, self._labels = datasets.subset_task(path), file.categories.label.labels
        self._names = [cvat_text.label_name(label.name) for label in self._labels]
        skeletons = {self._names[own.label_id]: own for own in file.categories.points.items if own.labels}
        self._keypoints = {label: [*map(cvat_text.label_name, own.labels)] for label, own in skeletons.items()}
        self._edges = {label: datasets.edges(self._keypoints[label], own.joints) for label, own in skeletons.items()}
        names = [f"{item.id}{PurePosixPath(item.image.path).suffix}".replace("\\", "/") for item in file.items]
        self._images = list(zip(image_frames(names), names, file.items, strict=True))

    def read(self) -> tuple[tuple[Annotations, ...], list[str]]:
        """The kinds of animal, and notes on what was left out."""
        collector, lost = ShapeCollector(), Counter[str]()
        for frame, name, item in self._images:
            collector.begin_image("", frame, name, item.image.size[::-1])
            lost.update(shape.type for shape in item.annotations if not _has_cvat_form(shape))
            for label, shape in self._shapes(item):
                if shape.type != "skeleton" and len(shape.points) % 2:
                    raise ValueError(f"a shape '{label}' on {name} has an x without a y")
                if shape.type not in ("skeleton", "points"):
                    collector.others[_TAGS[shape.type]] += 1
                elif triples := self._triples(label, shape):
                    self._add_skeleton(collector, label, shape, triples)
                    collector.end_shape(frame, label, str(shape.group or ""), True, shape.attributes)
                elif not shape.attributes.get("outside"):
                    state = State.OCCLUDED if shape.attributes.get("occluded") else State.VISIBLE
                    for xy in zip(shape.points[::2], shape.points[1::2], strict=True):
                        collector.add_point(label, state, _origin(shape.attributes), xy)
                    collector.end_shape(frame, label, str(shape.group or ""), False, shape.attributes)
        kinds, notes = assemble(Meta({"": self._task}, self._keypoints, self._edges), collector)
        if shapes := listing([counted(count, f"{kind} shape") for kind, count in lost.items()]):
            notes.append(f"left out, and not written back in a CVAT export: {shapes}.")
        return kinds, notes

    def write_cvat(self, path: Path) -> Path:
        def shapes(item: _Item) -> Iterator[str]:
            for label, own in self._shapes(item):
                if triples := self._triples(label, own):
                    names = self._keypoints[label]
                    yield datasets.skeleton_xml(label, names, triples, own.attributes, own.points_attributes, own.group)
                else:
                    yield _plain_shape(label, own)

        labels = (
            cvat_text.skeleton_label(name, self._keypoints[name], self._edges[name])
            if name in self._keypoints
            else cvat_text.plain_label(name)
            for name, label in zip(self._names, self._labels, strict=True)
            if not label.parent
        )
        images = (
            cvat_text.image(n, name, item.image.size[::-1], "".join(shapes(item))) for n, name, item in self._images
        )
        cvat_text.write_document(path, self._task, "".join(labels), images)
        return path

    def _shapes(self, item: _Item) -> Iterator[tuple[str, _Annotation]]:
        return ((self._names[shape.label_id or 0], shape) for shape in item.annotations if _has_cvat_form(shape))

    def _triples(self, label: str, shape: _Annotation) -> list[float]:
        """A skeleton's x, y and visibility of each point; empty for any other shape."""
        if shape.type == "skeleton":
            triples = shape.points
        elif shape.type == "points" and label in self._keypoints:  # Datumaro's own form of a skeleton
            seen = shape.visibility or [VISIBLE] * (len(shape.points) // 2)
            triples = [n for point in zip(shape.points[::2], shape.points[1::2], seen, strict=True) for n in point]
        else:
            return []
        if not triples or len(triples) != 3 * len(self._keypoints.get(label, ())):
            raise ValueError(f"a skeleton '{label}' has another number of points than its label")
        return triples

    def _add_skeleton(self, collector: ShapeCollector, label: str, shape: _Annotation, triples: list[float]) -> None:
        for number, name in enumerate(self._keypoints[label]):
            x, y, visibility = triples[3 * number : 3 * number + 3]
            attributes = shape.attributes | (shape.points_attributes[number] if shape.points_attributes else {})
            if visibility <= ABSENT:
                collector.add_point(name, State.ABSENT, Origin.IMPORTED)
            else:
                state = State.OCCLUDED if visibility == OCCLUDED else State.VISIBLE
                collector.add_point(name, state, _origin(attributes), (x, y))


def _has_cvat_form(shape: _Annotation) -> bool:
    return shape.label_id is not None and (shape.type in _TAGS or shape.type == "skeleton")


def _origin(attributes: dict[str, Any]) -> Origin:
    return Origin.IMPORTED if datasets.is_keyframe(attributes) else Origin.INTERPOLATED


def _plain_shape(label: str, found: _Annotation) -> str:
    attributes = found.attributes
    properties: dict[str, object] = {"label": label, "group_id": found.group or None}
    if found.type != "label":
        properties |= {"occluded": bool(attributes.get("occluded")), "rotation": attributes.get("rotation") or None}
    if found.type == "bbox":
        x, y, width, height = found.bbox
        properties |= {"xtl": x, "ytl": y, "xbr": x + width, "ybr": y + height}
    elif found.type != "label":
        properties["points"] = cvat_text.coordinates(found.points)
    if found.type == "points":
        properties |= {"outside": bool(attributes.get("outside")), "keyframe": datasets.is_keyframe(attributes)}
    return cvat_text.element(_TAGS[found.type], properties, datasets.custom_attributes(attributes))
