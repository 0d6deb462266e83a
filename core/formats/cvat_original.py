"""A CVAT task as it was imported, taken apart for writing back: the shapes that we edit, and all the others."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from core.formats import cvat_text
from core.formats.annotations import frame_name, video_frame
from core.formats.cvat import position
from core.formats.cvat_meta import Meta, Task
from core.formats.cvat_stream import Owner, is_set, label_of, walk
from core.pose.tracks import UNTRACKED


class CvatPoint(NamedTuple):
    x: float = 0
    y: float = 0
    outside: bool = True
    occluded: bool = False
    interpolated: bool = False
    attributes: str = ""
    """As XML."""


class CvatShape(NamedTuple):
    """A <skeleton> or a stand-alone <points> on one frame."""

    label: str
    points: dict[str, CvatPoint]
    """A skeleton's by name; otherwise by their numbers, as text."""
    skeleton: bool
    track: Hashable = None
    group: str | None = None
    source: str = "file"
    z_order: str = "0"
    attributes: str = ""
    animal: int = UNTRACKED
    """The project's track, once a pose has been put into it. `track` is CVAT's."""


@dataclass
class Original:
    task: Task
    labels: str
    """The definitions as XML."""
    children: dict[str, list[str]] = field(default_factory=dict)
    """Each skeleton's keypoints."""
    images: dict[int, tuple[str, tuple[int, int]]] = field(default_factory=dict)
    """By frame, as the export names them."""
    shapes: dict[int, list[CvatShape]] = field(default_factory=lambda: defaultdict(list))
    other_shapes: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    other_tracks: list[tuple[dict[str, str], list[str]]] = field(default_factory=list)

    def frames(self, length: int) -> Sequence[int]:
        """Those that an upload may name. `length` is the video's, or 0 for a task on images."""
        if self.images and not length:
            return sorted(self.images)
        own = self.task.frames or range(length)
        beyond = {frame for frame in (*self.images, *self.shapes) if frame not in own}  # in a file that was edited
        return sorted({*own, *beyond}) if beyond else own

    def upload_name(self, frame: int) -> str:
        """CVAT finds an image by this. A task's own names have no project offset."""
        name, offset = self.images[frame][0], self.task.offset
        return frame_name(frame) if offset and video_frame(name) == frame + offset else name


def read_originals(path: Path, edited: Collection[str]) -> dict[str, Original]:
    """By task key. `edited` are the labels of the shapes that the project has taken over."""
    meta, originals = Meta(), dict[str, Original]()
    for number, item in enumerate(walk(path)):
        if isinstance(item, Meta):
            meta = item
        elif isinstance(item, Owner):
            owner, track, others = item, number if item.is_track else None, list[str]()
            original = originals.setdefault(owner.task, Original(meta.task(owner.task), meta.labels, meta.keypoints))
            if not owner.is_track:
                original.images[owner.frame()] = owner.image
        elif item.tag in ("skeleton", "points") and label_of(owner.describing(item)) in edited:
            shape = _shape(item, owner.describing(item), track)
            if not is_set(item.get("outside")) and not all(point.outside for point in shape.points.values()):
                original.shapes[owner.frame(item)].append(shape)
        elif owner.is_track:
            if not others:
                kept = {name: text for name, text in owner.element.items() if name not in ("id", "task_id", "subset")}
                original.other_tracks.append((kept, others))
            item.set("frame", str(owner.frame(item)))
            others.append(_text(item))
        else:
            original.other_shapes[owner.frame()].append(_text(item))
    return originals


def _shape(element: Element, about: Element, track: int | None) -> CvatShape:
    if skeleton := element.tag == "skeleton":
        points = {label_of(child): _points(child, _attributes(child))[0] for child in element.iterfind("points")}
    else:
        points = {str(number): point for number, point in enumerate(_points(element, ""))}
    look = about.get("source", "file"), element.get("z_order", "0"), _attributes(element)
    return CvatShape(label_of(about), points, skeleton, track, about.get("group_id"), *look)


def _points(shape: Element, attributes: str) -> list[CvatPoint]:
    flags = is_set(shape.get("outside")), is_set(shape.get("occluded")), not is_set(shape.get("keyframe", "1"))
    places = (position(pair) for pair in shape.get("points", "").strip("; ").split(";"))
    return [CvatPoint(*xy, *flags, attributes) if xy else CvatPoint(attributes=attributes) for xy in places]


def _attributes(shape: Element) -> str:
    if not len(shape):
        return ""
    return cvat_text.attributes({child.get("name", ""): child.text or "" for child in shape.iterfind("attribute")})


def _text(shape: Element) -> str:
    shape.tail = "\n"
    return tostring(shape, encoding="unicode")
