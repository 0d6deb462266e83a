"""Measuring a project's videos."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.analysis.metrics import UnmeasurableError
from core.analysis.quadruped import quadruped
from core.analysis.recording import Measurer, Recording
from core.analysis.rows import StudyDetail, StudyRow
from core.analysis.settings import GAIT, KINDS, OPEN_FIELD, SOCIAL, Settings, load_settings
from core.analysis.table import Cell, StudyTable, study_table
from core.analysis.trajectory import frame_times
from core.analysis.verdict import judged
from core.errors import TleapError, listing
from core.exchange.destination import export_file
from core.formats.tables import write_table
from core.pose.scene import Scene
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Track
from core.project.poses import VideoPoses
from core.project.predictors import ImportedModel, Predictor, covers
from core.project.project import Project, video_titles
from core.project.records import Video

if TYPE_CHECKING:
    import pandas as pd

NOT_PREDICTED = "The model has not predicted this video yet."
NOT_LINKED = "It has several animals without tracks. Link them first, in the Animals menu or with `tleap track`."


class Study:
    """One kind of analysis with one set of settings. `model` is by default whichever each video shows."""

    def __init__(self, project: Project, kind: str, settings: Settings | None = None, model: str | None = None) -> None:
        if kind not in KINDS:
            raise TleapError(f"There is no analysis '{kind}'. Choose: {', '.join(KINDS)}.")
        self._project, self.kind, self.settings = project, kind, settings or load_settings(project)
        self._skeleton, self._models, self._store = (
            project.require_skeleton(),
            project.predictors(),
            project.predictions,
        )
        self._model = self._models.named(model) if model else None
        if kind == GAIT:
            quadruped(self._skeleton)  # fails here, once, if the skeleton has no hooves
        if kind == OPEN_FIELD and self.settings.point:
            self._skeleton.position(self.settings.point)
        if kind == SOCIAL and self._skeleton.view == "side":
            raise TleapError("The social measures need a view from above, and this skeleton is for one from the side.")

    def model_of(self, video: Video) -> Predictor | None:
        model = self._model or self._models.of(video)
        return model if model and covers(model, video) else None

    def rows(
        self,
        videos: Iterable[Video] | None = None,
        report: Callable[[str], None] = lambda _: None,
        scene: Callable[[Video], Scene] | None = None,
    ) -> list[StudyRow]:
        """One for each animal, pass or pair of each video. `scene` stands in for what is stored with each video."""
        videos = list(self._project.videos() if videos is None else videos)
        rows: list[StudyRow] = []
        for number, video in enumerate(videos, 1):
            report(f"Measuring {video.name} ({number} of {len(videos)})")
            rows += (detail.row for detail in self.details(video, scene(video) if scene else None))
        return rows

    def detail(self, video: Video, scene: Scene | None = None, label: str = "") -> StudyDetail:
        """Of the video's row with this label, or else of its first."""
        rows, measure = self._plan(video, scene)
        return measure(next((row for row in rows if row.label == label), rows[0]))

    def details(self, video: Video, scene: Scene | None = None) -> Iterator[StudyDetail]:
        """One for each row, or else one with the reason why there is none."""
        rows, measure = self._plan(video, scene)
        return map(measure, rows)

    def table(self, rows: Sequence[StudyRow] | None = None, by_bin: bool = False) -> "pd.DataFrame":
        """The table that `write` writes, by default of all videos. A figure that is absent is NaN."""
        import pandas as pd

        header, lines, figures = self._table(self.rows() if rows is None else rows, by_bin)
        return pd.DataFrame(lines, columns=header).astype(dict.fromkeys(figures, float))

    def write(self, path: Path | str, rows: Sequence[StudyRow], by_bin: bool = False, overwrite: bool = False) -> None:
        """A line for each row, or for each time bin of each.

        Without `overwrite`, the only file that it replaces is an earlier output of this project.
        """
        header, lines, _ = self._table(rows, by_bin)
        with export_file(self._project, Path(path), overwrite) as draft:
            write_table(draft, header, ([_plain(cell) for cell in line] for line in lines))

    def _table(self, rows: Sequence[StudyRow], by_bin: bool) -> StudyTable:
        return study_table(rows, self.kind, self.settings, video_titles(self._project.videos()), by_bin)

    def _plan(self, video: Video, scene: Scene | None) -> tuple[list[StudyRow], Measurer]:
        """The video's rows without their figures, and what measures one of them."""
        model = self.model_of(video)
        title = "labels only" if model is None else model.title if isinstance(model, ImportedModel) else model.id
        try:
            poses, tracks = self._final_poses(video, model)
            times, time_from = frame_times(self._project, video, model, self.settings)
            scene, media = scene or self._project.scene(video.id), self._project.media(video)
            cache = self._project.folder / "cache" / "camera"
            recording = Recording(video, media, poses, times, time_from, scene, self._skeleton, self.settings, cache)
            rows, measure = recording.plan(self.kind, StudyRow(video, title, time_from=time_from), tracks)
            chosen = self._chosen(rows, tracks)
        except TleapError as error:
            return [self._judged(StudyRow(video, title, self._reason(video, error)))], StudyDetail
        labels = [row.label for row in rows]

        def detail(row: StudyRow) -> StudyDetail:
            try:
                found = measure(row)
            except TleapError as error:
                found = StudyDetail(replace(row, reason=self._reason(video, error)))
            return replace(found, row=self._judged(found.row), labels=labels)

        return chosen, detail

    def _judged(self, row: StudyRow) -> StudyRow:
        return judged(row) if self.kind == GAIT else row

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
                raise UnmeasurableError(NOT_LINKED)
            poses = poses.on_tracks({UNTRACKED: MAIN_TRACK})
        return poses, [source.track(id_) for id_ in poses.tracks]

    def _chosen(self, rows: list[StudyRow], tracks: list[Track]) -> list[StudyRow]:
        if not (wanted := str(self.settings.animal).strip().casefold()):
            return rows
        named = [row for row in rows if wanted in (row.animal.casefold(), row.label.casefold())]
        numbered = [track for place, track in enumerate(tracks, 1) if str(place) == wanted]
        if not (found := named or [row for row in rows if row.track in numbered]):
            names = listing(list(dict.fromkeys(row.animal for row in rows)))
            raise UnmeasurableError(f"It has no animal {self.settings.animal}. It has: {names}.")
        return found

    def _reason(self, video: Video, error: TleapError) -> str:
        """A table is passed on, so it must not say where the user keeps things."""
        place = self._project.locate(video)
        text = str(error).replace(str(self._project.folder), self._project.folder.name)
        return text.replace(str(place), video.name) if place else text


def _plain(value: Cell) -> Cell:
    return int(value) if isinstance(value, float) and value.is_integer() else value
