"""What the window shows while the demo is made: its cows as they are drawn, and how far that has got."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from core.exchange.demo import DemoProgress
from core.pose.labels import FrameLabels
from core.pose.presets import load_skeleton
from tleap_gui.state.frames import as_qimage
from tleap_gui.views.dialogs.preview import LabelledPicture
from tleap_gui.widgets import column, label

_ABOUT = (
    "The demo draws its own cows, so it knows where their keypoints are. Next, it trains a model on those labels. "
    "You can then watch the model's points on a cow that it has never seen, and correct them."
)
_STEPS = 1000
_PAINT_MS = 50
"""Painting every frame would slow the drawing."""


class DemoPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = LabelledPicture()
        self.picture.skeleton = load_skeleton("cow")
        self.status, self.bar = label("Drawing the cows"), QProgressBar(maximum=_STEPS, textVisible=False)
        texts = label("Making the demo", "title"), label(_ABOUT, "muted", wrap=True)
        self.setLayout(column(*texts, (self.picture, 1), self.status, self.bar, margin=18))
        self._rest = QTimer(self, singleShot=True, interval=_PAINT_MS)

    def show_progress(self, progress: DemoProgress) -> None:
        self.status.setText(progress.text)
        self.bar.setValue(round(progress.share * _STEPS))
        if progress.image is not None and not self._rest.isActive():
            self._rest.start()
            self.picture.labels = FrameLabels(progress.poses)
            self.picture.show_image(as_qimage(progress.image))
