"""Finding label files, videos and images in whatever the user chose or dropped."""

import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from natsort import natsorted

from core.errors import TleapError, describe
from core.exchange.archives import MAX_DEPTH, Allowance
from core.formats.mouse_folder import looks_like_mouse_labels
from core.formats.recognition import syntax_of
from core.formats.tables import begins_with
from core.formats.tleap_csv import looks_like_sample_list
from core.formats.video_table import looks_like_video_table
from core.media.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from core.project.project import DATABASE

_TABLES = (".csv", ".tsv")
_LABEL_SUFFIXES = (*_TABLES, ".xml", ".json", ".yaml", ".yml", ".h5", ".hdf5", ".slp", ".nwb", ".zip")
_DLC_OUTPUT = re.compile(r"training-datasets|(dlc-models|evaluation-results)(-pytorch)?|.*DLC.*_(labeled|full)\.mp4")
"""Copies of a DeepLabCut project's labels, and pictures with its points painted in."""


@dataclass(frozen=True)
class LabelSource:
    path: Path
    shown_as: str
    origin: Path
    """The file that the user has: `path`, or the zip that holds it."""
    named: bool
    """The user chose this very file, rather than a folder with it."""

    @cached_property
    def checksum(self) -> int:
        value = 0
        for path in sorted(self.path.glob("*.txt")) if self.path.is_dir() else [self.path]:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    value = zlib.crc32(block, value)
        return value

    def reworded(self, message: str) -> str:
        """With the name that the user knows, in place of the unpacked file's."""
        return message.replace(str(self.path), self.shown_as)


@dataclass
class Sources:
    staging: Path
    labels: list[LabelSource] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    folders: dict[Path, list[str]] = field(default_factory=dict)
    """Image folders, with their file names in natural order."""
    tables: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    unpacked: dict[Path, Path] = field(default_factory=dict)
    """The user's file that each staging folder came from."""

    def archive_of(self, path: Path) -> Path | None:
        return next((self.unpacked[folder] for folder in (path, *path.parents) if folder in self.unpacked), None)

    def reworded(self, message: str) -> str:
        """With what was unpacked named by its place in the user's zip."""
        for folder, origin in self.unpacked.items():
            message = message.replace(str(folder / origin.stem), str(origin))
        return message

    def scratch(self, origin: Path) -> Path:
        """A new staging folder's path, for what is taken out of a file."""
        self.unpacked[folder := self.staging / str(len(self.unpacked))] = origin
        return folder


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
        self.sources = Sources(staging)
        self._seen: set[Path] = set()
        self._zips: list[Allowance] = []
        """One for each zip that the search is inside."""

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
            self.sources.errors.append(describe(error).replace(str(path), self._shown(path)))

    def _add_folder(self, folder: Path) -> None:
        if images := list_files(folder, IMAGE_SUFFIXES):
            self.sources.folders[folder] = images
        # Where the same labels are also there as a CVAT export, that is the one to take.
        if looks_like_mouse_labels(folder) and not (folder.parent / "annotations.xml").exists():
            self._add_labels(folder, named=True)
            return
        wanted = (path for path in folder.iterdir() if path.suffix.casefold() not in (*IMAGE_SUFFIXES, ".txt"))
        for path in natsorted(wanted):
            if path.exists() and not _passed_over(path):
                self.add(path.resolve() if path.is_dir() else path, named=False)

    def _add_file(self, path: Path, named: bool) -> None:
        suffix = path.suffix.casefold()
        if suffix in VIDEO_SUFFIXES:
            self.sources.videos.append(path)
        elif suffix in IMAGE_SUFFIXES:
            self.sources.folders[path.parent] = list_files(path.parent, IMAGE_SUFFIXES)
        elif not named and suffix not in _LABEL_SUFFIXES:
            pass
        elif ((syntax := syntax_of(path)) == "zip" and suffix != ".xlsx") or suffix == ".zip":
            self._add_zip(path)
        elif syntax not in (None, "zip"):
            self._add_labels(path, named)
        elif named and (looks_like_sample_list(path) or begins_with(path, "video_sets", "bodyparts")):
            self.add(path.parent)  # it describes the data set around it
        elif suffix in _TABLES and (named or looks_like_video_table(path)):
            self.sources.tables.append(path)
        elif named:
            raise TleapError(f"{path}: not a video, an image, or labels in a known format.")

    def _add_labels(self, path: Path, named: bool) -> None:
        self.sources.labels.append(LabelSource(path, self._shown(path), self.sources.archive_of(path) or path, named))

    def _shown(self, path: Path) -> str:
        archive = self.sources.archive_of(path)
        return f"{archive} ({path.name})" if archive else str(path)

    def _add_zip(self, path: Path) -> None:
        if len(self._zips) == MAX_DEPTH:
            raise TleapError(f"{path}: refused: zips may nest {MAX_DEPTH} deep at most.")
        folder = self.sources.scratch(self.sources.archive_of(path) or path) / path.stem
        self._zips.append(self._zips[0] if self._zips else Allowance(path))
        try:
            self._zips[0].unpack(path, folder)
            self._add_folder(folder)
        finally:
            self._zips.pop()


def _passed_over(path: Path) -> bool:
    """Within a folder: what is hidden, a project, or says again what the file beside it says."""
    name, beside = path.name, path.with_name
    return bool(
        name.startswith((".", "__MACOSX"))
        or (path / DATABASE).exists()
        or _DLC_OUTPUT.fullmatch(name)
        or (name.endswith("_labeled") and path.parent.name == "labeled-data")
        or (path.suffix == ".csv" and path.with_suffix(".h5").exists() and begins_with(path, "scorer"))
        or (name == "annotations.json" and beside("task.json").exists())
        or (name == "project.json" and beside("task_0").exists())
    )
