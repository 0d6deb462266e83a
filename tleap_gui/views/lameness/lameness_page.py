"""The Lameness tab: the animals to check, and the buttons that bring videos and scores to the list."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu, QSplitter, QWidget

from core.analysis.lameness import wording
from core.analysis.lameness.results import Cow, Screening
from core.analysis.study import NOT_PREDICTED
from core.jobs.screening import remember_pattern
from tleap_gui.state.needs import COWS, SCREENING
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.need_view import NeedView
from tleap_gui.views.dialogs.experiments import open_page
from tleap_gui.views.dialogs.pattern import PatternDialog
from tleap_gui.views.lameness.cow_list import CowList
from tleap_gui.views.lameness.cow_panel import CowPanel
from tleap_gui.views.lameness.dialogs import LearnDialog, ScoresDialog
from tleap_gui.widgets import ask, button, column, label, menu_button, row, squeezable


class LamenessPage(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio, self._session, self._lameness = studio, studio.session, studio.lameness
        self.cows, self.cow = CowList(), CowPanel(studio, actions)
        self.overview, self.status = label("Animals to check", "heading"), squeezable(label(role="muted"))
        self.statement, self.notes = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.folder_button = button("Screen a folder of videos…", self.choose_folder, "primary")
        self.scores_button = button("Scores from a spreadsheet…", self._choose_scores)
        self.learn_button = button("Learn from the scores…", lambda: LearnDialog(self, studio).open())
        self.print_button = button("Print the list…", lambda: self._export("html", "A page to print"))
        self.predict_button = button("Predict the rest", actions["predict"].trigger, "small")
        self.predict_button.hide()
        more = QMenu(self)
        more.addAction("Names and dates from file names…", self._read_names)
        self._table_action = more.addAction("Export the list as a table…", lambda: self._export("csv", "CSV"))
        buttons = self.folder_button, self.scores_button, self.learn_button, None, self.print_button
        self._parts = QSplitter(childrenCollapsible=False)
        self._parts.addWidget(self.cows)
        self._parts.addWidget(self.cow)
        self._parts.setSizes([540, 500])
        self._parts.hide()
        self.empty = NeedView(actions)
        self.empty.show_need(COWS)
        layout = column(
            row(*buttons, menu_button("down", "More", more, "More")),
            row(self.overview, (self.status, 1), self.predict_button),
            self.statement,
            self.notes,
            (self._parts, 1),
            (self.empty, 1),
            margin=4,
        )
        self.setLayout(layout)
        self.cows.chosen.connect(self._open)
        self._lameness.changed.connect(self._fill)
        self._lameness.status_changed.connect(self._update)
        self._lameness.told.connect(lambda text, detail: ask(self, text, detail))
        self._lameness.page_written.connect(open_page)
        self._session.video_opened.connect(self._follow_video)

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the day's videos"):
            self._lameness.screen_folder(Path(folder))

    def _update(self) -> None:
        lameness = self._lameness
        self.status.setText(lameness.status)
        self.empty.show_need(SCREENING if lameness.busy or lameness.stale else COWS)
        for widget in (self.folder_button, self.scores_button, self.learn_button):
            widget.setEnabled(not lameness.busy)
        for export in (self.print_button, self._table_action):
            export.setEnabled(lameness.screening is not None and not lameness.stale)

    def _fill(self) -> None:
        screening, before = self._lameness.screening, self.cows.model.screening
        self._parts.setVisible(bool(screening and screening.cows))
        self.empty.setVisible(self._parts.isHidden())
        self.overview.setText(wording.overview(screening) if screening else "Animals to check")
        self.statement.setText(screening.statement if screening else "")
        self.notes.setText(" ".join(screening.notes) if screening else self._lameness.problem)
        self.notes.setVisible(bool(self.notes.text()))
        waiting = any(
            own.problem == NOT_PREDICTED for cow in (screening.cows if screening else ()) for own in cow.passes
        )
        self.predict_button.setVisible(waiting and self._session.model is not None)
        self.cows.fill(screening or Screening((), (), None))
        # A list that is new opens at its top. One that is only updated stays with the cow on screen.
        new = screening and (not before.cows or before.accuracy != screening.accuracy)
        if screening and screening.cows and new and self.isVisible():
            self._open(screening.cows[0], loop=False)
        else:
            self._follow_video()

    def _open(self, cow: Cow, loop: bool = True) -> None:
        self.cows.mark(cow)
        self.cow.fill(self.cows.model.screening, cow, cow.shown)
        self.cow.play(0, loop)

    def _follow_video(self) -> None:
        """However a video is opened, the signs under it are its own."""
        screening, video, shown = self.cows.model.screening, self._session.video, self.cow.shown
        found = [(cow, own) for cow in screening.cows for own in cow.passes if video and own.video.id == video.id]
        if not found:
            self.cow.setEnabled(False)
        else:
            cow, own = next((pair for pair in found if shown and pair[1].label == shown.label), found[0])
            self.cows.mark(cow)
            self.cow.fill(screening, cow, own)

    def _read_names(self) -> None:
        """The videos of later folders are named in the same way."""
        dialog = PatternDialog(self, self._session)
        dialog.accepted.connect(lambda: remember_pattern(self._session.project, dialog.pattern.text()))
        dialog.open()

    def _choose_scores(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "A spreadsheet of scores", filter="Tables (*.csv *.tsv *.txt)")
        if name:
            ScoresDialog(self, self._studio, Path(name)).open()

    def _export(self, suffix: str, kind: str) -> None:
        usual = self._session.project.folder / f"animals to check.{suffix}"
        name, _ = QFileDialog.getSaveFileName(self, "Save the list", str(usual), f"{kind} (*.{suffix})")
        if name:
            self._lameness.export(Path(name), table=suffix == "csv")
