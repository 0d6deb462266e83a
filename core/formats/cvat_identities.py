"""Giving each of the project's animals one CVAT track, and its name as an attribute."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from xml.etree.ElementTree import fromstring

from core.formats import cvat_text
from core.formats.cvat_original import CvatShape
from core.formats.track_marks import NAME_ATTRIBUTE, naming_attribute
from core.pose.tracks import MAIN_TRACK


class TrackAssigner:
    """A pose takes over the task's shape that is nearest to it. After a swap or a join, that is another animal's."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, int], CvatShape] = {}
        """By label and animal, the shape whose track it keeps."""
        self._taken: set[Hashable] = set()

    def assign(self, shapes: list[CvatShape], names: Mapping[int, str]) -> list[CvatShape]:
        """For each frame's shapes, in order. `names` are by the project's track, for those that need a name."""
        if not names:
            return shapes
        known = frozenset(names.values())
        moved = {n: self._on_own_track(shape) for n, shape in enumerate(shapes) if _has_identity(shape, names)}
        assigned = []
        for number, shape in enumerate(shapes):
            if number in moved:
                shape = moved[number]
            elif shape.track in self._taken:
                shape = shape._replace(track=("left over", shape.track))
            if shape.animal in names:
                shape = shape._replace(attributes=_named(shape.attributes, shape.label, names[shape.animal], known))
            assigned.append(shape)
        return assigned

    def _on_own_track(self, shape: CvatShape) -> CvatShape:
        if (key := (shape.label, shape.animal)) not in self._first:
            self._first[key] = shape._replace(track=object()) if shape.track in self._taken else shape
            self._taken.add(self._first[key].track)
        first = self._first[key]
        # Single points are grouped frame by frame, to say which of them make up one animal.
        group = first.group if shape.skeleton or len(shape.points) > 1 else shape.group
        return shape._replace(track=first.track, group=group)


def _has_identity(shape: CvatShape, names: Mapping[int, str]) -> bool:
    """A video's only track may stand for one animal after another, so the task's own tracks stay as they are."""
    return shape.track is not None and shape.animal in names and (shape.animal != MAIN_TRACK or len(names) > 1)


@lru_cache(maxsize=1024)
def _named(attributes: str, label: str, name: str, known: frozenset[str]) -> str:
    """An attribute of the task's own is used only if it holds the name of one of the animals."""
    values = {own.get("name", ""): own.text or "" for own in fromstring(f"<shape>{attributes}</shape>")}
    key = naming_attribute(values, label)
    return cvat_text.attributes(values | {key if key and values[key].strip() in known else NAME_ATTRIBUTE: name})
