"""Bringing files into a project, seeing what it holds, and writing files from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from core.errors import TleapError, counted
from core.exchange import exporting, relinking
from core.exchange.export_formats import format_for
from core.exchange.lookup import known_videos
from core.exchange.plan import Choices, apply_import
from core.exchange.planning import plan_import
from core.exchange.tagging import tag_by_name
from core.jobs import console, local
from core.pose.splits import Split
from core.project.backups import back_up_or_warn
from core.project.facts import project_facts
from core.project.project import Project, video_titles
from tleap._arguments import Name, Names, as_list, warn
from tleap._results import Imported

if TYPE_CHECKING:
    import pandas as pd


def import_files(
    project: Project,
    paths: Names,
    *,
    split: Literal["train", "test"] | None = None,
    role: Literal["labels", "predictions"] | None = None,
    animal: str = "",
    mapping: Mapping[str, str] | None = None,
    model: str = "",
    skip_bad: bool = False,
    progress: bool = True,
) -> Imported:
    """Import label and prediction files, zips, videos, image folders, or folders of these, as one undo step.

    Args:
        split: Keep these videos for training, or make them the test set.
        role: Take the files as this, whatever they seem to be.
        animal: Which skeleton to take from a file that has several.
        mapping: For a file's name of a keypoint, the project's name, or "" to leave the keypoint out.
        model: What to call the model that imported predictions came from.
        skip_bad: Import the rest if some files have errors. Otherwise nothing is imported then.
    """
    if split not in (None, "train", "test") or role not in (None, "labels", "predictions"):
        raise TleapError("The split must be 'train' or 'test', and the role 'labels' or 'predictions'.")
    choices = Choices(role=role, animal=animal, mapping=mapping or {}, model=model)
    with console.progress(quiet=not progress) as show:
        plan = plan_import(project, as_list(paths), show.status, choices=choices)
    if plan.errors and not (skip_bad and plan.entries):
        raise TleapError("\n".join(plan.errors))
    videos = apply_import(project, plan, Split(split) if split else None)
    warn([*(problem.message for problem in plan.problems), *back_up_or_warn(project)])
    titles = video_titles(project.videos())
    return Imported(plan.summary(), [titles[video.id] for video in videos])


def info(project: Project) -> "pd.DataFrame":
    """A row for each video: its `name`, `frames`, `labelled_frames`, `predicted_frames`, `split`, `subject`, `path`."""
    import pandas as pd

    columns = ["name", "frames", "labelled_frames", "predicted_frames", "split", "subject", "path"]
    table = pd.DataFrame(project_facts(project)["videos"], columns=columns)
    return table.assign(name=list(video_titles(project.videos()).values()))


def tag(project: Project, pattern: str) -> int:
    """Take subjects and other tags from the videos' names, by a pattern such as "{subject}_{date}".

    `*` skips text. Returns how many names fit.
    """
    return tag_by_name(project, pattern)


def relink(project: Project, folder: Name, *, progress: bool = True) -> int:
    """Find missing videos and image folders again, by their content, in and below a folder. Returns how many."""
    with console.progress(quiet=not progress) as show:
        found, left = relinking.relink(project, Path(folder), show.status)
    if left:
        warn([f"{folder}: {counted(left, 'missing video')} not found here."])
    return found


def export(
    project: Project,
    path: Name,
    format: str | None = None,
    *,
    predictions: bool = False,
    uncorrected: bool = False,
    model: str | None = None,
    videos: Names | None = None,
    frames: range | None = None,
    all_keyframes: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> exporting.Exported:
    """Write the labels, or the final poses, to a file or folder.

    Args:
        format: csv, cvat, dlc, sleap, nwb, coco, yolo, t-leap, mp4, png or html. By default the one with the
            path's suffix, else csv.
        predictions: Write the stored predictions with your corrections, in place of the labels alone.
        uncorrected: Write the model's own predictions, without any label.
        model: Whose predictions. By default, those that the project shows.
        frames: For mp4 and png, which frames, counted from 0.
        all_keyframes: For cvat, make every point a keyframe.
        overwrite: Also replace a file that this project did not write.
    """
    name = format_for(Path(path), format).name
    chosen = None if videos is None else known_videos(project, as_list(videos))
    wanted = exporting.Export(name, predictions, model, chosen, frames, all_keyframes, overwrite, uncorrected)
    with console.progress(warnings=False, quiet=not progress) as show:
        if name == "html":
            local.predict_for_report(project, model, show.event)
        done = exporting.export(project, Path(path), wanted, show.status)
    warn(done.notes)
    return done
