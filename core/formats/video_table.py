"""A CSV table about videos: a `video` column, and any of `subject`, `camera` and free tags."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from core.errors import TleapError
from core.formats.tables import Spellings, Table, begins_with, from_text


def looks_like_video_table(path: Path) -> bool:
    """Whether a CSV file that lies among others is meant as one."""
    return begins_with(path, "video", "subject")


def read_video_table(path: Path) -> dict[str, dict[str, str]]:
    """By video name, the row's other filled cells under their lower-case headings."""
    if not begins_with(path, "video"):
        raise TleapError(
            f"{path}: not a table of a known kind. Tags need the column 'video'; DeepLabCut's points the rows "
            "'scorer', 'bodyparts' and 'coords'; T-LEAP's the columns 'video' and 'frame'; SLEAP's 'frame_idx'."
        )
    table, spellings = Table(path, ["video"]), defaultdict[str, Spellings](Spellings)
    headings = [" ".join(from_text(heading).casefold().split()) for heading in table.header]
    if {"frame", "keypoint"} <= set(headings):
        raise TleapError(f"{path}: a table of points needs the columns video, frame, animal, keypoint, x, y and state.")
    if "frame" in headings and any(heading.endswith("_x") for heading in headings):
        raise TleapError(f"{path}: a T-LEAP table needs a column NAME_likelihood for each keypoint.")
    columns = {heading: table.column(heading) for heading in headings if heading and heading != "video"}
    video, videos = table.column("video"), dict[str, dict[str, str]]()
    for row in table.rows():
        # One subject under two spellings could be both trained and tested on.
        cells = {own: spellings[own][_tidied(table.cell(row, n))] for own, n in columns.items() if row[n]}
        name = table.name(row, video)
        if name and cells and videos.setdefault(name, cells) != cells:
            raise table.error(f"'{name}' has two rows that disagree")
    return videos


def _tidied(value: str) -> str:
    """With plain spaces, and a number with plain digits and a decimal point."""
    number = unicodedata.normalize("NFKC", value)
    return number.replace(",", ".") if re.fullmatch(r"-?\d+(\.\d+|,\d\d?)?", number) else " ".join(value.split())
