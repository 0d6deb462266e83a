"""The long CSV table: one row for each point with a position."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from core.formats.tables import as_text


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
            where = as_text(video), frame, as_text(image), animal, as_text(keypoint)
            writer.writerow((*where, f"{x:.2f}", f"{y:.2f}", state, sure))
            count += 1
    return count
