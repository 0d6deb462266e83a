"""COCO Keypoints, as CVAT and others write it. Its coordinates are ours."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from core.errors import counted, listing
from core.formats import cvat_text
from core.formats.annotations import (
    ABSENT,
    ANIMAL,
    OCCLUDED,
    VISIBLE,
    LabelFile,
    NoKeypointsError,
    ReadOptions,
    numbered_keypoints,
)
from core.formats.cvat import read_cvat
from core.formats.cvat_meta import Task
from core.formats.documents import read_json

_CVATS_OWN = ("occluded", "outside", "keyframe", "track_id", "rotation")


class _Category(msgspec.Struct):
    id: int | str
    name: str | None = None
    keypoints: list[str | int] | None = None
    skeleton: list[tuple[int, int] | None] | None = None


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    keypoints: list[float | None] | None = None
    attributes: dict[str, Any] | None = None
    score: float | None = None


class _Document(msgspec.Struct):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Annotation]


def read_coco(path: Path, options: ReadOptions) -> LabelFile:
    document = read_json(path, _Document)
    posed = [annotation for annotation in document.annotations if annotation.keypoints]
    if not posed:
        raise NoKeypointsError(
            f"{path}: this COCO export holds no keypoints: CVAT puts only skeletons in it, not single points. "
            'Export the task as "CVAT for video 1.1" or "CVAT for images 1.1" instead.'
        )
    categories, images = _by_id(document.categories, "categories"), _by_id(document.images, "images")
    animals = {id_: (category.name or "").strip() or ANIMAL for id_, category in categories.items()}
    names = {id_: [str(name).strip() for name in category.keypoints or ()] for id_, category in categories.items()}
    on_image, faults = defaultdict(list), Counter[str]()
    for annotation in posed:
        category, image, values = _id(annotation.category_id), _id(annotation.image_id), annotation.keypoints or []
        if category not in categories:
            faults[f"category {category}, which the file does not list"] += 1
        elif image not in images:
            faults[f"image {image}, which the file does not list"] += 1
        else:
            names[category] = names[category] or [*numbered_keypoints(animals[category], len(values) // 3)]
            if len(values) == 3 * len(names[category]):
                on_image[image].append(annotation)
            else:
                faults[f"{len(values)} numbers for the {len(names[category])} keypoints of its category"] += 1
    left_out = listing([f"{counted(n, 'annotation')} {'has' if n == 1 else 'have'} {why}" for why, n in faults.items()])
    if not on_image:
        raise ValueError(left_out)

    def pieces() -> Iterator[str]:
        frames = cvat_text.image_ids([image.file_name for image in document.images])
        for frame, (id_, image) in zip(frames, images.items(), strict=True):
            shapes = (
                skeleton_xml(animals[c], names[c], _triples(a), a.attributes or {}, score=a.score)
                for a in on_image.get(id_, ())
                for c in [_id(a.category_id)]
            )
            size = round(image.width or 0), round(image.height or 0)
            yield cvat_text.image(frame, image.file_name.strip(), size, "".join(shapes))

    labels = (
        cvat_text.skeleton_label(animals[id_], names[id_], edges(names[id_], [*filter(None, own.skeleton or ())]))
        for id_, own in categories.items()
    )
    options.scratch.mkdir(parents=True)
    xml = options.scratch / "annotations.xml"
    cvat_text.write_document(xml, subset_task(path, "person_keypoints_"), "".join(labels), pieces())
    model = path.stem if all(annotation.score is not None for annotation in posed) else ""
    file = read_cvat(xml)
    notes = [f"left out: {left_out}."] if faults else []
    return replace(file, kinds=tuple(replace(kind, model=model) for kind in file.kinds), notes=(*notes, *file.notes))


def _id(value: int | str) -> str:
    """Tools disagree on whether an id is a number or a text, even within one file."""
    return str(value).strip()


def _by_id[T: (_Category, _Image)](items: list[T], noun: str) -> dict[str, T]:
    found: dict[str, T] = {}
    for item in items:
        if found.setdefault(_id(item.id), item) is not item:
            raise ValueError(f"two {noun} have the id {item.id}")
    return found


def _triples(annotation: _Annotation) -> list[float]:
    """A point without a position is absent, and one without a visibility is visible."""
    values, triples = annotation.keypoints or [], list[float]()
    for x, y, visibility in zip(values[::3], values[1::3], values[2::3], strict=True):
        triples += (0, 0, ABSENT) if x is None or y is None else (x, y, VISIBLE if visibility is None else visibility)
    return triples


def subset_task(path: Path, prefix: str = "") -> Task:
    """A data set has a file for each subset, usually in its folder `annotations`."""
    subset, home = path.stem.removeprefix(prefix), path.parents[path.parent.name.casefold() == "annotations"]
    return Task(home.name if subset == "default" else f"{home.name} {subset}", subset=subset)


def edges(names: list[str], pairs: list[tuple[int, int]]) -> list[tuple[str, str]]:
    """Pairs count from 1, or from 0. With a number past the end they are ids that the file does not explain."""
    ends = [end for pair in pairs for end in pair]
    first = 0 if 0 in ends else 1
    known = all(first <= end < len(names) + first for end in ends)
    return [(names[a - first], names[b - first]) for a, b in pairs] if known else []


def custom_attributes(attributes: dict[str, Any]) -> str:
    return cvat_text.attributes({name: value for name, value in attributes.items() if name not in _CVATS_OWN})


def is_keyframe(attributes: dict[str, Any]) -> bool:
    """A shape that is drawn by hand also has keyframe=false, but no track."""
    return "track_id" not in attributes or attributes.get("keyframe") is not False


def skeleton_xml(
    label: str,
    names: list[str],
    triples: list[float],
    attributes: dict[str, Any],
    each: list[dict[str, Any]] | None = None,
    score: float | None = None,
    group: int | None = None,
) -> str:
    """From x, y, v for each name. `each` are the points' own attributes."""
    keyframe, children = is_keyframe(attributes), []
    for number, (name, x, y, v) in enumerate(zip(names, triples[::3], triples[1::3], triples[2::3], strict=True)):
        key, inner = keyframe, ""
        if each and (own := each[number]):
            key, inner = is_keyframe(attributes | own), custom_attributes(own)
        children.append(cvat_text.child_point(name, x, y, v <= ABSENT, v == OCCLUDED, key, inner))
    properties = {"label": label, "score": score, "group_id": group or None}
    return cvat_text.element("skeleton", properties, "".join(children) + custom_attributes(attributes))
