"""Putting an output in its place: whole, never over a project's files or the media, and over others only if allowed.

All that writes to a path which the user chose goes through `export_file` or `export_folder`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from core.errors import TleapError, listing
from core.project.atomic_write import atomic_write, hidden_draft, make_durable, rename
from core.project.project import BACKUPS, DATABASE, Project, is_project

_PROJECT_FOLDERS = (BACKUPS, "cache", "experiments", "imports", "media", "models", "predictions")

_Stamps = dict[str, tuple[int, int]]
"""By path within the destination, the size and time of each file that an export left there."""


class WouldOverwriteError(TleapError):
    """A file is in the way, which the user may allow to be replaced."""

    def __init__(self, obstacle: str) -> None:
        super().__init__(f"{obstacle} Choose another name, or replace it with --force (in Python, overwrite=True).")
        self.obstacle = obstacle


def check_file(project: Project, path: Path, overwrite: bool = False) -> None:
    """Raise what `export_file` would, so that long work need not be done first."""
    if path.is_dir():
        raise TleapError(f"{path}: that is a folder. Give the name of a file to write.")
    _check(project, path.parent, [path.name], {path.name: _earlier(project, path).get("", (0, 0))}, overwrite)


@contextmanager
def export_file(project: Project, path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yields a path to write to. It has the same name, which some writers go by."""
    check_file(project, path, overwrite)
    # On Windows, a file from a TemporaryDirectory would keep that folder's private permissions.
    with hidden_draft(path.parent, path) as folder:
        folder.mkdir()
        yield (draft := folder / path.name)
        make_durable(draft)
        check_file(project, path, overwrite)  # writing may have taken long
        rename(draft, path)
    _record(project, path, {"": _stamp(path)})


@contextmanager
def export_folder(project: Project, folder: Path, overwrite: bool = False, whole: bool = False) -> Iterator[Path]:
    """Yields a folder to write into. `whole`: the files make one data set, so an earlier export's leftovers must go."""
    if folder.is_file():
        raise TleapError(f"{folder}: that is a file. Give a folder to write into.")
    _refuse_project_files([folder])
    if not folder.exists():
        with atomic_write(folder) as draft:
            draft.mkdir()
            yield draft
        _record(project, folder, {name: _stamp(folder / name) for name in _files(folder)})
        return
    earlier = _earlier(project, folder)
    with hidden_draft(folder, folder) as draft:
        draft.mkdir()
        yield draft
        names = _files(draft)
        _check(project, folder, names, earlier, overwrite)
        make_durable(draft)  # a full disk shows here at the latest, before anything is replaced
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            rename(draft / name, folder / name)
    if whole:
        leftovers = [folder / name for name in earlier.keys() - set(names) if _is_ours(folder, name, earlier)]
        for path in set(leftovers) - set(_media_among(project, leftovers)):
            path.unlink()
    _record(project, folder, ({} if whole else earlier) | {name: _stamp(folder / name) for name in names})


def _check(project: Project, folder: Path, names: list[str], earlier: _Stamps, overwrite: bool) -> None:
    _refuse_project_files([folder / name for name in names])
    taken = [name for name in names if (folder / name).exists()]
    if special := [name for name in taken if not (folder / name).is_file()]:
        raise TleapError(f"{folder / special[0]}: that is not an ordinary file. Choose another name.")
    if media := _media_among(project, [folder / name for name in taken]):
        raise TleapError(f"{media[0]}: the project needs this file, so it is never replaced. Choose another name.")
    others = [name for name in taken if not _is_ours(folder, name, earlier)]
    if others and not overwrite:
        raise WouldOverwriteError(
            f"{folder} already holds {listing(others, 3)}, which this project did not write or which was changed since."
        )


def _refuse_project_files(paths: Collection[Path]) -> None:
    """Of any project, not only the one that is exported."""
    for path in paths:
        place = path.resolve()
        for part in (place, *place.parents):
            name = part.name.casefold()
            if (name in _PROJECT_FOLDERS or name.startswith(DATABASE)) and is_project(part.parent):
                raise TleapError(f"{path}: a project keeps its own files there. Choose another name.")


def _media_among(project: Project, paths: list[Path]) -> list[Path]:
    """Files are compared, not names: a link or another letter case may lead to the same one."""
    videos, images = set[tuple[int, int]](), set[tuple[tuple[int, int], str]]()
    for video in project.videos() if paths else ():
        if place := project.locate(video):
            videos.add(own := _file_id(place))
            images |= {(own, name.casefold()) for name in video.info.images}
    return [
        path
        for path in paths
        if _file_id(path) in videos
        or any((_file_id(own.parent), own.name.casefold()) in images for own in (path, path.resolve()))
    ]


def _file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _is_ours(folder: Path, name: str, earlier: _Stamps) -> bool:
    return (folder / name).is_file() and _stamp(folder / name) == earlier.get(name)


def _earlier(project: Project, path: Path) -> _Stamps:
    return msgspec.json.decode(project.state(f"export {path.resolve()}") or "{}", type=_Stamps)


def _record(project: Project, path: Path, stamps: _Stamps) -> None:
    with suppress(TleapError):  # a project that cannot be written to can still be exported
        project.set_state(f"export {path.resolve()}", msgspec.json.encode(stamps).decode())
