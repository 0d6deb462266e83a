"""Working out what an import would do, without writing to the project."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from core.errors import TleapError, counted, describe, listing
from core.exchange.catalog import Catalog
from core.exchange.matching import MediaFinder, check_fit, find_image, image_positions, name_stem, video_name
from core.exchange.merging import in_skeleton_order, merge
from core.exchange.plan import Entry, ImportPlan, Problem
from core.exchange.skeletons import best_kind, match_keypoints, skeleton_from
from core.exchange.sources import LabelSource, Sources, find_sources
from core.formats.annotations import Annotations, Clip
from core.formats.cvat import NotCvatError
from core.formats.video_table import read_video_table
from core.media.images import probe_folder
from core.media.source import MediaInfo
from core.pose.labels import FrameLabels, Mark
from core.pose.skeleton import Skeleton
from core.project.project import Project

_Placement = tuple[Entry, dict[int, int]]
"""An entry, and for each of a clip's frames its number in that entry."""


def plan_import(
    project: Project, paths: Sequence[Path | str], report: Callable[[str], None] = lambda _: None, labels: bool = True
) -> ImportPlan:
    """`paths` are label files, zips, videos, image folders, or folders of them.

    `report` gets progress. Without `labels`, only media are taken.
    """
    staging = TemporaryDirectory(prefix="tleap-", ignore_cleanup_errors=True)
    report("Looking for labels and media")
    sources = find_sources([Path(path) for path in paths], Path(staging.name).resolve())
    if not labels:
        sources.labels.clear()
    planner = _Planner(project, sources, report)
    skeleton = planner.run()
    entries, problems = list(planner.catalog.entries.values()), list(planner.problems)
    if not entries and not any(problem.level == "error" for problem in problems):
        problems.append(Problem("error", f"{listing(paths)}: no labels, videos or images were found."))
    return ImportPlan(skeleton, entries, sorted(problems, key=lambda problem: problem.level), staging)


class _Planner:
    def __init__(self, project: Project, sources: Sources, report: Callable[[str], None]) -> None:
        self._project = project
        self._sources = sources
        self._report = report
        self.catalog = Catalog(project, sources)
        self._finder = MediaFinder(
            [*sources.videos, *self.catalog.paths("video")], [*sources.folders, *self.catalog.paths("images")]
        )
        self.problems = dict.fromkeys(Problem("error", message) for message in sources.errors)
        self._lone_clip = False

    def run(self) -> Skeleton | None:
        files = {source: kinds for source in self._sources.labels if (kinds := self._read(source))}
        for path in self._sources.videos:
            with self._file(path.name):
                self.catalog.video(path)
        skeleton = self._project.skeleton()
        if files:
            skeleton = skeleton or skeleton_from([kind for kinds in files.values() for kind in kinds])
            chosen = {source: best_kind(kinds, skeleton) for source, kinds in files.items()}
            self._lone_clip = sum(len(kind.clips) for kind in chosen.values()) == 1
            for source, kind in chosen.items():
                with self._file(source.origin.name):
                    self._add_labels(source, kind, skeleton)
                    if others := [other.animal for other in files[source] if other is not kind]:
                        self._warn(f"{source.shown_as}: only '{kind.animal}' is imported, not {listing(others)}.")
        labelled_zips = {source.origin for source in self._sources.labels}
        for path, images in self._sources.folders.items():
            # An export's own images are wanted only where its labels use them.
            if self._sources.archive_of(path) not in labelled_zips:
                with self._file(path.name):
                    self.catalog.folder(path, images)
        for path in self._sources.tables:
            with self._file(path.name):
                self._add_table(path)
        for warning in self.catalog.warnings:
            self._warn(warning)
        used = any(entry.frames for entry in self.catalog.entries.values())
        return skeleton if used else self._project.skeleton()

    def _read(self, source: LabelSource) -> tuple[Annotations, ...]:
        with self._file(source.origin.name):
            try:
                file = source.read()
            except NotCvatError:
                if source.named:
                    raise
                return ()  # cameras leave XML files of their own beside videos
            for note in file.notes if file.kinds else ("it holds no keypoints.", *file.notes):
                self._warn(f"{source.shown_as}: {note}")
            return file.kinds
        return ()

    def _add_labels(self, source: LabelSource, kind: Annotations, skeleton: Skeleton) -> None:
        columns = match_keypoints(kind, skeleton, source.shown_as)
        # Place every clip first: a file with an error must add nothing.
        placed = [(clip, placement) for clip in kind.clips for placement in self._place(clip, source)]
        interpolated, repeated = 0, []
        for clip, (entry, numbers) in placed:
            for frame, number in numbers.items():
                labels = FrameLabels(tuple(in_skeleton_order(p, columns, len(skeleton)) for p in clip.frames[frame]))
                interpolated += labels.mark == Mark.INTERPOLATED
                old = entry.frames.get(number)
                if old and [pose.source for pose in old.poses] != [pose.source for pose in labels.poses]:
                    repeated.append(frame)
                entry.frames[number] = merge(old, labels.poses) if old else labels
        if repeated:
            self._warn(
                f"{source.shown_as}: another export also labels frames {listing(repeated)}. "
                "Where both place a point of one animal, this file's is taken."
            )
        if interpolated:
            self._warn(
                f"{source.shown_as}: CVAT interpolated every point on {counted(interpolated, 'frame')}. "
                "They are shown, but train only once you accept them."
            )

    def _place(self, clip: Clip, source: LabelSource) -> list[_Placement]:
        if not clip.from_video:
            return self._place_on_images(clip, source)
        name, last = video_name(clip, source), max(clip.frames)
        path = self._finder.video(clip, source)
        if path is None and (on_images := self._place_on_images(clip, source)):
            return on_images
        if path is None and self._lone_clip and len(self._sources.videos) == 1:
            path = self._sources.videos[0]
            self._warn(f"{source.shown_as}: made for '{name}', and matched to {path.name}, the only video.")
        if path:
            entry = self.catalog.video(path)
        else:
            entry = self._waiting(name, MediaInfo("video", last + 1, *(clip.size or (0, 0))), source)
            self._warn(f"{source.shown_as}: the video '{name}' is missing. Its labels wait until you import it.")
        if entry.video.info.fingerprint:
            check_fit(source.shown_as, clip.size, last, entry.video.name, entry.video.info)
        return [(entry, {frame: frame for frame in clip.frames})]

    def _place_on_images(self, clip: Clip, source: LabelSource) -> list[_Placement]:
        groups: dict[PurePosixPath, dict[int, str]] = defaultdict(dict)
        for frame in clip.frames:
            image = PurePosixPath(clip.images.get(frame, f"frame_{frame:06d}"))
            groups[image.parent][frame] = image.name
        placements = []
        for inner, names in groups.items():
            folder = (
                clip.folder.resolve() if clip.folder else self._finder.folder(clip, source, inner, list(names.values()))
            )
            if folder:
                entry = self.catalog.folder(folder, self._finder.images(folder))
            elif clip.from_video:
                return []
            else:
                size = clip.image_sizes.get(next(iter(names)), (0, 0))
                info = MediaInfo("images", len(names), *size, images=tuple(names.values()), consecutive=False)
                entry = self._waiting(str(inner) if inner.name else video_name(clip, source), info, source)
            placements.append((entry, self._number_images(entry, names, clip, source)))
        return placements

    def _waiting(self, name: str, info: MediaInfo, source: LabelSource) -> Entry:
        return self.catalog.missing(source.origin.parent / name, info, source.checksum)

    def _number_images(self, entry: Entry, names: dict[int, str], clip: Clip, source: LabelSource) -> dict[int, int]:
        info = entry.video.info
        positions = image_positions(info.images)
        unknown = [name for name in names.values() if find_image(positions, name) is None]
        if lost := unknown if entry.path else list(names.values()):
            self._warn(
                f"{source.shown_as}: {counted(len(lost), 'image')} cannot be found ({listing(lost, 3)}). "
                "The labels wait until you import them."
            )
        images = (*info.images, *unknown)
        positions = image_positions(images)
        numbers = {frame: n for frame, name in names.items() if (n := find_image(positions, name)) is not None}
        there = set(self._finder.images(entry.path)) if entry.path else set()
        sample = next((frame for frame, number in numbers.items() if images[number] in there), None)
        if entry.path and sample is not None:
            name = images[numbers[sample]]
            check_fit(source.shown_as, clip.image_sizes.get(sample), 0, name, probe_folder(entry.path, [name]))
        unbroken = clip.from_video and max(clip.images) - min(clip.images) + 1 == len(images)
        info = replace(info, frames=len(images), images=images, consecutive=info.consecutive or unbroken)
        if clip.shots is not None:
            info = replace(info, consecutive=True, breaks=_breaks(images, clip.shots))
        entry.video = replace(entry.video, info=info)
        return numbers

    def _add_table(self, path: Path) -> None:
        unknown = []
        for name, cells in read_video_table(path).items():
            entries = self.catalog.named(name)
            for entry in entries:
                entry.video = entry.video.tagged(cells)
            if not entries:
                unknown.append(name)
        if unknown:
            self._warn(f"{path}: no video is called {listing(unknown)}.")

    def _warn(self, message: str) -> None:
        self.problems[Problem("warning", message)] = None

    @contextmanager
    def _file(self, name: str) -> Iterator[None]:
        """Work on one file; a failure is listed, and the others go on."""
        self._report(f"Reading {name}")
        try:
            yield
        except (TleapError, OSError) as error:
            self.problems[Problem("error", describe(error))] = None


def _breaks(images: Sequence[str], starts: frozenset[int]) -> tuple[int, ...]:
    """Where images that are named by their frame numbers do not follow on."""
    numbers = [int(stem) if (stem := name_stem(name)).isdecimal() else -2 for name in images]
    return tuple(n for n in range(1, len(numbers)) if numbers[n] != numbers[n - 1] + 1 or numbers[n] in starts)
