"""The job that looks at frames through the starter's encoder."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np
import torch

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.jobs.messages import DescribeJob, Event, FramesDescribed, Status
from core.learning.backends.weights import load_encoders
from core.learning.data.cropping import AffineCrop
from core.learning.inference.loading import load_predictor
from core.nets.encoder import Encoder
from core.pose.arrays import Floats, Image
from core.pose.geometry import bounds
from core.pose.networks import PATCH
from core.review.first_frames import Described, FrameFeatures

_ANIMAL_CROP, _FRAME_SIDE = (10 * PATCH, 8 * PATCH), 16 * PATCH
_ANIMAL_PIXELS = 8 * PATCH
_CELLS = 4
"""Features are averaged over so many cells each way, which keeps where the head and the legs are."""


def describe_frames(job: DescribeJob, emit: Callable[[Event], None], should_stop: Callable[[], bool]) -> None:
    emit(Status("Loading the starter"))
    load_encoders([encoder := Encoder()])
    predictor = load_predictor(*job.model) if job.model else None
    described: Described = {}
    for done, (key, image) in enumerate(_pictures(job)):
        emit(Status(f"Looking for frames to label ({100 * done // len(job.frames)}%)"))
        if should_stop():
            break
        crop, doubt = AffineCrop.whole(image.shape, _FRAME_SIDE, PATCH), 0.0
        if job.model and predictor:
            (result,) = predictor.predict_frames([image], [predictor.locate([image])[0][:1]])
            if not result.animals or (animal := result.animals[0]).score < job.model[0].presence:
                continue
            crop = AffineCrop.around(bounds(animal.xy).mean(axis=0), _ANIMAL_PIXELS / animal.size, _ANIMAL_CROP)
            doubt = 1 - float(animal.confidence.mean())
        described[key] = FrameFeatures(_features(encoder, crop.cut(image)), doubt)
    emit(FramesDescribed(described))


def _pictures(job: DescribeJob) -> Iterator[tuple[FrameKey, Image]]:
    """A damaged video gives the frames before the damage. Opening it in the window says why."""
    for video, keys in groupby(sorted(job.frames), lambda key: key[0]):
        with suppress(TleapError), job.media[video].open() as reader:
            yield from ((key, reader.read(key[1])) for key in keys)


def _features(encoder: Encoder, image: Image) -> Floats:
    cells = encoder(torch.from_numpy(image).permute(2, 0, 1)[None].float()).permute(0, 3, 1, 2)
    return np.ravel(torch.nn.functional.adaptive_avg_pool2d(cells, _CELLS).numpy())
