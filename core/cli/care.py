"""The commands for when something is wrong: backups, and checking the installation."""

from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError


def backups(
    folder: Folder,
    restore: Annotated[int | None, typer.Option(min=1, metavar="NUMBER", help="Go back to this backup.")] = None,
    now: Annotated[bool, typer.Option("--now", help="Make a backup first.")] = False,
) -> None:
    """List the project's backups, newest first, or restore one. Restoring keeps the present state as a backup."""
    from core.cli.reports import print_table
    from core.project import backups as kept

    if now:
        with open_project(folder) as project:
            kept.back_up(project)
    every = kept.backups(folder)
    if restore:
        if restore > len(every):
            raise TleapError(f"{folder}: it has no backup {restore}; it has {len(every)}.")
        kept.restore(folder, every[restore - 1])
        print(f"Restored the backup of {every[restore - 1].made:%Y-%m-%d %H:%M}.")
    elif every:
        rows = ([number, f"{own.made:%Y-%m-%d %H:%M}", *own.contents()] for number, own in enumerate(every, 1))
        print_table(["Backup", "Made", "Labelled frames", "Last edit"], rows)
    else:
        print("There are no backups yet.")


def doctor() -> None:
    """Check this installation: versions, the device, video codecs, and what the window needs."""
    from core.cli.checks import CHECKS

    problems = []
    for title, check in CHECKS.items():
        try:
            print(f"{title}: {check()}", flush=True)
        except TleapError as error:
            problems.append(TleapError(f"{title}: {error}"))
        except (ImportError, OSError) as error:
            problems.append(TleapError(f"{title}: {error}. Install T-LEAP Studio again, in a new environment."))
    if problems:
        raise ExceptionGroup("the installation has problems", problems)
    print("No problems found.")
