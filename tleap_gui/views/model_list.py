"""The project's models with their scores, and choosing the current one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from core.errors import counted
from core.evaluation.scoring import Score
from core.pose.models import ModelCard
from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import STRETCH, button, clock, column, label, row, table, tip

_ID = Qt.ItemDataRole.UserRole


class ModelList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._results = studio.session, studio.results
        self.table = table(["Model", "From", "Frames", "Time", "Score"])
        self.make_current = button("Make current", self._make_current, "small")
        self.setLayout(column(row(label("Models", "heading"), STRETCH, self.make_current), (self.table, 1)))
        self.table.itemSelectionChanged.connect(self._update_button)

    def fill(self, threshold: float) -> None:
        selected, held = self._selected(), self._results.held
        self.table.clear()
        self.table.headerItem().setText(4, "Test" if held and held.split == Split.TEST else "Score")
        for card in reversed(self._session.models):
            item = QTreeWidgetItem(
                self.table, [*self._cells(card), score_text(self._results.scores.get(card.id), threshold)]
            )
            item.setData(0, _ID, card.id)
            item.setIcon(0, theme.icon("accept", theme.ui.sure if card == self._session.model else "none"))
            validation = "" if card.validation_pck is None else f"; validation PCK {card.validation_pck:.1f}%"
            facts = (
                f"{card.created:%Y-%m-%d %H:%M}, on {card.device}\n{counted(card.new_frames, 'new frame')}{validation}"
            )
            item.setToolTip(0, tip(f"{card.title}\n{card.id}\n{facts}"))
            item.setSelected(card.id == selected)
        self._update_button()

    def _cells(self, card: ModelCard) -> list[str]:
        title = self._session.model_title
        start = title(card.parent) if card.parent else f"new {card.settings.model}"
        return [title(card.id), start, f"{card.frames:,}", clock(card.seconds)]

    def _selected(self) -> str | None:
        return next((item.data(0, _ID) for item in self.table.selectedItems()), None)

    def _update_button(self) -> None:
        model = self._session.model
        self.make_current.setEnabled(model is not None and self._selected() not in (None, model.id))

    def _make_current(self) -> None:
        if model := self._selected():
            self._session.make_current(model)


def score_text(score: Score | None, threshold: float) -> str:
    return "…" if score is None else f"{score.errors.pck(threshold):.1f}%" + " (seen)" * bool(score.seen_frames)
