"""Choosing which frames training reads and in what order, and reading them on several threads."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from core.evaluation.pck import FrameKey
from core.learning.cutting import Cutter
from core.learning.samples import Samples
from core.nets.fusion import Fusion
from core.nets.model import Model
from core.pose.labels import Labels
from core.pose.models import Framing
from core.project.snapshot import Snapshot

_VALIDATION_FRAMES = 128
_CHUNK_FRAMES = 64
_CONTEXT_RUN = 8
_CONTEXT_BYTES = 1 << 30


def load_samples(
    snapshot: Snapshot,
    framing: Framing,
    model: Model,
    first: set[FrameKey],
    rng: np.random.Generator,
    go_on: Callable[[int, int], bool],
    context: tuple[int, int] = (0, 0),
) -> Samples:
    """`go_on(done, total)` can end reading early. Frames in `first` are read before the others.

    `context` is how many frames may be kept as clips for `Fusion`: of training, and of validation.
    """
    cutter = Cutter(snapshot, framing, model)
    train, held = _keys(snapshot.train), _keys(snapshot.validation)
    held = held[:: math.ceil(len(held) / _VALIDATION_FRAMES) or 1]
    clips = {key for keys, most in zip((train, held), context, strict=True) for key in _clips(keys, most, cutter, rng)}
    chunks = _shuffled(_runs(train, _CHUNK_FRAMES), rng)
    chunks.sort(key=first.isdisjoint)
    chunks = [*chunks[:1], *_runs(held, _CHUNK_FRAMES), *chunks[1:]]
    samples, done = Samples(), 0
    pool = ThreadPoolExecutor(min(psutil.cpu_count() or 1, 8))
    try:
        cuts = pool.map(cutter.read, chunks, [clips] * len(chunks), rng.spawn(len(chunks)))
        for chunk, items in zip(chunks, cuts, strict=True):
            for item in items:
                samples.add(item)
            done += len(chunk)
            if not go_on(done, len(train) + len(held)) and samples.animals:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    samples.checks = [key for key in held if key in samples.frames]
    samples.in_context = [key for key in train if key in clips and key in samples.frames]
    return samples


def _keys(labels: Labels) -> list[FrameKey]:
    return [(video, frame) for video, frames in labels.items() for frame in frames]


def _clips(keys: Sequence[FrameKey], most: int, cutter: Cutter, rng: np.random.Generator) -> list[FrameKey]:
    """Keys to read with their neighbours, which come to about `most` frames. Close labels share neighbours."""
    chosen: list[FrameKey] = []
    frames: set[FrameKey] = set()
    size = 0.0
    for run in _shuffled(_runs([key for key in keys if cutter.has_neighbours(key)], _CONTEXT_RUN), rng):
        for video, frame in run:
            if len(frames) >= most or size >= _CONTEXT_BYTES:
                return chosen
            added = {(video, frame + offset) for offset in Fusion.offsets} - frames
            frames |= added
            size += len(added) * cutter.frame_bytes(video)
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
