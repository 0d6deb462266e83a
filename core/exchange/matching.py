"""Finding the video or the images that a set of labels was drawn on."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath

from core.errors import TleapError, listing
from core.exchange.sources import LabelSource, list_files
from core.formats.annotations import Clip
from core.media.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES, MediaInfo


def video_name(clip: Clip, source: LabelSource) -> str:
    """What to call a video that cannot be found."""
    own_name = source.origin.parent.name if source.origin.stem == "annotations" else source.origin.stem
    return PureWindowsPath(clip.source).name or clip.name or own_name


def local_path(text: str) -> Path | None:
    """A path that a file gives. One on a network share is never looked at: that would contact its host."""
    return None if not text or "\0" in text or text[:2].replace("\\", "/") == "//" else Path(text.replace("\\", "/"))


def video_stem(name: str) -> str:
    """A video's name without its extension. A folder's name keeps its dots."""
    stem, dot, suffix = name.rpartition(".")
    return stem if (dot + suffix).casefold() in VIDEO_SUFFIXES else name


def name_stem(name: str) -> str:
    """A media file's name without its extension and letter case."""
    stem, dot, suffix = name.casefold().rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES | VIDEO_SUFFIXES else name.casefold()


def image_positions(names: Iterable[str]) -> dict[str, int]:
    """Where each image is in a folder, by its name, its lower-case name, and its stem if that is unique."""
    exact = {name: position for position, name in enumerate(names)}
    stems: dict[str, list[int]] = defaultdict(list)
    for name, position in exact.items():
        stems[name_stem(name)].append(position)
    loose = {stem: found[0] for stem, found in stems.items() if len(found) == 1}
    return loose | {name.casefold(): position for name, position in exact.items()} | exact


def find_image(positions: Mapping[str, int], name: str) -> int | None:
    return next((positions[key] for key in (name, name.casefold(), name_stem(name)) if key in positions), None)


class MediaFinder:
    """Looks among the given media, and beside the label file."""

    def __init__(self, videos: Iterable[Path], folders: Iterable[Path]) -> None:
        self._videos = _by_stem(videos)
        self._beside = cache(lambda home: _by_stem(home / name for name in list_files(home, VIDEO_SUFFIXES)))
        self._folders = set(folders)
        self._list = cache(list_files)
        self._positions = cache(lambda folder: image_positions(self._list(folder, IMAGE_SUFFIXES)))

    def video(self, clip: Clip, source: LabelSource) -> Path | None:
        home, given = source.origin.parent, local_path(clip.source)
        exact = source.path.parent / given if given and given.suffix.casefold() in VIDEO_SUFFIXES else None
        if given and exact and not given.is_absolute() and _is_file(exact):
            return exact.resolve()
        beside = self._beside(home)
        names = [video_name(clip, source), clip.name, clip.recording, source.origin.stem]
        for name in filter(None, names):
            stem = name_stem(name)
            found = self._videos[stem] | beside[stem]
            if found:
                rank = {path: (closeness(path, home), path.name.casefold() == name.casefold()) for path in found}
                return _best(rank, source)
        return exact.resolve() if exact and _is_file(exact) else None

    def folder(self, clip: Clip, source: LabelSource, inner: PurePosixPath, names: list[str]) -> Path | None:
        """The folder for the images that the export lists under the path `inner`."""
        home = source.path.parent
        inside = [] if inner.is_absolute() or ".." in inner.parts else [inner]
        homes = [home, home.parent] if home.name.casefold() == "annotations" else [home]
        roots = [own / part for own in homes for part in (f"images/{Path(clip.subset).name}", "images", "data", "")]
        for folder in (root / path for root in roots for path in inside):
            if self._count(folder, names):
                return folder.resolve()
        if clip.from_video:  # every video has a frame_000000: only the folder's name can tell
            stem = name_stem(video_name(clip, source))
            others = {folder for folder in self._folders if folder.name.casefold() == stem}
        else:
            others = self._folders
        rank = {
            folder: (folder.name == inner.name, count, closeness(folder, source.origin.parent))
            for folder in others
            if (count := self._count(folder, names))
        }
        if rank:
            return _best(rank, source)
        given = local_path(str(inner))
        return (home / given).resolve() if given and not inside and self._count(home / given, names) else None

    def images(self, folder: Path) -> list[str]:
        return self._list(folder, IMAGE_SUFFIXES)

    def _count(self, folder: Path, names: list[str]) -> int:
        positions = self._positions(folder)
        return sum(find_image(positions, name) is not None for name in names) if positions else 0


def _by_stem(paths: Iterable[Path]) -> dict[str, set[Path]]:
    found = defaultdict(set)
    for path in paths:
        found[name_stem(path.name)].add(path)
    return found


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - unlike Path's, it takes a name that is too long for a no


def closeness(path: Path, home: Path) -> tuple[int, int]:
    """Greater for a path that shares more folders with `home`, then for one less deep below them."""
    shared = len({path, *path.parents} & {home, *home.parents})
    return shared, shared - len(path.parts)


def _best(rank: Mapping[Path, tuple[object, ...]], source: LabelSource) -> Path:
    top = max(rank.values())
    best = sorted(path for path, value in rank.items() if value == top)
    if len(best) > 1:
        raise TleapError(f"{source.shown_as}: its labels could belong to {listing(best)}. Import it with one.")
    return best[0]


def check_fit(file: str, size: tuple[int, int] | None, last: int, name: str, info: MediaInfo) -> None:
    """Refuse labels that were drawn on a video of another size or length."""
    if size and size != (info.width, info.height):
        raise TleapError(
            f"{file}: the labels were drawn on {size[0]}x{size[1]} frames, but {name} is {info.width}x{info.height}."
        )
    if last >= info.frames:
        raise TleapError(
            f"{file}: the labels reach frame {last}, but {name} has only {info.frames} frames. "
            "It is cut short, or another video."
        )
