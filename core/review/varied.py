"""Frames whose thumbnails differ from each other. Only a few cheap frames of each video are decoded."""

import math
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import cv2
import numpy as np
import psutil

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.media.opening import Media
from core.media.source import Reader
from core.pose.arrays import Floats

_CANDIDATES = 4
"""Frames looked at for each one that is chosen."""
_THUMBNAIL = (32, 24)
_ROUNDS = 10


def varied_frames(
    media: Mapping[str, Media], usable: Callable[[FrameKey], bool], count: int, report: Callable[[str], None]
) -> list[FrameKey]:
    """Every video gets its share. Within it, frames are clustered by looks, and each cluster gives one."""
    rng = np.random.default_rng(0)
    videos = [list(media)[n] for n in rng.permutation(len(media))]
    chosen: list[list[FrameKey]] = []
    with ThreadPoolExecutor(min(psutil.cpu_count() or 1, 8)) as pool:
        while videos and (wanted := count - sum(map(len, chosen))) > 0:  # again if some videos had too few
            now, videos = videos[:wanted], videos[wanted:]
            shares = _shares({id_: media[id_].info.frames for id_ in now}, wanted)
            jobs = [pool.submit(_of_video, id_, media[id_], usable, share) for id_, share in shares.items()]
            for number, job in enumerate(jobs, 1):
                report(f"Looking through the videos ({number} of {len(jobs)})")
                chosen.append(job.result())
    # In turns, so that a labeler who stops early has still seen every video.
    return [keys[turn] for turn in range(count) for keys in chosen if turn < len(keys)][:count]


def spread_frames(media: Mapping[str, Media], usable: Callable[[FrameKey], bool], count: int) -> list[FrameKey]:
    """Up to so many, evenly over the videos and within each."""
    keys: list[FrameKey] = []
    for id_, share in _shares({id_: media[id_].info.frames for id_ in spread(list(media), count)}, count).items():
        with suppress(TleapError), media[id_].open() as reader:
            keys += ((id_, frame) for frame in _candidates(id_, media[id_], reader, usable, share))
    return keys


def _candidates(id_: str, media: Media, reader: Reader, usable: Callable[[FrameKey], bool], count: int) -> list[int]:
    """Frames that are quick to read, unless those are too few."""
    cheap = spread([frame for frame in reader.cheap_frames() if usable((id_, frame))], count)
    if 2 * len(cheap) >= count:
        return cheap
    return spread([frame for frame in range(media.info.frames) if usable((id_, frame))], count)


def _shares(frames: Mapping[str, int], count: int) -> dict[str, int]:
    """Equal, except that what a short video cannot give goes to the others."""
    shares: dict[str, int] = {}
    for id_ in sorted(frames, key=frames.__getitem__):
        shares[id_] = min(frames[id_], math.ceil((count - sum(shares.values())) / (len(frames) - len(shares))))
    return shares


def _of_video(id_: str, media: Media, usable: Callable[[FrameKey], bool], count: int) -> list[FrameKey]:
    looks: dict[int, Floats] = {}
    try:
        with media.open() as reader:
            for frame in _candidates(id_, media, reader, usable, _CANDIDATES * count):
                image = reader.read(frame)
                step = max(len(image) // (4 * _THUMBNAIL[1]), 1)
                looks[frame] = (
                    cv2.resize(image[::step, ::step], _THUMBNAIL, interpolation=cv2.INTER_AREA)
                    .ravel()
                    .astype(np.float32)
                )
    except TleapError:
        pass  # a damaged video offers the frames before the damage; opening it in the window says why
    frames = list(looks)
    return [(id_, frames[n]) for n in _representatives(np.array(list(looks.values()), np.float32), count)]


def spread[T](frames: list[T], count: int) -> list[T]:
    if len(frames) <= count:
        return frames
    return [frames[int((n + 0.5) * len(frames) / count)] for n in range(count)]


def _representatives(looks: Floats, count: int) -> Collection[int]:
    """The member nearest to each cluster's mean."""
    if len(looks) <= count:
        return range(len(looks))
    if count == 1:  # the animal is what differs from the usual picture
        return [int(np.abs(looks - np.median(looks, axis=0)).sum(axis=1).argmax())]
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, _ROUNDS, 0)
    _, clusters, means = cv2.kmeans(looks, count, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS)
    apart = np.linalg.norm(looks - means[clusters.ravel().astype(int)], axis=1)
    return dict.fromkeys(int(np.where(clusters.ravel() == n, apart, np.inf).argmin()) for n in range(count))
