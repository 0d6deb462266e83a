"""Tracks. A track is one animal in one video; labels and detections name theirs by its id."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Ints
from core.pose.colours import TRACK_COLOURS

UNTRACKED = -1
"""In place of an id: nothing says which animal this is."""
MAIN_TRACK = 0
"""The animal of a video that has only one, and the one that a model follows."""
_NAMED_IDS = 1 << 48
"""Ids from here on are made from names. Those below are numbers, as in 'animal2'."""


@dataclass(frozen=True)
class Track:
    id: int
    name: str
    colour: str
    subject: str = ""
    """Which real animal it is, where that is known."""

    @staticmethod
    def default(id_: int) -> "Track":
        """A track needs a record only once it differs from this."""
        return Track(id_, default_name(id_), TRACK_COLOURS[max(id_ - 1, 0) % len(TRACK_COLOURS)])


@dataclass(frozen=True)
class Crossing:
    """A place where the linking may have given an animal the wrong track."""

    start: int
    stop: int
    """The first frame after it."""
    frame: int
    """Where a wrong track would most likely begin, and so where to swap."""
    tracks: tuple[int, ...]
    """Those that may be confused. With only one, it may have gone on with another animal after a gap."""
    doubt: float
    """From 0, for none, to 1 where another reading is as likely as the chosen one."""
    checked: bool = False
    """A person has confirmed or mended it."""


def is_numbered(track: int) -> bool:
    return MAIN_TRACK < track < _NAMED_IDS


def default_name(track: int) -> str:
    return {UNTRACKED: "", MAIN_TRACK: "animal"}.get(track, f"animal{track}")


def track_id(name: str) -> int:
    """The id that a track of this name starts with, so that files which share a name agree on the animal."""
    if re.fullmatch(r"(untracked[0-9]*)?", name):  # as the exports call them
        return UNTRACKED
    if numbered := re.fullmatch(r"animal([1-9][0-9]{0,8})?", name):
        return int(numbered[1] or MAIN_TRACK)
    return _NAMED_IDS + int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:6])


def specificity(track: int) -> int:
    """How much a track says about its animal: from 0 for none, through the main and a numbered one, to a named one."""
    return sum(track >= least for least in (MAIN_TRACK, MAIN_TRACK + 1, _NAMED_IDS))


def track_spans(frame: Ints, track: Ints) -> dict[int, range]:
    """By id, in order, the frames from a track's first row to its last."""
    ids, first = np.unique(track, return_index=True)
    last = len(track) - 1 - np.unique(track[::-1], return_index=True)[1]
    spans = zip(ids.tolist(), frame[first].tolist(), frame[last].tolist(), strict=True)
    return {id_: range(start, end + 1) for id_, start, end in spans if id_ != UNTRACKED}


def in_name_order(tracks: Iterable[int], names: Mapping[int, str]) -> list[int]:
    from natsort import natsorted, ns

    return natsorted(tracks, key=lambda track: names.get(track) or default_name(track), alg=ns.IGNORECASE)


def adopt_names(names: Mapping[int, str], known: Mapping[int, Track]) -> dict[int, Track]:
    """For each of a file's named tracks, the video's track: a `known` one of that name or id, else a new one."""
    by_name, found, count = {track.name: track for track in known.values()}, {}, len(known)
    for id_, name in ((id_, names[id_]) for id_ in in_name_order(names, names)):
        if name == default_name(id_) and name not in by_name:
            continue
        # A file with one of a video's several animals does not make that one the main track.
        own = track_id(name) if id_ == MAIN_TRACK and known else id_
        if (track := by_name.get(name) or known.get(own)) is None:
            track, count = Track(own, name, TRACK_COLOURS[count % len(TRACK_COLOURS)]), count + 1
        found[id_] = track
    return found
