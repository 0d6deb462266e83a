"""The long CSV table: one row for each point with a position."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class PointRow(NamedTuple):
    video: str
    frame: int
    image: str
    animal: int
    keypoint: str
    x: float
    y: float
    state: str
    confidence: float | None


def write_points(path: Path, rows: Iterable[PointRow]) -> int:
    """Returns the number of rows."""
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(PointRow._fields)
        for video, frame, image, animal, keypoint, x, y, state, confidence in rows:
            sure = "" if confidence is None else f"{confidence:.4f}"
            where = _as_text(video), frame, _as_text(image), animal, _as_text(keypoint)
            writer.writerow((*where, f"{x:.2f}", f"{y:.2f}", state, sure))
            count += 1
    return count


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{name}" if name.startswith(("=", "@", "+", "-", "\t", "\r")) else name
