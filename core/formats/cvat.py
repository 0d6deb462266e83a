"""Reading the keypoints of CVAT XML 1.1, both "for images" and "for video"."""

from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element

from core.formats.annotations import LabelFile, ReadOptions
from core.formats.assembly import assemble
from core.formats.cvat_meta import Meta
from core.formats.cvat_stream import Owner, is_set, walk
from core.formats.shapes import ShapeCollector
from core.pose.labels import Origin, State
from core.pose.table import MAX_PIXELS

_ABSENT = State.ABSENT.value


def read_cvat(path: Path, _: ReadOptions) -> LabelFile:
    meta, collector = Meta(), ShapeCollector()
    for item in walk(path):
        if isinstance(item, Meta):
            meta = item
        elif isinstance(item, Owner):
            owner = item
            if owner.is_track:
                collector.begin_track(owner.task)
            else:
                collector.begin_image(owner.task, owner.frame(), *owner.image)
        elif not is_set(item.get("outside")):  # an outside shape only closes its track
            _add_shape(collector, owner, item)
    kinds, notes = assemble(meta, collector)
    return LabelFile(kinds, tuple(notes), lambda: path)


def _add_shape(collector: ShapeCollector, owner: Owner, shape: Element) -> None:
    if shape.tag not in ("skeleton", "points"):
        collector.others[shape.tag] += 1
        return
    about = owner.describing(shape)
    label, skeleton = about.attrib["label"], shape.tag == "skeleton"
    if skeleton:
        for child in shape:
            if child.tag == "points":
                _add_points(collector, child.attrib["label"], child)
    else:
        _add_points(collector, label, shape)
    attributes = {own.get("name", ""): own.text for own in shape.findall("attribute")}
    group, score = about.get("group_id", ""), float(about.get("score", 1))
    collector.end_shape(owner.frame(shape), label, group, skeleton, attributes, score)
    if about.get("source") == "auto":
        collector.automatic += 1


def _add_points(collector: ShapeCollector, name: str, element: Element) -> None:
    state, origin = _flags(element.get("outside"), element.get("occluded"), element.get("keyframe", "1"))
    if state == _ABSENT:  # its coordinates are leftovers
        collector.add_point(name, state, origin)
        return
    for pair in element.attrib["points"].strip("; ").split(";"):
        if xy := position(pair):
            collector.add_point(name, state, origin, xy)
        else:
            collector.add_unreadable_point(name, pair)


def position(pair: str) -> tuple[float, float] | None:
    """From 'x,y'; None for anything else."""
    first, _, second = pair.partition(",")
    try:
        x, y = float(first), float(second)
    except ValueError:
        return None
    return (x, y) if abs(x) + abs(y) < MAX_PIXELS else None


@lru_cache(maxsize=64)
def _flags(outside: str | None, occluded: str | None, keyframe: str) -> tuple[int, int]:
    if is_set(outside):
        return _ABSENT, Origin.IMPORTED.value
    state = State.OCCLUDED if is_set(occluded) else State.VISIBLE
    return state.value, (Origin.IMPORTED if is_set(keyframe) else Origin.INTERPOLATED).value
