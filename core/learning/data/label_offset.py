"""Learning how far all labels lie to one side of what is seen.

Tools differ on where a pixel's centre is, and people click a little to one side of the pointer's tip. A network that
sees animals turned every way cannot learn such a shift: to it, that is noise. So the shift is taken off the labels
in training, and put on the answers again.
"""

import numpy as np

from core.pose.arrays import Floats, Mask

_GAIN = 0.15
_NEAR = 5.0
"""Crop pixels. An answer further from its label is a mistake, and says nothing of the offset."""
_FEWEST = 16


class LabelOffset:
    def __init__(self, start: tuple[float, float] = (0, 0)) -> None:
        self.xy: Floats = np.array(start, float)
        """In frame pixels, from what is seen to its label."""

    def note(self, misses: Floats, taught: Mask, to_frame: Floats) -> None:
        """`misses` lead from a batch's answers to its targets. `to_frame` undoes each crop's turn and scale."""
        near = taught & (np.linalg.norm(misses, axis=-1) < _NEAR)
        in_frame = np.einsum("bij,bkj->bki", to_frame, misses)[near]
        self.xy = self.xy + _GAIN * in_frame.sum(axis=0) / max(len(in_frame), _FEWEST)
