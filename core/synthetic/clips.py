"""Synthetic clips: a scene, one cow crossing it, and her true keypoints."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from core.formats.cvat_writer import new_task, write_cvat
from core.media.source import MediaInfo
from core.media.writing import write_video
from core.pose.arrays import Image
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.networks import Size
from core.pose.presets import load_skeleton
from core.synthetic.cow import Gait, joints
from core.synthetic.drawing import Coat, draw_cow
from core.synthetic.scenery import draw_scene

FPS = 25
SIZE = (960, 540)


class Walk:
    """The same seed gives the same clip. With `companion`, a second cow is partly in view behind her."""

    def __init__(self, seed: int, frames: int = 90, size: Size = SIZE, companion: bool = False) -> None:
        rng = np.random.default_rng(seed)
        self.frames = frames
        self.size = size
        self.scene = draw_scene(rng, size)
        self._names = load_skeleton("cow").names
        self._rightwards = seed % 2 == 0
        self._ground = round(size[1] * rng.uniform(0.83, 0.9))
        self._gait_offset = rng.uniform(0, 10)
        scale = size[0] * rng.uniform(0.066, 0.078)
        self._cows = [(Gait.random(rng), Coat.random(rng, scale)) for _ in range(2 if companion else 1)]
        self._companion_position = rng.uniform(-0.9, 0.3)

    def __iter__(self) -> Iterator[tuple[Image, list[Pose]]]:
        """Each frame with its poses: the walking cow's first."""
        for frame in range(self.frames):
            image, seconds = self.scene.copy(), (frame - self.frames / 2) / FPS
            poses = [self._draw(image, cow, seconds) for cow in reversed(range(len(self._cows)))]
            yield image, poses[::-1]

    def _draw(self, image: Image, cow: int, seconds: float) -> Pose:
        (gait, coat), width = self._cows[cow], self.size[0]
        if cow == 0:
            along, ground, time = width / 2 + (gait.speed * seconds - 0.4) * coat.scale, self._ground, seconds
        else:  # the second cow enters slowly, at the edge behind the first
            time = 0.12 * seconds
            along = (self._companion_position + gait.speed * time) * coat.scale
            ground = self._ground - round(0.4 * coat.scale)
        x = along if self._rightwards else width - along
        placed = draw_cow(image, coat, joints(gait, time + self._gait_offset + cow), x, ground, self._rightwards)
        xy = np.array([placed[name][0] for name in self._names], np.float32)
        state = np.array([State.OCCLUDED if placed[name][1] else State.VISIBLE for name in self._names], np.uint8)
        pose = Pose(xy, state, np.full_like(state, Origin.IMPORTED))
        return pose.changed(
            np.flatnonzero(((xy < 0) | (xy > self.size)).any(axis=1)), xy=(np.nan, np.nan), state=State.ABSENT
        )


def write_walk(
    walk: Walk, video: Path, label_every: int | None, show: Callable[[Image, list[Pose]], None] | None = None
) -> None:
    """Write an MP4 and, beside it, a CVAT export that labels the walking cow on every nth frame.

    `show` is given each frame as it is drawn.
    """
    labels: dict[int, FrameLabels] = {}

    def images() -> Iterator[Image]:
        for frame, (image, poses) in enumerate(walk):
            if label_every and frame % label_every == 0 and poses[0].positioned.mean() > 0.5:
                labels[frame] = FrameLabels((poses[0],))
            if show:
                show(image, poses)
            yield image

    write_video(video, images(), FPS)
    if labels:
        task = new_task(load_skeleton("cow"), video.name, MediaInfo("video", walk.frames, *walk.size))
        write_cvat(video.with_suffix(".xml"), *task, labels, range(walk.frames))
