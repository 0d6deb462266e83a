"""The shapes and tracks of a CVAT backup. A track holds only keyframes, and is filled in as CVAT would."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import pairwise

import msgspec
import numpy as np
from msgspec.structs import replace

from core.formats import cvat_text
from core.pose.arrays import Floats

_CUBOID = [f"{axis}{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br") for axis in "xy"]


class _Attribute(msgspec.Struct):
    name: str
    value: str


class Shape(msgspec.Struct):
    frame: int
    type: str = "tag"
    label: str = ""
    points: list[float] = []
    occluded: bool = False
    outside: bool = False
    keyframe: bool = True
    z_order: int = 0
    rotation: float = 0
    group: int | None = None
    source: str | None = None
    attributes: list[_Attribute] = []
    elements: list["Shape"] = []

    def places(self) -> Floats:
        """(points, 2), a skeleton's in the order of their names; NaN for those outside."""
        if self.type == "skeleton":
            children = sorted(self.elements, key=lambda child: child.label)
            return np.array([child.places()[0] for child in children]).reshape(-1, 2)
        return np.reshape(self.points, (-1, 2)) * (np.nan if self.outside else 1)


class Track(msgspec.Struct):
    label: str
    shapes: list[Shape]
    group: int | None = None
    source: str | None = None
    attributes: list[_Attribute] = []
    elements: list["Track"] = []


class Job(msgspec.Struct):
    tags: list[Shape] = []
    shapes: list[Shape] = []
    tracks: list[Track] = []


def tracked_shapes(track: Track, span: range, deleted: set[int]) -> Iterator[Shape]:
    """Keypoints on every frame of the job's `span` on which they live; other shapes only at their keyframes."""
    own = _Keyframes(track, deleted)
    if not own.shapes or own.shapes[0].type not in ("points", "skeleton"):
        yield from own.shapes
        return
    children = [_Keyframes(child, deleted) for child in track.elements]
    starts = {shape.frame for keys in (own, *children) for shape in keys.shapes if shape.frame in span}
    ordered = sorted({*starts, span.start, span.stop})
    for start, stop in pairwise(ordered):
        for frame in (frame for frame in range(start, stop) if frame not in deleted):
            shape, elements = own.at(frame), [found for child in children if (found := child.at(frame))]
            if shape is None or shape.outside or (children and all(found.outside for found in elements)):
                break  # until the next keyframe
            yield replace(shape, elements=elements)


class _Keyframes:
    def __init__(self, track: Track, deleted: set[int]) -> None:
        self.shapes: list[Shape] = []
        values = {attribute.name: attribute for attribute in track.attributes}
        for shape in sorted(track.shapes, key=lambda shape: shape.frame):
            values |= {attribute.name: attribute for attribute in shape.attributes}  # a value holds until changed
            if shape.frame not in deleted:
                self.shapes.append(replace(shape, label=track.label, attributes=list(values.values())))
        self._frames = [shape.frame for shape in self.shapes]

    def at(self, frame: int) -> Shape | None:
        after = bisect_right(self._frames, frame)
        if not after:
            return None
        last = self.shapes[after - 1]
        if last.frame == frame:
            return last
        points = last.points
        if after < len(self.shapes) and len(points) == len(self.shapes[after].points) == 2:
            share = (frame - last.frame) / (self._frames[after] - last.frame)
            points = [a + share * (b - a) for a, b in zip(points, self.shapes[after].points, strict=True)]
        return replace(last, frame=frame, points=points, keyframe=False)


def shape_xml(shape: Shape, properties: Mapping[str, object]) -> str:
    if shape.type == "tag":
        return cvat_text.element("tag", properties, _attributes(shape))
    if shape.type == "skeleton":
        children = (
            cvat_text.child_point(c.label, c.points[0], c.points[1], c.outside, c.occluded, c.keyframe, _attributes(c))
            for c in shape.elements
        )
        inner = "".join(children) + _attributes(shape)
        return cvat_text.element("skeleton", {**properties, "z_order": shape.z_order}, inner)
    flags = {"outside": shape.outside, "occluded": shape.occluded, "z_order": shape.z_order}
    every = {**properties, **flags, "rotation": shape.rotation or None, **_geometry(shape.type, shape.points)}
    return cvat_text.element("box" if shape.type == "rectangle" else shape.type, every, _attributes(shape))


def _geometry(kind: str, points: list[float]) -> Mapping[str, object]:
    match kind, points:
        case "rectangle", [left, top, right, bottom]:
            return {"xtl": left, "ytl": top, "xbr": right, "ybr": bottom}
        case "ellipse", [x, y, right, top]:
            return {"cx": x, "cy": y, "rx": right - x, "ry": y - top}
        case "mask", [*runs, left, top, right, bottom]:
            size = {"width": int(right - left) + 1, "height": int(bottom - top) + 1}
            return {"rle": ", ".join(str(int(run)) for run in runs), "left": int(left), "top": int(top), **size}
        case "cuboid", _:
            return dict(zip(_CUBOID, points, strict=True))
        case "points" | "polygon" | "polyline", _:
            return {"points": cvat_text.coordinates(points)}
    raise ValueError(f"a shape of the type '{kind}' has {len(points)} numbers")


def _attributes(shape: Shape) -> str:
    return cvat_text.attributes({attribute.name: attribute.value for attribute in shape.attributes})
