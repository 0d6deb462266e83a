"""The one prediction pipeline: decode ahead, detect in batches, follow one animal."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from core.errors import TleapError
from core.learning.detector import BATCH_FRAMES, Detector
from core.learning.tracker import Tracker
from core.media.source import Reader
from core.pose.arrays import Image
from core.pose.predictions import Predictions

_BATCH_BYTES = 1 << 27


def predict_frames(
    detector: Detector, tracker: Tracker, reader: Reader, frames: range, into: Predictions
) -> Iterator[int]:
    """Fill `into`, which has a row for each of `frames`. Yields the number done after each batch."""
    done = 0
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(_read_batch, reader, frames)
        while images := coming.result():
            coming = decoder.submit(_read_batch, reader, frames[done + len(images) :])
            for animals in detector.detect(images):
                animal, into.others[done] = tracker.follow(animals)
                if animal:
                    into.xy[done, 0], into.confidence[done, 0] = animal.xy, animal.confidence
                done += 1
            yield done


def _read_batch(reader: Reader, frames: range) -> list[Image]:
    images: list[Image] = []
    for frame in frames[:BATCH_FRAMES]:
        try:
            images.append(reader.read(frame))
        except TleapError:
            if images:  # these are predicted first; the next batch begins with the bad frame
                break
            raise
        if sum(image.nbytes for image in images) > _BATCH_BYTES:
            break
    return images
