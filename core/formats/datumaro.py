"""Reading Datumaro 1.0, as CVAT exports it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from core.errors import counted, listing
from core.formats import coco, cvat_text
from core.formats.annotations import VISIBLE, LabelFile, ReadOptions
from core.formats.cvat import read_cvat
from core.formats.documents import read_json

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


class _Document(msgspec.Struct):
    categories: _Categories
    items: list[_Item]


def read_datumaro(path: Path, options: ReadOptions) -> LabelFile:
    document = read_json(path, _Document)
    labels, lost = document.categories.label.labels, Counter[str]()
    skeletons = {skeleton.label_id: skeleton for skeleton in document.categories.points.items if skeleton.labels}

    def shape(found: _Annotation) -> str:
        if found.label_id is None or found.type not in (*_TAGS, "skeleton"):
            lost[found.type] += 1
            return ""
        label, points, attributes = labels[found.label_id].name, found.points, found.attributes
        if found.type == "points" and found.label_id in skeletons:  # Datumaro's own form of a skeleton
            seen = found.visibility or [VISIBLE] * (len(points) // 2)
            points = [value for point in zip(points[::2], points[1::2], seen, strict=True) for value in point]
        elif found.type != "skeleton":
            return _plain_shape(label, found)
        names = skeletons[found.label_id].labels
        return coco.skeleton_xml(label, names, points, attributes, found.points_attributes, group=found.group)

    def images() -> Iterator[str]:
        names = [f"{item.id}{PurePosixPath(item.image.path).suffix}" for item in document.items]
        for frame, name, item in zip(cvat_text.image_ids(names), names, document.items, strict=True):
            yield cvat_text.image(frame, name, item.image.size[::-1], "".join(map(shape, item.annotations)))

    definitions = (
        cvat_text.skeleton_label(label.name, own.labels, coco.edges(own.labels, own.joints))
        if (own := skeletons.get(number))
        else cvat_text.plain_label(label.name)
        for number, label in enumerate(labels)
        if not label.parent
    )
    options.scratch.mkdir(parents=True)
    cvat_text.write_document(
        xml := options.scratch / "annotations.xml", coco.subset_task(path), "".join(definitions), images()
    )
    document.items.clear()
    file, shapes = read_cvat(xml), listing([counted(count, f"{kind} shape") for kind, count in lost.items()])
    notes = [f"left out, and not written back in a CVAT export: {shapes}."] if lost else []
    return replace(file, notes=(*file.notes, *notes))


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
        properties |= {"outside": bool(attributes.get("outside")), "keyframe": coco.is_keyframe(attributes)}
    return cvat_text.element(_TAGS[found.type], properties, coco.custom_attributes(attributes))
