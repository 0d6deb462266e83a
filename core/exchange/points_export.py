"""A project's points as the rows of the long CSV table."""

from collections.abc import Iterator

import numpy as np

from core.exchange.selection import Selection
from core.formats.points_csv import PointRow
from core.pose.labels import State
from core.pose.table import PoseTable
from core.project.records import Video

_STATES = [state.name.lower() for state in State]


def point_rows(selection: Selection, predictions: bool) -> Iterator[PointRow]:
    for video in selection.predicted() if predictions else selection.videos:
        selection.report(f"Exporting {video.name}")
        if predictions:
            for part, found in selection.store.read_all(selection.models[video.id].id, video):
                yield from _rows(selection, video, PoseTable.from_predictions(found), part.start, True)
        else:
            yield from _rows(
                selection, video, PoseTable.from_frames(selection.labels(video), len(selection.skeleton)), 0, False
            )


def _rows(selection: Selection, video: Video, poses: PoseTable, start: int, predicted: bool) -> Iterator[PointRow]:
    at, names, images = np.nonzero(poses.placed), selection.skeleton.names, video.info.images
    columns = (
        poses.frame[at[0]] + start,
        poses.animal[at[0]],
        at[1],
        *poses.xy[at].T,
        poses.state[at],
        poses.confidence[at],
    )
    for frame, animal, point, x, y, state, sure in zip(*(column.tolist() for column in columns), strict=True):
        kind, confidence = ("predicted", sure) if predicted else (_STATES[state], None)
        yield PointRow(video.name, frame, images[frame] if images else "", animal, names[point], x, y, kind, confidence)
