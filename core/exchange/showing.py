"""A video or a still with the points painted in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from core.errors import TleapError
from core.exchange.drawing import Painter
from core.exchange.selection import Selection
from core.media.writing import write_image, write_video
from core.pose.arrays import Image
from core.pose.labels import FrameLabels
from core.project.records import Video

_STILLS_PER_SECOND, _USUAL_FPS = 2, 30
_REPORT_FRAMES = 25


def write_movie(path: Path, selection: Selection, video: Video, frames: range | None) -> int:
    """Returns the number of frames."""
    info, frames = video.info, frames or range(video.info.frames)
    fps = info.fps or (_USUAL_FPS if info.consecutive else _STILLS_PER_SECOND)
    write_video(path, _of_one_size(_painted(selection, video, frames)), fps)
    return len(frames)


def write_still(path: Path, selection: Selection, video: Video, frame: int) -> None:
    (image,) = _painted(selection, video, range(frame, frame + 1))
    write_image(path, image)


def _painted(selection: Selection, video: Video, frames: range) -> Iterator[Image]:
    if frames.start < 0 or frames.stop > video.info.frames:
        raise TleapError(f"{video.name}: its frames are 0 to {video.info.frames - 1}.")
    if (media := selection.project.backdrop(video)) is None:
        raise TleapError(f"{video.name} cannot be found.")
    labels, predicted, painter = selection.labels(video), selection.predictions(video), Painter(selection.skeleton)
    with media.open() as reader:
        for done, frame in enumerate(frames):
            if done % _REPORT_FRAMES == 0:
                selection.report(f"Drawing {video.name}: {done * 100 // len(frames)}%")
            row = None if predicted is None else predicted[frame : frame + 1]
            yield painter.paint(np.ascontiguousarray(reader.read(frame)), labels.get(frame, FrameLabels()), row)


def _of_one_size(images: Iterable[Image]) -> Iterator[Image]:
    """A folder's pictures may differ. Each is fitted into the first one's size."""
    first = None
    for image in images:
        first = first or image.shape
        if image.shape != first:
            scale = min(first[0] / image.shape[0], first[1] / image.shape[1])
            image = cv2.warpAffine(image, np.array([[scale, 0, 0], [0, scale, 0]]), (first[1], first[0]))
        yield image
