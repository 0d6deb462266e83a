"""The job that runs, and those that wait."""

from collections.abc import Hashable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidgetItem, QWidget

from tleap_gui.state.studio import Studio
from tleap_gui.views.common.two_lines import DETAIL, TwoLineList
from tleap_gui.widgets import button, column, row


class JobsPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._jobs = studio.jobs
        self._keys: list[Hashable] = []
        self.entries = TwoLineList()
        self.entries.set_empty_text("Nothing is running. Training, predicting and tests line up here.")
        self.cancel_button, self.stop_button = button("Cancel", self._cancel), button("Cancel all", self._jobs.stop)
        self.cancel_button.setToolTip("Cancel the selected job. What it has finished is kept.")
        self.setLayout(column(row(self.cancel_button, self.stop_button), (self.entries, 1)))
        self._jobs.changed.connect(self._update)
        self.entries.currentRowChanged.connect(lambda number: self.cancel_button.setEnabled(number >= 0))

    def showEvent(self, _: QShowEvent) -> None:
        self._update()

    def _cancel(self) -> None:
        self._jobs.cancel(self._keys[self.entries.currentRow()])

    def _update(self) -> None:
        if not self.isVisible():
            return
        jobs, chosen = self._jobs, self._keys[self.entries.currentRow() :][:1] if self.entries.currentRow() >= 0 else []
        every = [job for job in (jobs.running, *jobs.queue.values()) if job]
        if [job.key for job in every] != self._keys:
            self.entries.clear()
            self._keys = [job.key for job in every]
            for job in every:
                QListWidgetItem(job.title, self.entries).setData(DETAIL, "Waiting")
            self.entries.setCurrentRow(self._keys.index(chosen[0]) if chosen and chosen[0] in self._keys else -1)
        if jobs.running:
            self.entries.item(0).setData(DETAIL, "Stopping" if jobs.stopping else f"{jobs.progress:.0%} done")
        self.stop_button.setEnabled(jobs.busy)
        self.cancel_button.setEnabled(self.entries.currentRow() >= 0)
