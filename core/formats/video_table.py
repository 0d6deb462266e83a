"""A CSV table about videos: a `video` column, a `subject` column, and any tags."""

import csv
import io
from pathlib import Path

from core.errors import TleapError

MAX_BYTES = 50_000_000
_HEAD_BYTES = 4096


def looks_like_video_table(path: Path) -> bool:
    """Whether a CSV file that lies among others is meant as one, whatever its encoding."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    return b"video" in head and b"subject" in head


def read_video_table(path: Path) -> dict[str, dict[str, str]]:
    """By video name, the row's other filled cells under their lower-case headings."""
    if path.stat().st_size > MAX_BYTES:
        raise TleapError(f"{path}: a table of videos may be {MAX_BYTES // 10**6} MB at most.")
    try:
        text = path.read_text("utf-8-sig")
        for delimiter in ",;\t|":
            cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in cells]
            for number, row in enumerate(rows):
                header = [cell.casefold() for cell in row]
                if "video" in header and "subject" in header:
                    return _by_video(path, header, rows[number + 1 :])
    except UnicodeError as error:
        raise TleapError(f'{path}: the text is not UTF-8. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise TleapError(f"{path}: not a readable table: {error}.") from error
    raise TleapError(f"{path}: a table of videos needs the columns 'video' and 'subject', in UTF-8.")


def _by_video(path: Path, header: list[str], rows: list[list[str]]) -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = {}
    for row in rows:
        cells = {heading: cell for heading, cell in zip(header, row, strict=False) if heading and cell}
        name = cells.pop("video", "")
        if name and table.setdefault(name, cells) != cells:
            raise TleapError(f"{path}: '{name}' has two rows that disagree.")
    return table
