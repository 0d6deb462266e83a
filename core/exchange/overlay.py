"""A video or a still with the points painted in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from core.errors import TleapError
from core.exchange.drawing import PosePainter
from core.exchange.selection import Selection
from core.media.writing import encode_image, write_video
from core.pose.arrays import Image
from core.pose.final import FinalFrame
from core.pose.labels import FrameLabels
from core.project.records import Video

_STILLS_PER_SECOND, _USUAL_FPS = 2, 30
_REPORT_FRAMES = 25


def write_movies(path: Path, selection: Selection) -> int:
    """One file, or in a folder one for each video. Returns the number of frames."""
    if not path.is_dir():
        return _write_movie(path, selection, _only_video(path, selection, ", or give a folder for them all"))
    videos = [video for video in selection.videos if video.trajectory_only]
    if filmed := [video for video in selection.videos if not video.trajectory_only]:
        videos += selection.with_media(filmed)
    return sum(_write_movie(path / f"{selection.stem(video.name)}.mp4", selection, video) for video in videos)


def write_still(path: Path, selection: Selection) -> int:
    frame = selection.wanted.frames.start if selection.wanted.frames else 0
    (image,) = _painted(selection, _only_video(path, selection), range(frame, frame + 1))
    path.write_bytes(encode_image(image, ".png"))
    return 1


def _only_video(path: Path, selection: Selection, other_way: str = "") -> Video:
    if len(selection.videos) != 1:
        raise TleapError(f"{path.name}: name the one video to show{other_way}.")
    return selection.videos[0]


def _write_movie(path: Path, selection: Selection, video: Video) -> int:
    info, frames = video.info, selection.wanted.frames or range(video.info.frames)
    fps = info.fps or (_USUAL_FPS if info.consecutive else _STILLS_PER_SECOND)
    write_video(path, _of_one_size(_painted(selection, video, frames)), fps, info.pixel_aspect)
    return len(frames)


def _painted(selection: Selection, video: Video, frames: range) -> Iterator[Image]:
    if frames.start < 0 or frames.stop > video.info.frames:
        raise TleapError(f"{video.name}: its frames are 0 to {video.info.frames - 1}.")
    if (media := selection.project.backdrop(video)) is None:
        raise TleapError(f"{video.name} cannot be found.")
    poses, painter = selection.final_poses(video), PosePainter(selection.skeleton)
    with media.open() as reader:
        for done in range(0, len(frames), _REPORT_FRAMES):
            selection.report(f"Drawing {video.name}: {done * 100 // len(frames)}%")
            part = frames[done : done + _REPORT_FRAMES]
            labels, detections = poses.labels(part), poses.detections(part)
            for frame in part:
                final = FinalFrame.of(
                    frame, labels.get(frame, FrameLabels()), detections.during(range(frame, frame + 1))
                )
                yield painter.paint(np.array(reader.read(frame), order="C"), final, poses.track)


def _of_one_size(images: Iterable[Image]) -> Iterator[Image]:
    """A folder's pictures may differ. Each is fitted into the first one's size."""
    first = None
    for image in images:
        first = first or image.shape
        if image.shape != first:
            scale = min(first[0] / image.shape[0], first[1] / image.shape[1])
            image = cv2.warpAffine(image, np.array([[scale, 0, 0], [0, scale, 0]]), (first[1], first[0]))
        yield image
