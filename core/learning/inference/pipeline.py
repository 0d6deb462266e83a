"""The one prediction pipeline: decode ahead, look at each frame once, and resolve it when its context is in."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from copy import copy
from typing import NamedTuple

from core.errors import TleapError
from core.evaluation.painting import paint_bars
from core.learning.data.preprocessing import square_roi
from core.learning.inference.instances import Instance
from core.learning.inference.top_down import FrameResult, TopDownPredictor
from core.learning.inference.whole_animals import Found, needed_frames, whole_video
from core.media.clips import ClipReader, neighbours
from core.media.planes import Picture
from core.media.source import MediaInfo, Reader
from core.pose.bars import Bar
from core.pose.geometry import Square

GROUP_FRAMES = 16
"""Frames are looked at in groups, which begin at multiples of this and know nothing of each other. So the answers
do not depend on the number of threads, nor on where a job was resumed."""
_GROUP_BYTES, _AHEAD_BYTES = 1 << 27, 3 << 27

_Results = tuple[range, list[FrameResult], TleapError | None]
"""Frames, what was seen in each, and why the frame after them cannot be read."""


class _Group(NamedTuple):
    frames: range
    pictures: list[Picture]
    error: TleapError | None
    """Why the frame after these cannot be read."""


def detect_frames(predictor: TopDownPredictor, reader: Reader, info: MediaInfo, frames: range) -> Iterator[Found]:
    """An answer for each of `frames`, or why it cannot be read. A video ends at its first bad frame."""
    offsets = predictor.offsets if info.consecutive else (0,)
    first, stop = max(frames.start + offsets[0], 0), frames.stop + offsets[-1]
    if info.consecutive:  # within a group, a frame's answer depends on those before and after it
        first, stop = first - first % GROUP_FRAMES, stop + -stop % GROUP_FRAMES
    wanted = range(first, min(stop, info.frames))
    seen: dict[int, FrameResult] = {}
    errors: dict[int, TleapError] = {}
    in_time = info.consecutive and predictor.limbs and wanted
    source, resolve = (_whole_results, predictor.answer) if in_time else (frame_results, predictor.resolve)
    for numbers, results, error in source(predictor, reader, info, wanted):
        seen.update(zip(numbers, results, strict=True))
        reached = numbers.stop + bool(error)
        if error:
            errors[numbers.stop] = error
            if not info.images:  # a video's later frames depend on this one
                last = max(numbers.stop, frames.start)
                errors[last], reached, frames = error, wanted.stop, range(frames.start, min(frames.stop, last + 1))
        ready = frames[: max(reached - offsets[-1] - frames.start, 0)] if reached < wanted.stop else frames
        clips = (neighbours(info, frame, predictor.offsets) for frame in ready if frame not in errors)
        answers = iter(resolve([[None if n is None else seen.get(n) for n in clip] for clip in clips]))
        yield from (errors.pop(frame) if frame in errors else next(answers) for frame in ready)
        frames = frames[len(ready) :]
        seen = {number: result for number, result in seen.items() if number >= frames.start + offsets[0]}


def detect_alone(
    predictor: TopDownPredictor, reader: ClipReader, frame: int, bars: Sequence[Bar], crop: Square | None = None
) -> list[Instance]:
    """One frame behind bars. They are painted into its context too, and nothing is kept from clean frames."""
    clip = [None if image is None else paint_bars(image, bars) for image in reader.clip(frame, predictor.offsets)]
    frames = [image for image in clip if image is not None]
    rois = [[square_roi(crop)]] * len(frames) if crop else []
    results = iter(predictor.predict_frames(frames, rois, stills=not reader.info.consecutive))
    return predictor.resolve([[None if image is None else next(results) for image in clip]])[0]


def limb_block(predictor: TopDownPredictor) -> int:
    """The frames whose legs are made whole at once. More cost less, but the starter would then long show nothing."""
    return GROUP_FRAMES if predictor.is_starter else 4 * GROUP_FRAMES


def _whole_results(predictor: TopDownPredictor, reader: Reader, info: MediaInfo, frames: range) -> Iterator[_Results]:
    """`frame_results` of a video, with limbs made whole by the frames around them."""

    def each_frame(needed: range) -> Iterator[Found]:
        for _, results, error in frame_results(predictor, reader, info, needed):
            yield from (result.animals for result in results)
            yield from filter(None, [error])

    block, start = limb_block(predictor), frames.start
    answers = each_frame(needed_frames(info, frames, block))
    ready: list[FrameResult] = []
    for frame, found in enumerate(whole_video(answers, info, frames, block, predictor.limbs), start):
        error = found if isinstance(found, TleapError) else None
        if not isinstance(found, TleapError):
            ready.append(FrameResult([], found, None))
        if error or (frame + 1) % GROUP_FRAMES == 0 or frame == frames[-1]:
            yield range(start, start + len(ready)), ready, error
            start, ready = frame + 1, []


def frame_results(predictor: TopDownPredictor, reader: Reader, info: MediaInfo, frames: range) -> Iterator[_Results]:
    """In order. Other threads look at the groups while this one decodes more."""
    own, left = copy(predictor), threading.Event()
    own.should_stop = lambda: left.is_set() or predictor.should_stop()

    def predict_frames(pictures: list[Picture]) -> list[FrameResult]:
        return own.follow(pictures) if info.consecutive else own.predict_frames(pictures, stills=True)

    waiting: deque[tuple[range, Future[list[FrameResult]], TleapError | None]] = deque()
    with ThreadPoolExecutor(predictor.threads) as pool, ExitStack() as leaving:
        leaving.callback(left.set)  # after Ctrl+C, for one, nobody should wait for the groups that were begun
        for numbers, pictures, error in _groups(reader, info, frames):
            waiting.append((numbers, pool.submit(predict_frames, pictures), error))
            room = min(predictor.threads + 1, _AHEAD_BYTES // max(sum(picture.nbytes for picture in pictures), 1))
            del pictures
            while waiting and (len(waiting) > room or waiting[0][1].done()):
                numbers, future, error = waiting.popleft()
                yield numbers, future.result(), error
        yield from ((numbers, future.result(), error) for numbers, future, error in waiting)


def _groups(reader: Reader, info: MediaInfo, frames: range) -> Iterator[_Group]:
    """A group ends early at a break in the recording, at a frame that cannot be read, or when it is too large."""
    while frames:
        stop = min((frames.start // GROUP_FRAMES + 1) * GROUP_FRAMES, frames.stop)
        stop = min(stop, info.shot(frames.start).stop) if info.consecutive else stop
        pictures: list[Picture] = []
        error, size = None, 0
        try:
            while frames.start + len(pictures) < stop and size < _GROUP_BYTES:
                pictures.append(reader.picture(frames[len(pictures)]))
                size += pictures[-1].nbytes
        except TleapError as failure:
            error = failure
        yield _Group(frames[: len(pictures)], pictures, error)
        frames = range(0) if error and not info.images else frames[len(pictures) + bool(error) :]
