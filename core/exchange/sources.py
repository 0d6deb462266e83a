"""Finding label files, videos and images in whatever the user chose or dropped."""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from natsort import natsorted

from core.errors import TleapError, describe, listing
from core.exchange.archives import MAX_DEPTH, Allowance
from core.exchange.copies import copies_among, csv_twin
from core.exchange.strays import may_hold_data
from core.formats.mouse_folder import looks_like_mouse_labels
from core.formats.recognition import syntax_of
from core.formats.tables import begins_with
from core.formats.tleap_csv import looks_like_sample_list
from core.formats.video_table import looks_like_video_table
from core.media.names import on_disk, readable
from core.media.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from core.media.stacks import is_stack
from core.project.project import DATABASE

_TABLES = (".csv", ".tsv")
_LABEL_SUFFIXES = (*_TABLES, ".xml", ".json", ".yaml", ".yml", ".h5", ".hdf5", ".slp", ".nwb", ".zip")
UNKNOWN_KIND = "not a video, an image, or labels in a known format"


@dataclass(frozen=True)
class LabelSource:
    path: Path
    origin: Path
    """The file that the user has: `path`, or the zip that holds it."""
    named: bool
    """The user chose this very file, rather than a folder with it."""
    twin: Path | None = None
    """The same table as CSV, unless somebody has edited one of the two."""

    @cached_property
    def checksum(self) -> int:
        value = 0
        for path in sorted(self.path.glob("*.txt")) if self.path.is_dir() else [self.path]:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    value = zlib.crc32(block, value)
        return value


@dataclass
class Sources:
    staging: Path
    labels: list[LabelSource] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    folders: dict[Path, list[str]] = field(default_factory=dict)
    """Image folders, with their file names in natural order."""
    tables: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    passed_over: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """By what they are, the files and folders that may hold media or labels and are not imported."""
    unpacked: dict[Path, Path] = field(default_factory=dict)
    """The user's file that each staging folder came from."""

    def archive_of(self, path: Path) -> Path | None:
        return next((self.unpacked[folder] for folder in (path, *path.parents) if folder in self.unpacked), None)

    def reworded(self, message: str) -> str:
        """With what was unpacked named by its place in the user's zip, and with every name readable."""
        for folder, origin in self.unpacked.items():
            message = message.replace(str(folder / origin.stem), str(origin))
        return readable(message)

    def notes(self) -> list[str]:
        return [f"{listing(paths, 10)}: passed over: {kind}." for kind, paths in self.passed_over.items() if paths]

    def scratch(self, origin: Path) -> Path:
        """A new staging folder's path, for what is taken out of a file."""
        self.unpacked[folder := self.staging / str(len(self.unpacked))] = origin
        return folder


def find_sources(paths: Sequence[Path], staging: Path) -> Sources:
    """Zips are unpacked under `staging`."""
    finder = _Finder(staging)
    for path in paths:
        finder.add(on_disk(path).resolve())
    return finder.finish()


def list_media(folder: Path) -> tuple[list[str], list[Path]]:
    """A folder's images, by name, and its videos, in natural order. Hidden files, as macOS adds them, are left out."""
    if not folder.is_dir():
        return [], []
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    images, videos = [], []
    for path in (folder / name for name in natsorted(names, key=readable)):
        if _is_video(path):
            videos.append(path)
        elif path.suffix.casefold() in IMAGE_SUFFIXES:
            images.append(readable(path.name))
    return list(dict.fromkeys(images)), videos


def _is_video(path: Path) -> bool:
    return path.suffix.casefold() in VIDEO_SUFFIXES or is_stack(path)


class _Finder:
    def __init__(self, staging: Path) -> None:
        self.sources = Sources(staging)
        self._seen: set[Path] = set()
        self._zips: list[Allowance] = []
        """One for each zip that the search is inside."""
        self._texts: list[Path] = []
        self._yolo: set[Path] = set()
        """The folders of YOLO data sets, whose text files are read with their `data.yaml`."""

    def finish(self) -> Sources:
        self._note_strays(path for path in self._texts if self._yolo.isdisjoint(path.parents))
        return self.sources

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
        images, videos = list_media(folder)
        if images:
            self.sources.folders[folder] = images
        listed, stacks = set(images), set(videos)
        others = (path for path in folder.iterdir() if not _is_listed(path, listed))
        paths = natsorted(path for path in others if not _is_clutter(path))
        copies, twins = copies_among(paths), set(map(csv_twin, paths))
        mouse_labels = looks_like_mouse_labels(folder)
        # Where the same labels are also there as a CVAT export, that is the one to take.
        if mouse_labels and not (folder.parent / "annotations.xml").exists():
            self._add_labels(folder, named=True)
        for path in paths:
            if path in copies:
                self.sources.passed_over[f"{copies[path]}. To take one all the same, import it by itself"].append(path)
            elif not path.exists():
                self.sources.passed_over["a link to something that is not there"].append(path)
            elif path.suffix.casefold() in IMAGE_SUFFIXES and path not in stacks and path.is_file():
                self.sources.passed_over["another image has the same name in another encoding"].append(path)
            elif path.suffix.casefold() == ".txt" and path.is_file():
                self._texts += [] if mouse_labels else [path]
            elif path not in twins:
                self.add(path.resolve() if path.is_dir() else path, named=False)

    def _add_file(self, path: Path, named: bool) -> None:
        suffix = path.suffix.casefold()
        if named and not path.stat().st_size:
            raise TleapError(f"{path}: the file is empty.")
        if _is_video(path):
            self.sources.videos.append(path)
        elif suffix in IMAGE_SUFFIXES:
            self.sources.folders[path.parent] = list_media(path.parent)[0]
        elif not named and suffix not in _LABEL_SUFFIXES:
            self._note_strays([path])
        elif ((syntax := syntax_of(path)) == "zip" and suffix != ".xlsx") or suffix == ".zip":
            self._add_zip(path)
        elif syntax not in (None, "zip"):
            self._add_labels(path, named)
            if syntax == "yaml":
                self._yolo.add(path.parent)
        elif not named and (twin := csv_twin(path)):
            self._add_labels(twin, named)
            self.sources.passed_over["empty or damaged, so the CSV file beside it is taken"].append(path)
        elif named and suffix in (".xlsx", ".xls", ".ods"):
            raise TleapError(f'{path}: a workbook cannot be read. Save the sheet as "CSV UTF-8".')
        elif looks_like_sample_list(path) or begins_with(path, "video_sets", "bodyparts"):
            if named:  # it describes the data set around it
                self.add(path.parent)
        elif suffix in _TABLES and (named or looks_like_video_table(path)):
            self.sources.tables.append(path)
        elif named:
            raise TleapError(f"{path}: {UNKNOWN_KIND}.")
        elif suffix in _TABLES:
            self.sources.passed_over[
                "not labels in a known format. To take a table of tags, import it by itself"
            ].append(path)
        elif suffix not in (".yaml", ".yml"):
            self.sources.passed_over[UNKNOWN_KIND].append(path)

    def _add_labels(self, path: Path, named: bool) -> None:
        self.sources.labels.append(LabelSource(path, self.sources.archive_of(path) or path, named, csv_twin(path)))

    def _note_strays(self, paths: Iterable[Path]) -> None:
        self.sources.passed_over[UNKNOWN_KIND] += filter(may_hold_data, paths)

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


def _is_listed(path: Path, images: set[str]) -> bool:
    """A name in Latin-1 is hidden by the same name in UTF-8."""
    name = readable(path.name)
    return name in images and (name == path.name or not path.with_name(name).exists())


def _is_clutter(path: Path) -> bool:
    """What is hidden, a project, or a part of a backup that is read with the file beside it."""
    name, beside = path.name, path.with_name
    return (
        name.startswith((".", "__MACOSX"))
        or (path / DATABASE).exists()
        or (name == "annotations.json" and beside("task.json").exists())
        or (name == "project.json" and beside("task_0").exists())
    )
