"""From whole frames to the animals in them: locate, crop, find the keypoints, and bring in the context."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.errors import StoppedError
from core.learning.backends.interface import Backend, DecodedOutput, NetworkPart
from core.learning.data.cropping import AffineCrop
from core.learning.data.orientation import heading, keypoint_order
from core.learning.data.preprocessing import ROI, centroid_crop, frame_roi
from core.learning.inference.centroids import ALONE, CROWDED, find_centroids
from core.learning.inference.following import centre_of, follow_all, follow_one, narrow_crop
from core.learning.inference.instances import FAINT, Instance, distinct, track_of
from core.learning.inference.test_time_augmentation import consensus, extra_views
from core.learning.inference.whole_animals import whole_run
from core.media.planes import Picture
from core.pose.arrays import Floats
from core.pose.models import PreprocessConfig
from core.pose.predictions import HeatMaps

_CUT_AT_ONCE = 128
_STARTER_AT_ONCE = 3
"""On a CPU, where so many pictures take about a second and a larger batch is no faster."""


@dataclass(frozen=True, eq=False)
class FrameResult:
    """What is worked out once for a frame, however many clips it is in."""

    rois: list[ROI]
    animals: list[Instance]
    image: Picture | None
    """Kept instead of `animals` for a network that takes several frames at once."""


ClipResults = Sequence[FrameResult | None]
"""A sight for each of the model's offsets; None for a missing neighbour."""


class TopDownPredictor:
    """Up to `threads` threads may use it at once."""

    def __init__(
        self,
        backend: Backend,
        config: PreprocessConfig,
        label_offset: tuple[float, float] = (0, 0),
        outputs: Sequence[int | None] | None = None,
    ) -> None:
        """The last three are as in `ModelCard`."""
        self.backend = backend
        self._config, self.animals = config, config.animals
        self.limbs, self.is_starter = config.limbs, config.starter
        self._label_offset, self._outputs = label_offset, outputs
        self.offsets, self.threads = backend.offsets, backend.threads
        self._stacks = len(self.offsets) > 1 and not backend.fuses
        self.follows = not backend.batched
        """Following takes frames one by one, which would leave a GPU idle."""
        self.keeps_heat = False
        self.should_stop: Callable[[], bool] = lambda: False
        """Asked before each batch. If it says so, the call ends with a `StoppedError`."""

    def predict_frames(
        self, frames: Sequence[Picture], rois: Sequence[list[ROI]] = (), stills: bool = False
    ) -> list[FrameResult]:
        """Each frame on its own. `rois`, a list for each frame, replace the locator."""
        rois = rois or self.locate(frames)
        if self._stacks:
            return [FrameResult(found, [], frame) for frame, found in zip(frames, rois, strict=True)]
        animals = self._poses([[frame] for frame in frames], rois)
        if stills and extra_views(self._config):
            animals = [
                [
                    self._with_test_time_augmentation(frame, animal) if animal.score >= FAINT else animal
                    for animal in found
                ]
                for frame, found in zip(frames, animals, strict=True)
            ]
            if self.animals.several:  # more looks can show that two finds are one animal
                animals = [distinct(found) for found in animals]
        return [FrameResult(*found, None) for found in zip(rois, animals, strict=True)]

    def follow(self, frames: Sequence[Picture]) -> list[FrameResult]:
        """Consecutive frames. The locator sees the first, and those in which an animal is not where it should be."""
        if not self.follows:
            return self.predict_frames(frames)
        if self.animals.several:
            found = follow_all(
                frames,
                lambda frame: self.locate([frame])[0],
                lambda f, rois: self._poses([[f]], [rois])[0],
                self.animals,
            )
            return [FrameResult([], animals, None) for animals in found]
        return [FrameResult([], animals, None) for animals in follow_one(frames, self._look, self._config)]

    def _look(self, frame: Picture, rois: list[ROI]) -> list[Instance]:
        return self.predict_frames([frame], [rois] if rois else ())[0].animals

    def resolve(self, clips: Sequence[ClipResults]) -> list[list[Instance]]:
        """For each clip, the possible animals in the frame at offset 0, surest first."""
        return self.answer([self.with_whole_limbs(clip) for clip in clips])

    def with_whole_limbs(self, run: ClipResults) -> list[FrameResult | None]:
        """Of frames in a row. It comes before the context, which would blur a point between its two legs."""
        mended = whole_run([result.animals if result else [] for result in run], self.limbs)
        return [result and replace(result, animals=animals) for result, animals in zip(run, mended, strict=True)]

    def answer(self, clips: Sequence[ClipResults]) -> list[list[Instance]]:
        """`resolve`, for frames whose limbs are already whole."""
        found = self._in_context(clips)
        if self._outputs is not None:
            found = [[animal.with_keypoints(self._outputs) for animal in animals] for animals in found]
        if not any(self._label_offset):
            return found
        return [[replace(animal, xy=animal.xy + self._label_offset) for animal in animals] for animals in found]

    def _in_context(self, clips: Sequence[ClipResults]) -> list[list[Instance]]:
        targets = [target for clip in clips if (target := clip[self.offsets.index(0)])]
        if not self._stacks:
            return self._fuse(clips, targets) if self.backend.fuses else [target.animals for target in targets]
        filled = [[result or target for result in clip] for clip, target in zip(clips, targets, strict=True)]
        stacks = [[result.image for result in clip if result.image is not None] for clip in filled]
        # As in the paper, the first frame's crop serves them all.
        return self._poses(stacks, [clip[0].rois or clip[-1].rois for clip in filled])

    def peers(self, animals: Sequence[Instance]) -> Sequence[Instance]:
        """For `track_of`. To a model of one animal, a frame's other poses are mostly that animal again."""
        return animals if self.animals.several else ()

    def locate(self, frames: Sequence[Picture]) -> list[list[ROI]]:
        if not self.backend.locates:
            return [[frame_roi(frame, self._config)] for frame in frames]
        wholes = [centroid_crop(frame.shape, self._config) for frame in frames]
        grouping = CROWDED if self.animals.several else ALONE
        return [
            [
                ROI(whole.back(roi.centre), roi.size / whole.scale, roi.score)
                for roi in find_centroids(centres, chances, sizes, grouping)
            ]
            for whole, (centres, chances, sizes) in zip(
                wholes, self._run("locator", [[frame] for frame in frames], wholes), strict=True
            )
        ]

    def _poses(self, stacks: Sequence[Sequence[Picture]], rois: Sequence[list[ROI]]) -> list[list[Instance]]:
        config, every = (self._config, [(number, roi) for number, found in enumerate(rois) for roi in found])
        crops = [self._crop(roi) for _, roi in every]
        poses = self._run("pose", [stacks[number] for number, _ in every], crops, self.keeps_heat)
        animals: list[list[Instance]] = [[] for _ in stacks]
        for (number, roi), crop, (xy, confidence, in_view, *maps) in zip(every, crops, poses, strict=True):
            sure, heat = _score(roi.score, confidence if self.animals.several else in_view), None
            order = keypoint_order(config, heading(xy, config, confidence) < 0)
            if maps:
                peaks = maps[0].max(axis=(1, 2), keepdims=True).clip(min=1e-12)
                heat = HeatMaps((maps[0] / peaks)[order], crop.back(np.array([(0, 0), crop.size], float)))
            animals[number].append(Instance(crop.back(xy[order]), confidence[order], roi.size, sure, heat, roi.score))
        return [distinct(found) for found in animals]

    def _crop(self, roi: ROI) -> AffineCrop:
        size = self._config.crop if roi.angle is None else narrow_crop(self._config)
        return AffineCrop.around(roi.centre, self._config.animal_pixels / roi.size, size, roi.angle or 0)

    def _with_test_time_augmentation(self, frame: Picture, animal: Instance) -> Instance:
        config, centre = self._config, centre_of(animal)
        centre = np.median(animal.xy, axis=0) if centre is None else centre
        views = [
            (angle, mirror and config.mirror_order is not None, zoom) for angle, mirror, zoom in extra_views(config)
        ]
        scale = config.animal_pixels / animal.size
        crops = [AffineCrop.around(centre, zoom * scale, config.crop, angle, mirror) for angle, mirror, zoom in views]
        points, sure = [animal.xy], [animal.confidence]
        for view, crop, row in zip(views, crops, self._run("pose", [[frame]] * len(crops), crops), strict=True):
            order = keypoint_order(config, exchange=view[1])
            points.append(crop.back(row[0][order]))
            sure.append(row[1][order])
        xy, confidence = consensus(np.array(points), np.array(sure), animal.size)
        score = _score(animal.located, confidence) if self.animals.several else animal.score
        return replace(animal, xy=xy, confidence=confidence, score=score)

    def _fuse(self, clips: Sequence[ClipResults], targets: Sequence[FrameResult]) -> list[list[Instance]]:
        tracks = [
            track_of(animal, [result.animals if result else [] for result in clip], self.peers(target.animals))
            for clip, target in zip(clips, targets, strict=True)
            for animal in target.animals
        ]
        if not tracks:
            return [[] for _ in clips]
        shifts = iter(self.backend.fuse(np.stack(tracks)))
        return [[replace(a, xy=a.xy + next(shifts) * a.size) for a in target.animals] for target in targets]

    def _run(
        self, part: NetworkPart, stacks: Sequence[Sequence[Picture]], windows: Sequence[AffineCrop], heat: bool = False
    ) -> list[DecodedOutput]:
        """The decoded output for each window. Windows of one size share a batch."""
        by_size = defaultdict(list)
        for number, window in enumerate(windows):
            by_size[window.size].append(number)
        results: dict[int, DecodedOutput] = {}
        at_once = _STARTER_AT_ONCE if self.is_starter and self.threads == 1 else _CUT_AT_ONCE
        for numbers in by_size.values():
            for batch in (numbers[start : start + at_once] for start in range(0, len(numbers), at_once)):
                if self.should_stop():
                    raise StoppedError
                images = [np.concatenate([windows[n].cut(frame) for frame in stacks[n]], axis=2) for n in batch]
                results.update(zip(batch, self.backend.run(part, images, heat), strict=True))
        return [results[number] for number in range(len(windows))]


def _score(located: float, chances: Floats) -> float:
    """`chances` are the points' of being in view. In a crowd one always is, so there they are of being right."""
    return float(np.sqrt(located * chances.mean()))
