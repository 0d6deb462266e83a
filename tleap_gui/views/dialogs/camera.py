"""Saying which videos come from the open video's camera."""

from collections.abc import Callable
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from core.project.records import Video
from tleap_gui.state.session import Session
from tleap_gui.views.common.check_list import CheckList
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, row


class CameraDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, save: Callable[[str, set[str]], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Videos of this camera")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert session.video is not None
        self._open, self._save = session.video, save
        taken = {video.camera.casefold() for video in session.videos.values()}
        self.name = QLineEdit(self._open.camera or next(str(n) for n in count(1) if str(n) not in taken))
        self.videos: CheckList[str] = CheckList()
        titles = {id_: title + _camera_text(session.videos[id_]) for id_, title in session.titles.items()}
        self.videos.fill(titles, [id_ for id_, video in session.videos.items() if self._alike(video)])
        self.save_button = button("Apply to these videos", self._finish, "primary")
        self.name.textChanged.connect(lambda text: self.save_button.setEnabled(bool(text.strip())))
        hint = "The bar stands in the same place in every ticked video, and in any that you later tag with this camera."
        self.setLayout(
            column(
                row(label("Camera"), (self.name, 1)),
                label(hint, "muted", wrap=True),
                (self.videos, 1),
                row(help_button(self), STRETCH, button("Cancel", self.reject), self.save_button),
                margin=14,
            )
        )
        self.resize(460, 480)

    def _alike(self, video: Video) -> bool:
        """Until cameras are named, videos of one size are taken to share one."""
        size, own = ((v.info.width, v.info.height) for v in (video, self._open))
        return video.camera.casefold() == self._open.camera.casefold() and (bool(video.camera) or size == own)

    def _finish(self) -> None:
        self._save(self.name.text().strip(), {self._open.id, *self.videos.ticked()})
        self.accept()


def _camera_text(video: Video) -> str:
    return f"  (camera {video.camera})" if video.camera else ""
