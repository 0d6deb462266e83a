"""A CVAT task as it was imported, taken apart for writing back: the shapes that we edit, and all the others."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from core.formats import cvat_text
from core.formats.annotations import frame_name
from core.formats.cvat import video_frame
from core.formats.cvat_meta import Meta, Task
from core.formats.cvat_points import position
from core.formats.cvat_stream import Owner, is_set, label_of, walk


class Dot(NamedTuple):
    x: float = 0
    y: float = 0
    outside: bool = True
    occluded: bool = False
    interpolated: bool = False
    attributes: str = ""
    """As XML."""


class Figure(NamedTuple):
    """A <skeleton> or a stand-alone <points> on one frame."""

    label: str
    dots: dict[str, Dot]
    """A skeleton's by name; otherwise by their numbers, as text."""
    skeleton: bool
    track: Hashable = None
    group: str | None = None
    source: str = "file"
    z_order: str = "0"
    attributes: str = ""


@dataclass
class Original:
    task: Task
    labels: str
    """The definitions as XML."""
    children: dict[str, list[str]] = field(default_factory=dict)
    """Each skeleton's keypoints."""
    images: dict[int, tuple[str, tuple[int, int]]] = field(default_factory=dict)
    """By frame, as the export names them."""
    figures: dict[int, list[Figure]] = field(default_factory=lambda: defaultdict(list))
    other_shapes: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    other_tracks: list[tuple[dict[str, str], list[str]]] = field(default_factory=list)

    def frames(self, length: int) -> Sequence[int]:
        """Those that an upload may name. `length` is the video's, or 0 for a task on images."""
        if self.images and not length:
            return sorted(self.images)
        own = self.task.frames or range(length)
        beyond = {frame for frame in (*self.images, *self.figures) if frame not in own}  # in a file that was edited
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
            owner, track, shapes = item, number if item.is_track else None, list[str]()
            original = originals.setdefault(owner.task, Original(meta.task(owner.task), meta.labels, meta.keypoints))
            if not owner.is_track:
                original.images[owner.frame()] = owner.image
        elif item.tag in ("skeleton", "points") and label_of(owner.describing(item)) in edited:
            figure = _figure(item, owner.describing(item), track)
            if not is_set(item.get("outside")) and not all(dot.outside for dot in figure.dots.values()):
                original.figures[owner.frame(item)].append(figure)
        elif owner.is_track:
            if not shapes:
                kept = {name: text for name, text in owner.element.items() if name not in ("id", "task_id", "subset")}
                original.other_tracks.append((kept, shapes))
            item.set("frame", str(owner.frame(item)))
            shapes.append(_text(item))
        else:
            original.other_shapes[owner.frame()].append(_text(item))
    return originals


def _figure(shape: Element, about: Element, track: int | None) -> Figure:
    if skeleton := shape.tag == "skeleton":
        dots = {label_of(child): _dots(child, _attributes(child))[0] for child in shape.iterfind("points")}
    else:
        dots = {str(number): dot for number, dot in enumerate(_dots(shape, ""))}
    look = about.get("source", "file"), shape.get("z_order", "0"), _attributes(shape)
    return Figure(label_of(about), dots, skeleton, track, about.get("group_id"), *look)


def _dots(shape: Element, attributes: str) -> list[Dot]:
    flags = is_set(shape.get("outside")), is_set(shape.get("occluded")), not is_set(shape.get("keyframe", "1"))
    places = (position(pair) for pair in shape.get("points", "").strip("; ").split(";"))
    return [Dot(*xy, *flags, attributes) if xy else Dot(attributes=attributes) for xy in places]


def _attributes(shape: Element) -> str:
    if not len(shape):
        return ""
    return cvat_text.attributes({child.get("name", ""): child.text or "" for child in shape.iterfind("attribute")})


def _text(shape: Element) -> str:
    shape.tail = "\n"
    return tostring(shape, encoding="unicode")
