"""The commands for looking after a project: what to review, its tags, and where its media are."""

import csv
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError, counted


def suggest(
    folder: Folder,
    count: Annotated[int, typer.Option(min=1, help="At most this many frames.")] = 100,
    predict: Annotated[bool, typer.Option(help="First predict what the current model has not done yet.")] = True,
    videos: Annotated[
        list[str] | None, typer.Option("--video", metavar="NAME", help="Only from this video. May be repeated.")
    ] = None,
    weak: Annotated[
        bool, typer.Option("--weak", help="Choose frames for the model's weak keypoints and videos.")
    ] = False,
) -> None:
    """List the frames that most need checking, worst first, as CSV: video,frame,image,reason."""
    from core.exchange.lookup import known_videos
    from core.formats.tables import as_text
    from core.jobs import local, suggesting
    from core.jobs.console import progress, say
    from core.review import queue

    with open_project(folder) as project, progress(warnings=False) as show:
        only = {video.id for video in known_videos(project, videos)} if videos else None
        for failure in local.predict_for_review(project, show.event, only) if predict else ():
            say(f"Warning: {failure}")
        entries = suggesting.suggest(
            project, count, show.status, partial(local.describe, listen=show.event), only, weak
        )
        rows = list(queue.as_rows(project, entries))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(queue.COLUMNS)
    writer.writerows((as_text(video), frame, as_text(image), as_text(reason)) for video, frame, image, reason in rows)


def tag(
    folder: Folder,
    source: Annotated[
        str,
        typer.Argument(
            metavar="PATTERN|TABLE.csv",
            help="How the videos are named, as '{subject}_{date}_cam{camera}' (* skips text); or a table of scores.",
        ),
    ],
    score: Annotated[str, typer.Option(metavar="COLUMN", help="The table's column of lameness scores.")] = "",
    cow: Annotated[
        str, typer.Option("--subject", "--cow", metavar="COLUMN", help="The column that names the animal.")
    ] = "",
    video: Annotated[str, typer.Option(metavar="COLUMN", help="The column that names the video.")] = "",
    date: Annotated[str, typer.Option(metavar="COLUMN", help="The column with the date.")] = "",
) -> None:
    """Take each video's subject and other tags from its name, or its lameness score from a spreadsheet."""
    from core.exchange.tagging import ScoreColumns, complete_columns, tag_by_name, tag_from_table
    from core.jobs.console import say

    given, path = ScoreColumns(score, cow, video, date), Path(source)
    with open_project(folder) as project:
        if score or cow or video or date or path.suffix.casefold() in (".csv", ".tsv", ".txt", ".xlsx"):
            columns = complete_columns(path, given)
            done = tag_from_table(project, path, columns)
            say("Columns: " + ", ".join(f"the {role} is '{own}'" for role, own in vars(columns).items() if own) + ".")
            for note in done.notes:
                say(f"Warning: {note}")
            tagged = done.videos
        else:
            tagged = tag_by_name(project, source)
        print(f"Tagged {tagged:,} of {counted(len(project.videos()), 'video')}.")


def relink(
    folder: Folder, media: Annotated[Path, typer.Argument(help="A folder to search, with its subfolders.")]
) -> None:
    """Find missing videos and image folders again, by their content."""
    from core.exchange import relinking
    from core.jobs.console import progress

    with open_project(folder) as project, progress() as show:
        found, left = relinking.relink(project, media, show.status)
    print(f"Found {counted(found, 'video')}.")
    if left:
        raise TleapError(f"{media}: {counted(left, 'missing video')} not found here. `tleap info` lists them.")
