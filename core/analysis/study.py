"""Measuring a project's videos, and the table of them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from core.analysis import floor
from core.analysis.camera import camera_motion
from core.analysis.cleaning import CleanedTrajectory, clean
from core.analysis.gait import clean_for_gait, measure_gait
from core.analysis.metrics import Measurement, Metric, Need, UnmeasurableError
from core.analysis.open_field import measure_open_field
from core.analysis.quadruped import quadruped
from core.analysis.settings import GAIT, OPEN_FIELD, Settings, load_settings
from core.analysis.trajectory import Trajectory, dense_trajectory, frame_times
from core.errors import TleapError, counted, listing
from core.exchange.destination import export_file
from core.formats.tables import write_table
from core.pose.geometry import has_position
from core.pose.scene import Scene
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Track
from core.project.poses import VideoPoses
from core.project.predictors import ImportedModel, Predictor, covers
from core.project.project import Project, video_titles
from core.project.records import Video

if TYPE_CHECKING:
    import pandas as pd

NOT_PREDICTED = "It is not predicted yet."
_FEWEST_FRAMES = 10
_BODIES_IN_A_PICTURE = 5
"""Stands in for the size of an animal that is a single point."""

_Cell = float | str | None


@dataclass(frozen=True, eq=False)
class StudyRow:
    """One animal in one video."""

    video: Video
    model: str
    reason: str = ""
    """Why some or all of the figures are absent."""
    figures: Sequence[Metric] = ()
    bins: Sequence[Sequence[Metric]] = ()
    quality: Sequence[Metric] = ()
    time_from: str = ""
    track: Track | None = None
    """None where the video shows no animal that can be followed."""

    @property
    def animal(self) -> str:
        return self.track.name if self.track else ""

    @property
    def subject(self) -> str:
        return (self.track and self.track.subject) or self.video.subject

    @property
    def title(self) -> str:
        """The video's name, with the animal's where that says anything."""
        return f"{self.video.name} ({self.animal})" if self.track and self.track.id != MAIN_TRACK else self.video.name


@dataclass(frozen=True, eq=False)
class StudyDetail:
    """A row with all that it was worked out from, which is too much to keep for every video."""

    row: StudyRow
    track: CleanedTrajectory | None = None
    measures: Measurement | None = None
    animals: Sequence[str] = ()
    """The names of all in the video."""


class Study:
    """One kind of analysis with one set of settings. `model` is by default whichever each video shows."""

    def __init__(self, project: Project, kind: str, settings: Settings | None = None, model: str | None = None) -> None:
        if kind not in (GAIT, OPEN_FIELD):
            raise TleapError(f"There is no analysis '{kind}'. Choose {GAIT} or {OPEN_FIELD}.")
        self._project, self.kind, self.settings = project, kind, settings or load_settings(project)
        self._skeleton, self._models, self._store = (
            project.require_skeleton(),
            project.predictors(),
            project.predictions,
        )
        self._model = self._models.named(model) if model else None
        self._body = quadruped(self._skeleton) if kind == GAIT else None
        if kind == OPEN_FIELD and self.settings.point:
            self._skeleton.position(self.settings.point)

    def model_of(self, video: Video) -> Predictor | None:
        model = self._model or self._models.of(video)
        return model if model and covers(model, video) else None

    def rows(
        self,
        videos: Iterable[Video] | None = None,
        report: Callable[[str], None] = lambda _: None,
        scene: Callable[[Video], Scene] | None = None,
    ) -> list[StudyRow]:
        """One for each animal of each video. `scene` stands in for what is stored with each video."""
        videos = list(self._project.videos() if videos is None else videos)
        rows: list[StudyRow] = []
        for number, video in enumerate(videos, 1):
            report(f"Measuring {video.name} ({number} of {len(videos)})")
            rows += (detail.row for detail in self.details(video, scene(video) if scene else None))
        return rows

    def detail(self, video: Video, scene: Scene | None = None) -> StudyDetail:
        """Of the video's first animal, or of the one that the settings name."""
        return next(self.details(video, scene))

    def details(self, video: Video, scene: Scene | None = None) -> Iterator[StudyDetail]:
        """One for each animal, or else one with the reason why there is none."""
        model, scene = self.model_of(video), scene or self._project.scene(video.id)
        title = "labels only" if model is None else model.title if isinstance(model, ImportedModel) else model.id
        try:
            poses, tracks = self._final_poses(video, model)
            chosen, times = self._chosen(tracks), frame_times(self._project, video, model, self.settings)
        except TleapError as error:
            yield StudyDetail(StudyRow(video, title, self._reason(video, error)))
            return
        names, occupied = [track.name for track in tracks], range(int(poses.frame[0]), int(poses.frame[-1]) + 1)
        for track in chosen:
            row, cleaned, measures = StudyRow(video, title, time_from=times[1], track=track), None, None
            try:
                if len(own := poses.rows(poses.track == track.id)) < _FEWEST_FRAMES:
                    raise UnmeasurableError(f"The animal is found on only {counted(len(own), 'frame')}.")
                raw = dense_trajectory(own, *times)
                cleaned = clean_for_gait(raw, self._body, self.settings) if self._body else clean(raw, self.settings)
                measures = self._measure(video, cleaned, scene, occupied)
                row = replace(row, reason=" ".join(measures.reasons), figures=measures.figures, bins=measures.bins)
                row = replace(row, quality=_quality(cleaned, measures.points))
            except TleapError as error:
                row = replace(row, reason=self._reason(video, error))
            yield StudyDetail(row, cleaned, measures, names)

    def table(self, rows: Sequence[StudyRow] | None = None, by_bin: bool = False) -> "pd.DataFrame":
        """The table that `write` writes, by default of all videos. A figure that is absent is NaN."""
        import pandas as pd

        rows = self.rows() if rows is None else rows
        header, lines = self._cells(rows, by_bin)
        return pd.DataFrame(lines, columns=header).astype(dict.fromkeys(_columns(rows, by_bin), float))

    def write(self, path: Path | str, rows: Sequence[StudyRow], by_bin: bool = False, overwrite: bool = False) -> None:
        """A row for each animal and video, or for each time bin of each. A figure that none has gets no column.

        Without `overwrite`, the only file that it replaces is an earlier output of this project.
        """
        header, lines = self._cells(rows, by_bin)
        with export_file(self._project, Path(path), overwrite) as draft:
            write_table(draft, header, ([_plain(cell) for cell in line] for line in lines))

    def _final_poses(self, video: Video, model: Predictor | None) -> tuple[PoseTable, list[Track]]:
        info = video.info
        if not info.consecutive or info.breaks or info.frames < 2:
            raise UnmeasurableError("Its pictures are stills, not one run of frames.")
        if self._model and not model:
            raise UnmeasurableError("That model has no predictions for it.")
        if model and not isinstance(model, ImportedModel) and self._store.missing(model.id, video):
            raise UnmeasurableError(NOT_PREDICTED)
        source = VideoPoses(self._project, video, model.id if model else None)
        if not len(poses := source.read()):
            raise UnmeasurableError("No animal was found in it." if model else "It has neither predictions nor labels.")
        if not poses.tracks:
            if poses.most_untracked > 1:
                raise UnmeasurableError("It has several animals, and nothing says which is which from frame to frame.")
            poses = poses.on_tracks({UNTRACKED: MAIN_TRACK})
        return poses, [source.track(id_) for id_ in poses.tracks]

    def _chosen(self, tracks: list[Track]) -> list[Track]:
        if not (wanted := str(self.settings.animal).strip().casefold()):
            return tracks
        named = [track for track in tracks if track.name.casefold() == wanted]
        if not (found := named or [track for place, track in enumerate(tracks, 1) if str(place) == wanted]):
            names = listing([track.name for track in tracks])
            raise UnmeasurableError(f"It has no animal {self.settings.animal}. It has: {names}.")
        return found

    def _reason(self, video: Video, error: TleapError) -> str:
        """A table is passed on, so it must not say where the user keeps things."""
        place = self._project.locate(video)
        text = str(error).replace(str(self._project.folder), self._project.folder.name)
        return text.replace(str(place), video.name) if place else text

    def _measure(self, video: Video, track: CleanedTrajectory, scene: Scene, occupied: range) -> Measurement:
        if not track.kept.any():
            raise UnmeasurableError("No point is seen with enough confidence. Review it, or lower the cut-off.")
        aspect, camera = video.info.pixel_aspect, self._camera_faults(video, track.raw, occupied)
        track, scene = track.stretched(aspect), floor.stretched(scene, aspect)
        if self._body:
            moves = Need.STEADY_CAMERA in camera
            return measure_gait(track, self._body, self.settings, floor.cm_per_pixel(scene), moves)
        found = measure_open_field(track, self._skeleton, self.settings, scene, camera)
        return found if found.path is None else replace(found, path=found.path / (aspect, 1))

    def _camera_faults(self, video: Video, track: Trajectory, frames: range) -> Need:
        if (media := self._project.media(video)) is None:
            return Need.NOTHING
        if self.kind == OPEN_FIELD and self.settings.duration_s:
            frames = frames[: round(self.settings.duration_s / track.period) + 1]
        try:
            motion = camera_motion(media, track.xy, frames, track.period)
        except TleapError:  # pictures that cannot be read say no more than absent ones
            return Need.NOTHING
        return motion.unmet(track.body_length or max(video.info.width, video.info.height) / _BODIES_IN_A_PICTURE)

    def _cells(self, rows: Sequence[StudyRow], by_bin: bool) -> tuple[list[str], list[list[_Cell]]]:
        columns, titles = _columns(rows, by_bin), video_titles(self._project.videos())
        settings = {f"setting_{name}": value for name, value in self.settings.of(self.kind).items()}
        first, rest = ["video", "animal", "subject"], ["reason", *columns, "time_from", "model", *settings]
        tags = sorted({name for row in rows for name in row.video.tags})
        lines: list[list[_Cell]] = []
        for row in rows:
            names = titles.get(row.video.id, row.video.name), row.animal, row.subject, *map(row.video.tags.get, tags)
            for own in (row.bins or [()]) if by_bin else [row.figures]:
                values = {metric.column: float(f"{metric.value:.6g}") for metric in (*own, *row.quality)}
                lines.append(
                    [*names, row.reason, *map(values.get, columns), row.time_from, row.model, *settings.values()]
                )
        return [*first, *(f"tag_{name}" if name in first + rest else name for name in tags), *rest], lines


def summary(rows: Sequence[StudyRow]) -> str:
    """'26 of 30 videos (4 only in part)', or of animals where a video has several."""
    videos, measured = len({row.video.id for row in rows}), [row for row in rows if row.figures]
    every = counted(videos, "video")
    if len(rows) > videos:
        every = f"{counted(len(rows), 'animal')} in {every}"
    partly = sum(bool(row.reason) for row in measured)
    return f"{len(measured):,} of {every}" + (f" ({partly:,} only in part)" if partly else "")


def _columns(rows: Sequence[StudyRow], by_bin: bool) -> dict[str, str]:
    return metric_columns([*own, *row.quality] for row in rows for own in (row.bins if by_bin else [row.figures]))


def metric_columns(rows: Iterable[Sequence[Metric]]) -> dict[str, str]:
    """Each column's heading. One that only later rows have goes where those have it."""
    order: list[str] = []
    headings: dict[str, str] = {}
    for figures in rows:
        columns = [figure.column for figure in figures]
        for number, (column, figure) in enumerate(zip(columns, figures, strict=True)):
            if column not in headings:
                headings[column] = figure.heading
                order.insert(order.index(columns[number - 1]) + 1 if number else 0, column)
    return {column: headings[column] for column in order}


def _plain(value: _Cell) -> _Cell:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _quality(track: CleanedTrajectory, points: Sequence[int]) -> list[Metric]:
    """Shares of the frames from the animal's first to its last, on which any of the points used is so."""
    span = track.raw.span
    kinds = {"Filled": track.filled, "Missing": ~has_position(track.xy), "Labelled": track.raw.labelled}
    figures = []
    for title, mask in kinds.items():
        frames = np.flatnonzero(mask[span.start : span.stop, list(points)].any(axis=1)) + span.start
        first = range(frames[0], frames[0] + 1) if len(frames) else None
        figures.append(Metric(f"{title} frames", "percent", 100 * len(frames) / len(span), first))
    figures.append(Metric("Frames", "", len(span), span))
    return [*figures, Metric("Frame rate", "fps", 1 / track.raw.period)] if track.raw.timed else figures
