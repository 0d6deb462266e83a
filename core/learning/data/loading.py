"""Choosing which frames training reads and in what order, and reading them on several threads."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from core.evaluation.pck import FrameKey
from core.learning.data.extraction import SampleExtractor
from core.learning.data.samples import Samples
from core.learning.hardware import cores
from core.media.clips import neighbours
from core.nets.model import Model
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.labels import Labels
from core.pose.models import PreprocessConfig
from core.project.records import checksum
from core.project.snapshot import Snapshot

_CHUNK_FRAMES = 64
_MOST_ANIMALS = 20_000
"""Even the longest training sees each of so many only a few times, and they fill gigabytes."""
_CONTEXT_RUN = 8
_CONTEXT_BYTES = 1 << 30


class FrameLimits(NamedTuple):
    """The most frames to read, besides those with training labels."""

    validation: int = 128
    context: int = 0
    """As clips for `TemporalRefiner` to learn from."""
    context_validation: int = 0


def load_samples(
    snapshot: Snapshot,
    config: PreprocessConfig,
    model: Model,
    first: set[FrameKey],
    rng: np.random.Generator,
    go_on: Callable[[int, int], bool],
    limits: FrameLimits | None = None,
    earlier: Samples | None = None,
) -> Samples:
    """`go_on(done, total)` can end reading early. Frames in `first` are read before the others.

    What is still right in the samples of an `earlier` training is not read again.
    """
    extractor, limits = SampleExtractor(snapshot, config, model), limits or FrameLimits()
    train, held = _keys(snapshot.train), _keys(snapshot.validation)
    # Always in one order, so that a short retraining needs only frames that its parent has read.
    held = [held[n] for n in sorted(np.random.default_rng(0).permutation(len(held))[: limits.validation])]
    clips = {*_clips(train, limits.context, extractor, rng), *_clips(held, limits.context_validation, extractor, rng)}
    samples = Samples((snapshot.skeleton.ids, config), {id_: media.info for id_, media in snapshot.media.items()})
    samples.checksums = {(video, frame): checksum(snapshot.train[video][frame]) for video, frame in train}
    known = _reuse(samples, earlier, (*train, *held), clips) if earlier and config.cut == "animal" else set()

    unread = [[key for key in keys if key not in known] for keys in (train, held)]
    chunks = _shuffled(_runs(unread[0], _CHUNK_FRAMES), rng)
    chunks.sort(key=first.isdisjoint)
    chunks = [*chunks[:1], *_runs(unread[1], _CHUNK_FRAMES), *chunks[1:]]
    total = min(len(train), _MOST_ANIMALS // config.animals.usual) + len(held)
    pool, done = ThreadPoolExecutor(min(cores(), 8)), len(known)
    try:
        cuts = pool.map(extractor.read, chunks, [clips] * len(chunks), rng.spawn(len(chunks)))
        for chunk, items in zip(chunks, cuts, strict=True):
            for item in items:
                samples.add(item)
            done += len(chunk)
            if (not go_on(done, total) or done >= total) and samples.animals:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    samples.checks = [key for key in held if key in samples.frames]
    samples.in_context = [key for key in train if key in clips and key in samples.frames]
    return samples


def _reuse(samples: Samples, earlier: Samples, keys: Iterable[FrameKey], clips: set[FrameKey]) -> set[FrameKey]:
    """Takes over the pictures of those keys for which `earlier` has all that is needed. Returns these keys."""
    same = {id_ for id_, info in samples.media.items() if earlier.media.get(id_) == info}
    cut, known = {scene.key for scene in earlier.scenes}, set()
    for key in keys if earlier.cut_for == samples.cut_for else ():
        trains = key in samples.checksums
        offsets = TemporalRefiner.offsets if key in clips else () if trains else (0,)
        whole = [(key[0], n) for n in neighbours(samples.media[key[0]], key[1], offsets) if n is not None]
        unchanged = not trains or (key in cut and earlier.checksums[key] == samples.checksums[key])
        if key[0] in same and unchanged and all(other in earlier.frames for other in whole):
            samples.frames |= {other: earlier.frames[other] for other in whole}
            known.add(key)
    samples.spare = earlier.spare  # or each retraining would hold one more file open
    taken = known & samples.checksums.keys()
    samples.scenes = [scene for scene in earlier.scenes if scene.key in taken]
    samples.animals = [patch for patch in earlier.animals if patch.key in taken]
    samples.backgrounds = [patch for patch in earlier.backgrounds if patch.key in taken]
    return known


def _keys(labels: Labels) -> list[FrameKey]:
    return [(video, frame) for video, frames in labels.items() for frame in frames]


def _clips(keys: Sequence[FrameKey], most: int, extractor: SampleExtractor, rng: np.random.Generator) -> list[FrameKey]:
    """Keys to read with their neighbours, which come to about `most` frames. Close labels share neighbours."""
    chosen: list[FrameKey] = []
    frames: set[FrameKey] = set()
    size = 0.0
    for run in _shuffled(_runs([key for key in keys if extractor.has_neighbours(key)], _CONTEXT_RUN), rng):
        for video, frame in run:
            if len(frames) >= most or size >= _CONTEXT_BYTES:
                return chosen
            added = {(video, frame + offset) for offset in TemporalRefiner.offsets} - frames
            frames |= added
            size += len(added) * extractor.frame_bytes(video)
            chosen.append((video, frame))
    return chosen


def _runs(keys: Sequence[FrameKey], longest: int) -> list[list[FrameKey]]:
    """Runs of frames of one video."""
    runs: list[list[FrameKey]] = []
    for key in keys:
        if not runs or runs[-1][0][0] != key[0] or len(runs[-1]) == longest:
            runs.append([])
        runs[-1].append(key)
    return runs


def _shuffled(runs: list[list[FrameKey]], rng: np.random.Generator) -> list[list[FrameKey]]:
    return [runs[n] for n in rng.permutation(len(runs))]
