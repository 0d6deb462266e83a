"""Which frames train a model and which judge it."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"
    GAP = "gap"
    """Neither trained on nor scored: too close in time to held-out frames, or a test animal filmed again."""


_USES = {Split.TRAIN: "training", Split.VALIDATION: "validation", Split.TEST: "testing"}


@dataclass(frozen=True)
class Block:
    """Frames `start` up to but not including `stop`."""

    start: int
    stop: int
    split: Split


@dataclass(frozen=True)
class Membership:
    """A video's part in the split: `split` for every frame that is in none of the `blocks`."""

    split: Split = Split.TRAIN
    blocks: tuple[Block, ...] = ()
    chosen: bool = False
    """The user put the video here, so the automatic test set leaves it alone."""
    settled: bool = False
    """The video was there when the split was last made."""

    def of(self, frame: int) -> Split:
        return next((block.split for block in self.blocks if block.start <= frame < block.stop), self.split)

    def ranges(self, split: Split, frames: int) -> list[range]:
        """The frames of a video of this length that are in one part."""
        edges = {min(max(edge, 0), frames) for block in self.blocks for edge in (block.start, block.stop)}
        return [range(*ends) for ends in pairwise(sorted({0, *edges, frames})) if self.of(ends[0]) == split]

    @property
    def text(self) -> str:
        """'train', 'test', or for a video with held-out blocks 'train + validation'."""
        return " + ".join(split for split in Split if split != Split.GAP and self.holds(split)) or "held back"

    @property
    def title(self) -> str:
        """`text` as the window says it."""
        return " + ".join(use for split, use in _USES.items() if self.holds(split)) or "not used"

    def holds(self, split: Split) -> bool:
        return self.split == split or any(block.split == split for block in self.blocks)
