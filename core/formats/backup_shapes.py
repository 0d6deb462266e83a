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


class BackupShape(msgspec.Struct):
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
    elements: list["BackupShape"] = []

    def places(self) -> Floats:
        """(points, 2), a skeleton's in the order of their names; NaN for those outside."""
        if self.type == "skeleton":
            children = sorted(self.elements, key=lambda child: child.label)
            return np.array([child.places()[0] for child in children]).reshape(-1, 2)
        return np.reshape(self.points, (-1, 2)) * (np.nan if self.outside else 1)


class BackupTrack(msgspec.Struct):
    label: str
    shapes: list[BackupShape]
    group: int | None = None
    source: str | None = None
    attributes: list[_Attribute] = []
    elements: list["BackupTrack"] = []


class BackupJob(msgspec.Struct):
    tags: list[BackupShape] = []
    shapes: list[BackupShape] = []
    tracks: list[BackupTrack] = []


class FilledTrack:
    """Keypoints on every frame of the job's `span` on which they live; other shapes only at their keyframes."""

    def __init__(self, track: BackupTrack, span: range, deleted: set[int]) -> None:
        self.track, self._deleted = track, deleted
        self._own, self._children = _Keyframes(track, deleted), [_Keyframes(part, deleted) for part in track.elements]
        self._fills = bool(self._own.shapes) and self._own.shapes[0].type in ("points", "skeleton")
        starts = {shape.frame for keys in (self._own, *self._children) for shape in keys.shapes if shape.frame in span}
        runs = pairwise(sorted({*starts, span.start, span.stop}) if self._fills else ())
        self._runs = [range(start, stop) for start, stop in runs if self._at(start)]

    @property
    def points(self) -> int:
        """At most how many filling it in gives."""
        each = max([len(self._children), *(len(shape.points) // 2 for shape in self._own.shapes)])
        return each * sum(map(len, self._runs))

    def __iter__(self) -> Iterator[BackupShape]:
        if not self._fills:
            return iter(self._own.shapes)
        return filter(None, (self._at(frame) for run in self._runs for frame in run if frame not in self._deleted))

    def _at(self, frame: int) -> BackupShape | None:
        """None while it is outside, which lasts until the next keyframe."""
        shape, elements = self._own.at(frame), [found for child in self._children if (found := child.at(frame))]
        if shape is None or shape.outside or (self._children and all(found.outside for found in elements)):
            return None
        return replace(shape, elements=elements)


class _Keyframes:
    def __init__(self, track: BackupTrack, deleted: set[int]) -> None:
        self.shapes: list[BackupShape] = []
        values = {attribute.name: attribute for attribute in track.attributes}
        for shape in sorted(track.shapes, key=lambda shape: shape.frame):
            values |= {attribute.name: attribute for attribute in shape.attributes}  # a value holds until changed
            if shape.frame not in deleted:
                self.shapes.append(replace(shape, label=track.label, attributes=list(values.values())))
        self._frames = [shape.frame for shape in self.shapes]

    def at(self, frame: int) -> BackupShape | None:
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


def shape_xml(shape: BackupShape, properties: Mapping[str, object]) -> str:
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


def _attributes(shape: BackupShape) -> str:
    return cvat_text.attributes({attribute.name: attribute.value for attribute in shape.attributes})
