"""Working out what an import would do, without writing to the project."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from core.errors import TleapError, counted, describe, listing
from core.exchange.catalog import Catalog
from core.exchange.copies import same_points
from core.exchange.matching import namesakes_among, video_name
from core.exchange.merging import merge_tables, stamped
from core.exchange.outside import points_outside
from core.exchange.placing import Placement, Placer
from core.exchange.plan import Choices, Entry, ImportPlan, Problem, Staging, table_checksum
from core.exchange.returned import ReturnedPredictions
from core.exchange.skeletons import Matcher, skeleton_from
from core.exchange.sources import UNKNOWN_KIND, LabelSource, Sources, find_sources
from core.exchange.strays import may_hold_data
from core.formats.annotations import Annotations, Clip, LabelFile, NoKeypointsError, NotLabelsError
from core.formats.recognition import read_labels
from core.formats.video_table import read_video_table
from core.media.names import readable
from core.pose.labels import Origin
from core.pose.skeleton import Skeleton, name_key
from core.pose.table import MAX_CELLS, PoseTable
from core.project.project import Project
from core.project.provenance import CvatLink

_BACKDROP_MARGIN, _BACKDROP_SIDES = 1.05, (64, 8192)
_MOST_LABELS_OUTSIDE = 0.5
"""With a greater share of its labels outside their pictures, a file that states no size is refused."""
_USUAL_PREDICTIONS_OUTSIDE = 0.05


def plan_import(
    project: Project,
    paths: Sequence[Path | str],
    report: Callable[[str], None] = lambda _: None,
    labels: bool = True,
    choices: Choices | None = None,
) -> ImportPlan:
    """`paths` are label files, zips, videos, image folders, or folders of them.

    `report` gets progress. Without `labels`, only media are taken.
    """
    staging = Staging()
    report("Looking for labels, videos and images")
    sources = find_sources([Path(path) for path in paths], staging.folder)
    if not labels:
        sources.labels.clear()
    catalog = Catalog(project, sources)
    with catalog.probing(sources.videos):
        plan = _Planner(project, sources, catalog, choices or Choices(), report).plan(staging)
    if not plan.entries and not plan.errors:
        passed = "".join(f" {sources.reworded(note)}" for note in sources.notes())
        plan.problems.insert(
            0, Problem("error", readable(f"{listing(paths)}: no labels, videos or images were found.{passed}"))
        )
    return plan


class _Planner:
    def __init__(
        self, project: Project, sources: Sources, catalog: Catalog, choices: Choices, report: Callable[[str], None]
    ) -> None:
        self._project, self._sources, self._choices, self._report = project, sources, choices, report
        self._catalog = catalog
        self._placer = Placer(self._catalog, sources, self._warn)
        self._models = {model.title: model.videos for model in project.predictors().imported}
        self._returned = ReturnedPredictions(project)
        self._errors = list(sources.errors)
        self._warnings: dict[str, dict[Path, None]] = defaultdict(dict)
        """By what is said, the files that it is said of."""

    def plan(self, staging: Staging) -> ImportPlan:
        files, animals = self._read_all(), Counter[str]()
        for kind in (kind for file in files.values() for kind in file.kinds):
            animals[kind.animal] += kind.points
        for path in self._sources.videos:
            with self._file(path.name):
                self._catalog.video(path)
        skeleton, matcher = self._project.skeleton(), None
        if wanted := self._wanted_kinds(files, animals):
            skeleton = skeleton or skeleton_from([kind for kinds in wanted.values() for kind in kinds])
            matcher = Matcher(skeleton, self._choices, cache(self._project.provenance.mapping))
            alone = len({video_name(c, s) for s, kinds in wanted.items() for kind in kinds for c in kind.clips}) == 1
            for source, kinds in wanted.items():
                with self._file(source.origin.name):
                    self._add_file(source, files[source], kinds, skeleton, matcher, alone)
        self._placer.warn_of_missing()
        self._add_other_files({source.origin for source in files})
        self._check_linked_labels()
        entries = list(self._catalog.entries.values())
        used = any(len(entry.labels) or entry.predictions for entry in entries)
        notes = [f"Keypoint names: {listing(list(matcher.notes), 20)}."] if matcher and matcher.notes else []
        if unknown := self._catalog.without_rate:
            notes.append(
                f"{listing(unknown, 3)}: the frame rate is unknown. For times and speeds, set it in the analysis."
            )
        notes += self._sources.notes()
        said = (f"{listing(list(names), 1)}: {text}" for text, names in self._warnings.items())
        reworded = self._sources.reworded
        problems = [Problem("error", reworded(text)) for text in dict.fromkeys(self._errors)]
        problems += [Problem("warning", reworded(text)) for text in (*notes, *said, *self._catalog.warnings)]
        formats = tuple(dict.fromkeys(file.format for file in files.values()))
        matched = (matcher.unmatched, matcher.chosen) if matcher else ()
        # Files that only have different names for the one animal leave nothing to choose.
        several = any(len({kind.animal for kind in file.kinds}) > 1 for file in files.values())
        open_ = several or self._choices.animal or (matcher and matcher.unmatched)
        skeleton = skeleton if used else self._project.skeleton()
        return ImportPlan(
            skeleton, entries, problems, staging, formats, dict(animals.most_common() if open_ else ()), *matched
        )

    def _read_all(self) -> dict[LabelSource, LabelFile]:
        files, bare = {}, []
        for source in self._sources.labels:
            with self._file(source.origin.name):
                try:
                    file = self._read(source)
                except NotLabelsError:
                    if source.named:
                        raise
                    if source.path.suffix.casefold() != ".xml" or may_hold_data(source.path):
                        self._sources.passed_over[UNKNOWN_KIND].append(source.path)
                    continue
                except NoKeypointsError as error:
                    bare.append((source, str(error)))
                    continue
                files[source] = file
                for note in file.notes if file.kinds else ("it holds no keypoints.", *file.notes):
                    self._warn(source, note)
        for source, message in bare:
            if source.named or not any(file.kinds for file in files.values()):
                self._errors.append(message)
            else:  # such as the boxes that a COCO data set keeps beside its keypoints
                self._warn(source, message.removeprefix(f"{source.path}: "))
        return files

    def _read(self, source: LabelSource) -> LabelFile:
        """Of twins that differ, the CSV file is taken: they are saved together, and only it can be edited by hand."""

        def read(path: Path) -> LabelFile:
            return read_labels(path, self._sources.scratch(source.origin), self._choices.role)

        if source.twin is None:
            return read(source.path)
        try:
            file = read(source.path)
        except TleapError:
            if source.named:
                raise
            self._warn(source, "it cannot be read, so the CSV file beside it is taken.")
            return read(source.twin)
        try:
            twin = read(source.twin)
        except TleapError as error:
            self._warn(source, f"it is taken, and not the CSV file beside it, which cannot be read. {error}")
            return file
        if same_points(file, twin):
            return file
        if source.named or not twin.kinds:
            self._warn(source, f"its points differ from those of {source.twin.name} beside it. The H5 file is taken.")
            return file
        self._warn(
            source,
            f"its points differ from those of {source.twin.name} beside it. The CSV file is taken, as the one that "
            "people edit. To take the H5 file, import it by itself.",
        )
        return twin

    def _wanted_kinds(
        self, files: dict[LabelSource, LabelFile], animals: Counter[str]
    ) -> dict[LabelSource, list[Annotations]]:
        animal = name_key(self._choices.animal)
        if animal and animal not in map(name_key, animals):
            self._errors.append(
                f"No file has a skeleton '{self._choices.animal}'. They have: {listing(list(animals), 20)}."
            )
            return {}
        wanted = {s: [k for k in file.kinds if animal in ("", name_key(k.animal))] for s, file in files.items()}
        for source in (source for source, kinds in wanted.items() if files[source].kinds and not kinds):
            self._warn(source, f"left out, since it has no '{self._choices.animal}'.")
        return {source: kinds for source, kinds in wanted.items() if kinds}

    def _add_file(
        self,
        source: LabelSource,
        file: LabelFile,
        kinds: list[Annotations],
        skeleton: Skeleton,
        matcher: Matcher,
        alone: bool,
    ) -> None:
        models = dict.fromkeys(kind.model for kind in kinds)
        taken = [matcher.best_kind([kind for kind in kinds if kind.model == model]) for model in models]
        # Match and place everything first: a file with an error must add nothing.
        columns = [matcher.stored_columns(kind, matcher.match(kind, str(source.path))) for kind in taken]
        namesakes = namesakes_among(clip for kind in taken for clip in kind.clips)
        placed = [
            (kind, own, clip, self._fitted(placement, own, skeleton, bool(kind.model), source))
            for kind, own in zip(taken, columns, strict=True)
            for clip in kind.clips
            for placement in self._placer.place(clip, source, bool(kind.model), alone, namesakes[clip.source])
        ]
        self._check_inside(source, [(kind, clip, placement) for kind, _, clip, placement in placed])
        interpolated, returned, repeated = 0, 0, []
        for kind, own, clip, (entry, poses, folder) in (found for found in placed if len(found[3].poses)):
            if kind.model:
                self._add_predictions(entry, readable(self._choices.model or kind.model), poses, skeleton)
            else:
                keyed = (poses.placed & (poses.origin != Origin.INTERPOLATED)).any(axis=1)
                interpolated += len(np.setdiff1d(poses.frame, poses.frame[keyed]))
                labels, unmoved = self._returned.marked(entry.video, poses)
                entry.labels, differing = merge_tables(entry.labels, labels)
                returned += unmoved
                repeated += differing
            if file.cvat:
                entry.links.append((file.cvat, _link(source, kind, clip, own, skeleton, folder)))
        names = {kind.animal for kind in taken}
        if others := [f"'{k.animal}' ({counted(k.points, 'point')})" for k in file.kinds if k.animal not in names]:
            self._warn(source, f"only '{taken[0].animal}' is imported, not {listing(others)}.")
        if repeated:
            self._warn(
                source,
                f"another export also labels frames {listing(repeated)}. "
                "Where both place a point of one animal, this file's is taken.",
            )
        if interpolated:
            self._warn(
                source,
                f"CVAT interpolated every point on {counted(interpolated, 'frame')}. "
                "They are shown, but train only once you accept them.",
            )

        if returned:
            self._warn(
                source,
                f"{counted(returned, 'point')} came from this project's predictions, and nobody has moved them. "
                "They never count in a test score, and train only beside a moved point or once you accept them.",
            )

    def _check_inside(self, source: LabelSource, placed: list[tuple[Annotations, Clip, Placement]]) -> None:
        if outside := points_outside((own.entry, own.poses) for kind, _, own in placed if not kind.model):
            sized = all(clip.size or clip.image_sizes or clip.relative for _, clip, _ in placed)
            if outside.share > _MOST_LABELS_OUTSIDE and not sized:
                raise TleapError(f"{source.path}: {outside.message}")
            self._warn(source, outside.message)
        outside = points_outside((own.entry, own.poses) for kind, _, own in placed if kind.model)
        if outside and outside.share > _USUAL_PREDICTIONS_OUTSIDE:
            self._warn(source, outside.message)

    def _check_linked_labels(self) -> None:
        """Labels that waited for their media could not be checked against them before."""
        keypoints = len(self._project.skeleton() or ())
        for entry in self._catalog.entries.values():
            if keypoints and entry.path and entry.video.id in self._catalog.awaited:
                labels = PoseTable.from_frames(self._project.video_labels(entry.video.id), keypoints)
                if outside := points_outside([(entry, labels)]):
                    self._catalog.warnings.append(f"{entry.path}: of the labels that waited, {outside.message}")

    def _fitted(
        self, placement: Placement, columns: dict[int, int], skeleton: Skeleton, predicted: bool, source: LabelSource
    ) -> Placement:
        """`columns` are in the stored order. Labels get their checksums in it, so that skeleton edits leave those."""
        stored = skeleton.stored_ids
        poses, frames = placement.poses.in_columns(columns, len(stored)), placement.entry.video.info.frames
        poses = poses if predicted else stamped(poses)
        if stored != skeleton.ids:
            poses = poses.in_columns({stored.index(id_): n for id_, n in skeleton.column.items()}, len(skeleton))
        if predicted and frames * len(skeleton) > MAX_CELLS:
            raise TleapError(
                f"{source.path}: it has {counted(len(skeleton), 'keypoint')} over {counted(frames, 'frame')}, "
                f"and the limit for predictions is {MAX_CELLS:,} points a video."
            )
        return placement._replace(poses=poses)

    def _add_predictions(self, entry: Entry, model: str, poses: PoseTable, skeleton: Skeleton) -> None:
        """Stored predictions never change, so other ones of that name for this video get a number."""
        own, video = table_checksum(poses, skeleton), entry.video
        for title in (model if number == 1 else f"{model} ({number})" for number in count(1)):
            planned = table_checksum(entry.predictions[title], skeleton) if title in entry.predictions else own
            if own == planned == self._models.get(title, {}).get(video.id, own):
                entry.predictions[title] = poses
                break
        if not video.info.fingerprint:
            reach = np.percentile(poses.xy[poses.placed], 99.9, axis=0) * _BACKDROP_MARGIN
            size = (video.info.width, video.info.height) if video.info.width else np.maximum(reach, video.extent or 0)
            width, height = np.clip(size, *_BACKDROP_SIDES).astype(int).tolist()
            entry.video = replace(video, extent=(width, height))

    def _add_other_files(self, labelled: set[Path]) -> None:
        for path, images in self._sources.folders.items():
            # An export's own images are wanted only where its labels use them.
            if self._sources.archive_of(path) not in labelled:
                with self._file(path.name):
                    self._catalog.folder(path, images)
            elif not self._catalog.has_probed(path):
                self._sources.passed_over["pictures in an export whose labels do not use them"].append(path)
        for path in self._sources.tables:
            with self._file(path.name):
                unknown = []
                for name, cells in read_video_table(path).items():
                    for entry in (entries := self._catalog.named(name)):
                        entry.video = entry.video.tagged(cells)
                    if not entries:
                        unknown.append(name)
                if unknown:
                    self._catalog.warnings.append(f"{path}: no video is called {listing(unknown)}.")

    def _warn(self, source: LabelSource, text: str) -> None:
        self._warnings[text][source.path] = None

    @contextmanager
    def _file(self, name: str) -> Iterator[None]:
        """Work on one file; a failure is listed, and the others go on."""
        self._report(f"Reading {readable(name)}")
        try:
            yield
        except (TleapError, OSError) as error:
            self._errors.append(describe(error))


def _link(
    source: LabelSource, kind: Annotations, clip: Clip, columns: dict[int, int], skeleton: Skeleton, folder: str
) -> CvatLink:
    name = readable(clip.name or clip.task_id or video_name(replace(clip, source=""), source))
    ids = {own: skeleton.stored_ids[columns[n]] if n in columns else None for n, own in enumerate(kind.keypoints)}
    identity = f"{clip.task_id}/{name}/{clip.subset}"
    return CvatLink(identity, name, "", clip.task, kind.animal, kind.style, ids, folder)
