"""The one prediction pipeline: decode ahead, look at each frame once, and resolve it when its context is in."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from core.errors import TleapError
from core.evaluation.painting import paint_bars
from core.learning.animals import Animal
from core.learning.detector import BATCH_FRAMES, Detector, Sight
from core.learning.framing import square_place
from core.media.clips import ClipReader, neighbours
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image
from core.pose.bars import Bar
from core.pose.geometry import Square

_BATCH_BYTES = 1 << 27


def detect_frames(
    detector: Detector, reader: Reader, info: MediaInfo, frames: range
) -> Iterator[list[Animal] | TleapError]:
    """An answer for each of `frames`, or why it cannot be read. A video ends at its first bad frame."""
    offsets = detector.offsets if info.consecutive else (0,)
    unread = range(max(frames.start + offsets[0], 0), min(frames.stop + offsets[-1], info.frames))
    seen: dict[int, Sight] = {}
    errors: dict[int, TleapError] = {}
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(_read_batch, reader, unread)
        while frames:
            images, error = coming.result()
            numbers, unread = unread[: len(images)], unread[len(images) + bool(error) :]
            if error:
                errors[numbers.stop] = error
                if not info.images:  # a video's later frames depend on this one
                    last = max(numbers.stop, frames.start)
                    errors[last], unread, frames = error, range(0), range(frames.start, min(frames.stop, last + 1))
            coming = decoder.submit(_read_batch, reader, unread)
            seen.update(zip(numbers, detector.look(images), strict=True))
            ready = frames[: max(unread.start - offsets[-1] - frames.start, 0)] if unread else frames
            clips = (neighbours(info, frame, detector.offsets) for frame in ready if frame not in errors)
            answers = iter(detector.resolve([[None if n is None else seen.get(n) for n in clip] for clip in clips]))
            yield from (errors.pop(frame) if frame in errors else next(answers) for frame in ready)
            frames = frames[len(ready) :]
            seen = {number: sight for number, sight in seen.items() if number >= frames.start + offsets[0]}


def detect_alone(
    detector: Detector, reader: ClipReader, frame: int, bars: Sequence[Bar], crop: Square | None = None
) -> list[Animal]:
    """One frame behind bars. They are painted into its context too, and nothing is kept from clean frames."""
    clip = [None if image is None else paint_bars(image, bars) for image in reader.clip(frame, detector.offsets)]
    frames = [image for image in clip if image is not None]
    sights = iter(detector.look(frames, [[square_place(crop)]] * len(frames) if crop else ()))
    return detector.resolve([[None if image is None else next(sights) for image in clip]])[0]


def _read_batch(reader: Reader, frames: range) -> tuple[list[Image], TleapError | None]:
    """Pictures up to the first that cannot be read."""
    images: list[Image] = []
    for frame in frames[:BATCH_FRAMES]:
        try:
            images.append(reader.read(frame))
        except TleapError as error:
            return images, error
        if sum(image.nbytes for image in images) > _BATCH_BYTES:
            break
    return images, None
