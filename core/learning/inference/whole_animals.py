"""Applying `limbs` to the animals of a frame, and to those of a video as its frames come in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from core.errors import TleapError
from core.learning.inference.instances import FAINT, Instance
from core.learning.inference.limbs import FEWEST_FRAMES, whole_in_stills, whole_in_video
from core.media.source import MediaInfo
from core.pose.anatomy import Limb
from core.pose.arrays import Floats
from core.pose.identity import SAME_ANIMAL

_MARGIN = 16
"""Frames on each side of a block that are looked at with it. They make up a whole group of the pipeline."""

Found = list[Instance] | TleapError
"""A frame's animals, or why it cannot be read."""


def whole_run(frames: Sequence[list[Instance]], limbs: Sequence[Limb]) -> list[list[Instance]]:
    """The animals of some frames in a row, or of one still."""
    mended: dict[Instance, Instance] = {}
    tracks = _tracks(frames) if limbs else []
    for animals in (track for track in tracks if len(track) >= FEWEST_FRAMES):
        xy, confidence, sizes = _stacked(animals)
        mended.update(_replaced(animals, *whole_in_video(xy, confidence, float(np.median(sizes)), limbs)))
    if animals := [animal for track in tracks if len(track) < FEWEST_FRAMES for animal in track]:
        mended.update(_replaced(animals, *whole_in_stills(*_stacked(animals), limbs)))
    return [[mended.get(animal, animal) for animal in found] for found in frames]


def needed_frames(info: MediaInfo, frames: range, block: int) -> range:
    """Those that `whole_video` must be given."""
    return range(_window(info, frames[0], block)[1].start, _window(info, frames[-1], block)[1].stop)


def whole_video(
    answers: Iterator[Found], info: MediaInfo, frames: range, block: int, limbs: Sequence[Limb]
) -> Iterator[Found]:
    """From the answers for `needed_frames`, those for `frames`. They end early only after an error.

    Blocks begin at multiples of `block` frames and see only the networks' own answers, so it makes no difference
    where a job was resumed.
    """
    seen: list[Found] = []
    first, begun = needed_frames(info, frames, block).start, False
    while frames:
        own, window = _window(info, frames.start, block)
        seen += islice(answers, window.stop - first - len(seen))
        if first + len(seen) <= frames.start:
            if not begun:
                yield seen[-1]  # the error, which lay before these frames
            return
        seen, first = seen[window.start - first :], window.start
        mended = whole_run([[] if isinstance(found, TleapError) else found for found in seen], limbs)
        ready = frames[: own.stop - frames.start]
        for found, animals in islice(zip(seen, mended, strict=True), ready.start - first, ready.stop - first):
            yield found if isinstance(found, TleapError) else animals
        frames, begun = frames[len(ready) :], True


def _window(info: MediaInfo, frame: int, block: int) -> tuple[range, range]:
    """The block that holds a frame, and the same with its margins. Neither reaches over a break in the recording."""
    shot, start = info.shot(frame), frame - frame % block
    own, wider = (range(max(start - by, shot.start), min(start + block + by, shot.stop)) for by in (0, _MARGIN))
    return own, wider


def _tracks(frames: Iterable[list[Instance]]) -> list[list[Instance]]:
    """Each animal for as long as it is in every frame. Two poses are joined if each is the other's nearest."""
    tracks: list[list[Instance]] = []
    before: list[list[Instance]] = []
    for found in frames:
        now = [[animal] for animal in found if animal.score >= FAINT]
        if now and before:
            offsets = np.array([track[-1].xy for track in now])[:, None] - np.array([track[-1].xy for track in before])
            apart = np.hypot(offsets[..., 0], offsets[..., 1]).sum(axis=-1) / offsets.shape[2]
            for row, nearest in enumerate(apart.argmin(axis=1).tolist()):
                if apart[:, nearest].argmin() == row and apart[row, nearest] <= SAME_ANIMAL * now[row][0].size:
                    before[nearest] += now[row]
                    now[row] = before[nearest]
        tracks += [track for track in now if len(track) == 1]
        before = now
    return tracks


def _stacked(animals: Sequence[Instance]) -> tuple[Floats, Floats, Floats]:
    xy, confidence, sizes = zip(*((animal.xy, animal.confidence, animal.size) for animal in animals), strict=True)
    return np.array(xy), np.array(confidence), np.array(sizes)


def _replaced(animals: Sequence[Instance], xy: Floats, confidence: Floats) -> Iterator[tuple[Instance, Instance]]:
    for animal, points, sure in zip(animals, xy, confidence, strict=True):
        yield animal, replace(animal, xy=points, confidence=sure)
