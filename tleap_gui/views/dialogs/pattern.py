"""Taking subjects, cameras and other tags from file names, with a preview."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QTreeWidgetItem, QWidget

from core.errors import TleapError, counted
from core.exchange.tagging import tags_from_names
from tleap_gui.state.session import Session
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, row, table

_SHOWN = 200
_HINT = "Write how your videos are named, with tags in braces: {subject}_{date}_cam{camera}. A * skips any text."


class PatternDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tags from file names")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._tags: dict[str, dict[str, str]] = {}
        self.pattern, self.preview = QLineEdit("{subject}_*"), table(["Video", "Tags"])
        self.outcome = label(role="warning", wrap=True)
        self.apply_button = button("Apply", self._finish, "primary")
        self.apply_button.setDefault(True)
        buttons = row(help_button(self), STRETCH, button("Cancel", self.reject), self.apply_button)
        self.setLayout(
            column(label(_HINT, "muted", wrap=True), self.pattern, (self.preview, 1), self.outcome, buttons, margin=14)
        )
        self.resize(640, 480)
        self.pattern.textChanged.connect(self._update)
        self._update()

    def _update(self) -> None:
        videos = list(self._session.videos.values())
        try:
            self._tags = tags_from_names(videos, self.pattern.text())
            self.outcome.setText(f"It fits {len(self._tags):,} of {counted(len(videos), 'name')}.")
        except TleapError as error:
            self._tags = {}
            self.outcome.setText(str(error))
        self.preview.clear()
        for video in videos[:_SHOWN]:
            tags = ",  ".join(f"{name}: {value}" for name, value in self._tags.get(video.id, {}).items())
            QTreeWidgetItem(self.preview, [video.name, tags or "does not fit"])
        self.apply_button.setEnabled(bool(self._tags))

    def _finish(self) -> None:
        self._session.set_tags("Tag videos by name", self._tags)
        self.accept()
