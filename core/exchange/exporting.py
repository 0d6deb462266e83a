"""Exporting a project's labels or predictions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.errors import TleapError
from core.formats.points_csv import PointRow, write_points
from core.pose.bars import BarKind, behind_bars, shapes_on
from core.pose.geometry import has_position
from core.pose.labels import State
from core.project.project import DATABASE, Project
from core.project.publishing import publishing
from core.project.records import Video


def export_csv(project: Project, path: Path | str, predictions: bool = False) -> int:
    """Write the labels, or the current model's predictions. Returns the number of points."""
    path = Path(path)
    if path.is_dir() or path.name == DATABASE:
        raise TleapError(f"{path}: give the name of a CSV file to write.")
    names, videos = project.require_skeleton().names, project.videos()
    if predictions:
        model = project.require_model().id
        if not any(project.predictions.parts(model, video) for video in videos):
            raise TleapError(f"{project.folder}: the current model has not predicted anything yet.")
        rows = (row for video in videos for row in _predicted_rows(project, model, video, names))
    else:
        rows = (row for video in videos for row in _labelled_rows(project, video, names))
    with publishing(path) as draft:
        return write_points(draft, rows)


def _labelled_rows(project: Project, video: Video, names: tuple[str, ...]) -> Iterator[PointRow]:
    bars = project.bars(video)
    for frame, stored in project.video_labels(video.id).items():
        labels = behind_bars(stored, shapes_on(bars, BarKind.SCENE, frame))
        for animal, pose in enumerate(pose for pose in labels.poses if pose.positioned.any()):
            for point in np.flatnonzero(pose.positioned):
                (x, y), state = pose.xy[point].tolist(), State(pose.state[point]).name.lower()
                yield PointRow(video.name, frame, _image(video, frame), animal, names[point], x, y, state, None)


def _predicted_rows(project: Project, model: str, video: Video, names: tuple[str, ...]) -> Iterator[PointRow]:
    for part, predicted in project.predictions.read_all(model, video):
        placed = has_position(predicted.xy)
        columns = (np.argwhere(placed), predicted.xy[placed], predicted.confidence[placed])
        for (offset, animal, point), (x, y), sure in zip(*(column.tolist() for column in columns), strict=True):
            frame = part[offset]
            yield PointRow(video.name, frame, _image(video, frame), animal, names[point], x, y, "predicted", sure)


def _image(video: Video, frame: int) -> str:
    return video.info.images[frame] if video.info.images else ""
