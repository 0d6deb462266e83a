"""What COCO and Datumaro files have in common, and their skeletons as XML for the way back to CVAT."""

from pathlib import Path
from typing import Any

from core.formats import cvat_text
from core.formats.annotations import ABSENT, OCCLUDED
from core.formats.cvat_meta import Task

_BUILT_IN_ATTRIBUTES = ("occluded", "outside", "keyframe", "track_id", "rotation")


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
    return cvat_text.attributes({name: value for name, value in attributes.items() if name not in _BUILT_IN_ATTRIBUTES})


def is_keyframe(attributes: dict[str, Any]) -> bool:
    """A shape that is drawn by hand also has keyframe=false, but no track."""
    return "track_id" not in attributes or attributes.get("keyframe") is not False


def skeleton_xml(
    label: str,
    names: list[str],
    triples: list[float],
    attributes: dict[str, Any],
    point_attributes: list[dict[str, Any]] | None = None,
    group: int | None = None,
) -> str:
    """From x, y, v for each name. `point_attributes` are the points' own attributes."""
    keyframe, children = is_keyframe(attributes), []
    for number, (name, x, y, v) in enumerate(zip(names, triples[::3], triples[1::3], triples[2::3], strict=True)):
        key, inner = keyframe, ""
        if point_attributes and (own := point_attributes[number]):
            key, inner = is_keyframe(attributes | own), custom_attributes(own)
        children.append(cvat_text.child_point(name, x, y, v <= ABSENT, v == OCCLUDED, key, inner))
    properties = {"label": label, "group_id": group or None}
    return cvat_text.element("skeleton", properties, "".join(children) + custom_attributes(attributes))
