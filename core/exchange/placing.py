"""Placing a file's clips on the project's videos and image folders."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

import numpy as np

from core.errors import TleapError, counted, listing
from core.exchange.catalog import Catalog
from core.exchange.matching import (
    MediaFinder,
    check_fit,
    find_image,
    image_positions,
    name_stem,
    shared_ending,
    video_name,
)
from core.exchange.plan import Entry
from core.exchange.sources import LabelSource, Sources
from core.formats.annotations import Clip
from core.media.names import readable
from core.media.sizes import image_size
from core.media.source import MediaInfo
from core.pose.table import PoseTable

_NEEDS_SIZE = "YOLO gives positions as shares of each picture's size, and the pictures cannot be found"


class Placement(NamedTuple):
    entry: Entry
    poses: PoseTable
    """In pixels, on the entry's own frame numbers."""
    folder: str = ""
    """The path under which the file lists these images."""


class Placer:
    def __init__(self, catalog: Catalog, sources: Sources, warn: Callable[[LabelSource, str], None]) -> None:
        self._catalog, self._sources, self._warn = catalog, sources, warn
        self._missing: dict[str, LabelSource] = {}
        self._finder = MediaFinder(
            [*sources.videos, *catalog.paths("video")], [*sources.folders, *catalog.paths("images")]
        )

    def warn_of_missing(self) -> None:
        names = [f"'{name}'" for name in self._missing]
        text = f"{counted(len(names), 'video')} are missing: {listing(names)}. Their labels wait until you import them."
        for source in self._missing.values():
            self._warn(
                source,
                text if len(names) > 1 else f"the video {names[0]} is missing. Its labels wait until you import it.",
            )

    def place(
        self, clip: Clip, source: LabelSource, predicted: bool, alone: bool, namesakes: Collection[PurePath]
    ) -> list[Placement]:
        """`alone`: all the clips of this import name the same video. `namesakes` is as for `MediaFinder`."""
        if not clip.from_video:
            return self._on_images(clip, source)
        name, last = video_name(clip, source), int(clip.poses.frame[-1])
        path = self._finder.video(clip, source, namesakes)
        if path is None and (clip.images or clip.folder or not predicted) and (placed := self._on_images(clip, source)):
            return placed
        if path is None and alone and not namesakes and len(self._sources.videos) == 1:
            path = self._sources.videos[0]
            self._warn(source, f"made for '{name}', and matched to {path.name}, the only video.")
        if path:
            entry = self._catalog.video(path)
        elif clip.relative:
            raise TleapError(f"{source.path}: {_NEEDS_SIZE}. Import it with its images or its video.")
        else:
            info, stated = MediaInfo("video", last + 1, *(clip.size or (0, 0)), clip.fps), PureWindowsPath(clip.source)
            # Namesakes wait under as many of their folders as tell them apart.
            depth = 1 + max((shared_ending(stated, other) for other in namesakes), default=0)
            folders = [part for part in stated.parts[-depth:-1] if part != stated.anchor]
            name = readable("/".join([*folders, name]))
            entry = self._catalog.missing(source.origin.parent / name, info, source.checksum, depth)
            if predicted:
                self._warn(source, "no video was found, so the points are shown on a plain backdrop.")
            else:
                self._missing[name] = source
        info = entry.video.info
        if info.fingerprint:
            check_fit(source.path, clip.size, last, entry.video.name, info)
        if clip.recording and name_stem(clip.recording) != name_stem(entry.video.name):
            entry.video = entry.video.tagged({"recording": clip.recording})
        scale = np.array((info.width, info.height), np.float32)
        return [Placement(entry, replace(clip.poses, xy=clip.poses.xy * scale) if clip.relative else clip.poses)]

    def _on_images(self, clip: Clip, source: LabelSource) -> list[Placement]:
        groups: dict[str, dict[int, str]] = defaultdict(dict)
        for frame in clip.poses.frames:
            inner, _, name = readable(clip.image(frame)).rpartition("/")
            groups[inner][frame] = name
        placements = []
        for inner, names in groups.items():
            if clip.folder and self._finder.images(clip.folder):
                folder = clip.folder.resolve()
            elif found := self._finder.folder(clip, source, PurePosixPath(inner), list(names.values())):
                folder = found
            elif clip.from_video:
                return []
            elif clip.relative:
                raise TleapError(f"{source.path}: {_NEEDS_SIZE}. Import it with its images.")
            else:
                size = clip.image_sizes.get(next(iter(names)), (0, 0))
                info = MediaInfo("images", len(names), *size, images=tuple(names.values()), consecutive=False)
                expected = source.origin.parent / (inner.lstrip("/") or video_name(clip, source))
                entry = self._catalog.missing(expected, info, source.checksum)
                placements.append(Placement(entry, self._numbered(entry, names, clip, source), inner))
                continue
            entry = self._catalog.folder(folder, self._finder.images(folder))
            placements.append(Placement(entry, self._numbered(entry, names, clip, source), inner))
        return placements

    def _numbered(self, entry: Entry, names: dict[int, str], clip: Clip, source: LabelSource) -> PoseTable:
        """The clip's poses on these images, which the entry gains where it lacks them."""
        info = entry.video.info
        positions = image_positions(info.images)
        unknown = list(dict.fromkeys(name for name in names.values() if find_image(positions, name) is None))
        if lost := unknown if entry.path else list(names.values()):
            then = (
                f"{_NEEDS_SIZE}, so they are left out." if clip.relative else "The labels wait until you import them."
            )
            self._warn(source, f"{counted(len(lost), 'image')} cannot be found ({listing(lost, 3)}). {then}")
        images = info.images if clip.relative else (*info.images, *unknown)
        positions = image_positions(images)
        numbers = {frame: n for frame, name in names.items() if (n := find_image(positions, name)) is not None}
        sizes = self._sizes(entry, images, numbers, clip, source)
        span = clip.images or names
        unbroken = clip.from_video and max(span) - min(span) + 1 == len(images)
        info = replace(info, frames=len(images), images=images, consecutive=info.consecutive or unbroken)
        if clip.shots is not None:
            info = replace(info, consecutive=True, breaks=_breaks(images, clip.shots))
        entry.video = replace(entry.video, info=info)
        poses = clip.poses.on_frames({frame: n for frame, n in numbers.items() if n in sizes or not clip.relative})
        if clip.relative:
            scale = np.array([sizes[frame] for frame in poses.frame.tolist()], np.float32).reshape(-1, 1, 2)
            poses = replace(poses, xy=poses.xy * scale)
        return poses

    def _sizes(
        self, entry: Entry, images: Sequence[str], numbers: dict[int, int], clip: Clip, source: LabelSource
    ) -> dict[int, tuple[int, int]]:
        """By number, those that are needed. Images of another size than the labels' are taken out of `numbers`."""
        if entry.path is None or not (clip.relative or clip.image_sizes):
            return {}
        there, sizes = set(self._finder.images(entry.path)), {}
        for number in (number for number in numbers.values() if images[number] in there):
            try:
                sizes[number] = image_size(entry.path / images[number])
            except TleapError as error:
                self._warn(source, str(error))
        wrong = [f for f, n in numbers.items() if n in sizes and clip.image_sizes.get(f, sizes[n]) != sizes[n]]
        if wrong and len(wrong) == len(sizes):
            first = numbers[wrong[0]]
            check_fit(source.path, clip.image_sizes[wrong[0]], 0, images[first], MediaInfo("images", 1, *sizes[first]))
        if wrong:
            names = [images[numbers.pop(frame)] for frame in wrong]
            self._warn(
                source, f"the labels of {listing(names)} were drawn on pictures of another size, and are left out."
            )
        return sizes


def _breaks(images: Sequence[str], starts: frozenset[int]) -> tuple[int, ...]:
    """Where images that are named by their frame numbers do not follow on."""
    numbers = [int(stem) if (stem := name_stem(name)).isdecimal() else -2 for name in images]
    return tuple(n for n in range(1, len(numbers)) if numbers[n] != numbers[n - 1] + 1 or numbers[n] in starts)
