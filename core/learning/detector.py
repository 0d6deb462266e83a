"""From whole frames to the animals in them: locate, crop, find the keypoints, and bring in the context."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.learning.animals import FAINT, Animal, distinct, track_of
from core.learning.cropping import Window
from core.learning.facing import facing, keypoint_order
from core.learning.following import all_there, centre_of, places_ahead
from core.learning.framing import Place, frame_place, locator_window
from core.learning.runtime import Part, Row, Runtime
from core.learning.second_looks import VIEWS, consensus
from core.media.planes import Picture
from core.pose.arrays import Floats
from core.pose.models import Framing
from core.pose.predictions import HeatMaps

_BEST_CANDIDATE, _OTHER_CANDIDATE = 0.02, 0.15
"""The locator's scores above which a place is worth a look by the pose network."""
_CUT_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Sight:
    """What is worked out once for a frame, however many clips it is in."""

    places: list[Place]
    animals: list[Animal]
    image: Picture | None
    """Kept instead of `animals` for a network that takes several frames at once."""


Clip = Sequence[Sight | None]
"""A sight for each of the model's offsets; None for a missing neighbour."""


class Detector:
    """Up to `threads` threads may use it at once."""

    def __init__(self, runtime: Runtime, framing: Framing, label_offset: tuple[float, float] = (0, 0)) -> None:
        self.runtime = runtime
        self._framing = framing
        self._label_offset = label_offset
        self.offsets, self.threads = runtime.offsets, runtime.threads
        self._stacks = len(self.offsets) > 1 and not runtime.fuses
        self.follows = not runtime.batched
        """Following takes frames one by one, which would leave a GPU idle."""
        self.keeps_heat = False

    def look(self, frames: Sequence[Picture], places: Sequence[list[Place]] = (), stills: bool = False) -> list[Sight]:
        """Each frame on its own. `places`, a list for each frame, replace the locator."""
        places = places or self._locate(frames)
        if self._stacks:
            return [Sight(found, [], frame) for frame, found in zip(frames, places, strict=True)]
        animals = self._poses([[frame] for frame in frames], places)
        if stills and self._framing.view == "top" and self._framing.cut == "animal":
            animals = [
                [self._look_again(frame, animal) if animal.score >= FAINT else animal for animal in found]
                for frame, found in zip(frames, animals, strict=True)
            ]
        return [Sight(*found, None) for found in zip(places, animals, strict=True)]

    def follow(self, frames: Sequence[Picture]) -> list[Sight]:
        """Consecutive frames. The locator sees the first, and those in which an animal is not where it should be."""
        if not self.follows:
            return self.look(frames)
        sights: list[Sight] = []
        expected: list[Place] = []
        before: list[Floats] = []
        for frame in frames:
            (sight,) = self.look([frame], [expected] if expected else ())
            ahead, centres = places_ahead(sight.animals, before)
            if not all_there(expected, centres):
                (sight,) = self.look([frame])
                ahead, centres = places_ahead(sight.animals, [])  # a jump says nothing of the next step
            sights.append(sight)
            expected, before = ahead, centres
        return sights

    def resolve(self, clips: Sequence[Clip]) -> list[list[Animal]]:
        """For each clip, the possible animals in the frame at offset 0, surest first."""
        found = self._in_context(clips)
        if not any(self._label_offset):
            return found
        return [[replace(animal, xy=animal.xy + self._label_offset) for animal in animals] for animals in found]

    def _in_context(self, clips: Sequence[Clip]) -> list[list[Animal]]:
        targets = [target for clip in clips if (target := clip[self.offsets.index(0)])]
        if not self._stacks:
            return self._fuse(clips, targets) if self.runtime.fuses else [target.animals for target in targets]
        filled = [[sight or target for sight in clip] for clip, target in zip(clips, targets, strict=True)]
        stacks = [[sight.image for sight in clip if sight.image is not None] for clip in filled]
        # As in the paper, the first frame's crop serves them all.
        return self._poses(stacks, [clip[0].places or clip[-1].places for clip in filled])

    def _locate(self, frames: Sequence[Picture]) -> list[list[Place]]:
        if not self.runtime.locates:
            return [[frame_place(frame, self._framing)] for frame in frames]
        wholes = [locator_window(frame.shape, self._framing) for frame in frames]
        return [
            [
                Place(whole.back(centre), float(size) / whole.scale, float(score))
                for rank, (centre, score, size) in enumerate(zip(*found, strict=True))
                if score >= (_OTHER_CANDIDATE if rank else _BEST_CANDIDATE)
            ]
            for whole, found in zip(wholes, self._run("locator", [[f] for f in frames], wholes), strict=True)
        ]

    def _poses(self, stacks: Sequence[Sequence[Picture]], places: Sequence[list[Place]]) -> list[list[Animal]]:
        framing, every = self._framing, [(number, place) for number, found in enumerate(places) for place in found]
        crops = [Window.around(place.centre, framing.animal_pixels / place.size, framing.crop) for _, place in every]
        poses = self._run("pose", [stacks[number] for number, _ in every], crops, self.keeps_heat)
        animals: list[list[Animal]] = [[] for _ in stacks]
        for (number, place), crop, (xy, confidence, in_view, *maps) in zip(every, crops, poses, strict=True):
            sure, heat = float(np.sqrt(place.score * in_view.mean())), None
            order = keypoint_order(framing, facing(xy, framing, confidence) < 0)
            if maps:
                peaks = maps[0].max(axis=(1, 2), keepdims=True).clip(min=1e-12)
                heat = HeatMaps((maps[0] / peaks)[order], crop.back(np.array([(0, 0), crop.size], float)))
            animals[number].append(Animal(crop.back(xy[order]), confidence[order], place.size, sure, heat, place.score))
        return [distinct(found) for found in animals]

    def _look_again(self, frame: Picture, animal: Animal) -> Animal:
        framing, centre = self._framing, centre_of(animal)
        centre = np.median(animal.xy, axis=0) if centre is None else centre
        views = [(angle, mirror and framing.mirror_order is not None, zoom) for angle, mirror, zoom in VIEWS]
        scale = framing.animal_pixels / animal.size
        crops = [Window.around(centre, zoom * scale, framing.crop, angle, mirror) for angle, mirror, zoom in views]
        places, sure = [animal.xy], [animal.confidence]
        for view, crop, row in zip(views, crops, self._run("pose", [[frame]] * len(crops), crops), strict=True):
            order = keypoint_order(framing, exchange=view[1])
            places.append(crop.back(row[0][order]))
            sure.append(row[1][order])
        xy, confidence = consensus(np.array(places), np.array(sure), animal.size)
        return replace(animal, xy=xy, confidence=confidence)

    def _fuse(self, clips: Sequence[Clip], targets: Sequence[Sight]) -> list[list[Animal]]:
        tracks = [
            track_of(animal, [sight.animals if sight else [] for sight in clip])
            for clip, target in zip(clips, targets, strict=True)
            for animal in target.animals
        ]
        if not tracks:
            return [[] for _ in clips]
        shifts = iter(self.runtime.fuse(np.stack(tracks)))
        return [[replace(a, xy=a.xy + next(shifts) * a.size) for a in target.animals] for target in targets]

    def _run(
        self, part: Part, stacks: Sequence[Sequence[Picture]], windows: Sequence[Window], heat: bool = False
    ) -> list[Row]:
        """The decoded output for each window. Windows of one size share a batch."""
        by_size = defaultdict(list)
        for number, window in enumerate(windows):
            by_size[window.size].append(number)
        results: dict[int, Row] = {}
        for numbers in by_size.values():
            for batch in (numbers[start : start + _CUT_AT_ONCE] for start in range(0, len(numbers), _CUT_AT_ONCE)):
                images = [np.concatenate([windows[n].cut(frame) for frame in stacks[n]], axis=2) for n in batch]
                results.update(zip(batch, self.runtime.run(part, images, heat), strict=True))
        return [results[number] for number in range(len(windows))]
