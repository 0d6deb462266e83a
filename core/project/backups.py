"""Rolling copies of a project's database. Models and predictions never change, so they need none."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from core.errors import DamagedProjectError, TleapError, describe
from core.project.atomic_write import atomic_write, sweep_drafts
from core.project.project import BACKUPS, DATABASE, Project

INTERVAL = timedelta(minutes=10)
_NAME = "%Y-%m-%d %H.%M.%S.%f"
_KEPT = {_NAME: 6, "%Y-%m-%d": 7, "%Y-%m": 12}
"""The newest of this many moments, days and months."""


@dataclass(frozen=True)
class Backup:
    path: Path
    made: datetime

    def contents(self) -> tuple[int, str]:
        """Its labelled frames, and its last edit."""
        with Project(self.path.parents[1], self.path) as project:
            return project.labelled_counts().total(), project.undo_title() or ""


def backups(folder: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in (folder / BACKUPS).glob("*.sqlite"):
        with suppress(ValueError):
            found.append(Backup(path, datetime.strptime(path.stem, _NAME)))
    return sorted(found, key=lambda backup: backup.made, reverse=True)


def back_up_if_due(project: Project) -> None:
    """If the project was edited since the last backup, and that is not a recent one."""
    last = next(iter(backups(project.folder)), None)
    if last and timedelta(0) <= datetime.now() - last.made < INTERVAL:
        return
    with suppress(TleapError):  # an unreadable backup is as good as none
        if last:
            with Project(project.folder, last.path) as earlier:
                if earlier.revision() == project.revision():
                    return
    if project.undo_title() or project.redo_title():
        back_up(project)
        _thin_out(project.folder)
        sweep_drafts(project.folder)


def back_up_or_warn(project: Project) -> list[str]:
    """`back_up_if_due`, after work that stands even without a backup. Returns what went wrong."""
    try:
        back_up_if_due(project)
    except (TleapError, OSError) as error:
        return [f"No backup was made: {describe(error)}"]
    return []


def back_up(project: Project) -> None:
    """A damaged database is refused, so that it never pushes a sound backup out."""
    with atomic_write(project.folder / BACKUPS / f"{datetime.now():{_NAME}}.sqlite") as draft:
        project.copy_database(draft)


def restore(folder: Path, backup: Backup) -> None:
    """The present database is kept: as the newest backup, or if it is damaged, beside the backups."""
    database, journal = folder / DATABASE, folder / f"{DATABASE}-journal"
    with atomic_write(database) as draft:
        with Project(folder, backup.path) as source:
            source.copy_database(draft)
        try:
            with Project(folder) as project:
                back_up(project)
        except DamagedProjectError:
            for path in filter(Path.exists, (database, journal)):
                shutil.copy(path, folder / BACKUPS / f"damaged {datetime.now():{_NAME}} {path.name}")
        journal.unlink(missing_ok=True)  # SQLite would play it into the restored file


def _thin_out(folder: Path) -> None:
    every, kept = backups(folder), set[Backup]()
    for period, count in _KEPT.items():
        newest = {f"{backup.made:{period}}": backup for backup in reversed(every)}
        kept |= set(list(newest.values())[-count:])
    for backup in set(every) - kept:
        backup.path.unlink(missing_ok=True)
