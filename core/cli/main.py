"""The commands. Each imports what it needs when it runs, so that `tleap --help` answers at once."""

import io
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from core.cli import predicting, review, training
from core.cli.common import Folder, Json, open_project
from core.errors import TleapError, WeightsUnavailableError, counted, describe

app = typer.Typer(
    help="Label, predict and score animal keypoints in video. tleap-gui opens the window.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Part(StrEnum):
    TRAIN = "train"
    TEST = "test"


class Format(StrEnum):
    CSV = "csv"


@app.command()
def new(
    folder: Folder,
    skeleton: Annotated[
        str | None, typer.Option(metavar="cow|mouse|FILE", help="Without it, the first import supplies one.")
    ] = None,
) -> None:
    """Create an empty project."""
    from core.pose.presets import load_skeleton
    from core.project.project import Project

    Project.create(folder, load_skeleton(skeleton) if skeleton else None).close()
    print(f"Created {folder}")


@app.command("import")
def import_(
    folder: Folder,
    paths: Annotated[list[Path], typer.Argument(help="Label files, zips, videos, or folders.")],
    split: Annotated[
        Part | None, typer.Option(case_sensitive=False, help="Keep these for training, or make them the test set.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be imported.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Import the rest if some files fail.")] = False,
) -> None:
    """Import labels, videos and image folders."""
    from core.cli.console import progress, say
    from core.cli.reports import skeleton_lines
    from core.exchange.plan import apply_import
    from core.exchange.planning import plan_import
    from core.pose.splits import Split

    with open_project(folder) as project:
        with progress() as show:
            plan = plan_import(project, paths, show.status)
        if plan.errors and not (skip_bad and plan.entries):
            raise ExceptionGroup("nothing was imported", [TleapError(message) for message in plan.errors])
        for problem in plan.problems:
            say(f"{'Skipped' if problem.level == 'error' else 'Warning'}: {problem.message}")
        first_skeleton = plan.skeleton if project.skeleton() is None else None
        if not dry_run:
            apply_import(project, plan, Split(split) if split else None)
        print(f"{'Would import' if dry_run else 'Imported'} {plan.summary()}.")
        if first_skeleton:
            print(*skeleton_lines(first_skeleton), sep="\n")


@app.command()
def info(
    folder: Folder,
    as_json: Json = False,
    pairs: Annotated[str | None, typer.Option(metavar="LEFT:RIGHT,...|none", help="Set the left/right pairs.")] = None,
    reference: Annotated[str | None, typer.Option(metavar="A:B|none", help="Set the reference length of PCK.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Set the PCK threshold, in reference lengths.")] = None,
    current: Annotated[str | None, typer.Option(metavar="MODEL", help="Make this model current.")] = None,
) -> None:
    """Show the skeleton, videos and models, and change what was guessed."""
    from core.cli.console import say
    from core.cli.options import changed_skeleton
    from core.cli.reports import print_project, project_facts

    with open_project(folder) as project:
        if (pairs, reference, threshold) != (None, None, None):
            project.set_skeleton(changed_skeleton(project.require_skeleton(), pairs, reference, threshold))
        if current:
            project.set_current_model(current)
        for problem in project.models.problems().values():
            say(f"Warning: {problem}")
        if as_json:
            print(json.dumps(project_facts(project), indent=2))
        else:
            print_project(project)


app.command()(training.train)


app.command()(predicting.predict)


@app.command()
def evaluate(
    folder: Folder,
    bars: Annotated[
        list[str] | None,
        typer.Option(
            metavar="hind,fore,head|paper|unseen|drawn",
            help="Also score with bars over these parts; or under the paper's four sets, three that training "
            "never shows, or your own test bars. May be repeated.",
        ),
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="ID", help="Score this model instead. May be repeated.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="group|video|subject|state|TAG", help="Also break the score down this way.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score the current model, and the one before it, on the held-out frames."""
    from core.cli.console import progress
    from core.cli.scores import print_scores, score_facts
    from core.evaluation.bar_sets import parse_bar_sets
    from core.jobs import local

    sets = [bar_set for text in bars or () for bar_set in parse_bar_sets(text)]
    with open_project(folder) as project, progress(warnings=False) as show:
        held, scores = local.evaluate(project, [project.model(id_) for id_ in models] if models else None, show.event)
        barred = [local.evaluate_bars(project, held, score.model, sets, show.event) for score in scores]
    if as_json:
        print(json.dumps(score_facts(held, scores, barred, by), indent=2))
    else:
        print_scores(held, scores, barred, by, chosen=bool(models))


app.command()(review.suggest)
app.command()(training.experiment)
app.command()(review.tag)
app.command()(review.relink)


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    format_: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.CSV,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="The current model's predictions instead of the labels.")
    ] = False,
) -> None:
    """Export labels or predictions."""
    from core.exchange.exporting import export_csv

    with open_project(folder) as project:
        print(f"Wrote {counted(export_csv(project, out, predictions), 'point')} to {out}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except* (TleapError, OSError) as group:
        for error in group.exceptions:
            advice = " Give --weights FOLDER, or --from-scratch." * isinstance(error, WeightsUnavailableError)
            print(f"Error: {describe(error)}{advice}", file=sys.stderr)
        raise SystemExit(1) from None
