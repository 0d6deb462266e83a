"""Writing the T-LEAP authors' layout, which holds one animal a frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from core.errors import listing
from core.formats.export_video import ExportVideo, as_rows
from core.formats.tables import write_table
from core.media.writing import write_image
from core.pose.presets import load_skeleton
from core.pose.skeleton import Skeleton


def write_tleap_csv(folder: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> list[str]:
    """Labels go under `labels_csv`, beside their frames. Predictions have a row for every frame."""
    header = ["video", "frame", *(f"{name}_{part}" for name in _names(skeleton) for part in ("x", "y", "likelihood"))]
    for video in videos:
        if video.model:
            write_table(folder / f"{video.stem}.csv", header, _every_frame(video))
        else:
            for name in ("labels_csv", video.stem):
                (folder / name).mkdir(exist_ok=True)
            write_table(folder / "labels_csv" / f"{video.stem}.csv", header, _labels(folder / video.stem, video))
    several = [
        video.name
        for video in videos
        if (len(video.summary.animals) if video.model else video.summary.most_in_frame) > 1
    ]
    return [f"The T-LEAP CSV holds one animal, so only the first of {listing(several)} is in it."] if several else []


def _every_frame(video: ExportVideo) -> Iterator[list[object]]:
    for frames, points in video.dense():
        yield from ([video.stem, frame, *row] for frame, row in zip(frames, as_rows(points[:, 0]), strict=True))


def _labels(pictures: Path, video: ExportVideo) -> Iterator[list[object]]:
    """Writes each row's picture too."""
    for frame, poses, image in video.images():
        write_image(pictures / f"{frame}.png", image)
        yield [video.stem, frame, *next(as_rows(np.dstack([poses.xy, poses.placed])))]


def _names(skeleton: Skeleton) -> tuple[str, ...]:
    """The cow preset's first aliases are the names in the authors' files."""
    theirs = {point.name: point.aliases[0] for point in load_skeleton("cow").keypoints if point.aliases}
    found = (theirs.get(name, name) for name in skeleton.names)
    return tuple(new if skeleton.find(new) == n else skeleton.names[n] for n, new in enumerate(found))
