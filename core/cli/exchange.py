"""The commands that bring data in and take it out."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from core.cli.common import Folder, Force, open_project
from core.errors import TleapError
from core.exchange.export_formats import FORMATS, format_for


class SplitOption(StrEnum):
    TRAIN = "train"
    TEST = "test"


class RoleOption(StrEnum):
    LABELS = "labels"
    PREDICTIONS = "predictions"


def import_(
    folder: Folder,
    paths: Annotated[list[Path], typer.Argument(help="Label or prediction files, zips, videos, or folders.")],
    split: Annotated[
        SplitOption | None,
        typer.Option(case_sensitive=False, help="Keep these videos for training, or make them the test set."),
    ] = None,
    role: Annotated[
        RoleOption | None,
        typer.Option(
            "--as", case_sensitive=False, help="Import as labels or as predictions. By default, the content decides."
        ),
    ] = None,
    animal: Annotated[str, typer.Option(metavar="NAME", help="Which of a file's skeletons to take.")] = "",
    mappings: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="THEIRS=OURS,...|order",
            help="Match keypoints whose names differ; THEIRS=none leaves one out. The project remembers it.",
        ),
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="What to call the model of imported predictions.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be imported.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Import the rest if some files fail.")] = False,
) -> None:
    """Import labels, predictions, videos and image folders. The format is told from the content."""
    from core.cli.options import keypoint_mapping
    from core.cli.reports import skeleton_lines
    from core.exchange.plan import Choices, apply_import
    from core.exchange.planning import plan_import
    from core.jobs.console import progress, say
    from core.pose.splits import Split
    from core.project.backups import back_up_or_warn

    choices = Choices(role.value if role else None, animal, *keypoint_mapping(mappings or []), model.strip())
    with open_project(folder) as project:
        with progress() as show:
            plan = plan_import(project, paths, show.status, choices=choices)
        example = ",".join(f"{theirs}={ours or 'none'}" for theirs, ours in plan.unmatched.items())
        hints = {
            f"To match keypoints, give a mapping such as --map {shlex.quote(example)}": plan.unmatched,
            f"To take another skeleton, give --animal and one of: {', '.join(plan.animals)}.": len(plan.animals) > 1
            and not animal,
            "--as labels or --as predictions overrides how a T-LEAP CSV is taken.": "T-LEAP CSV" in plan.formats
            and not role,
        }
        due = [hint for hint, applies in hints.items() if applies]
        if plan.errors and not (skip_bad and plan.entries):
            errors = [*plan.errors[:-1], " ".join([plan.errors[-1], *due[: bool(plan.unmatched)]])]
            raise ExceptionGroup("nothing was imported", [TleapError(message) for message in errors])
        for problem in plan.problems:
            say(f"{'Skipped' if problem.level == 'error' else 'Warning'}: {problem.message}")
        for hint in due:
            say(hint)
        first_skeleton = plan.skeleton if project.skeleton() is None else None
        if not dry_run:
            apply_import(project, plan, Split(split) if split else None)
            for warning in back_up_or_warn(project):
                say(f"Warning: {warning}")
        print(f"{'Would import' if dry_run else 'Imported'} {plan.summary()}.")
        if first_skeleton:
            print(*skeleton_lines(first_skeleton), sep="\n")


def export(
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The file or folder to write.")],
    format_: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="|".join(FORMATS), help="By default, the file's extension decides, or else csv."
        ),
    ] = None,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="The predictions with your corrections, instead of the labels alone.")
    ] = False,
    uncorrected: Annotated[
        bool, typer.Option("--uncorrected", help="The model's own predictions, without any label.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Export this model's predictions or report.")
    ] = None,
    videos: Annotated[
        list[str] | None, typer.Option("--video", metavar="NAME", help="Only this video. May be repeated.")
    ] = None,
    frames: Annotated[
        str | None, typer.Option("--frames", "--frame", metavar="FIRST[-LAST]", help="For png and mp4: which frames.")
    ] = None,
    all_keyframes: Annotated[
        bool,
        typer.Option("--all-keyframes", help="For cvat: make every point a keyframe, as a task of several jobs needs."),
    ] = False,
    overwrite: Force = False,
) -> None:
    """Export labels or predictions, a video or still with the points, or a model's report."""
    from core.cli.options import frame_range
    from core.exchange import exporting
    from core.exchange.lookup import known_videos
    from core.jobs import local
    from core.jobs.console import progress, say

    name = format_for(out, format_).name
    with open_project(folder) as project, progress(warnings=False) as show:
        chosen = known_videos(project, videos) if videos else None
        if name == "html":
            local.predict_for_report(project, model, show.event)
        wanted = exporting.Export(
            name, predictions, model, chosen, frame_range(frames), all_keyframes, overwrite, uncorrected
        )
        done = exporting.export(project, out, wanted, show.status)
    for note in done.notes:
        say(f"Note: {note}")
    print(f"Wrote {done.summary} to {out}")
