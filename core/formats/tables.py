"""CSV tables as people save them: any usual separator, with a title above the header or without."""

import csv
import math
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.errors import TleapError

MAX_BYTES = 4 * 10**9
_HEAD_BYTES = 65536
_TITLE_ROWS = 200
_NO_NUMBER = ("", "na", "n/a", "#n/a")


class Table(NamedTuple):
    header: list[str]
    rows: Iterator[list[str]]
    """Without the empty ones. They are read as they are asked for."""


def begins_with(path: Path, *words: str) -> bool:
    """Whether a file's first lines hold all these lower-case words, whatever its encoding."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    return all(word.encode() in head for word in words)


def read_table(path: Path, columns: Collection[str]) -> Table:
    """The header is the first row that has all of `columns`, in any letter case."""
    if path.stat().st_size > MAX_BYTES:
        raise TleapError(f"{path}: a table may be {MAX_BYTES // 10**9} GB at most.")
    for delimiter in ",;\t|":
        with closing(_rows(path, delimiter)) as rows:
            for number, header in enumerate(islice(rows, _TITLE_ROWS), 1):
                if set(columns) <= {cell.casefold() for cell in header}:
                    return Table(header, islice(_rows(path, delimiter), number, None))
    raise TleapError(
        f"{path}: the table needs the column{'s' * (len(columns) > 1)} {' and '.join(map(repr, columns))}, in UTF-8."
    )


def without_totals(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    """People add such a row in a spreadsheet."""
    return (row for row in rows if row[0].casefold().rstrip("s:") not in ("total", "sum", "mean", "average"))


def numbers(cells: Sequence[str]) -> list[float]:
    """With a decimal point or comma; NaN for an empty cell. Raises ValueError for text."""
    try:
        return list(map(float, cells))
    except ValueError:
        return [math.nan if cell.casefold() in _NO_NUMBER else float(cell.replace(",", ".")) for cell in cells]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None and NaN become empty cells."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, header))
        writer.writerows([as_text(c) if isinstance(c, str) else c if c == c else None for c in row] for row in rows)


def as_text(name: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{name}" if name.startswith(("=", "@", "+", "-", "\t", "\r")) else name


def from_text(cell: str) -> str:
    """The name that `as_text` wrote."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _rows(path: Path, delimiter: str) -> Generator[list[str], None, None]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in csv.reader(file, delimiter=delimiter, skipinitialspace=True):
                if any(row := [cell.strip() for cell in cells]):
                    yield row
    except UnicodeError as error:
        raise TleapError(f'{path}: the text is not UTF-8. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise TleapError(f"{path}: not a readable table: {error}.") from error
