"""A CSV table about videos: a `video` column, and any of `subject`, `camera` and free tags."""

from pathlib import Path

from core.errors import TleapError
from core.formats.tables import begins_with, read_table


def looks_like_video_table(path: Path) -> bool:
    """Whether a CSV file that lies among others is meant as one."""
    return begins_with(path, "video", "subject")


def read_video_table(path: Path) -> dict[str, dict[str, str]]:
    """By video name, the row's other filled cells under their lower-case headings."""
    header, rows = read_table(path, ["video"])
    if {"frame", "keypoint"} <= {heading.casefold() for heading in header}:
        raise TleapError(f"{path}: this is a table of points, which cannot be imported.")
    table: dict[str, dict[str, str]] = {}
    for row in rows:
        cells = {heading.casefold(): cell for heading, cell in zip(header, row, strict=False) if heading and cell}
        name = cells.pop("video", "")
        if name and table.setdefault(name, cells) != cells:
            raise TleapError(f"{path}: '{name}' has two rows that disagree.")
    return table
