"""What to do next with the current model, and the button that opens the frames to correct."""

from PySide6.QtWidgets import QFrame

from tleap_gui.state.frame_search import FIRST_FRAMES
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import button, column, label, row, squeezable, tip

_HINT = "Correct them and retrain. They are chosen by the model's own doubts, never by the test frames."


class AdviceBox(QFrame):
    """A `brief` one is for the side panel. It has the score too, and so gives way to the Results tab."""

    def __init__(self, studio: Studio, brief: bool) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._studio, self._brief = studio, brief
        self.text = squeezable(label(wrap=True))
        self.open_button = button("", studio.advice.open_frames, "small" if brief else "primary")
        self.open_button.setToolTip(tip(_HINT))
        self._hidden_for = ""
        if brief:
            self.score = squeezable(label(role="heading", wrap=True))
            buttons = row((self.open_button, 1), button("Hide", self._hide_until_next_model, "small"))
            self.setLayout(column(self.score, self.text, buttons, margin=8))
        else:
            self.setLayout(row((self.text, 1), self.open_button, margin=8))
        for signal in (studio.advice.changed, studio.jobs.changed, studio.review.changed, studio.results.watch_changed):
            signal.connect(self._update)
        self.hide()

    def _hide_until_next_model(self) -> None:
        self._hidden_for = advice.model if (advice := self._studio.advice.advice) else ""
        self._update()

    def _update(self) -> None:
        studio, advice = self._studio, self._studio.advice.advice
        in_the_way = studio.results.watched or studio.review.position is not None or studio.session.worse_model
        if advice is None or advice.model == self._hidden_for or studio.jobs.training or (self._brief and in_the_way):
            self.hide()
            return
        if self._brief:  # on a small screen, the notice of an unfinished model takes the verdict's place
            unfinished = studio.session.model and studio.session.model.steps_left
            lines = [*advice.verdict[: 0 if unfinished else 1], *advice.weaknesses[:1]]
            self.score.setText(studio.advice.score)
            self.score.setVisible(bool(studio.advice.score))
            self.text.setToolTip(tip(advice.text))
        else:
            lines = [" ".join(part) for part in (advice.verdict, advice.weaknesses, advice.basis)]
        self.text.setText("\n".join(filter(None, lines)))
        self.open_button.setText("Open frames to correct" if advice.frames else f"Find {FIRST_FRAMES} frames to label")
        self.open_button.setEnabled(not studio.review.searching)
        self.show()
