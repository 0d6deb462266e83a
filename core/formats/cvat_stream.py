"""Walking through CVAT XML 1.1 shape by shape, so that a file of any size needs little memory."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

from defusedxml import ElementTree as guarded

from core.formats.annotations import NotLabelsError
from core.formats.cvat_meta import Meta, read_meta
from core.pose.table import MAX_FRAME

MAX_DEPTH = 32


class Owner(NamedTuple):
    """An <image> or a <track>, without its shapes."""

    element: Element
    task: str
    offset: int

    @property
    def is_track(self) -> bool:
        return self.element.tag == "track"

    def frame(self, shape: Element | None = None) -> int:
        """In the task's own numbers."""
        number = shape.attrib["frame"] if shape is not None and self.is_track else self.element.attrib["id"]
        if not 0 <= (frame := int(number) - self.offset) <= MAX_FRAME:
            raise ValueError(f"frame {number} is outside its task")
        return frame

    def describing(self, shape: Element) -> Element:
        """The element that has a shape's label, group and source."""
        return self.element if self.is_track else shape

    @property
    def image(self) -> tuple[str, tuple[int, int]]:
        """Its name, and its size or zeros."""
        get = self.element.get
        return self.element.attrib["name"].replace("\\", "/"), _size(get("width"), get("height"))


def walk(path: Path) -> Iterator[Meta | Owner | Element]:
    """The meta block, and each image or track followed by its shapes. Skeletons come in the current layout."""
    _check_start(path)
    depth, meta, owner, root = 0, Meta(), None, Element("")
    nested: list[Element] = []
    with path.open("rb") as file:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start":
                depth += 1
                if depth == 1:
                    root = element
                elif depth == 2 and element.tag in ("image", "track"):
                    owner, task = element, meta.task_of(element)
                    yield Owner(element, task, meta.task(task).offset)
                elif depth > MAX_DEPTH:
                    raise ValueError(f"elements nest more than {MAX_DEPTH} deep")
                continue
            depth -= 1
            if depth == 2 and owner is not None:
                owner.remove(element)
                tag = element.tag
                if owner.tag == "track" and (tag == "track" or (tag == "skeleton" and element.find("points") is None)):
                    nested.append(element)
                elif tag != "attribute":
                    yield element
            elif depth == 1:
                if element.tag == "meta":
                    yield (meta := read_meta(element))
                if nested:
                    yield from _unnested(nested)
                root.remove(element)
                owner, nested = None, []


@lru_cache(maxsize=64)
def is_set(flag: str | None) -> bool:
    return flag is not None and flag.strip().casefold() in ("1", "true")


def label_of(element: Element) -> str:
    return element.attrib["label"].strip()


@lru_cache(maxsize=64)
def _size(width: str | None, height: str | None) -> tuple[int, int]:
    return int(width or 0), int(height or 0)


def _check_start(path: Path) -> None:
    """Entities can only be defined before the root, so the slow parser that refuses them need go no further."""
    with path.open("rb") as file:
        _, root = next(guarded.iterparse(file, ("start",)))
    if root.tag != "annotations":
        raise NotLabelsError(f"{path}: not a CVAT export: it begins with <{root.tag}>.")


def _unnested(elements: list[Element]) -> Iterator[Element]:
    """CVAT 2.2 and 2.3 write a skeleton's keypoints as tracks within its track."""
    skeletons = {int(element.attrib["frame"]): element for element in elements if element.tag == "skeleton"}
    children = defaultdict(list)
    for track in (element for element in elements if element.tag == "track"):
        for point in track.iterfind("points"):
            point.set("label", label_of(track))
            children[int(point.attrib["frame"])].append(point)
    for frame in sorted(children):
        skeleton = skeletons.get(frame, Element("skeleton", frame=str(frame)))
        skeleton.extend(children[frame])
        yield skeleton
