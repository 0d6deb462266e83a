"""The commands that find lame cows."""

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli.common import Folder, Force, Json, open_project
from core.errors import listing

if TYPE_CHECKING:
    from core.analysis.lameness.results import Screening
    from core.project.project import Project

_SHOWN_COWS = 10

app = typer.Typer(help="List the animals to check for lameness.", no_args_is_help=True, rich_markup_mode=None)
Out = Annotated[
    Path, typer.Argument(help="The CSV file to write, with a row for each pass; or a page to print, NAME.html.")
]
Predict = Annotated[bool, typer.Option(help="First predict what the model has not done yet.")]


@app.command()
def train(
    folder: Folder,
    score: Annotated[str, typer.Option(metavar="TAG", help="The tag that holds the scores.")] = "score",
    lame_from: Annotated[
        float | None, typer.Option(metavar="SCORE", help="The lowest lame score. Default: any above the lowest.")
    ] = None,
    predict: Predict = True,
    as_json: Json = False,
) -> None:
    """Learn from the videos that have a score, and measure the accuracy on unseen animals."""
    from core.jobs.console import progress, say
    from core.jobs.screening import train_on_scores

    with open_project(folder) as project, progress(warnings=False) as show:
        model = train_on_scores(project, score, lame_from, show.event, show.status, predict)
    for note in model.notes:
        say(f"Warning: {note}")
    found = model.accuracy
    if as_json:
        print(json.dumps({"score": model.score_tag, "lame_from": model.lame_from, **found.facts()}, indent=2))
    else:
        print(f"Learnt from {found.passes:,} passes, of which {found.lame_passes:,} are lame", end=" ")
        print(f"(a score of {model.lame_from:g} or more).\n{found.text}")


@app.command()
def screen(folder: Folder, out: Out, predict: Predict = True, overwrite: Force = False) -> None:
    """Give each pass its probability of lameness; or, before any training, say how unusual its gait is."""
    from core.exchange.destination import check_file
    from core.jobs.console import progress
    from core.jobs.screening import screen_project

    with open_project(folder) as project, progress(warnings=False) as show:
        check_file(project, out, overwrite)
        screening = screen_project(project, show.event, show.status, predict)
        _write(project, screening, out, overwrite)
    _print(screening, out)


@app.command()
def day(
    folder: Folder,
    videos: Annotated[Path, typer.Argument(help="The folder of the day's videos.")],
    out: Out,
    names: Annotated[
        str,
        typer.Option(metavar="PATTERN", help="Where the names give the animal, as '{subject}_*'. It is remembered."),
    ] = "",
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day of filming. Default: each file's date.")
    ] = None,
    overwrite: Force = False,
) -> None:
    """Import a folder's new videos, predict them and screen the herd."""
    from core.exchange.destination import check_file
    from core.jobs.console import progress
    from core.jobs.screening import screen_folder

    with open_project(folder) as project, progress(warnings=False) as show:
        check_file(project, out, overwrite)
        screening = screen_folder(project, videos, names, date.date() if date else None, show.event, show.status)
        _write(project, screening, out, overwrite)
    _print(screening, out)


def _write(project: "Project", screening: "Screening", out: Path, overwrite: bool) -> None:
    from core.analysis.lameness.page import write_page
    from core.analysis.lameness.screening import write_screening

    write = write_page if out.suffix.casefold() in (".html", ".htm") else write_screening
    write(project, screening, out, overwrite)


def _print(screening: "Screening", out: Path) -> None:
    from core.jobs.console import say

    for note in screening.notes:
        say(f"Warning: {note}")
    problems: dict[str, list[str]] = {}
    for own in (own for own in screening.passes if own.problem):
        problems.setdefault(own.problem, []).append(own.title)
    for problem, titles in problems.items():
        say(f"Not measured: {listing(titles, 3)}: {problem}")
    if cows := [cow for cow in screening.cows if cow.value is not None][:_SHOWN_COWS]:
        print(f"{screening.heading}, highest first:")
    for cow in cows:
        value = f"{cow.value:4.0%}" if screening.trained else f"{cow.value:4.1f}"
        signs = ", ".join(reason.title.lower() for reason in cow.shown.reasons)
        print(f"  {value}  {cow.name}" + (f": {signs}" if signs else ""))
    measured = sum(own.value is not None for own in screening.passes)
    print(f"{screening.statement}\nScreened {measured:,} of {len(screening.passes):,} passes, and wrote {out}")
