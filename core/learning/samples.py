"""Reading each labelled frame once, and keeping only the small pictures that training needs."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np
import psutil

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.learning.cropping import Window
from core.learning.facing import facing
from core.learning.framing import MIN_ANIMAL, animal_size, usual_size
from core.pose.arrays import Floats, Image, Mask
from core.pose.geometry import bounds
from core.pose.labels import FrameLabels, Labels
from core.pose.models import Framing
from core.project.snapshot import Snapshot

_DETAIL = 1.25
"""Stored pictures are this much finer than the networks' input, for zooming in."""
_CONTEXT = 1.5
"""A stored patch covers this many crops' widths, for zooming out, turning and shifting."""
_BACKGROUNDS = 800
_VALIDATION_FRAMES = 128
_CHUNK_FRAMES = 64
_MAPPED_BYTES = 1 << 28


@dataclass(frozen=True, eq=False)
class Scene:
    """A whole frame, for the locator. Coordinates are pixels of `image`."""

    key: FrameKey
    image: Image
    centres: Floats
    sizes: Floats
    empty: bool


@dataclass(frozen=True, eq=False)
class Patch:
    """The surroundings of one animal, or a piece of background. Coordinates are pixels of `image`."""

    key: FrameKey
    image: Image
    xy: Floats
    """NaN for points that teach no position."""
    absent: Mask
    size: float
    facing: int = 1
    certain: bool = False


class Check(NamedTuple):
    """A validation frame, shrunk by `window` to the detail that the model uses."""

    key: FrameKey
    image: Image
    window: Window


@dataclass
class Samples:
    scenes: list[Scene] = field(default_factory=list)
    animals: list[Patch] = field(default_factory=list)
    backgrounds: list[Patch] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def poses_by_video(labels: Labels) -> dict[str, list[Floats]]:
    """Each animal that teaches: its labels, together with the prediction that was shown."""
    return {
        video: [pose.xy for found in frames.values() for pose in found.poses if pose.trained.any()]
        for video, frames in labels.items()
    }


def load_samples(
    snapshot: Snapshot,
    framing: Framing,
    first: set[FrameKey],
    rng: np.random.Generator,
    go_on: Callable[[int, int], bool],
) -> Samples:
    """`go_on(done, total)` can end reading early. Frames in `first` are read before the others."""
    cutter = _Cutter(snapshot, framing)
    held = [(video, frame) for video, frames in snapshot.validation.items() for frame in frames]
    checks = _chunks(held[:: math.ceil(len(held) / _VALIDATION_FRAMES) or 1])
    chunks = _chunks([(video, frame) for video, frames in snapshot.train.items() for frame in frames])
    chunks = [chunks[n] for n in rng.permutation(len(chunks))]
    chunks.sort(key=first.isdisjoint)
    chunks = [*chunks[:1], *checks, *chunks[1:]]
    total = sum(map(len, chunks))
    samples, store, done = Samples(), _PixelStore(), 0
    pool = ThreadPoolExecutor(min(psutil.cpu_count() or 1, 8))
    try:
        for chunk, items in zip(chunks, pool.map(cutter.read, chunks, rng.spawn(len(chunks))), strict=True):
            for item in items:
                store.file(item, samples)
            done += len(chunk)
            if not go_on(done, total) and samples.animals:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    return samples


def _chunks(keys: Sequence[FrameKey]) -> list[list[FrameKey]]:
    """Runs of frames of one video."""
    chunks: list[list[FrameKey]] = []
    for key in keys:
        if not chunks or chunks[-1][0][0] != key[0] or len(chunks[-1]) == _CHUNK_FRAMES:
            chunks.append([])
        chunks[-1].append(key)
    return chunks


_Item = Scene | Patch | Check | str


class _Cutter:
    def __init__(self, snapshot: Snapshot, framing: Framing) -> None:
        self._snapshot = snapshot
        self._framing = framing
        poses = poses_by_video(snapshot.train)
        usual = np.nan_to_num(usual_size(xy for found in poses.values() for xy in found), nan=MIN_ANIMAL)
        self._usual = {id_: float(np.nan_to_num(usual_size(poses.get(id_, [])), nan=usual)) for id_ in snapshot.media}
        self._background_chance = _BACKGROUNDS / sum(map(len, snapshot.train.values()))
        width, height = (round(side * _DETAIL * _CONTEXT) for side in framing.crop)
        self._patch_size = (width, height)

    def read(self, keys: list[FrameKey], rng: np.random.Generator) -> list[_Item]:
        items: list[_Item] = []
        try:
            with self._snapshot.media[keys[0][0]].open() as reader:
                for key in keys:
                    try:
                        items += self._cut(key, reader.read(key[1]), rng)
                    except TleapError as error:
                        items.append(str(error))
        except TleapError as error:
            items.append(str(error))
        return items

    def _cut(self, key: FrameKey, image: Image, rng: np.random.Generator) -> Iterator[_Item]:
        video, frame = key
        pixels, usual = _DETAIL * self._framing.animal_pixels, self._usual[video]
        labels: FrameLabels | None = self._snapshot.train.get(video, {}).get(frame)
        if labels is None:
            window = Window.whole(image, max(image.shape) * min(1, pixels / usual))
            yield Check(key, window.cut(image), window)
            return
        poses = [pose for pose in labels.poses if pose.positioned.any()]
        centres = np.array([bounds(pose.xy).mean(axis=0) for pose in poses]).reshape(-1, 2)
        sizes = np.array([animal_size(pose.xy, usual) for pose in poses])
        whole = Window.whole(image, _DETAIL * self._framing.locator_side)
        scene = whole.cut(image)
        yield Scene(key, scene, whole.forward(centres), sizes * whole.scale, labels.empty)

        for pose, centre, size in zip(poses, centres, sizes, strict=True):
            if pose.trained.any():
                window = Window.around(centre, pixels / size, self._patch_size)
                xy, way = window.forward(pose.only(pose.trained)), facing(pose.xy, self._framing)
                yield Patch(key, window.cut(image), xy, pose.known_absent, pixels, way)

        if labels.empty or rng.random() < self._background_chance:
            places = whole.back(_blobs(scene, usual * whole.scale, rng))
            clear = np.linalg.norm(places[:, None] - centres, axis=-1) > 0.75 * sizes + 0.6 * usual
            for place in places[clear.all(axis=1)][: 4 if labels.empty else 1]:
                nowhere = np.full((len(self._snapshot.skeleton), 2), np.nan)
                patch = Window.around(place, pixels / usual, self._patch_size).cut(image)
                yield Patch(key, patch, nowhere, np.isnan(nowhere[:, 0]), pixels, certain=labels.empty)


def _blobs(image: Image, size: float, rng: np.random.Generator) -> Floats:
    """Random places, most of them on spots of about this size: plain floor is never taken for an animal."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    near, far = (cv2.blur(grey, (side, side)) for side in (int(size / 3) | 1, int(size) | 1))
    odds = np.abs(near - far).ravel().astype(float) + 1
    rows, columns = np.divmod(rng.choice(odds.size, 16, p=odds / odds.sum()), grey.shape[1])
    return np.column_stack([columns, rows]) + 0.5


class _PixelStore:
    """Keeps pictures in mapped temporary files, so that a large project cannot exhaust the memory."""

    def __init__(self) -> None:
        self._free: Image = np.empty(0, np.uint8)

    def file(self, item: _Item, samples: Samples) -> None:
        if isinstance(item, str):
            samples.problems.append(item)
        elif isinstance(item, Check):
            samples.checks.append(item._replace(image=self._keep(item.image)))
        elif isinstance(item, Scene):
            samples.scenes.append(replace(item, image=self._keep(item.image)))
        else:
            patches = samples.backgrounds if item.absent.all() else samples.animals
            patches.append(replace(item, image=self._keep(item.image)))

    def _keep(self, image: Image) -> Image:
        if image.size > self._free.size:
            with tempfile.TemporaryFile() as file:
                self._free = np.asarray(np.memmap(file, np.uint8, "w+", shape=max(image.size, _MAPPED_BYTES)))
        kept, self._free = self._free[: image.size].reshape(image.shape), self._free[image.size :]
        kept[:] = image
        return kept
