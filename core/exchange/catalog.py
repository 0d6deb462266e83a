"""Deciding whether media are new to a project, or ones that it has or is waiting for."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from natsort import natsorted

from core.errors import TleapError, counted, listing
from core.exchange.matching import closeness, find_image, image_positions, name_stem, shared_ending
from core.exchange.plan import Entry
from core.exchange.sources import Sources
from core.media.images import fingerprint_folder, probe_folder
from core.media.names import readable
from core.media.source import TIFF_SUFFIXES, MediaInfo
from core.media.stacks import probe_stack
from core.media.video import probe_video
from core.project.project import Project
from core.project.records import Video

_ID_LENGTH = 16
_MOST_THREADS = 4


class Catalog:
    """The entries of one import: one for each video or folder, however often it is named."""

    def __init__(self, project: Project, sources: Sources) -> None:
        self._project = project
        self._sources = sources
        self._known = project.videos()
        self._by_id = {video.id: video for video in self._known}
        self._by_fingerprint = {_identity(video.info): video for video in reversed(self._known)}
        self._by_name: dict[str, dict[str, None]] = defaultdict(dict)
        """Ids, of the project's videos and of this import's."""
        for video in self._known:
            self._note_name(video)
        self._waiting = [video for video in self._known if not video.info.fingerprint]
        self.awaited = {video.id for video in self._waiting}
        self.places = {video.id: project.locate(video) for video in self._known}
        self._ahead: dict[Path, Future[MediaInfo]] = {}
        self._probed: dict[Path, Entry] = {}
        self.entries: dict[str, Entry] = {}
        self.warnings: list[str] = []
        self.without_rate: list[Path] = []

    def has_probed(self, path: Path) -> bool:
        return path in self._probed

    def paths(self, kind: str) -> list[Path]:
        """Where the project's own media of this kind are."""
        return [path for video in self._known if video.info.kind == kind and (path := self.places[video.id])]

    @contextmanager
    def probing(self, paths: Sequence[Path]) -> Iterator[None]:
        """Meanwhile, other threads open these videos. FFmpeg does not hold Python's lock."""
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        self._ahead = {path: pool.submit(_probe, path) for path in paths}
        try:
            yield
        finally:
            pool.shutdown(cancel_futures=True)

    def video(self, path: Path) -> Entry:
        if path not in self._probed:
            info = self._ahead[path].result() if path in self._ahead else _probe(path)
            known = self._by_fingerprint.get(_identity(info)) or self._waiting_for(path, info)
            self._probed[path] = self._enter(path, info, known)
            if info.warning:
                self.warnings.append(f"{path}: {info.warning}")
            if info.fps_guessed:
                self.without_rate.append(path)
            if info.field_pairs and not known and info.fingerprint in self._by_fingerprint:
                self.warnings.append(
                    f"{path}: an earlier release numbered this interlaced video's frames wrongly. It is added again "
                    "with the right numbers. The old entry keeps its labels; remove it once you no longer need those."
                )
        return self._probed[path]

    def folder(self, path: Path, images: Sequence[str]) -> Entry:
        if not images:
            raise TleapError(f"{path}: the folder has no images.")
        if path not in self._probed:
            info = probe_folder(path, images)
            known = self._by_fingerprint.get(info.fingerprint) or self._at(path) or self._waiting_for(path, info)
            if known:
                info = replace(info, consecutive=known.info.consecutive, breaks=known.info.breaks)
                info = replace(info, white_level=known.info.white_level or info.white_level)
                info = _with_images(info, known.info.images, images, known.info.checksums)
                self._warn_of_replaced(path, known, info)
            self._probed[path] = self._enter(path, info, known)
        return self._probed[path]

    def missing(self, expected: Path, info: MediaInfo, content: int, depth: int = 1) -> Entry:
        """An entry for labels whose media are not at `expected`, beside the label file, nor anywhere else.

        A name alone does not show that two exports wait for the same video: cameras reuse names.
        `content` is a checksum of the labels, by which a moved export is still known.
        `depth` is how many names at the end of `expected` tell it from the file's other videos.
        """
        expected = Path(readable(str(expected)))
        id_ = hashlib.sha256(repr(("/".join(expected.parts[-depth:]), info, content)).encode()).hexdigest()[:_ID_LENGTH]
        videos = [self._video(own) for own in (*self._by_name[_key(expected.name)], id_) if self._has(own)]
        for video in sorted(videos, key=lambda video: _nearness(video, expected), reverse=True):
            here = bool(video.info.fingerprint) or Path(video.absolute_path).parent == expected.parent
            entered = self.entries.get(video.id)
            place = entered.path if entered and entered.path else Path(video.absolute_path)
            alike = shared_ending(place.parent / video.name, expected) >= depth and _could_be(video.info, info)
            if video.id == id_ or (here and alike):
                entry = self.entries.setdefault(video.id, Entry(video, None, is_new=False))
                if not video.info.fingerprint:  # more labels may reach further
                    grown = replace(video.info, frames=max(video.info.frames, info.frames))
                    grown = _with_images(grown, video.info.images, info.images) if info.images else grown
                    entry.video = replace(video, info=grown)
                return entry
        self._note_name(video := Video(id_, expected.name, info, absolute_path=str(expected)))
        return self.entries.setdefault(id_, Entry(video, None, is_new=True))

    def named(self, name: str) -> list[Entry]:
        """Entries for the videos of this import or of the project that have this name."""
        videos = [video for id_ in self._by_name[_key(name)] if _key((video := self._video(id_)).name) == _key(name)]
        exact = [video for video in videos if name_stem(video.name) == name_stem(name)]
        return [self.entries.setdefault(v.id, Entry(v, self.places.get(v.id), is_new=False)) for v in exact or videos]

    def _has(self, id_: str) -> bool:
        return id_ in self.entries or id_ in self._by_id

    def _video(self, id_: str) -> Video:
        return self.entries[id_].video if id_ in self.entries else self._by_id[id_]

    def _note_name(self, video: Video) -> None:
        self._by_name[_key(video.name)][video.id] = None

    def _enter(self, path: Path, info: MediaInfo, known: Video | None) -> Entry:
        id_ = known.id if known else _identity(info)[:_ID_LENGTH]
        if id_ in self.entries and self.entries[id_].path not in (None, path):
            self.warnings.append(f"{path}: the same content as {self.entries[id_].path}; it is imported once.")
        elif known and known.info == info and (place := self.places[known.id]):
            self.entries.setdefault(id_, Entry(known, place, is_new=False))
        else:
            archive = self._sources.archive_of(path)
            name = readable(archive.stem if archive and path.name == "images" else path.name)
            video = replace(known, name=name, info=info) if known else Video(id_, name, info)
            entry = self.entries.setdefault(id_, Entry(video, path, is_new=not known))
            entry.video, entry.path, entry.unpacked = video, path, archive is not None
            self._note_name(video)
        return self.entries[id_]

    def _waiting_for(self, path: Path, info: MediaInfo) -> Video | None:
        """The labels that have waited for these media, unless it is unclear which."""
        positions = image_positions(info.images)
        waiting = [
            video
            for video in self._waiting
            if video.info.kind == info.kind and video.id not in self.entries
            if info.images or name_stem(path.name) in map(name_stem, (video.name, video.tags.get("recording", "")))
            if all(find_image(positions, name) is not None for name in video.info.images)
        ]
        nearest = max((_nearness(video, path) for video in waiting), default=None)
        waiting = [video for video in waiting if _nearness(video, path) == nearest]
        if len(waiting) > 1:
            self.warnings.append(f"{path}: several exports wait for this name. Import it with its own export.")
        elif waiting and (info.images or _fits(waiting[0].info, info)):
            return waiting[0]
        elif waiting:
            self.warnings.append(f"{path}: the labels that wait for this name are for another size or length.")
        return None

    def _warn_of_replaced(self, path: Path, known: Video, info: MediaInfo) -> None:
        """A picture may only have been brightened or saved again, which only the user can tell."""
        old, labelled = known.info, self._project.marks(known.id)
        pairs = enumerate(zip(old.checksums, info.checksums, strict=False))
        if replaced := [frame for frame, (before, now) in pairs if before not in (0, now)]:
            names = [info.images[frame] for frame in sorted(replaced, key=lambda frame: frame not in labelled)]
            self.warnings.append(
                f"{path}: {counted(len(names), 'image')} changed since the last import ({listing(names)}), "
                f"{len(labelled.keys() & replaced):,} of them labelled. "
                "Labels and predictions stay as they were: check that they still fit."
            )
        elif labelled and old.fingerprint and not old.checksums:  # release 0.3.0 knew only the folder as a whole
            with suppress(OSError):
                if fingerprint_folder(path, natsorted(old.images)) != old.fingerprint:
                    self.warnings.append(f"{path}: images have changed. Check that their labels still fit.")

    def _at(self, path: Path) -> Video | None:
        """This very folder, from before its images changed."""
        return next((video for video in self._known if self.places[video.id] == path), None)


def _probe(path: Path) -> MediaInfo:
    return probe_stack(path) if path.suffix.casefold() in TIFF_SUFFIXES else probe_video(path)


def _identity(info: MediaInfo) -> str:
    """One file under two ways of numbering its frames is two videos: labels must not pass from one to the other."""
    return info.fingerprint[::-1] if info.field_pairs else info.fingerprint


def _key(name: str) -> str:
    """A spreadsheet takes the zeros off a name such as 007."""
    return stem.lstrip("0") if (stem := name_stem(name)).isdecimal() else stem


def _nearness(video: Video, path: Path) -> tuple[int, int, int]:
    expected = Path(video.absolute_path)
    shared, height = closeness(expected, Path(readable(str(path))))
    return shared, shared_ending(expected, path), height


def _fits(wanted: MediaInfo, found: MediaInfo) -> bool:
    return _could_be(found, wanted) and wanted.frames <= found.frames


def _could_be(known: MediaInfo, wanted: MediaInfo) -> bool:
    if known.kind != wanted.kind:
        return False
    if known.kind == "images":
        positions = image_positions(known.images)
        return not known.fingerprint or all(find_image(positions, name) is not None for name in wanted.images)
    return not wanted.width or (known.width, known.height) == (wanted.width, wanted.height)


def _with_images(
    info: MediaInfo, old: Sequence[str], new: Sequence[str], old_checksums: Sequence[int] = ()
) -> MediaInfo:
    """Old images keep their frame numbers, which labels refer to; added ones go after them."""
    positions = image_positions(new)
    kept = [name if (found := find_image(positions, name)) is None else new[found] for name in old]
    known = set(kept)
    images = (*kept, *(name for name in new if name not in known))
    # An image that is away for now keeps its checksum, in case another comes back under its name.
    by_name = dict(zip(old, old_checksums, strict=False)) | dict(zip(info.images, info.checksums, strict=False))
    checksums = tuple(by_name.get(name, 0) for name in images) if by_name else ()
    return replace(info, frames=len(images), images=images, checksums=checksums)
