"""Poses as arrays, and measures as tables."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from core.analysis.settings import load_settings
from core.analysis.study import Study
from core.analysis.trajectory import UNKNOWN_RATE, frame_times
from core.errors import TleapError
from core.exchange.lookup import known_videos, one_video
from core.exchange.selection import Export, Selection
from core.jobs import console, local
from core.project.project import Project
from tleap._arguments import Name, Names, as_list, warn
from tleap._results import Poses

if TYPE_CHECKING:
    import pandas as pd


def poses(
    project: Project,
    video: Name,
    *,
    frames: range | None = None,
    predictions: bool = True,
    uncorrected: bool = False,
    model: str | None = None,
) -> Poses:
    """A video's final poses: point by point your label, else the stored prediction, else an interpolated label.

    They are the points that the window shows and that `export(predictions=True)` writes.

    Args:
        frames: Only these, counted from 0. The animals are then those that appear in them.
        predictions: False gives the labels alone.
        uncorrected: Give the model's own predictions, without any label.
        model: Whose predictions. By default, those that the project shows.
    """
    record = one_video(project, os.fspath(video))
    every = range(record.info.frames)
    frames = every if frames is None else frames
    if frames.step != 1 or frames.start not in every or frames.stop - 1 not in every[frames.start :]:
        raise TleapError(f"{record.name}: give consecutive frames within range({len(every)}), not {frames}.")
    wanted = Export(predictions=predictions, model=model, videos=[record], uncorrected=uncorrected)
    selection = Selection(project, wanted, lambda _: None)
    if selection.predictions and (selection.shown or uncorrected):
        selection.note_unpredicted()
    warn(selection.notes)
    times, time_from = frame_times(project, record, selection.models.get(record.id), load_settings(project))
    if time_from == UNKNOWN_RATE or not record.info.consecutive:
        times = np.full(len(every), np.nan)
    table = selection.poses(record).read(frames)
    return Poses.of(record.name, table, frames, selection.skeleton.names, times[frames.start : frames.stop])


def analyze(
    project: Project,
    kind: Literal["gait", "open-field", "social"],
    *,
    videos: Names | None = None,
    model: str | None = None,
    by_bin: bool = False,
    predict: bool = True,
    progress: bool = True,
    **settings: Any,
) -> "pd.DataFrame":
    """Measure gait, an open field or social behaviour. The table is that of `tleap analyze`.

    It has a row for each animal and video: in gait for each pass, and in social for each partner.

    A column's name ends in its unit. A figure that cannot be measured is NaN, and `reason` says why.

    Args:
        model: Whose predictions. By default, those that the project shows.
        by_bin: For an open field or social behaviour, give a row for each time bin.
        predict: First predict what the model has not done yet.
        settings: In place of the project's, by the names of the `setting_` columns, such as `cutoff=0.5`.
    """
    study = Study(project, kind, replace(load_settings(project), **settings), model)
    if by_bin and kind == "gait":
        raise TleapError("Gait has no time bins.")
    chosen = project.videos() if videos is None else known_videos(project, as_list(videos))
    with console.progress(warnings=False, quiet=not progress) as show:
        failures = local.predict_for_study(project, study, chosen, show.event) if predict else []
        rows = study.rows(chosen, show.status)
    warn(failures)
    return study.table(rows, by_bin)
