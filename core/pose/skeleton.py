"""What is labelled on an animal, and how those points relate."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from core.errors import TleapError, listing

Link = tuple[int, int]
"""Two keypoint ids."""

DIAGONAL_THRESHOLD = 0.05
HEAD_THRESHOLD = 0.2
EAR_THRESHOLD = 0.4
_HIND_CARPAL = re.compile(r"(?i)^((?:[lr]h|.*hind).*?)carp(?:al|us)")


def name_key(name: str) -> str:
    """A name without its letter case, spaces and punctuation: 'LF hoof' equals 'lf_hoof'."""
    return "".join(filter(str.isalnum, name.casefold())) or name


@dataclass(frozen=True)
class Keypoint:
    id: int
    name: str
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class RemovedKeypoint:
    keypoint: Keypoint
    pair: Link | None = None
    """The left/right pair that it was in."""


@dataclass(frozen=True)
class Skeleton:
    """Arrays follow the order of `keypoints`. Stored data and links use ids, which never change."""

    name: str
    keypoints: tuple[Keypoint, ...]
    edges: tuple[Link, ...] = ()
    pairs: tuple[Link, ...] = ()
    """(left, right)."""
    groups: dict[str, tuple[int, ...]] = field(default_factory=dict)
    reference: Link | None = None
    """The distance that errors are divided by. Without it, the pose's diagonal."""
    threshold: float = DIAGONAL_THRESHOLD
    view: Literal["side", "top"] | None = None
    """None leaves it to training to tell from the labels."""
    history: tuple[int, ...] = ()
    """`stored_ids` as they were when keypoints were last removed or reordered."""
    removed: tuple[RemovedKeypoint, ...] = ()

    def __post_init__(self) -> None:
        if not self.keypoints or len(set(self.ids)) < len(self):
            raise TleapError("A skeleton needs at least one keypoint, each with its own id.")
        if len(set(self.names)) < len(self):
            raise TleapError("Two keypoints have the same name.")
        links = [*self.edges, *self.pairs, *([self.reference] if self.reference else [])]
        if unknown := {id_ for ids in [*links, *self.groups.values()] for id_ in ids} - set(self.ids):
            raise TleapError(f"The skeleton refers to unknown keypoint ids: {listing(sorted(unknown))}.")
        uses = Counter(id_ for pair in self.pairs for id_ in pair)
        if repeated := [self.name_of(id_) for id_, count in uses.items() if count > 1]:
            raise TleapError(f"A keypoint can be in only one left/right pair: {listing(repeated)}.")
        if self.reference and self.reference[0] == self.reference[1]:
            raise TleapError("The reference length needs two different keypoints.")
        if not self.threshold > 0:
            raise TleapError("The PCK threshold must be above 0.")

    def __len__(self) -> int:
        return len(self.keypoints)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(keypoint.id for keypoint in self.keypoints)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(keypoint.name for keypoint in self.keypoints)

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """The names as a person reads them. The cow paper calls the hock a carpal, and files keep that name."""
        titles = tuple(_HIND_CARPAL.sub(r"\1hock", name) for name in self.names)
        return titles if len(set(titles)) == len(self) else self.names

    @cached_property
    def column(self) -> dict[int, int]:
        """Each keypoint id's position in arrays."""
        return {id_: position for position, id_ in enumerate(self.ids)}

    @cached_property
    def stored_ids(self) -> tuple[int, ...]:
        """Of every keypoint that it has ever had, in the order in which they were added.

        Edits only add to its end. So arrays that are stored in this order stay right, and are never rewritten.
        """
        return tuple(dict.fromkeys((*self.history, *self.ids)))

    @cached_property
    def stored_order(self) -> list[int] | slice:
        """An index that puts an array's keypoints in the order in which they were added."""
        return [self.column[id_] for id_ in self.stored_ids if id_ in self.column] if self.history else slice(None)

    def find_removed(self, name: str) -> Keypoint | None:
        """The removed keypoint with this name or alias."""
        gone = (own.keypoint for own in reversed(self.removed))
        return next((own for own in gone if name_key(name) in map(name_key, (own.name, *own.aliases))), None)

    @property
    def without_partner(self) -> list[str]:
        """The titles of the keypoints whose left or right partner has been removed."""
        alone = {id_ for own in self.removed for id_ in own.pair or ()} - {id_ for pair in self.pairs for id_ in pair}
        return [self.title_of(id_) for id_ in self.ids if id_ in alone]

    def extends(self, ids: Sequence[int]) -> bool:
        """Whether it begins with these keypoints, so that what was made for them still fits."""
        return self.ids[: len(ids)] == tuple(ids)

    def columns(self, links: Sequence[Link]) -> list[tuple[int, int]]:
        return [(self.column[a], self.column[b]) for a, b in links]

    def name_of(self, id_: int) -> str:
        return self.names[self.column[id_]]

    def title_of(self, id_: int) -> str:
        return self.titles[self.column[id_]]

    def find(self, name: str) -> int | None:
        """The position of the keypoint with this name or alias."""
        return self.names.index(name) if name in self.names else self._by_key.get(name_key(name))

    @cached_property
    def _by_key(self) -> dict[str, int]:
        points = reversed(list(enumerate(self.keypoints)))  # the first that has a name keeps it
        shown = {name_key(title): position for position, title in enumerate(self.titles)}
        return shown | {name_key(name): place for place, point in points for name in (point.name, *point.aliases)}

    def matches_in(self, other: "Skeleton") -> tuple[int | None, ...]:
        """For each keypoint, the position of the other skeleton's that shares a name or an alias with it."""
        found: list[int | None] = []
        for point in self.keypoints:
            same = (other.find(name) for name in (point.name, *point.aliases))
            found.append(next((position for position in same if position not in (None, *found)), None))
        return tuple(found)

    def link(self, first: str, second: str) -> Link:
        """The ids of two keypoints that the user named."""
        return self.ids[self.position(first)], self.ids[self.position(second)]

    def position(self, name: str) -> int:
        """`find`, for a name that the user gave."""
        position = self.find(name)
        if position is None:
            raise TleapError(f"No keypoint is called '{name}'. There are: {listing(self.names, 40)}.")
        return position

    def with_reference(self, reference: Link | None) -> "Skeleton":
        """Another reference length, with the papers' threshold for a length of that kind."""
        if reference == self.reference:
            return self
        if reference is None:
            return replace(self, reference=None, threshold=DIAGONAL_THRESHOLD)
        across = set(reference) in map(set, self.pairs)
        return replace(self, reference=reference, threshold=EAR_THRESHOLD if across else HEAD_THRESHOLD)

    @property
    def reference_text(self) -> str:
        return " to ".join(map(self.title_of, self.reference)) if self.reference else "the pose's diagonal"

    @property
    def pairs_text(self) -> str:
        return ", ".join(" / ".join(map(self.title_of, pair)) for pair in self.pairs) or "none"
