"""Finding lame cows."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from core.analysis.lameness.results import Accuracy
from core.analysis.lameness.screening import screening_table
from core.errors import TleapError
from core.exchange.tagging import SCORE, ScoreColumns, complete_columns, tag_from_table
from core.jobs import console, screening
from core.project.project import Project
from tleap._arguments import Name, warn

if TYPE_CHECKING:
    import pandas as pd


def import_scores(
    project: Project, path: Name, *, score: str = "", cow: str = "", video: str = "", date: str = ""
) -> int:
    """Give videos the tag `score` from a CSV table. Returns how many videos it tagged.

    The options are the table's headings; one that is left out is guessed. Rows are matched to videos by the
    video's name, or else by the cow and the date.
    """
    done = tag_from_table(project, Path(path), complete_columns(Path(path), ScoreColumns(score, cow, video, date)))
    warn(done.notes)
    return done.videos


def train_lameness(
    project: Project, score: str = SCORE, *, lame_from: float | None = None, predict: bool = True, progress: bool = True
) -> Accuracy:
    """Learn lameness from the videos that have the tag `score`. Returns the accuracy on unseen cows.

    Args:
        lame_from: The lowest score that is lame. By default, any above the lowest is.
        predict: First predict what the model has not done yet.
    """
    with console.progress(warnings=False, quiet=not progress) as show:
        model = screening.train_on_scores(project, score, lame_from, show.event, show.status, predict)
    warn(model.notes)
    return model.accuracy


def screen_lameness(
    project: Project,
    folder: Name | None = None,
    *,
    names: str = "",
    date: datetime.date | None = None,
    predict: bool = True,
    progress: bool = True,
) -> "pd.DataFrame":
    """A row for each pass, the worst first. The table is that of `tleap lameness screen`.

    Before `train_lameness`, passes have an `unusualness` in place of a `lame_probability`. A pass that cannot be
    measured has neither, and `not_measured` says why.

    Args:
        folder: First import and predict the new videos in this folder.
        names: Where their names give the cow, as "{subject}_*". It is remembered.
        date: The day on which they were filmed. By default, each file's date.
        predict: First predict what the model has not done yet. With a folder, that is always done.
    """
    if folder is None and (names or date):
        raise TleapError("`names` and `date` are for the videos of a folder.")
    with console.progress(warnings=False, quiet=not progress) as show:
        if folder is None:
            found = screening.screen_project(project, show.event, show.status, predict)
        else:
            found = screening.screen_folder(project, Path(folder), names, date, show.event, show.status)
    warn(found.notes)
    return screening_table(project, found)
