"""Putting an export in its place, whole, and never over somebody else's files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from core.errors import TleapError, listing
from core.project.project import Project
from core.project.publishing import DRAFT, publishing

_Stamps = dict[str, tuple[int, int]]
"""By path within the destination, the size and time of each file that an export left there."""


@contextmanager
def export_file(project: Project, path: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a path with the same name, which some writers go by."""
    if path.is_dir():
        raise TleapError(f"{path}: that is a folder. Give the name of a file to write.")
    earlier = _earlier(project, path)
    _refuse_others(project, path.parent, [path.name], {path.name: earlier.get("", (0, 0))}, overwrite)
    with publishing(path) as draft, TemporaryDirectory(DRAFT, ".", path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(draft)
    _record(project, path, {"": _stamp(path)})


@contextmanager
def export_folder(project: Project, folder: Path, overwrite: bool, whole: bool) -> Iterator[Path]:
    """`whole`: the files make one data set, so an earlier export's leftovers must go."""
    if folder.is_file():
        raise TleapError(f"{folder}: that is a file. Give a folder to write into.")
    if not folder.exists():
        with publishing(folder) as draft:
            draft.mkdir()
            yield draft
        _record(project, folder, {name: _stamp(folder / name) for name in _files(folder)})
        return
    earlier = _earlier(project, folder)
    with TemporaryDirectory(DRAFT, ".", folder) as hidden:
        yield Path(hidden)
        names = _files(Path(hidden))
        _refuse_others(project, folder, names, earlier, overwrite)
        for name in earlier.keys() - set(names) if whole else ():
            if (folder / name).is_file() and _stamp(folder / name) == earlier[name]:
                (folder / name).unlink()
        for name in names:
            with publishing(folder / name) as draft:
                Path(hidden, name).replace(draft)
    _record(project, folder, ({} if whole else earlier) | {name: _stamp(folder / name) for name in names})


def _refuse_others(project: Project, folder: Path, names: list[str], earlier: _Stamps, overwrite: bool) -> None:
    taken = [name for name in names if (folder / name).exists() and _stamp(folder / name) != earlier.get(name)]
    if taken and (needed := [name for name in taken if project.needs(folder / name)]):
        raise TleapError(f"{folder / needed[0]}: the project needs this file. Choose another name.")
    if taken and not overwrite:
        raise TleapError(
            f"{folder}: it already holds {listing(taken, 3)}, which this export did not write or which was changed "
            "since. Choose another place, or allow overwriting."
        )


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _earlier(project: Project, path: Path) -> _Stamps:
    return msgspec.json.decode(project.state(f"export {path.resolve()}") or "{}", type=_Stamps)


def _record(project: Project, path: Path, stamps: _Stamps) -> None:
    with suppress(TleapError):  # a project that cannot be written to can still be exported
        project.set_state(f"export {path.resolve()}", msgspec.json.encode(stamps).decode())
