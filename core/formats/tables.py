"""CSV tables as people save them: any usual separator, with a title above the header or without."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from core.errors import TleapError

MAX_BYTES = 50_000_000
_HEAD_BYTES = 4096


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    """Without the empty ones."""


def begins_with(path: Path, *words: str) -> bool:
    """Whether a file's first lines hold all these lower-case words, whatever its encoding."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    return all(word.encode() in head for word in words)


def read_table(path: Path, columns: Collection[str]) -> Table:
    """The header is the first row that has all of `columns`, in any letter case."""
    if path.stat().st_size > MAX_BYTES:
        raise TleapError(f"{path}: a table may be {MAX_BYTES // 10**6} MB at most.")
    try:
        text = path.read_text("utf-8-sig")
        for delimiter in ",;\t|":
            cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = ([cell.strip() for cell in row] for row in cells)
            for header in rows:
                if set(columns) <= {cell.casefold() for cell in header}:
                    return Table(header, [row for row in rows if any(row)])
    except UnicodeError as error:
        raise TleapError(f'{path}: the text is not UTF-8. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise TleapError(f"{path}: not a readable table: {error}.") from error
    raise TleapError(
        f"{path}: the table needs the column{'s' * (len(columns) > 1)} {' and '.join(map(repr, columns))}, in UTF-8."
    )


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in (header, *rows)
        )


def as_text(name: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{name}" if name.startswith(("=", "@", "+", "-", "\t", "\r")) else name
