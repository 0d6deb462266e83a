"""Bringing a database of an earlier format up to date. The journal runs these inside one transaction."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec

from core.pose.labels import Origin
from core.pose.tracks import MAIN_TRACK
from core.project.prediction_store import PredictionStore

_LABEL_TEXTS = ("records", "value"), ("changes", "before"), ("changes", "after")
"""Labels are in the history too, which undo and redo write back."""
_REPAIRS = "Interpolate", "Carry the correction forward", "Copy the previous pose"
"""The titles of the edits that format 1 stored as interpolated."""


def _add_tracks(db: sqlite3.Connection, folder: Path) -> None:
    """Format 1 did not say which animal a label is of. That is plain only where a video has one."""
    several = PredictionStore(folder / "predictions").videos_with_several_animals()
    sql = "SELECT DISTINCT name FROM records WHERE kind = 'labels' AND json_array_length(value, '$.poses') > 1"
    several |= {video for (video,) in db.execute(sql)}
    for table, column in _LABEL_TEXTS:
        db.execute(
            f"UPDATE {table} SET {column} = json_set({column}, '$.poses[0].track', ?) WHERE kind = 'labels' "
            f"AND name NOT IN (SELECT value FROM json_each(?)) AND json_array_length({column}, '$.poses') = 1",
            (MAIN_TRACK, msgspec.json.encode(several).decode()),
        )


def _mark_repairs(db: sqlite3.Connection) -> None:
    """A prediction now goes before an interpolated point, but not before one that a person put in its place."""

    def interpolated(text: str | None) -> set[tuple[object, ...]]:
        poses = msgspec.json.decode(text)["poses"] if text else []
        return {(id_, *xy) for pose in poses for id_, _, origin, *xy in pose["points"] if origin == Origin.INTERPOLATED}

    def marked(text: str | None, video: str, frame: int) -> str | None:
        if text is None:
            return None
        stored = msgspec.json.decode(text)
        for point in (point for pose in stored["poses"] for point in pose["points"]):
            if point[2] == Origin.INTERPOLATED and (point[0], *point[3:]) in repaired[video, frame]:
                point[2] = Origin.PROPAGATED
        return msgspec.json.encode(stored).decode()

    repaired: dict[tuple[str, int], set[tuple[object, ...]]] = defaultdict(set)
    changes = "changes JOIN edits ON id = edit WHERE kind = 'labels' AND title IN (?, ?, ?)"
    for video, frame, before, after in db.execute(f"SELECT name, frame, before, after FROM {changes}", _REPAIRS):
        repaired[video, frame] |= interpolated(after) - interpolated(before)
    db.create_function("marked", 3, marked)
    for table, column in _LABEL_TEXTS if repaired else ():
        db.execute(
            f"UPDATE {table} SET {column} = marked({column}, name, frame) "
            f"WHERE kind = 'labels' AND (name, frame) IN (SELECT name, frame FROM {changes})",
            _REPAIRS,
        )


def _from_format_1(db: sqlite3.Connection, folder: Path) -> None:
    _add_tracks(db, folder)
    _mark_repairs(db)


MIGRATIONS: dict[int, Callable[[sqlite3.Connection, Path], None]] = {1: _from_format_1}
"""By the format that each starts from. It is given the project's folder too."""
