"""The animals to check, as one HTML page to print and take to the barn."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from html import escape
from pathlib import Path
from urllib.parse import quote

from core.analysis.lameness import wording
from core.analysis.lameness.results import Cow, ScreenedPass, Screening
from core.exchange.destination import export_file
from core.formats import page
from core.project.project import Project

_STYLE = """<style>
table { width: 100% } tr { break-inside: avoid } td { vertical-align: top; overflow-wrap: anywhere }
small { color: #555; font-size: 90% } .likely { background: #fdeee6 } .likely td:nth-child(3) { font-weight: bold }
h2 { break-after: avoid } td:nth-child(2) { font-weight: bold; min-width: 4em } td:nth-child(5) { min-width: 4em }
small, a { white-space: nowrap } td small { font-weight: normal } @page { margin: 10mm }
@media print {
  body { font-size: 7.5pt; line-height: 1.3; margin: 0; max-width: none } th, td { padding: .25em .4em }
  a { color: inherit; text-decoration: none } .likely { background: none }
}
</style>"""


def write_page(project: Project, screening: Screening, path: Path | str, overwrite: bool = False) -> None:
    """Without `overwrite`, the only file that it replaces is an earlier output of this project."""
    path = Path(path)
    herd = "the passes that were scored sound" if screening.trained else "the herd's passes"
    key = f"{wording.MEAN_OF_A_DAY} The normal range is that of the middle 80% of {herd}."
    pieces = [
        _STYLE,
        page.text("p", f"Listed on {date.today():%Y-%m-%d}. {wording.overview(screening)}"),
        *(page.text("p", text) for text in (screening.statement, *screening.notes, key)),
        *_ranked(project, screening, path),
        *_unmeasured(screening.passes),
    ]
    with export_file(project, path, overwrite) as draft:
        draft.write_text(page.document(f"Animals to check: {project.folder.name}", pieces), "utf-8")


def _ranked(project: Project, screening: Screening, path: Path) -> Iterator[str]:
    trends = any(wording.trend_points(screening, cow) for cow in screening.cows)
    header = [
        "Checked",
        "Animal",
        screening.heading,
        "Signs, and where they show",
        "Video",
        *(["Trend"] if trends else []),
    ]
    yield f"<table><thead><tr>{''.join(page.text('th', title) for title in header)}</tr></thead>"
    for cow in screening.cows:
        day = f"<br>{page.text('small', str(cow.shown.date))}" if cow.shown.date else ""
        value = escape(wording.value_text(screening, cow.value))
        cells = [
            "☐",
            escape(wording.name_text(cow)),
            value + day,
            _lines(_signs(cow, _address(project, cow.shown, path))),
        ]
        cells.append(escape(cow.shown.title))
        if trends:
            cells.append(_lines(f"<nobr>{day}: {value}</nobr>" for day, value in wording.trend_points(screening, cow)))
        start = '<tr class="likely">' if wording.likely_lame(screening, cow.value) else "<tr>"
        yield f"{start}{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
    yield "</table>"


def _signs(cow: Cow, address: str) -> Iterator[str]:
    own, fps = cow.shown, cow.shown.video.info.fps
    for reason in own.reasons:
        frames = reason.frames
        place = f"frames {frames.start}–{frames.stop - 1}"
        if address and fps:
            place = f'<a href="{address}#t={frames.start / fps:.2f},{frames.stop / fps:.2f}">{place}</a>'
        yield f"{page.text('b', reason.title)}: {escape(reason.detail)} <small>({place})</small>"
    if not own.reasons:
        yield escape(wording.no_signs(cow))


def _address(project: Project, own: ScreenedPass, path: Path) -> str:
    """Of the video, from the page. A page is passed on, so it names no folder that is far from its own."""
    video, folder = project.locate(own.video), path.resolve().parent
    if not (video and video.is_file() and video.resolve().is_relative_to(folder.parent)):
        return ""
    return quote(os.fsencode(Path(os.path.relpath(video.resolve(), folder)).as_posix()))


def _unmeasured(passes: Sequence[ScreenedPass]) -> Iterator[str]:
    if rows := [(str(own.date or ""), own.subject, own.title, own.problem) for own in passes if own.value is None]:
        yield page.text("h2", wording.NOT_MEASURED)
        yield page.text("p", "These passes say nothing of whether the animal is sound. Look at it, or film it again.")
        yield page.table(("Date", "Animal", "Video", "Why"), rows)


def _lines(pieces: Iterable[str]) -> str:
    return "<br>".join(pieces)
