"""The camera's motion, from how the background shifts between a sample of a video's frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from core.analysis.cache import cache_file, keep
from core.analysis.metrics import Need
from core.media.opening import Media
from core.media.source import Reader
from core.pose.arrays import Floats, Image
from core.pose.geometry import bounds
from core.pose.table import PoseTable

_PAIRS, _PAIR_SECONDS = 10, 0.2
"""So many pairs of frames, this far apart, are spread over the clip."""
_QUICK_SECONDS = 2
_UNSEEKABLE_FRAMES = 3000
"""How far to read in a video that can only be decoded from its start."""
_WORK_PIXELS, _CELL_PIXELS = 480, 30
"""Pictures are shrunk to this longer side. Each cell gives one corner, so that every part has an equal vote."""
_LEAST_CORNER = 3e-4
"""A weaker corner is noise on a plain wall."""
_MATCH_PIXELS = 1.0
"""In the shrunk picture: points closer than this are the same."""
_FEWEST_POINTS = 10
_STILL_SHARE = 0.3
"""If this share of the background stays, the camera does, and the rest is other animals. A logo takes up less."""
_MARGIN = 0.15
"""Around an animal's points, as a share of its size."""
_METHOD = 1
"""Raise it when a change to the method outdates what projects have kept."""

_Match = tuple[int, int, Floats, Floats, float]
"""Two successive samples: their frames, like points in both, and the distance that counts as none."""
_StoredMatch = tuple[int, int, list[tuple[float, float]], list[tuple[float, float]], float]


@dataclass(frozen=True)
class BackgroundShift:
    """From one frame to a later one."""

    start: int
    stop: int
    seconds: float
    pixels: float
    """How far the usual point of the background goes, by panning, turning or zooming."""


@dataclass(frozen=True)
class CameraMotion:
    shifts: Sequence[BackgroundShift] = ()
    """Only where the pictures show enough background to tell."""

    def unmet(self, body_length: float) -> Need:
        """A camera that is knocked once changes the view. One that shifts again and again is not steady either."""
        moved = self.moved(body_length)
        quick = sum(own.seconds < _QUICK_SECONDS for own in moved)
        if len(moved) > 2 or quick > 1:
            return Need.SAME_VIEW | Need.STEADY_CAMERA
        return Need.SAME_VIEW if moved else Need.NOTHING

    def moved(self, body_length: float) -> list[BackgroundShift]:
        """The shifts that matter beside an animal of this many pixels. A tripod may tremble, and creep a little."""
        return [own for own in self.shifts if own.pixels > body_length * min(0.01 + 0.01 * own.seconds, 0.1)]


def camera_motion(
    media: Media, poses: PoseTable, frames: range, period: float, cache: Path | None = None
) -> CameraMotion:
    """Within `frames`, which are `period` seconds apart. The animals in `poses` are masked out.

    With a `cache` folder, what the pictures show is kept there, so that no later run need decode them.
    """
    shifts, gap = [], max(round(_PAIR_SECONDS / period), 1)
    matches = _kept_matches(media, frames, gap, cache) if cache else _matches(media, frames, gap)
    for start, stop, before, after, same in matches:
        both = PoseTable.stacked([poses.during(range(frame, frame + 1)) for frame in (start, stop)])
        free = np.ones(len(before), np.bool_)
        for track in set(both.track.tolist()):
            low, high = bounds(both.xy[both.track == track].reshape(-1, 2))
            margin = _MARGIN * (high - low).max()
            free &= ~((before > low - margin) & (before < high + margin)).all(axis=1)
        if (pixels := _shift(before[free], after[free], same)) is not None:
            shifts.append(BackgroundShift(start, stop, (stop - start) * period, pixels))
    return CameraMotion(shifts)


def _shift(before: Floats, after: Floats, same: float) -> float | None:
    import cv2

    if len(before) < _FEWEST_POINTS:
        return None
    moves = np.linalg.norm(after - before, axis=1)
    if np.mean(moves < same) >= _STILL_SHARE:
        return 0.0
    # Near things pass faster than far ones when the camera is carried, so the fit is a loose one.
    slack = max(2 * same, 0.3 * float(np.median(moves)))
    _, agree = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=slack)
    return float(np.median(moves[agree.ravel() > 0])) if agree is not None and agree.sum() >= _FEWEST_POINTS else None


def _kept_matches(media: Media, frames: range, gap: int, cache: Path) -> list[_Match]:
    path = cache_file(cache, (_METHOD, media.info.fingerprint, frames, gap), ".json")
    try:
        kept = msgspec.json.decode(path.read_bytes(), type=list[_StoredMatch])
    except (OSError, msgspec.DecodeError):
        kept = [(start, stop, a.tolist(), b.tolist(), same) for start, stop, a, b, same in _matches(media, frames, gap)]
        keep(path, lambda file: file.write(msgspec.json.encode(kept)))
    return [(start, stop, _points(before), _points(after), same) for start, stop, before, after, same in kept]


def _points(pairs: list[tuple[float, float]]) -> Floats:
    return np.array(pairs, np.float32).reshape(-1, 2)


@lru_cache(maxsize=1024)  # the window measures again at each change of a setting, and decoding is most of the cost
def _matches(media: Media, frames: range, gap: int) -> list[_Match]:
    import cv2

    scale = min(_WORK_PIXELS / max(media.info.width, media.info.height), 1)
    size = max(round(media.info.width * scale), 1), max(round(media.info.height * scale), 1)
    with media.open() as reader:
        pictures = {
            frame: cv2.resize(cv2.cvtColor(reader.read(frame), cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
            for frame in _sampled(reader, frames, gap)
        }
    found = []
    for start, stop in pairwise(pictures):
        before, after = _optical_flow(pictures[start], pictures[stop])
        found.append((start, stop, before / scale, after / scale, _MATCH_PIXELS / scale))
    return found


def _sampled(reader: Reader, frames: range, gap: int) -> list[int]:
    """In a long video, each pair begins at a keyframe, so that little else is decoded."""
    keyframes = np.asarray(reader.cheap_frames(), int)
    starts = keyframes[(keyframes >= frames.start) & (keyframes < frames.stop - gap)]
    if len(starts) < _PAIRS:
        starts = np.asarray(frames[:-gap][: None if len(keyframes) > 1 else _UNSEEKABLE_FRAMES] or frames[:1])
    count = min(_PAIRS, len(frames) // (2 * gap) + 1)
    chosen = starts[np.linspace(0, len(starts) - 1, count).round().astype(int)]
    return np.union1d(chosen, (chosen + gap).clip(max=frames[-1])).tolist()


def _optical_flow(first: Image, second: Image) -> tuple[Floats, Floats]:
    """Corners of the first picture, and their places in the second, where following them back agrees."""
    import cv2

    strength, cell = cv2.cornerMinEigenVal(first, 5), _CELL_PIXELS
    rows, columns = first.shape[0] // cell, first.shape[1] // cell
    grid = strength[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).swapaxes(1, 2)
    cells = grid.reshape(rows, columns, cell * cell)
    row, column = np.nonzero(cells.max(axis=2) > _LEAST_CORNER)
    down, across = np.divmod(cells[row, column].argmax(axis=1), cell)
    before = np.stack([column * cell + across, row * cell + down], axis=1).astype(np.float32)
    if not len(before):
        return before, before
    after, there, _ = cv2.calcOpticalFlowPyrLK(first, second, before, before.copy(), maxLevel=4)
    again, back, _ = cv2.calcOpticalFlowPyrLK(second, first, after, before.copy(), maxLevel=4)
    sure = np.logical_and(there, back).ravel() & (np.linalg.norm(again - before, axis=1) < _MATCH_PIXELS)
    return before[sure], after[sure]
