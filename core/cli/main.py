"""The commands. Each imports what it needs when it runs, so that `tleap --help` answers at once."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from core.cli import analysis, care, exchange, lameness, models, predicting, review, tracking, training
from core.cli.common import Folder, Json, open_project
from core.errors import DamagedProjectError, WeightsUnavailableError

_ADVICE: dict[type, str] = {
    WeightsUnavailableError: " Give --weights FOLDER, or --from-scratch.",
    DamagedProjectError: " `tleap backups PROJECT` lists its backups, and --restore 1 brings the newest back.",
}

app = typer.Typer(
    help="Label, predict and score animal keypoints in video. tleap-gui opens the window.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"T-LEAP Studio {version('tleap')}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Those that come before a command."""


@app.command()
def new(
    folder: Folder,
    skeleton: Annotated[
        str | None,
        typer.Option(
            metavar="cow|mouse|quadruped|FILE", help="The keypoints. Without this, the first import supplies them."
        ),
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from an exported model.")] = None,
) -> None:
    """Create an empty project."""
    from core.exchange.model_file import new_project_from
    from core.pose.presets import load_skeleton
    from core.project.project import Project

    keypoints = load_skeleton(skeleton) if skeleton else None
    if model:
        print(new_project_from(folder, model, keypoints).text)
    else:
        Project.create(folder, keypoints).close()
    print(f"Created {folder}")


app.command("import")(exchange.import_)


@app.command()
def info(
    folder: Folder,
    as_json: Json = False,
    pairs: Annotated[str | None, typer.Option(metavar="LEFT:RIGHT,...|none", help="Set the left/right pairs.")] = None,
    reference: Annotated[str | None, typer.Option(metavar="A:B|none", help="Set the reference length of PCK.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Set the PCK threshold, in reference lengths.")] = None,
    remove: Annotated[str, typer.Option(metavar="A,B,...", help="Remove these keypoints.")] = "",
    add: Annotated[str, typer.Option(metavar="A,B,...", help="Add keypoints, or bring removed ones back.")] = "",
    order: Annotated[str, typer.Option(metavar="A,B,...", help="Put these keypoints first, in this order.")] = "",
    current: Annotated[str | None, typer.Option(metavar="MODEL", help="Use this model from now on.")] = None,
) -> None:
    """Show the skeleton, videos and models, and change what was guessed."""
    from core.cli.options import changed_skeleton, names
    from core.cli.reports import print_project
    from core.jobs.console import say
    from core.pose.skeleton_edits import edited_skeleton, side_effects
    from core.project.facts import project_facts

    with open_project(folder) as project:
        if remove or add or order or (pairs, reference, threshold) != (None, None, None):
            before = project.require_skeleton()
            edited = edited_skeleton(before, remove=names(remove), add=names(add), order=names(order))
            project.set_skeleton(edited := changed_skeleton(edited, pairs, reference, threshold))
            for note in side_effects(before, edited):
                say(f"Warning: {note}")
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
app.command()(tracking.track)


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
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Score this model, or imported one, instead. May be repeated."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="group|video|subject|state|TAG", help="Also break the score down this way.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score the current model, and the one before it, on the held-out frames."""
    from core.cli.reports import print_advice
    from core.cli.scores import advice_facts, print_scores, score_facts
    from core.evaluation.bar_sets import parse_bar_sets
    from core.jobs import local
    from core.jobs.console import progress
    from core.pose.models import ModelCard
    from core.review.advice import advise

    sets = [bar_set for text in bars or () for bar_set in parse_bar_sets(text)]
    with open_project(folder) as project, progress(warnings=False) as show:
        held, scores = local.evaluate_named(project, models, show.event)
        barred = [local.evaluate_bars(project, held, score.model, sets, show.event) for score in scores]
        first = scores[0].model
        advice = advise(project, first) if isinstance(first, ModelCard) and not first.only_proposes else None
    if as_json:
        print(json.dumps(score_facts(held, scores, barred, by) | {"advice": advice_facts(advice)}, indent=2))
    else:
        print_scores(held, scores, barred, by, chosen=bool(models))
        if advice:
            print_advice(advice, folder)


app.command()(review.suggest)
app.command()(analysis.analyze)
app.add_typer(lameness.app, name="lameness")
app.command()(training.experiment)
app.command()(review.tag)
app.command()(review.relink)
app.command()(exchange.export)
app.command()(models.export_model)
app.command()(models.import_model)
app.command()(care.backups)
app.command()(care.doctor)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except* Exception as group:
        from core.logs import explain

        for error in group.exceptions:
            print(f"Error: {explain(error)}{_ADVICE.get(type(error), '')}", file=sys.stderr)
        raise SystemExit(1) from None
