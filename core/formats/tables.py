"""CSV tables as people save them: any usual separator, with a title above the header or without."""

import csv
import math
import re
import unicodedata
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import TleapError, counted, listing
from core.pose.arrays import Floats
from core.pose.table import MAX_FRAME

MAX_BYTES = 4 * 10**9
_HEAD_BYTES = 65536
_TITLE_ROWS = 200
_HEADER_LEVELS = 3
_DELIMITERS = ",;\t|"
_NO_NUMBER = ("", "na", "n/a", "#n/a", "null", "none", "-")
_TOTALS = ("total", "sum", "mean", "average")
_GROUPED = re.compile(r"-?\d{1,3}(?:([,. '])\d{3})(?:\1\d{3})*(?!\1)[.,]\d+|-?\d{1,3}(?:([ '])\d{3})+")
"""A number whose thousands mark cannot be a decimal mark."""
_FORMATTED_NAME = re.compile(r"(\d{1,3}(?:[,.\s]\d{3}){2,}|\d{4,})(?:[.,]00?)?")
_THOUSANDS_OR_DECIMALS = {mark: re.compile(rf"(?<!\S)-?[1-9]\d{{0,2}}[{mark}]\d{{3}}(?!\S)") for mark in ".,"}


class LevelledTable(NamedTuple):
    """Numbers whose rows and columns have a name on each of several levels, as with a pandas MultiIndex."""

    rows: list[tuple[str, ...]]
    columns: list[tuple[str, ...]]
    values: Floats


class Spellings(dict[str, str]):
    """Gives the first spelling of a name for every later one that has the same `spelling_key`."""

    def __init__(self) -> None:
        super().__init__()
        self._first: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        self[name] = self._first.setdefault(spelling_key(name), name)
        return self[name]


class Table:
    """A CSV file, read row by row. Its header is the first row that has all of `columns`, however they are spelled."""

    def __init__(self, path: Path, columns: Collection[str]) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise TleapError(f"{path}: a table may be {MAX_BYTES // 10**9} GB at most.")
        self._path, self._line, self._line_ended = path, 0, True
        self._decimal_marks: set[str] = set()
        self._doubtful: dict[str, tuple[int, str]] = {}
        """By mark, the first line and number where it could also set off thousands."""
        self._delimiter, self._start, self.header = self._find_header(columns)
        self._columns: dict[str, list[int]] = {}
        for number, heading in enumerate(self.header):
            self._columns.setdefault(spelling_key(from_text(heading)), []).append(number)

    def find(self, heading: str) -> int | None:
        found = self._columns.get(spelling_key(heading), [])
        if len(found) > 1:
            raise TleapError(f"{self._path}: {len(found)} columns are called '{heading}'.")
        return found[0] if found else None

    def column(self, heading: str) -> int:
        if (number := self.find(heading)) is None:
            raise TleapError(f"{self._path}: the column '{heading}' is missing.")
        return number

    def keypoints(self, separator: str) -> tuple[str, ...]:
        """The names in the headings that end in the separator and x or y."""
        spellings, endings = Spellings(), [spelling_key(f"-{separator}{axis}")[1:] for axis in "xy"]
        names = [spellings[from_text(own)[:-2]] for own in self.header if spelling_key(own)[-2:] in endings]
        if not names:
            raise TleapError(f"{self._path}: it has no columns such as 'nose{separator}x' and 'nose{separator}y'.")
        return tuple(dict.fromkeys(names))

    def rows_above(self) -> list[list[str]]:
        """The few before the header, which may be further levels of it."""
        with closing(self._rows(self._delimiter)) as rows:
            return [self._padded(row) for row in deque(islice(rows, self._start - 1), _HEADER_LEVELS + 1)]

    def rows(self) -> Iterator[list[str]]:
        """Those below the header, each at least as long as it: spreadsheets may leave off empty cells at the end."""
        rows = islice(self._rows(self._delimiter), self._start, None)
        return (self._padded(row) for row in rows if not self._is_remark(row))

    def data_rows(self) -> Iterator[list[str]]:
        """As `rows`, for a table of numbers: a row of units is skipped, and one with shifted cells is an error."""
        for row in islice(self._rows(self._delimiter), self._start, None):
            if self._is_remark(row):
                continue
            if len(row) < len(self.header) and not self._line_ended:
                raise self.error("the file is cut short")
            if extra := [cell for cell in row[len(self.header) :] if cell[-1:].isdecimal()]:
                raise self.error(f"it has more numbers than the header has columns ('{extra[0]}')")
            if any(cell.strip("()[]").casefold() not in ("", "-", "px", "pixels") for cell in row):
                yield self._padded(row)
        for mark, (line, number) in self._doubtful.items():
            if self._decimal_marks - {mark} or (mark == self._delimiter and mark not in self._decimal_marks):
                self._line = line
                raise self.error(
                    f"the '{mark}' in {number} could mark decimals or thousands. Save it without thousands"
                )

    def cell(self, row: list[str], column: int | None) -> str:
        return "" if column is None else from_text(row[column])

    def name(self, row: list[str], column: int) -> str:
        """A name that is a number, such as a date, without the thousands marks or decimals that a spreadsheet adds."""
        found = _FORMATTED_NAME.fullmatch(text := self.cell(row, column))
        return re.sub(r"\D", "", found[1]) if found else text

    def numbers(self, row: list[str], columns: Sequence[int | None]) -> list[float]:
        """With a decimal point or comma; NaN for an empty cell, and for a column that the table lacks."""
        cells = ["nan" if column is None else row[column] or "nan" for column in columns]
        try:
            values = list(map(float, cells))
        except ValueError:
            return [math.nan if column is None else self._typed_number(row, column) for column in columns]
        if "." not in self._decimal_marks:  # once one point is surely a decimal point, all are
            self._note_marks(" ".join(cells))
        return values

    def frame(self, row: list[str], column: int | None) -> int:
        (number,) = self.numbers(row, [column])
        if not (number.is_integer() and 0 <= number <= MAX_FRAME):
            raise self.error(f"the frame '{self.cell(row, column)}' is not a whole number from 0 to {MAX_FRAME:,}")
        return int(number)

    def error(self, cause: str) -> TleapError:
        """About the row that was read last."""
        return TleapError(f"{self._path}: line {self._line}: {cause}.")

    def _typed_number(self, row: list[str], column: int) -> float:
        text = unicodedata.normalize("NFKC", row[column]).replace("\N{MINUS SIGN}", "-").removesuffix("px").strip()
        if text.casefold() in _NO_NUMBER:
            return math.nan
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[2], "")
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"'{row[column][:40]}' under '{self.header[column]}' is not a number") from None
        self._note_marks(text)
        return number

    def _note_marks(self, numbers: str) -> None:
        for mark, pattern in _THOUSANDS_OR_DECIMALS.items():
            if mark in numbers:
                if doubtful := pattern.findall(numbers):
                    self._doubtful.setdefault(mark, (self._line, doubtful[0]))
                if numbers.count(mark) > len(doubtful):
                    self._decimal_marks.add(mark)

    def _is_remark(self, row: list[str]) -> bool:
        """A total, a comment, or the header again, as where two files were joined."""
        return row[0].casefold().rstrip("s:") in _TOTALS or row[0].startswith(("# ", "```")) or row == self.header

    def _padded(self, row: list[str]) -> list[str]:
        return row + [""] * (len(self.header) - len(row))

    def _find_header(self, columns: Collection[str]) -> tuple[str, int, list[str]]:
        """The delimiter, how many rows there are up to the header, and the header."""
        wanted = set(map(spelling_key, columns))
        for delimiter in _DELIMITERS:
            with closing(self._rows(delimiter)) as rows:
                for count, row in enumerate(islice(rows, _TITLE_ROWS), 1):
                    if wanted <= set(map(spelling_key, row)):
                        return delimiter, count, row
        noun = "columns" if len(columns) > 1 else "column"
        raise TleapError(f"{self._path}: the table needs the {noun} {' and '.join(map(repr, columns))}, in UTF-8.")

    def _rows(self, delimiter: str) -> Generator[list[str]]:
        """All but the empty ones."""
        try:
            with self._path.open(encoding="utf-8-sig", newline="") as file:
                reader = csv.reader(map(self._composed, file), delimiter=delimiter, skipinitialspace=True)
                for cells in reader:
                    if any(row := [cell.strip().rstrip("\0") for cell in cells]):
                        self._line = reader.line_num
                        yield row
        except UnicodeError as error:
            raise TleapError(f'{self._path}: the text is not UTF-8. Save it as "CSV UTF-8".') from error
        except csv.Error as error:
            raise TleapError(f"{self._path}: not a readable table: {error}.") from error

    def _composed(self, line: str) -> str:
        """macOS stores a letter and its accent apart."""
        self._line_ended = line.endswith(("\n", "\r"))
        return unicodedata.normalize("NFC", line)


def spelling_key(name: str) -> str:
    """The same for names that differ only in letter case or width, a space for an underscore, or a full stop after."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".").replace(" ", "_")


def likely_header(path: Path) -> list[str]:
    """Of a table whose columns are not known: the first row with the most words, under any usual separator."""
    if not first_lines(path).strip(" \r\n\ufffd" + _DELIMITERS):
        raise TleapError(f"{path}: the table is empty.")
    table, rows = Table(path, []), list[list[str]]()
    for delimiter in _DELIMITERS:
        with closing(table._rows(delimiter)) as own:
            rows += islice(own, _TITLE_ROWS)
    widest = max(sum(map(bool, row)) for row in rows)
    full = (row for row in rows if 2 * sum(map(bool, row)) > widest)
    return max(full, key=lambda row: sum(any(map(str.isalpha, cell)) for cell in row))


def first_lines(path: Path) -> str:
    """In lower case. Only their ASCII letters count, whatever the file's encoding."""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "replace").lower()


def begins_with(path: Path, *words: str) -> bool:
    """Whether a file's first lines hold all these lower-case words."""
    text = first_lines(path)
    return all(word in text for word in words)


def half_points_notes(points: Floats, keypoints: Sequence[str]) -> list[str]:
    """A note if some have an x without a y, or the reverse. `points` is (..., keypoints, values), x and y first."""
    columns = np.nonzero(np.isfinite(points[..., 0]) != np.isfinite(points[..., 1]))[-1]
    names = listing([keypoints[column] for column in np.unique(columns)])
    return [f"left out {counted(len(columns), 'point')} with only one of x and y ({names})."] if names else []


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
