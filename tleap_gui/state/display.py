"""How the picture is shown. None of it changes what is stored, or what a model sees."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.pose.arrays import Ints


@dataclass(frozen=True)
class ImageAdjustments:
    """Each from -1 to 1, with 0 for no change."""

    brightness: float = 0
    contrast: float = 0
    gamma: float = 0

    def curve(self) -> Ints:
        """A lookup table with the adjusted value for each of the 256 levels."""
        levels = np.linspace(0, 1, 256) ** (4.0**-self.gamma)
        return (
            (255 * ((levels - 0.5) * 4.0**self.contrast + 0.5 + self.brightness / 2))
            .round()
            .clip(0, 255)
            .astype(np.uint8)
        )


class DisplayOptions(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.on: set[str] = set()
        """Any of: follow, names, trails, ghosts, heat, traces."""
        self.adjustments = ImageAdjustments()

    def toggle(self, option: str) -> None:
        self.on ^= {option}
        self.changed.emit()

    def set_adjustments(self, adjustments: ImageAdjustments) -> None:
        self.adjustments = adjustments
        self.changed.emit()
