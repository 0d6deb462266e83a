"""What a project remembers of its imports: their CVAT tasks, and how their keypoints' names were matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from core.formats.annotations import Style
from core.project.journal import Journal, Key

CVAT, _MAPPING = "cvat", "mapping"


@dataclass(frozen=True)
class CvatLink:
    """A CVAT task that a video's labels came from, and so can go back to."""

    identity: str
    """A later export of the same task has the same, and takes this one's place."""
    name: str
    file: str
    """The project's copy of the export."""
    task: str
    """Its key in that file."""
    animal: str
    style: Style
    keypoints: dict[str, int | None]
    """By the task's name for each point, the id of the project's keypoint."""
    folder: str
    """Of the task's images, those under this path are this video's."""


class Provenance:
    """Changes are part of the import's edit."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def links(self, video: str) -> list[CvatLink]:
        return msgspec.json.decode(self._journal.get(Key(CVAT, video)) or "[]", type=list[CvatLink])

    def add_links(self, video: str, links: Sequence[CvatLink]) -> None:
        """A task's newest export stands for it, also for an animal that was taken from an older one."""
        every = {(link.identity, link.folder, link.animal): link for link in (*self.links(video), *links)}
        newest = {link.identity: link for link in (*every.values(), *links)}
        kept = [replace(own, file=newest[own.identity].file, task=newest[own.identity].task) for own in every.values()]
        self._journal.put(Key(CVAT, video), msgspec.json.encode(kept).decode())

    def mapping(self, animal: str) -> dict[str, int | None]:
        """What the user chose for the keypoint names of files that call their animal this: an id, or to leave out."""
        return msgspec.json.decode(self._journal.get(Key(_MAPPING, animal)) or "{}", type=dict[str, int | None])

    def remember_mapping(self, animal: str, mapping: Mapping[str, int | None]) -> None:
        self._journal.put(Key(_MAPPING, animal), msgspec.json.encode(self.mapping(animal) | dict(mapping)).decode())
