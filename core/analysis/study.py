"""Measuring a project's videos, and the table of them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.analysis.cleaning import CleanedTrajectory, clean
from core.analysis.floor import cm_per_pixel
from core.analysis.gait import measure_gait
from core.analysis.metrics import Measurement, Metric, UnmeasurableError
from core.analysis.open_field import measure_open_field
from core.analysis.quadruped import quadruped
from core.analysis.settings import GAIT, OPEN_FIELD, Settings, load_settings
from core.analysis.trajectory import load_trajectory
from core.errors import TleapError
from core.formats.tables import write_table
from core.pose.geometry import has_position
from core.pose.scene import Scene
from core.project.predictors import ImportedModel, Predictor, covers
from core.project.project import Project
from core.project.records import Video

Cells = dict[str, float | str]


@dataclass(frozen=True, eq=False)
class StudyRow:
    video: Video
    model: str
    reason: str = ""
    """Why there are no figures."""
    figures: Sequence[Metric] = ()
    bins: Sequence[Sequence[Metric]] = ()
    quality: Sequence[Metric] = ()
    time_from: str = ""


@dataclass(frozen=True, eq=False)
class StudyDetail:
    """A row with all that it was worked out from, which is too much to keep for every video."""

    row: StudyRow
    track: CleanedTrajectory | None = None
    measures: Measurement | None = None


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
        """`scene` stands in for what is stored with each video."""
        videos, rows = list(self._project.videos() if videos is None else videos), []
        for number, video in enumerate(videos, 1):
            report(f"Measuring {video.name} ({number} of {len(videos)})")
            rows.append(self.detail(video, scene(video) if scene else None).row)
        return rows

    def detail(self, video: Video, scene: Scene | None = None) -> StudyDetail:
        model, scene, track = self.model_of(video), scene or self._project.scene(video.id), None
        row = StudyRow(
            video, "labels only" if model is None else model.title if isinstance(model, ImportedModel) else model.id
        )
        try:
            if (
                model
                and not isinstance(model, ImportedModel)
                and self._store.missing(model.id, video)
                and video.info.consecutive
            ):
                raise UnmeasurableError("It is not predicted yet.")
            if self._model and not model:
                raise UnmeasurableError("That model has no predictions for it.")
            track = clean(load_trajectory(self._project, video, model, self.settings), self.settings)
            row = replace(row, time_from=track.raw.time_from)
            if self._body:
                measures = measure_gait(track, self._body, self.settings, cm_per_pixel(scene))
            else:
                measures = measure_open_field(track, self._skeleton, self.settings, scene)
        except TleapError as error:
            return StudyDetail(replace(row, reason=str(error)), track)
        row = replace(row, figures=measures.figures, bins=measures.bins, quality=_quality(track, measures.points))
        return StudyDetail(row, track, measures)

    def write(self, path: Path, rows: Sequence[StudyRow], by_bin: bool = False) -> None:
        """A row a video, or a row for each time bin of each. A figure that no video has gets no column."""
        lines: list[tuple[StudyRow, Cells]] = [
            (row, {figure.column: float(f"{figure.value:.6g}") for figure in (*own, *row.quality)})
            for row in rows
            for own in ((row.bins or [()]) if by_bin else [row.figures])
        ]
        columns = metric_columns(
            [*own, *row.quality] for row in rows for own in (row.bins if by_bin else [row.figures])
        )
        settings = {f"setting_{name}": value for name, value in self.settings.of(self.kind).items()}
        fixed = ["video", "subject", "reason", *columns, "time_from", "model", *settings]
        tags = sorted({name for row in rows for name in row.video.tags})
        header = [*fixed[:2], *(f"tag_{name}" if name in fixed else name for name in tags), *fixed[2:]]
        table: Iterable[list[object]] = (
            [
                *(row.video.name, row.video.subject, *map(row.video.tags.get, tags), row.reason),
                *(_plain(cells.get(name)) for name in columns),
                *(row.time_from, row.model, *map(_plain, settings.values())),
            ]
            for row, cells in lines
        )
        write_table(path, header, table)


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


def _plain(value: float | str | None) -> float | str | None:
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
    return [*figures, Metric("Frames", "", len(span), span), Metric("Frame rate", "fps", 1 / track.raw.period)]
