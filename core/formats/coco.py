"""COCO Keypoints, as CVAT and others write it. Its coordinates are ours."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from core.errors import counted
from core.formats import cvat_text
from core.formats.annotations import LabelFile, NoKeypointsError, numbered_keypoints
from core.formats.cvat import read_cvat
from core.formats.cvat_meta import Task

ABSENT, OCCLUDED, VISIBLE = 0, 1, 2
"""The values of `v`, here and in the YOLO and Datumaro formats."""
_CVATS_OWN = ("occluded", "outside", "keyframe", "track_id", "rotation")


class _Category(msgspec.Struct):
    id: int | str
    name: str
    keypoints: list[str] = []
    skeleton: list[tuple[int, int]] = []


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int = 0
    height: int = 0


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    keypoints: list[float] = []
    attributes: dict[str, Any] = {}
    score: float | None = None


class _Document(msgspec.Struct):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Annotation]


def read_coco(path: Path, text: str, xml: Path) -> LabelFile:
    """`xml` is where its CVAT form is to be written."""
    document = msgspec.json.decode(text, type=_Document, strict=False)
    posed = [annotation for annotation in document.annotations if annotation.keypoints]
    if not posed:
        raise NoKeypointsError(
            f"{path}: this COCO export holds no keypoints: CVAT puts only skeletons in it, not single points. "
            'Export the task as "CVAT for video 1.1" or "CVAT for images 1.1" instead.'
        )
    categories = {category.id: category for category in document.categories}
    on_image, odd = defaultdict(list), 0
    for annotation in posed:
        category = categories[annotation.category_id]
        category.keypoints = category.keypoints or [*numbered_keypoints(category.name, len(annotation.keypoints) // 3)]
        if len(annotation.keypoints) == 3 * len(category.keypoints):
            on_image[annotation.image_id].append(annotation)
        else:
            odd += 1
    if unknown := on_image.keys() - {image.id for image in document.images}:
        raise ValueError(f"an annotation is for image {unknown.pop()}, which the file does not list")
    if len({image.id for image in document.images}) < len(document.images):
        raise ValueError("two images have the same id")

    def images() -> Iterator[str]:
        frames = cvat_text.image_ids([image.file_name for image in document.images])
        for frame, image in zip(frames, document.images, strict=True):
            shapes = (
                skeleton_xml(c.name, c.keypoints, a.keypoints, a.attributes, score=a.score)
                for a in on_image.get(image.id, ())
                for c in [categories[a.category_id]]
            )
            yield cvat_text.image(frame, image.file_name, (image.width, image.height), "".join(shapes))

    labels = (
        cvat_text.skeleton_label(c.name, c.keypoints, edges(c.keypoints, c.skeleton)) for c in categories.values()
    )
    cvat_text.write_document(xml, subset_task(path, "person_keypoints_"), "".join(labels), images())
    scored = all(annotation.score is not None for annotation in posed)
    on_image.clear()
    del document.annotations[:], posed
    file = read_cvat(xml)
    notes = [f"left out {counted(odd, 'annotation')} with another number of points than its category has."] * bool(odd)
    kinds = tuple(replace(kind, model=path.stem * scored) for kind in file.kinds)
    return replace(file, format="COCO Keypoints", kinds=kinds, notes=(*notes, *file.notes))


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
