"""Which animal a shape is, in CVAT, COCO and Datumaro files: by a name among its attributes, else by its track."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from core.pose.arrays import Ints
from core.pose.skeleton import name_key
from core.pose.tracks import UNTRACKED, default_name

NAME_ATTRIBUTE = "track_name"
"""The attribute that exports write. A track in CVAT has no name of its own."""
TRACK_ATTRIBUTE = "track_id"
_NAMING = ("trackname", "identity", "individual", "animalid", "animalname", "{}id", "{}name", "name", "id")


class Tracks(NamedTuple):
    """As `PoseTable.of` takes them."""

    track: Ints
    names: list[str]


def naming_attribute(attributes: Mapping[str, object], label: str) -> str | None:
    """The one that names the animal, such as `track_name` or, for the label 'cow', `cow_id`."""
    filled = {name_key(key): key for key, value in attributes.items() if value is not None and str(value).strip()}
    keys = (key.format(name_key(label)) for key in _NAMING) if filled else ()
    return next((filled[key] for key in keys if key in filled), None)


def animal_name(attributes: Mapping[str, object], label: str) -> str:
    key = naming_attribute(attributes, label)
    return "" if key is None else str(attributes[key]).strip()


def track_mark(attributes: Mapping[str, object]) -> str:
    """The track's number as text; empty for none."""
    mark = attributes.get(TRACK_ATTRIBUTE)
    return "" if mark is None or str(mark).strip() == "-1" else str(mark).strip()


def tracks_of(frames: Ints, marks: Ints, names: Ints, texts: Sequence[str]) -> Tracks:
    """For each pose, `marks` is its track in the file and `names` its name's position in `texts`; -1 is none.

    What two animals of one frame share tells neither apart, and does not count. Tracks of one name are one animal.
    """
    marks, names = _telling(frames, marks), _telling(frames, names)
    # Where a name is given on only some of a track's shapes, it holds for the others.
    both = (marks >= 0) & (names >= 0)
    by_mark = np.full(marks.max(initial=0) + 2, -1)
    by_mark[marks[both]] = names[both]
    names = np.where(names >= 0, names, by_mark[marks])
    keys = np.where(names >= 0, names, np.where(marks >= 0, len(texts) + marks, -1))
    known = keys >= 0
    found, numbers = np.unique(keys[known], return_inverse=True)
    track = np.full(len(keys), UNTRACKED)
    track[known] = numbers
    given = [texts[key] for key in found.tolist() if key < len(texts)]
    free = (name for name in map(default_name, count(1)) if name not in given)
    return Tracks(track, [*given, *(next(free) for _ in found[len(given) :])] if given else [])


def numbered(texts: Sequence[str]) -> tuple[Ints, list[str]]:
    """Each one's position among the different texts, or -1 for an empty one; and those texts."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(filter(None, texts)))}
    return np.array([numbers.get(text, -1) for text in texts], np.int64), list(numbers)


def _telling(frames: Ints, keys: Ints) -> Ints:
    order = np.lexsort((keys, frames))
    shared = keys[order[1:]][(np.diff(frames[order]) == 0) & (np.diff(keys[order]) == 0)]
    return np.where(np.isin(keys, shared), -1, keys)
