"""Finding label files, videos and images in whatever the user chose or dropped."""

import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PureWindowsPath

from natsort import natsorted

from core.errors import TleapError, describe
from core.formats.annotations import LabelFile
from core.formats.cvat import read_cvat
from core.formats.mouse_folder import looks_like_mouse_labels, read_mouse_labels
from core.formats.tleap_csv import looks_like_sample_list, looks_like_tleap_csv, read_tleap_csv
from core.formats.video_table import looks_like_video_table
from core.media.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from core.project.project import DATABASE

MAX_ZIP_BYTES = 200 * 10**9
MAX_ZIP_MEMBERS = 1_000_000
MAX_ZIP_RATIO = 200
_ALWAYS_UNPACKED_BYTES = 50 * 10**6
_TABLES = (".csv", ".tsv")


@dataclass(frozen=True)
class LabelSource:
    path: Path
    shown_as: str
    origin: Path
    """The file that the user has: `path`, or the zip that holds it."""
    named: bool
    """The user chose this very file, rather than a folder with it."""
    read: Callable[[], LabelFile]

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.path.read_bytes())


@dataclass
class Sources:
    labels: list[LabelSource] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    folders: dict[Path, list[str]] = field(default_factory=dict)
    """Image folders, with their file names in natural order."""
    tables: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    unpacked: dict[Path, Path] = field(default_factory=dict)
    """The zip that each staging folder came from."""

    def archive_of(self, path: Path) -> Path | None:
        return next((self.unpacked[folder] for folder in (path, *path.parents) if folder in self.unpacked), None)


def find_sources(paths: Sequence[Path], staging: Path) -> Sources:
    """Zips are unpacked under `staging`."""
    finder = _Finder(staging)
    for path in paths:
        finder.add(path.resolve())
    return finder.sources


def list_files(folder: Path, suffixes: frozenset[str]) -> list[str]:
    """Names in natural order, without hidden files such as the "._" twins that macOS adds."""
    if not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    return natsorted(name for name in names if Path(name).suffix.casefold() in suffixes)


class _Finder:
    def __init__(self, staging: Path) -> None:
        self.sources = Sources()
        self._staging = staging
        self._seen: set[Path] = set()

    def add(self, path: Path, named: bool = True) -> None:
        if path in self._seen:
            return
        self._seen.add(path)
        try:
            if path.is_dir():
                self._add_folder(path)
            elif path.is_file():
                self._add_file(path, named)
            else:
                raise TleapError(f"{path}: there is no such file or folder.")
        except (TleapError, OSError) as error:
            self.sources.errors.append(describe(error))

    def _add_folder(self, folder: Path) -> None:
        if images := list_files(folder, IMAGE_SUFFIXES):
            self.sources.folders[folder] = images
        # Where the same labels are also there as a CVAT export, that is the one to take.
        if looks_like_mouse_labels(folder) and not (folder.parent / "annotations.xml").exists():
            self._add_labels(folder, partial(read_mouse_labels, folder))
            return
        for path in natsorted(folder.iterdir()):
            skipped = path.name.startswith((".", "__MACOSX")) or path.suffix.casefold() in IMAGE_SUFFIXES
            if not skipped and path.exists() and not (path / DATABASE).exists():
                self.add(path.resolve() if path.is_dir() else path, named=False)

    def _add_file(self, path: Path, named: bool) -> None:
        suffix = path.suffix.casefold()
        archive = self.sources.archive_of(path)
        if suffix in VIDEO_SUFFIXES:
            self.sources.videos.append(path)
        elif suffix in IMAGE_SUFFIXES:
            self.sources.folders[path.parent] = list_files(path.parent, IMAGE_SUFFIXES)
        elif suffix == ".xml":
            self._add_labels(path, partial(read_cvat, path, self._shown(path)), named)
        elif suffix == ".zip" and archive:
            raise TleapError(f"{archive}: it holds another zip, {path.name}. Unpack the outer one first.")
        elif suffix == ".zip":
            self._add_zip(path)
        elif suffix in _TABLES and looks_like_tleap_csv(path):
            self._add_labels(path, partial(read_tleap_csv, path))
        elif suffix in _TABLES and named and looks_like_sample_list(path):
            self.add(path.parent)
        elif suffix in _TABLES and (named or looks_like_video_table(path)):
            self.sources.tables.append(path)
        elif named:
            raise TleapError(f'{path}: not a video, an image or a CVAT XML export ("CVAT for video 1.1").')

    def _add_labels(self, path: Path, read: Callable[[], LabelFile], named: bool = True) -> None:
        self.sources.labels.append(
            LabelSource(path, self._shown(path), self.sources.archive_of(path) or path, named, read)
        )

    def _shown(self, path: Path) -> str:
        archive = self.sources.archive_of(path)
        return f"{archive} ({path.name})" if archive else str(path)

    def _add_zip(self, path: Path) -> None:
        folder = self._staging / str(len(self.sources.unpacked)) / path.stem
        try:
            with zipfile.ZipFile(path) as archive:
                _check_zip(path, archive.infolist())
                folder.mkdir(parents=True)
                self.sources.unpacked[folder] = path
                archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise TleapError(f"{path}: the zip cannot be unpacked: {error}.") from error
        self._add_folder(folder)


def _check_zip(path: Path, members: list[zipfile.ZipInfo]) -> None:
    size = sum(member.file_size for member in members)
    limit = min(MAX_ZIP_BYTES, max(_ALWAYS_UNPACKED_BYTES, MAX_ZIP_RATIO * path.stat().st_size))
    if size > limit or len(members) > MAX_ZIP_MEMBERS:
        raise TleapError(f"{path}: refused: it unpacks to {size / 1e6:,.0f} MB in {len(members):,} files.")
    for member in members:
        name = PureWindowsPath(member.filename)  # understands both kinds of slash, and drives
        if name.anchor or ".." in name.parts:
            raise TleapError(f"{path}: refused: '{member.filename}' points outside the zip.")
    suffixes = {Path(member.filename).suffix.casefold() for member in members}
    other_labels = suffixes & {".json", ".yaml"}
    if ".xml" not in suffixes and (other_labels or not suffixes & (IMAGE_SUFFIXES | VIDEO_SUFFIXES)):
        raise TleapError(f'{path}: it holds no CVAT XML. Export the task as "CVAT for video 1.1".')
