"""From whole frames to the animals in them: locate, crop, find the keypoints, and bring in the context."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from core.learning.animals import Animal, distinct, track_of
from core.learning.cropping import Window
from core.learning.device import Device
from core.learning.facing import facing, keypoint_order
from core.learning.framing import Place, frame_place
from core.nets.interface import Network
from core.nets.model import Model
from core.pose.arrays import Floats, Image
from core.pose.models import Framing
from core.pose.predictions import HeatMaps

BATCH_FRAMES = 16
_BATCH_PIXELS = 1 << 19
_BEST_CANDIDATE, _OTHER_CANDIDATE = 0.02, 0.15
"""The locator's scores above which a place is worth a look by the pose network."""


@dataclass(frozen=True, eq=False)
class Sight:
    """What is worked out once for a frame, however many clips it is in."""

    places: list[Place]
    animals: list[Animal]
    image: Image | None
    """Kept instead of `animals` for a network that takes several frames at once."""


Clip = Sequence[Sight | None]
"""A sight for each of the model's offsets; None for a missing neighbour."""


class Detector:
    def __init__(self, model: Model, framing: Framing, device: Device) -> None:
        self._model = model.to(device.kind, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._framing = framing
        self._device = device
        self.offsets = model.offsets
        self.keeps_heat = False

    def look(self, frames: Sequence[Image], places: Sequence[list[Place]] = ()) -> list[Sight]:
        """`places`, a list for each frame, replace the locator."""
        places = places or self._locate(frames)
        if len(self._model.pose.offsets) > 1:
            return [Sight(found, [], frame) for frame, found in zip(frames, places, strict=True)]
        animals = self._poses([[frame] for frame in frames], places)
        return [Sight(*found, None) for found in zip(places, animals, strict=True)]

    def resolve(self, clips: Sequence[Clip]) -> list[list[Animal]]:
        """For each clip, the possible animals in the frame at offset 0, surest first."""
        targets = [target for clip in clips if (target := clip[self.offsets.index(0)])]
        if len(self._model.pose.offsets) == 1:
            return self._fuse(clips, targets) if self._model.fusion else [target.animals for target in targets]
        filled = [[sight or target for sight in clip] for clip, target in zip(clips, targets, strict=True)]
        stacks = [[sight.image for sight in clip if sight.image is not None] for clip in filled]
        # As in the paper, the first frame's crop serves them all.
        return self._poses(stacks, [clip[0].places or clip[-1].places for clip in filled])

    def _locate(self, frames: Sequence[Image]) -> list[list[Place]]:
        if self._model.locator is None:
            return [[frame_place(frame, self._framing)] for frame in frames]
        wholes = [Window.whole(frame, self._framing.locator_side, multiple=16) for frame in frames]
        return [
            [
                Place(whole.back(centre), float(size) / whole.scale, float(score))
                for rank, (centre, score, size) in enumerate(zip(*found, strict=True))
                if score >= (_OTHER_CANDIDATE if rank else _BEST_CANDIDATE)
            ]
            for whole, found in zip(wholes, self._run(self._model.locator, [[f] for f in frames], wholes), strict=True)
        ]

    def _poses(self, stacks: Sequence[Sequence[Image]], places: Sequence[list[Place]]) -> list[list[Animal]]:
        framing, every = self._framing, [(number, place) for number, found in enumerate(places) for place in found]
        crops = [Window.around(place.centre, framing.animal_pixels / place.size, framing.crop) for _, place in every]
        poses = self._run(self._model.pose, [stacks[number] for number, _ in every], crops)
        animals: list[list[Animal]] = [[] for _ in stacks]
        for (number, place), crop, (xy, confidence, in_view, *maps) in zip(every, crops, poses, strict=True):
            sure = float(np.sqrt(place.score * in_view.mean()))
            order = keypoint_order(framing, facing(xy, framing, confidence) < 0)
            heat = HeatMaps(maps[0][order], crop.back(np.array([(0, 0), crop.size], float))) if maps else None
            animals[number].append(Animal(crop.back(xy[order]), confidence[order], place.size, sure, heat))
        return [distinct(found) for found in animals]

    @torch.inference_mode()
    def _fuse(self, clips: Sequence[Clip], targets: Sequence[Sight]) -> list[list[Animal]]:
        assert self._model.fusion is not None
        tracks = [
            track_of(animal, [sight.animals if sight else [] for sight in clip])
            for clip, target in zip(clips, targets, strict=True)
            for animal in target.animals
        ]
        if not tracks:
            return [[] for _ in clips]
        shifts = iter(self._model.fusion(torch.from_numpy(np.stack(tracks)).to(self._device.kind)).cpu().numpy())
        return [[replace(a, xy=a.xy + next(shifts) * a.size) for a in target.animals] for target in targets]

    @torch.inference_mode()
    def _run(
        self, network: Network, stacks: Sequence[Sequence[Image]], windows: Sequence[Window]
    ) -> list[tuple[Floats, ...]]:
        """The decoded output for each window. Windows of one size share a batch."""
        by_size = defaultdict(list)
        for number, window in enumerate(windows):
            by_size[window.size].append(number)
        results: dict[int, tuple[Floats, ...]] = {}
        for (width, height), numbers in by_size.items():
            most = max(_BATCH_PIXELS // (width * height), 1)
            for batch in (numbers[start : start + most] for start in range(0, len(numbers), most)):
                output = self._device.run(network, [np.dstack([windows[n].cut(f) for f in stacks[n]]) for n in batch])
                columns = list(network.decode(output))
                if self.keeps_heat and network is self._model.pose:
                    heat = network.heat(output)
                    columns.append(heat / heat.amax((2, 3), keepdim=True).clamp(min=1e-12))
                rows = zip(*(values.cpu().numpy() for values in columns), strict=True)
                results.update(zip(batch, rows, strict=True))
        return [results[number] for number in range(len(windows))]
