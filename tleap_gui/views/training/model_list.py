"""The project's models with their scores, and choosing the current one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from core.errors import counted
from core.evaluation.scoring import Score
from core.exchange.model_file import came_from_file
from core.pose.models import ModelCard
from core.project.predictors import ImportedModel, Predictor
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import STRETCH, button, clock, column, label, row, table, tip

_ID = Qt.ItemDataRole.UserRole


class ModelList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._results = studio.session, studio.results
        self.table = table(["Model", "Began as", "Learnt from", "Time", "Score"])
        self.make_current = button("Use this model", self._make_current, "small")
        self.setLayout(column(row(label("Models", "heading"), STRETCH, self.make_current), (self.table, 1)))
        self.table.itemSelectionChanged.connect(self._update_button)

    def fill(self, threshold: float) -> None:
        selected, held = self._selected(), self._results.held
        self.table.clear()
        self.table.headerItem().setToolTip(4, tip(f"The share of correct points on {held.description}") if held else "")
        for model in reversed(self._session.predictors.every):
            score, (cells, facts) = self._results.scores.get(model.id), self._about(model)
            awaited = held and not isinstance(model, ImportedModel) and not model.is_starter
            shown = score_text(score, threshold) if score or awaited else "–"
            item = QTreeWidgetItem(self.table, [self._session.model_title(model.id), *cells, shown])
            item.setData(0, _ID, model.id)
            item.setIcon(0, theme.icon("accept", theme.ui.sure if model == self._session.predictors.shown else "none"))
            item.setData(
                0,
                Qt.ItemDataRole.AccessibleDescriptionRole,
                "In use" if model == self._session.predictors.shown else "",
            )
            item.setToolTip(0, tip(f"{model.title}\n{model.id}\n{model.created:%Y-%m-%d %H:%M}, {facts}"))
            if score and score.seen_frames:
                item.setToolTip(4, tip("It has trained on some of the scored frames, so this score is too high."))
            item.setSelected(model.id == selected)
        self._update_button()

    def _about(self, model: Predictor) -> tuple[list[str], str]:
        if isinstance(model, ImportedModel):
            return ["imported", "", ""], f"for {counted(len(model.videos), 'video')}. What it trained on is not known."
        if model.only_proposes:
            return ["built in", "", ""], "for this project's keypoints. It has learnt nothing from your labels."
        start = self._origin(model)
        facts = f"on {model.device}\nIts labels were new on {counted(model.new_frames, 'frame')}."
        time = f"{clock(model.seconds)}, cut short" if model.steps_left else clock(model.seconds)
        if model.proposed_frames:
            facts += f"\nIt also learnt from the starter's poses on {counted(model.proposed_frames, 'frame')}."
        return [
            start,
            counted(model.frames - model.proposed_frames, "frame"),
            time,
        ], f"{facts}\n{model.unfinished_text}".strip()

    def _origin(self, model: ModelCard) -> str:
        if came_from_file(model):
            return "a file"
        if model.is_starter:
            return "the starter"
        return self._session.model_title(model.parent) if model.parent else "untrained"

    def _selected(self) -> str | None:
        return next((item.data(0, _ID) for item in self.table.selectedItems()), None)

    def _update_button(self) -> None:
        model = self._session.predictors.shown
        self.make_current.setEnabled(model is not None and self._selected() not in (None, model.id))

    def _make_current(self) -> None:
        if model := self._selected():
            self._session.make_current(model)


def score_text(score: Score | None, threshold: float) -> str:
    if score is None:
        return "…"
    text = f"{score.errors.pck(threshold):.1f}%"
    return f"{text} (too high)" if score.seen_frames else text
