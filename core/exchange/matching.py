"""Finding the video or the images that a set of labels was drawn on."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from core.errors import TleapError, listing
from core.exchange.sources import LabelSource, list_media
from core.formats.annotations import Clip
from core.media.names import on_disk, readable
from core.media.source import IMAGE_SUFFIXES, TIFF_SUFFIXES, VIDEO_SUFFIXES, MediaInfo


def video_name(clip: Clip, source: LabelSource) -> str:
    """What to call a video that cannot be found."""
    own_name = source.origin.parent.name if source.origin.stem == "annotations" else source.origin.stem
    return readable(PureWindowsPath(clip.source).name or clip.name or own_name)


def local_path(text: str) -> Path | None:
    """A path that a file gives. One on a network share is never looked at: that would contact its host."""
    return None if not text or "\0" in text or text[:2].replace("\\", "/") == "//" else Path(text.replace("\\", "/"))


def video_stem(name: str) -> str:
    """A video's name without its extension. A folder's name keeps its dots."""
    stem, dot, suffix = name.rpartition(".")
    return stem if (dot + suffix).casefold() in VIDEO_SUFFIXES | TIFF_SUFFIXES else name


def name_stem(name: str) -> str:
    """A media file's name without its extension and letter case."""
    name = unicodedata.normalize("NFC", readable(name)).casefold()
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES or dot + suffix in VIDEO_SUFFIXES else name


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
        self._folders = set(folders)
        self._list = cache(list_media)
        self._beside = cache(lambda home: _by_stem(self._list(home)[1]))
        self._positions = cache(lambda folder: image_positions(self.images(folder)))

    def video(self, clip: Clip, source: LabelSource, namesakes: Collection[PurePath]) -> Path | None:
        """`namesakes` are the paths that the same file gives for other videos of this name."""
        home, given, stated = source.origin.parent, local_path(clip.source), PureWindowsPath(clip.source)
        is_video = given and given.suffix.casefold() in VIDEO_SUFFIXES | TIFF_SUFFIXES
        exact = on_disk(source.path.parent / given) if given and is_video else None
        if given and exact and not given.is_absolute() and _is_file(exact):
            return exact.resolve()
        # A study that was copied from another computer keeps its inner folders.
        inner = stated.parts[1:] if exact and ".." not in stated.parts else ()
        below = (on_disk(home.joinpath(*inner[start:])) for start in range(len(inner) - 1))
        moved = {path.resolve() for path in below if _is_file(path)}
        for name in filter(None, [video_name(clip, source), clip.name, clip.recording, source.origin.stem]):
            stem = name_stem(name)
            rank = {
                path: (shared_ending(path, stated), closeness(path, home), path.name.casefold() == name.casefold())
                for path in self._videos[stem] | self._beside(home)[stem] | moved
                if all(shared_ending(path, stated) >= shared_ending(path, other) for other in namesakes)
            }
            if not rank:
                continue
            best = _best(rank, source)
            if not (rivals := [own for own in namesakes if shared_ending(best, own) == shared_ending(best, stated)]):
                return best
            if not (exact and _is_file(exact)):
                raise TleapError(
                    f"{source.path}: {best} could be its '{stated}' or its '{rivals[0]}'. "
                    "Put each video in a folder that is named as in those paths."
                )
        return exact.resolve() if exact and _is_file(exact) else None

    def folder(self, clip: Clip, source: LabelSource, inner: PurePosixPath, names: list[str]) -> Path | None:
        """The folder for the images that the export lists under the path `inner`."""
        home = source.path.parent
        inside = [] if inner.is_absolute() or ".." in inner.parts else [inner]
        homes = [home, home.parent] if home.name.casefold() == "annotations" else [home]
        roots = [own / part for own in homes for part in (f"images/{Path(clip.subset).name}", "images", "data", "")]
        for folder in (on_disk(root / path) for root in roots for path in inside):
            if self._count(folder, names):
                return folder.resolve()
        if clip.from_video:  # every video has a frame_000000: only the folder's name can tell
            stem = name_stem(video_name(clip, source))
            others = {folder for folder in self._folders if readable(folder.name).casefold() == stem}
        else:
            others = self._folders
        rank = {
            folder: (shared_ending(folder, inner), count, closeness(folder, source.origin.parent))
            for folder in others
            if (count := self._count(folder, names))
        }
        if rank:
            return _best(rank, source)
        given = local_path(str(inner))
        return (home / given).resolve() if given and not inside and self._count(home / given, names) else None

    def images(self, folder: Path) -> list[str]:
        return self._list(folder)[0]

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


def shared_ending(first: PurePath, second: PurePath) -> int:
    """How many names two paths have in common at their ends: 2 for D:/rig/m01/top.mp4 and /study/m01/top.avi."""
    pairs = zip(reversed(first.parts), reversed(second.parts), strict=False)
    return len(list(takewhile(lambda pair: name_stem(pair[0]) == name_stem(pair[1]), pairs)))


def namesakes_among(clips: Iterable[Clip]) -> dict[str, set[PurePath]]:
    """By each clip's `source`, the other paths among them that end in the same name."""
    paths = {clip.source: PureWindowsPath(clip.source) for clip in clips}
    by_name: dict[str, set[PurePath]] = defaultdict(set)
    for path in paths.values():
        by_name[path.name.casefold()].add(path)
    return {text: by_name[path.name.casefold()] - {path} for text, path in paths.items()}


def _best(rank: Mapping[Path, tuple[object, ...]], source: LabelSource) -> Path:
    top = max(rank.values())
    best = sorted(path for path, value in rank.items() if value == top)
    if len(best) > 1:
        raise TleapError(f"{source.path}: its labels could belong to {listing(best)}. Import it with one.")
    return best[0]


def check_fit(file: Path, size: tuple[int, int] | None, last: int, name: str, info: MediaInfo) -> None:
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
