"""Bringing scores from a spreadsheet, and learning from them."""

from collections import Counter, defaultdict
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from core.errors import counted
from core.exchange.tagging import ScoreColumns, guess_columns, score_number, table_columns
from tleap_gui.state.studio import Studio
from tleap_gui.state.tasks import Tasks
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, row

_COLUMNS = {"cow": "The animal", "score": "The score", "video": "The video", "date": "The date"}
_MATCHING = (
    "Say which column holds what. A row goes to the video that it names. Without a column of videos, it goes to the "
    "videos of that animal, and of that date if there is one. Undo takes it all back."
)
_LEARNING = (
    "It learns from the videos that have a score, and tests itself on animals that it has not learnt from. "
    "This takes under a minute, and replaces what it learnt from scores before."
)
_NO_SCORES = "No scores yet, or all are the same. Import them from a spreadsheet, or type them under each video."
_MOST_LEVELS = 12
"""So many are counted out."""


class _FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, about: str, fields: dict[str, Chooser], action: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.message, self.go_button = label(wrap=True), button(action, self.accept, "primary")
        form = QFormLayout()
        for name, field in fields.items():
            field.setMaximumWidth(420)
            form.addRow(name, field)
        buttons = row(help_button(self), STRETCH, button("Cancel", self.reject), self.go_button)
        self.setLayout(column(label(about, "muted", wrap=True), form, (self.message, 1), buttons, margin=14))
        self.resize(580, 300)


class ScoresDialog(_FormDialog):
    def __init__(self, parent: QWidget, studio: Studio, path: Path) -> None:
        choosers = {name: Chooser() for name in _COLUMNS}
        fields = {title: choosers[name] for name, title in _COLUMNS.items()}
        super().__init__(parent, f"Scores from {path.name}", _MATCHING, fields, "Import the scores")
        self.choosers = choosers
        self.go_button.setEnabled(False)
        for chooser in choosers.values():
            chooser.activated.connect(self._update)
        tasks = Tasks(studio.session.project.folder)
        tasks.run(lambda _: table_columns(path), self._fill, self.message.setText)
        self.finished.connect(lambda: tasks.close())
        self.accepted.connect(lambda: studio.lameness.read_scores(path, self._columns))

    @property
    def _columns(self) -> ScoreColumns:
        return ScoreColumns(**{name: chooser.value for name, chooser in self.choosers.items()})

    def _fill(self, headings: list[str]) -> None:
        guess, choices = guess_columns(headings), {"(no column)": ""} | {heading: heading for heading in headings}
        for name, chooser in self.choosers.items():
            chooser.fill(choices, getattr(guess, name))
        self._update()

    def _update(self) -> None:
        columns = self._columns
        ready = bool(columns.score and (columns.cow or columns.video))
        self.message.setText("" if ready else "Choose the column of the score, and that of the animal or of the video.")
        self.go_button.setEnabled(ready)


class LearnDialog(_FormDialog):
    def __init__(self, parent: QWidget, studio: Studio) -> None:
        tag, cut = Chooser(), Chooser()
        fields = {"Column with the scores": tag, "Counts as lame from": cut}
        super().__init__(parent, "Learn from the scores", _LEARNING, fields, "Learn")
        self.tag, self.cut, self._lameness = tag, cut, studio.lameness
        self._scores: dict[str, Counter[float]] = defaultdict(Counter)
        for video in studio.session.videos.values():
            for name, text in video.tags.items():
                if (score := score_number(text)) is not None:
                    self._scores[name][score] += 1
        tags = [name for name, scores in sorted(self._scores.items()) if len(scores) > 1]
        tag.fill({name: name for name in tags}, self._lameness.score_tag)
        tag.activated.connect(self._update)
        self.accepted.connect(lambda: self._lameness.train(tag.value, cut.value))
        self._update()

    def _update(self) -> None:
        scores = sorted(self._scores[self.tag.value].items()) if self.tag.value else []
        self.cut.fill({f"a score of {score:g}": score for score, _ in scores[1:]}, self._lameness.lame_from)
        counts = [f"score {score:g}: {counted(videos, 'video')}" for score, videos in scores[:_MOST_LEVELS]]
        self.message.setText(f"{'; '.join(counts).capitalize()}." if scores else _NO_SCORES)
        self.go_button.setEnabled(bool(scores))
