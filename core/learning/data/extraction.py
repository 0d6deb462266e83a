"""Cutting a labelled frame into the pictures that training needs."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.errors import TleapError
from core.evaluation.pck import FrameKey
from core.learning.data.cropping import AffineCrop
from core.learning.data.distractors import blobs
from core.learning.data.orientation import heading
from core.learning.data.preprocessing import (
    MIN_ANIMAL,
    ROI,
    animal_roi,
    frame_roi,
    poses_by_video,
    square_roi,
    usual_size,
)
from core.learning.data.samples import CropSample, FrameSample, ScaledFrame
from core.media.clips import ClipReader
from core.media.planes import Picture
from core.nets.model import Model
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.animal_count import is_correction
from core.pose.arrays import Floats
from core.pose.geometry import pose_distance
from core.pose.identity import same_animal
from core.pose.labels import FrameLabels
from core.pose.models import PreprocessConfig
from core.project.snapshot import Snapshot

_DETAIL = {"animal": 1.25, "square": 1.25, "frame": 1.0}
"""Stored pictures are this much finer than the networks' input, for zooming in."""
_SURROUNDINGS = {"animal": 1.5, "square": 1.2, "frame": 1.0}
"""A stored patch covers this many crops' widths, for zooming out, turning and shifting."""
_BACKGROUNDS = 800

ExtractedItem = FrameSample | CropSample | ScaledFrame | str
"""A string is the reason why something could not be read."""


class SampleExtractor:
    def __init__(self, snapshot: Snapshot, config: PreprocessConfig, model: Model) -> None:
        self._snapshot = snapshot
        self._config = config
        self._offsets = model.pose.offsets
        self._for_locator = model.locator is not None
        poses = poses_by_video(snapshot.train)
        usual = np.nan_to_num(usual_size(xy for found in poses.values() for xy in found), nan=MIN_ANIMAL)
        self._usual = {id_: float(np.nan_to_num(usual_size(poses.get(id_, [])), nan=usual)) for id_ in snapshot.media}
        self._background_chance = _BACKGROUNDS / sum(map(len, snapshot.train.values()))
        self._pixels = _DETAIL[config.cut] * config.animal_pixels
        width, height = (round(side * _DETAIL[config.cut] * _SURROUNDINGS[config.cut]) for side in config.crop)
        self._patch_size = (width, height)

    def has_neighbours(self, key: FrameKey) -> bool:
        return len(self._snapshot.media[key[0]].info.shot(key[1])) > 1

    def frame_bytes(self, video: str) -> float:
        info = self._snapshot.media[video].info
        return 3 * info.width * info.height * min(1, self._pixels / self._usual[video]) ** 2

    def read(self, keys: list[FrameKey], clips: set[FrameKey], rng: np.random.Generator) -> list[ExtractedItem]:
        """`keys` are of one video. For those in `clips`, whole frames with their neighbours are kept too."""
        video, media = keys[0][0], self._snapshot.media[keys[0][0]]
        items: list[ExtractedItem] = []
        kept: set[int] = set()
        try:
            with media.open() as opened:
                reader = ClipReader(opened, media.info)
                for key in keys:
                    labels = self._snapshot.train.get(video, {}).get(key[1])
                    offsets = TemporalRefiner.offsets if key in clips else self._offsets if labels is None else ()
                    try:
                        for offset, image in zip(offsets, reader.pictures(key[1], offsets), strict=True):
                            if image is not None and key[1] + offset not in kept:
                                kept.add(key[1] + offset)
                                items.append(self._shrunk((video, key[1] + offset), image))
                        if labels is not None:
                            items += self._cut(key, labels, reader.pictures(key[1], self._offsets), rng)
                    except TleapError as error:
                        items.append(str(error))
        except TleapError as error:
            items.append(str(error))
        return items

    def _shrunk(self, key: FrameKey, image: Picture) -> ScaledFrame:
        size = frame_roi(image, self._config).size if self._config.cut == "frame" else self._usual[key[0]]
        window = AffineCrop.whole(image.shape, max(image.shape) * min(1, self._pixels / size))
        return ScaledFrame(key, window.cut(image), window, self._snapshot.media[key[0]].info.shot(key[1]))

    def _cut(
        self, key: FrameKey, labels: FrameLabels, clip: Sequence[Picture | None], rng: np.random.Generator
    ) -> Iterator[ExtractedItem]:
        image, config, usual = clip[-1], self._config, self._usual[key[0]]
        assert image is not None
        poses = [pose for pose in labels.poses if pose.positioned.any()]
        for pose in (pose for pose in poses if pose.trained.any()):
            roi = self._crop_roi(key, pose.xy, image)
            window = AffineCrop.around(roi.centre, self._pixels / roi.size, self._patch_size)
            *earlier, patch = (window.cut(image if frame is None else frame) for frame in clip)
            xy, way = window.forward(pose.only(pose.trained)), heading(pose.xy, config)
            yield CropSample(
                key, patch, xy, pose.known_absent, self._pixels, way, scale=window.scale, earlier=tuple(earlier)
            )
        if not self._for_locator:
            return

        rois = [animal_roi(pose.xy, usual, config) for pose in poses]
        centres, sizes = np.array([p.centre for p in rois]).reshape(-1, 2), np.array([p.size for p in rois])
        whole = AffineCrop.whole(image.shape, _DETAIL[config.cut] * config.locator_side)
        scene = whole.cut(image)
        count = config.animals
        partial = bool(poses) and (
            len(poses) < count.usual if count.constant else count.several and is_correction(labels)
        )
        yield FrameSample(key, scene, whole.forward(centres), sizes * whole.scale, labels.empty, partial)

        if config.cut == "animal" and not partial and (labels.empty or rng.random() < self._background_chance):
            spots = whole.back(blobs(scene, usual * whole.scale, rng))
            clear = np.linalg.norm(spots[:, None] - centres, axis=-1) > 0.75 * sizes + 0.6 * usual
            for spot in spots[clear.all(axis=1)][: 4 if labels.empty else 1]:
                nowhere = np.full((len(self._snapshot.skeleton), 2), np.nan)
                patch = AffineCrop.around(spot, self._pixels / usual, self._patch_size).cut(image)
                yield CropSample(key, patch, nowhere, np.isnan(nowhere[:, 0]), self._pixels, certain=labels.empty)

    def _crop_roi(self, key: FrameKey, xy: Floats, image: Picture) -> ROI:
        if key in self._snapshot.crops:
            return square_roi(self._snapshot.crops[key])
        if self._config.cut == "frame":
            return frame_roi(image, self._config)
        if (start := key[1] + self._offsets[0]) in self._snapshot.media[key[0]].info.shot(key[1]):
            first = self._snapshot.train[key[0]].get(start, FrameLabels())  # its crop serves, if it is labelled
            same = [pose.xy for pose in first.poses if same_animal(pose.xy, xy)]
            xy = min(same, key=lambda other: pose_distance(other, xy), default=xy)
        return animal_roi(xy, self._usual[key[0]], self._config)
