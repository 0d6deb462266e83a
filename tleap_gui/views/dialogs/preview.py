"""A planned import's poses, drawn on their frames."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSlider, QWidget

from core.exchange.plan import Entry
from core.media.opening import Media
from core.pose.labels import FrameLabels
from core.pose.skeleton import Skeleton
from tleap_gui.state.frames import DecodedFrame, FrameSource
from tleap_gui.views.common.overlay import Overlay
from tleap_gui.views.common.picture_view import PictureView
from tleap_gui.widgets import column, label, row


class LabelledPicture(PictureView):
    skeleton: Skeleton | None = None
    labels = FrameLabels()

    def paint_overlay(self, painter: QPainter) -> None:
        for pose in self.labels.poses:
            assert self.skeleton is not None
            Overlay(painter, self.skeleton, self.to_screen).pose(pose)


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view = LabelledPicture()
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setToolTip("Go through the labelled frames")
        self._position = label(role="muted")
        self._labels: Mapping[int, FrameLabels] = {}
        self._frames: list[int] | range = []
        self._media: Media | None = None
        self._source = FrameSource()
        self._source.ready.connect(self._arrived)
        self._slider.valueChanged.connect(self._request)
        self.setLayout(column((self.view, 1), row((self._slider, 1), self._position)))

    def stop(self) -> None:
        self._source.close()

    def show_entry(self, entry: Entry | None, skeleton: Skeleton | None) -> None:
        tables = (entry.labels, *entry.predictions.values()) if entry else ()
        self._media, self._labels = entry.media if entry else None, next((own.frames for own in tables if len(own)), {})
        self._frames = sorted(self._labels) or range(entry.video.info.frames if entry else 0)
        self.view.skeleton, self.view.labels = skeleton, FrameLabels()
        self.view.show_image(None, "The video or the images are missing." if entry and not self._media else "")
        self.view.fit()
        self._position.clear()
        self._slider.setRange(0, max(len(self._frames) - 1, 0))
        self._slider.setValue(len(self._frames) // 2)
        self._request()

    def _request(self) -> None:
        if self._media and (picture := self._source.request(self._media, self._frames[self._slider.value()])):
            self._arrived(picture)

    def _arrived(self, picture: DecodedFrame) -> None:
        if picture.media is self._media:
            self.view.labels = self._labels.get(picture.frame, FrameLabels())
            self.view.show_image(picture.image, picture.error, picture.media.info.pixel_aspect)
            self._position.setText(f"Frame {picture.frame}")
