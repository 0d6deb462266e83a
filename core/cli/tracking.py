"""The command that links predictions into identities."""

from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError, counted


def track(
    folder: Folder,
    videos: Annotated[list[str] | None, typer.Argument(help="Names or paths. Default: all with predictions.")] = None,
    animals: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many animals there are at most. It is remembered; 0 means unknown."),
    ] = None,
) -> None:
    """Link the shown predictions into a track for each animal. Your identity edits and labels are kept."""
    from core.exchange.lookup import known_videos
    from core.jobs import local
    from core.jobs.console import progress, say

    with open_project(folder) as project, progress(warnings=False) as show:
        linked, problems = local.track(project, known_videos(project, videos) if videos else None, animals, show.event)
    for own in linked:
        left = f", {counted(own.untracked, 'detection')} left without a track" if own.untracked else ""
        print(f"{own.video}: {counted(own.tracks, 'track')}, {counted(own.crossings, 'doubtful crossing')}{left}.")
    if problems and len(linked) < max(len(videos or ()), 1):
        raise ExceptionGroup("some videos were skipped", [TleapError(message) for message in problems])
    for problem in problems:
        say(f"Warning: {problem}")
