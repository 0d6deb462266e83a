"""Choosing a project's first skeleton, and matching a file's keypoints to it by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from core.errors import TleapError, listing
from core.exchange.plan import Choices
from core.formats.annotations import ANIMAL, Annotations
from core.pose.naming import guess_skeleton
from core.pose.presets import matching_preset
from core.pose.skeleton import Skeleton, name_key

_NUMBERED = re.compile(r"\d+|.*\[\d+\]")


def skeleton_from(kinds: Sequence[Annotations]) -> Skeleton:
    """A preset, else a guess: the most labelled kind, with what files of the same animal add to it."""
    points: Counter[frozenset[str]] = Counter()
    for kind in kinds:
        points[frozenset(kind.keypoints)] += kind.points
    labelled = [kind for kind in kinds if not kind.model] or kinds
    main = max(labelled, key=lambda kind: points[frozenset(kind.keypoints)])
    names = list(main.keypoints)
    for kind in kinds:
        known = set(map(name_key, names))
        extra = [name for name in kind.keypoints if name_key(name) not in known]
        if kind.animal == main.animal and 2 * len(extra) <= len(kind.keypoints):
            names += extra
    return matching_preset(names) or guess_skeleton(main.animal, names, main.edges)


class Matcher:
    """Matches by the user's choices, else by what the project remembers of earlier ones, else by name."""

    def __init__(
        self, skeleton: Skeleton, choices: Choices, remembered: Callable[[str], Mapping[str, int | None]]
    ) -> None:
        self._skeleton, self._choices, self._remembered = skeleton, choices, remembered
        self.chosen: dict[str, dict[str, int | None]] = defaultdict(dict)
        """By animal and name, the keypoint id that the user chose this time."""
        self.unmatched: dict[str, str | None] = {}
        """The names that stopped a file, each with a guess at what it means."""
        self.notes: dict[str, None] = {}

    def best_kind(self, kinds: Sequence[Annotations]) -> Annotations:
        """Of the kinds of animal in one file, the one that fits the skeleton."""

        def fit(kind: Annotations) -> tuple[bool, bool, int, int]:
            found = self._columns(kind)
            whole = all(point in found for point in kind.used)
            return whole, kind.animal == self._skeleton.name, sum(n is not None for n in found.values()), kind.points

        return max(kinds, key=fit)

    def match(self, kind: Annotations, file: str) -> dict[int, int]:
        """For each of the file's keypoints that is taken, its position in the skeleton."""
        skeleton, names, used, found = self._skeleton, kind.keypoints, kind.used, self._columns(kind)
        if unknown := [names[point] for point in used if point not in found]:
            guesses = self._guesses(kind, found)
            self.unmatched |= {name: guesses.get(name) for name in unknown}
            raise TleapError(
                f"{file}: the skeleton does not match: {listing(unknown)} {'is' if len(unknown) == 1 else 'are'} not "
                f"among this project's {skeleton.name} keypoints ({listing(skeleton.names)}). "
                "Match them, or leave them out."
            )
        taken = Counter(found[point] for point in used)
        if twice := [names[point] for point in used if found[point] is not None and taken[found[point]] > 1]:
            self.unmatched |= dict.fromkeys(twice)
            raise TleapError(f"{file}: {listing(twice)} name the same keypoint of this project's skeleton.")
        for point, column in found.items():
            name = names[point]
            if self._choices.by_order or self._choice(name) is not None:
                self.chosen[kind.animal][name] = None if column is None else skeleton.ids[column]
            if point in used and (column is None or column != skeleton.find(name)):
                self.notes[f"{name} is left out" if column is None else f"{name} is {skeleton.names[column]}"] = None
        return {n: column for n, column in found.items() if column is not None and (n in used or column not in taken)}

    def stored_columns(self, kind: Annotations, columns: Mapping[int, int]) -> dict[int, int]:
        """What `match` gave, as positions in the skeleton's `stored_ids`, and with the keypoints that are removed."""
        skeleton, earlier = self._skeleton, self._remembered(kind.animal)
        ids = {point: skeleton.ids[column] for point, column in columns.items()}
        for point, name in enumerate(kind.keypoints):
            id_ = earlier.get(name, (gone := skeleton.find_removed(name)) and gone.id)
            if point not in ids and id_ in skeleton.stored_ids and id_ not in skeleton.column:
                ids[point] = id_
        return {point: skeleton.stored_ids.index(id_) for point, id_ in ids.items()}

    def _choice(self, name: str) -> str | None:
        """The keypoint that the user named for it; empty to leave it out."""
        return next((to for own, to in self._choices.mapping.items() if name_key(own) == name_key(name)), None)

    def _columns(self, kind: Annotations) -> dict[int, int | None]:
        """None for a point that is left out. One that has no match is not listed."""
        skeleton, earlier, found = self._skeleton, self._remembered(kind.animal), dict[int, int | None]()
        # Every skeleton whose points were never named has a point '1'.
        own_numbers = kind.animal in (skeleton.name, ANIMAL) or skeleton.name == ANIMAL
        for point, name in enumerate(kind.keypoints):
            by_name = skeleton.find(name) if own_numbers or not name.isdecimal() else None
            if (choice := self._choice(name)) is not None:
                found[point] = skeleton.position(choice) if choice else None
            elif self._choices.by_order:
                if len(kind.keypoints) == len(skeleton):
                    found[point] = point
            elif (id_ := earlier.get(name)) in skeleton.column:
                found[point] = skeleton.column[id_]
            elif by_name is not None or name in earlier or skeleton.find_removed(name):
                found[point] = by_name
        return found

    def _guesses(self, kind: Annotations, found: Mapping[int, int | None]) -> dict[str, str]:
        names = self._skeleton.names
        if len(kind.keypoints) == len(names) and all(_NUMBERED.fullmatch(name) for name in kind.keypoints):
            return dict(zip(kind.keypoints, names, strict=True))
        free = {name_key(name): name for column, name in enumerate(names) if column not in found.values()}
        guesses = {}
        for name in (name for point, name in enumerate(kind.keypoints) if point not in found):
            if close := get_close_matches(name_key(name), free, 1):
                guesses[name] = free.pop(close[0])
        return guesses
