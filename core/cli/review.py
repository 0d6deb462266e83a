"""The commands for looking after a project: what to review, its tags, and where its media are."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError, counted


def suggest(
    folder: Folder,
    count: Annotated[int, typer.Option(min=1, help="At most this many frames.")] = 100,
    predict: Annotated[bool, typer.Option(help="First predict what the current model has not done yet.")] = True,
) -> None:
    """List the frames that most need a person, worst first, as CSV: video,frame,image,reason."""
    from core.cli.console import progress, say
    from core.formats.tables import as_text
    from core.jobs import local
    from core.pose.splits import Split
    from core.review import queue

    with open_project(folder) as project, progress(warnings=False) as show:
        videos = {video.id: video for video in project.videos()}
        if predict and project.current_model():
            trainable = [video for video in videos.values() if video.membership.holds(Split.TRAIN)]
            for failure in local.predict(project, trainable, listen=show.event):
                say(f"Warning: {failure}")
        entries = queue.suggest(project, count, show.status)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("video", "frame", "image", "reason"))
    for entry in entries:
        video = videos[entry.video]
        image = video.info.images[entry.frame] if video.info.images else ""
        writer.writerow((as_text(video.name), entry.frame, as_text(image), as_text(entry.reason)))


def tag(
    folder: Folder,
    pattern: Annotated[str, typer.Argument(help="Such as '{subject}_{date}_cam{camera}'; * skips text.")],
) -> None:
    """Take each video's subject, camera and other tags from its name. A CSV table of them can be imported."""
    from core.exchange.tagging import tags_from_names

    with open_project(folder) as project:
        videos = project.videos()
        tags = tags_from_names(videos, pattern)
        if not tags:
            raise TleapError(f"'{pattern}': no video's name fits.")
        project.set_tags("Tag videos by name", tags)
    print(f"Tagged {len(tags):,} of {counted(len(videos), 'video')}.")


def relink(folder: Folder, media: Annotated[Path, typer.Argument(help="A folder to look in, and below.")]) -> None:
    """Find missing videos and image folders again, by their content."""
    from core.cli.console import progress
    from core.exchange import relinking

    with open_project(folder) as project, progress() as show:
        found, left = relinking.relink(project, media, show.status)
    print(f"Found {counted(found, 'video')}.")
    if left:
        raise TleapError(f"{media}: {counted(left, 'missing video')} not found here. `tleap info` lists them.")
