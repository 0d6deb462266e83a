"""The small pictures that training keeps of the labelled frames, and where they are kept."""

import tempfile
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.evaluation.pck import FrameKey
from core.learning.data.cropping import AffineCrop
from core.media.source import MediaInfo
from core.pose.arrays import Floats, Image, Mask

_MAPPED_BYTES = 1 << 28


@dataclass(frozen=True, eq=False)
class FrameSample:
    """A whole frame, for the locator. Coordinates are pixels of `image`."""

    key: FrameKey
    image: Image
    centres: Floats
    sizes: Floats
    empty: bool
    partial: bool = False
    """Some of its animals are known to have no label."""


@dataclass(frozen=True, eq=False)
class CropSample:
    """The surroundings of one animal, or a piece of background. Coordinates are pixels of `image`."""

    key: FrameKey
    image: Image
    xy: Floats
    """NaN for points that teach no position."""
    absent: Mask
    size: float
    heading: int = 1
    certain: bool = False
    scale: float = 1
    """Its pixels to one of the frame's."""
    earlier: tuple[Image, ...] = ()
    """The same pixels of the frames before, for a network that takes several."""


@dataclass(frozen=True, eq=False)
class ScaledFrame:
    """A whole frame, shrunk by `window` to the detail that the model uses."""

    key: FrameKey
    image: Image
    window: AffineCrop
    shot: range


@dataclass
class Samples:
    """Pictures lie in mapped temporary files, so that a large project cannot exhaust the memory."""

    cut_for: Hashable
    """All that the pictures depend on, besides `media` and the labels."""
    media: dict[str, MediaInfo]
    checksums: dict[FrameKey, int] = field(default_factory=dict)
    """Of the training labels."""
    scenes: list[FrameSample] = field(default_factory=list)
    animals: list[CropSample] = field(default_factory=list)
    backgrounds: list[CropSample] = field(default_factory=list)
    frames: dict[FrameKey, ScaledFrame] = field(default_factory=dict)
    checks: list[FrameKey] = field(default_factory=list)
    """The validation frames among `frames`."""
    in_context: list[FrameKey] = field(default_factory=list)
    """The training frames that are among `frames` with their neighbours."""
    problems: list[str] = field(default_factory=list)
    spare: Image = field(default_factory=lambda: np.empty(0, np.uint8))
    """The unused end of the last file."""

    def add(self, item: FrameSample | CropSample | ScaledFrame | str) -> None:
        if isinstance(item, str):
            self.problems.append(item)
        elif isinstance(item, ScaledFrame):
            self.frames[item.key] = replace(item, image=self._keep(item.image))
        elif isinstance(item, FrameSample):
            self.scenes.append(replace(item, image=self._keep(item.image)))
        else:
            patches = self.backgrounds if item.absent.all() else self.animals
            patches.append(replace(item, image=self._keep(item.image), earlier=tuple(map(self._keep, item.earlier))))

    def clip(self, key: FrameKey, offsets: Sequence[int]) -> list[ScaledFrame | None]:
        """A frame with those of its neighbours that were kept."""
        (video, frame), shot = key, self.frames[key].shot
        return [self.frames.get((video, frame + offset)) if frame + offset in shot else None for offset in offsets]

    def _keep(self, image: Image) -> Image:
        if image.size > self.spare.size:
            with tempfile.TemporaryFile() as file:
                self.spare = np.asarray(np.memmap(file, np.uint8, "w+", shape=max(image.size, _MAPPED_BYTES)))
        kept, self.spare = self.spare[: image.size].reshape(image.shape), self.spare[image.size :]
        kept[:] = image
        return kept


@dataclass
class SampleCache:
    """Where a long-lived worker leaves one training's samples for the next."""

    samples: Samples | None = None
