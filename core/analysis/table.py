"""The rows of a study as a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from core.analysis.metrics import Metric
from core.analysis.rows import StudyRow
from core.analysis.settings import GAIT, SOCIAL, Settings
from core.errors import counted

Cell = float | str | None
_NAMES = {
    GAIT: ["video", "animal", "subject", "pass", "first_frame", "last_frame", "verdict", "advice"],
    SOCIAL: ["video", "animal", "partner", "subject", "partner_subject"],
}
_USUAL_NAMES = ["video", "animal", "subject"]


class StudyTable(NamedTuple):
    header: list[str]
    lines: list[list[Cell]]
    figures: list[str]
    """The columns that are figures."""


def study_table(
    rows: Sequence[StudyRow], kind: str, settings: Settings, titles: Mapping[str, str], by_bin: bool
) -> StudyTable:
    """`titles` are the videos' names, by id. A figure that no row has gets no column."""
    columns = metric_columns([*own, *row.quality] for row in rows for own in (row.bins if by_bin else [row.figures]))
    used = {f"setting_{name}": value for name, value in settings.of(kind).items()}
    first, rest = _NAMES.get(kind, _USUAL_NAMES), ["reason", *columns, "time_from", "model", *used]
    tags = sorted({name for row in rows for name in row.video.tags})
    lines: list[list[Cell]] = []
    for row in rows:
        names = *map(_names(row, titles).get, first), *map(row.video.tags.get, tags)
        for own in (row.bins or [()]) if by_bin else [row.figures]:
            values = {metric.column: float(f"{metric.value:.6g}") for metric in (*own, *row.quality)}
            lines.append([*names, row.reason, *map(values.get, columns), row.time_from, row.model, *used.values()])
    header = [*first, *(f"tag_{name}" if name in first + rest else name for name in tags), *rest]
    return StudyTable(header, lines, list(columns))


def _names(row: StudyRow, titles: Mapping[str, str]) -> dict[str, Cell]:
    names: dict[str, Cell] = {"video": titles.get(row.video.id, row.video.name), "animal": row.animal}
    names |= {
        "subject": row.subject,
        "partner": "",
        "partner_subject": "",
        "verdict": row.verdict,
        "advice": row.advice,
    }
    if row.frames:
        names |= {"pass": row.pass_number or 1, "first_frame": row.frames[0], "last_frame": row.frames[-1]}
    if row.partner:
        names |= {"partner": row.partner.name, "partner_subject": row.partner.subject}
    return names


def summary(rows: Sequence[StudyRow]) -> str:
    """'26 of 30 videos (4 only in part)', or of animals, passes or pairs where a video has several."""
    videos, measured = len({row.video.id for row in rows}), [row for row in rows if row.figures]
    every = counted(videos, "video")
    if any(row.partner for row in rows):
        every = f"{counted(len(rows), 'row')} for the pairs in {every}"
    elif any(row.pass_number for row in rows):
        every = f"{len(rows):,} passes in {every}"
    elif len(rows) > videos:
        every = f"{counted(len(rows), 'animal')} in {every}"
    partly = sum(bool(row.reason) for row in measured)
    return f"{len(measured):,} of {every}" + (f" ({partly:,} only in part)" if partly else "")


def metric_columns(rows: Iterable[Sequence[Metric]]) -> dict[str, str]:
    """Each column's heading. One that only later rows have goes where those have it."""
    order: list[str] = []
    headings: dict[str, str] = {}
    for figures in rows:
        columns = [figure.column for figure in figures]
        for number, (column, figure) in enumerate(zip(columns, figures, strict=True)):
            if column not in headings:
                headings[column] = figure.heading
                order.insert(order.index(columns[number - 1]) + 1 if number else 0, column)
    return {column: headings[column] for column in order}
