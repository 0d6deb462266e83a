"""The review queue as a list, with how far the labeler has got."""

from PySide6.QtWidgets import QListWidgetItem, QProgressBar, QWidget

from core.review.queue import DEFAULT_COUNT, ReviewItem
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.two_lines import BADGE, DETAIL, TwoLineList
from tleap_gui.widgets import Chooser, button, column, label, row, squeezable, tip

_COUNTS = (20, 40, DEFAULT_COUNT, 200, 500)
_FIRST_COUNT = 40


class ReviewPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._review = studio.session, studio.review
        self._listed: tuple[ReviewItem, ...] | None = None
        self.entries = TwoLineList()
        self.find_button = button("Find frames", self.find_frames)
        self.count = Chooser({f"{count} frames": count for count in _COUNTS}, _FIRST_COUNT)
        self.progress_text = squeezable(label(role="muted"))
        self._bar = QProgressBar(textVisible=False)
        self.setLayout(column(row((self.find_button, 1), self.count), self.progress_text, self._bar, (self.entries, 1)))
        self.entries.itemClicked.connect(lambda item: self._review.go(self.entries.row(item)))
        self._review.changed.connect(self._update)
        self._session.project_changed.connect(self._update)
        self._session.models_changed.connect(self._update)

    def find_frames(self) -> None:
        self._review.search(self.count.value)

    def _update(self) -> None:
        review, entries = self._review, self._review.entries
        if entries != self._listed:
            self._fill(entries)
        done = sum(entry.done for entry in entries)
        title = "Worst frames: " if review.worst_frames else ""
        self.progress_text.setText(review.searching or (f"{title}{done} of {len(entries)} done" if entries else ""))
        self._bar.setRange(0, 0 if review.searching else max(len(entries), 1))
        self._bar.setValue(done)
        self._bar.setVisible(bool(entries or review.searching))
        self.find_button.setEnabled(not review.searching and self._session.skeleton is not None)
        self.entries.setCurrentRow(-1 if review.position is None else review.position)
        self.entries.set_empty_text(
            "Find the frames that the model most likely has wrong. Enter accepts one and goes to the next."
            if self._session.predictors.every and not (self._session.model and self._session.model.is_starter)
            else "Find varied frames to label first, and labels that look wrong. Enter goes to the next."
        )

    def _fill(self, entries: tuple[ReviewItem, ...]) -> None:
        self._listed, scrolled = entries, self.entries.verticalScrollBar().value()
        self.entries.clear()
        for entry in entries:
            title = f"{self._session.titles.get(entry.video, 'A removed video')}, frame {entry.frame:,}"
            item = QListWidgetItem(title, self.entries)
            item.setData(DETAIL, entry.reason)
            item.setData(BADGE, "done" if entry.done else "")
            item.setToolTip(tip(f"{title}\n{entry.reason}"))
        self.entries.verticalScrollBar().setValue(scrolled)
