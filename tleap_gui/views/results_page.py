"""The Results tab: the models with their scores, and the current one beside another."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QStackedWidget, QTreeWidgetItem, QWidget

from core.errors import counted
from core.evaluation.scoring import Score
from core.pose.models import ModelCard
from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.pck_charts import COLOURS, KeypointBars, ThresholdCurve
from tleap_gui.widgets import STRETCH, button, clock, column, label, panel, row, squeezable, table, tip

_ID = Qt.ItemDataRole.UserRole


class ResultsPage(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._results = studio.session, studio.results
        self.headline, self.basis = squeezable(label(role="heading")), label(role="muted", wrap=True)
        self.seen = label(role="warning", wrap=True)
        self._key = [(label(), label()) for _ in COLOURS]
        for (swatch, _), colour in zip(self._key, COLOURS, strict=True):
            swatch.setPixmap(theme.icon("labels", colour).pixmap(18, 18))
        self.compare = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.threshold = QDoubleSpinBox(minimum=0.01, maximum=5, singleStep=0.05)
        self.threshold.setKeyboardTracking(False)
        self.bars, self.curve = KeypointBars(), ThresholdCurve()
        self.message = label(role="muted", wrap=True, centred=True)
        self.models = table(["Model", "Started from", "Time", "Validation", "Score"])
        self.make_current = button("Make current", self._make_current, "small")

        key = row(
            *(part for pair in self._key for part in pair), STRETCH, label("Click a bar for its worst frames", "muted")
        )
        self._chart = QStackedWidget()
        self._chart.addWidget(self.message)
        self._chart.addWidget(panel(column(key, (self.bars, 1))))
        models = row(label("Models", "heading"), STRETCH, self.make_current)
        side = column(label("All keypoints, by threshold", "heading"), (self.curve, 3), models, (self.models, 2))
        top = row((self.headline, 1), label("Compare with"), self.compare, label("Threshold"), self.threshold)
        self.setLayout(column(top, self.basis, self.seen, (row((self._chart, 3), (side, 2)), 1), margin=8))

        self.bars.clicked.connect(self._results.start_tour)
        self.compare.activated.connect(self._draw)
        self.threshold.valueChanged.connect(self._draw)
        self.models.itemSelectionChanged.connect(self._update_button)
        self._results.changed.connect(self._draw)
        self._session.models_changed.connect(self._models_changed)
        self._session.project_changed.connect(self._reset_threshold)
        self._models_changed()

    def _reset_threshold(self) -> None:
        if self._session.skeleton:
            self.threshold.setValue(self._session.skeleton.threshold)

    def _models_changed(self) -> None:
        session = self._session
        self.compare.clear()
        self.compare.addItem("None", None)
        for card in session.models:
            if card != session.model:
                self.compare.addItem(session.model_title(card.id), card.id)
        if previous := session.model and session.project.previous_model(session.model):
            self.compare.setCurrentIndex(self.compare.findData(previous.id))
        self._draw()

    def _draw(self) -> None:
        session, results, threshold = self._session, self._results, self.threshold.value()
        current = results.scores.get(session.model.id) if session.model else None
        scores = [current, *filter(None, [results.scores.get(self.compare.currentData())])] if current else []
        self._fill_models()
        self._chart.setCurrentIndex(bool(scores))
        self.message.setText(results.problem or "Predicting the held-out frames…")
        seen = [
            f"{session.model_title(score.model.id)} has trained on {counted(score.seen_frames, 'frame')} of these, "
            "so its score is too high. Train a new model for a fair one."
            for score in scores
            if score.seen_frames
        ]
        self.seen.setText(" ".join(seen))
        self.seen.setVisible(bool(seen))
        if not (results.held and scores):
            self.headline.setText("No score yet")
            self.basis.clear()
            self.curve.plot.clear()
            return
        held = results.held
        self.headline.setText(f"{scores[0].errors.pck(threshold):.1f}% of keypoints are correct (PCK@{threshold:g})")
        self.basis.setText(
            f"Measured on {counted(len(scores[0].errors), 'point')} in {held.description}. Correct means within "
            f"{threshold:g} × {held.lengths.text}, about {threshold * held.lengths.median:.0f} pixels."
        )
        for number, (swatch, text) in enumerate(self._key):
            swatch.setVisible(number < len(scores))
            text.setText(self._key_text(scores[number]) if number < len(scores) else "")
        self.bars.show_scores(held, scores, threshold)
        self.curve.show_scores(held, scores, threshold)

    def _key_text(self, score: Score) -> str:
        return f"{self._session.model_title(score.model.id)}: {self._score_text(score)}"

    def _score_text(self, score: Score | None) -> str:
        if score is None:
            return "…"
        return f"{score.errors.pck(self.threshold.value()):.1f}%" + " (seen)" * bool(score.seen_frames)

    def _fill_models(self) -> None:
        selected, held = self._selected(), self._results.held
        self.models.clear()
        self.models.headerItem().setText(4, "Test" if held and held.split == Split.TEST else "Score")
        for card in reversed(self._session.models):
            item = QTreeWidgetItem(self.models, self._cells(card))
            item.setData(0, _ID, card.id)
            item.setIcon(0, theme.icon("accept", theme.SURE if card == self._session.model else "none"))
            facts = f"{card.created:%Y-%m-%d %H:%M}, on {card.device}\n{counted(card.new_frames, 'new frame')}"
            item.setToolTip(0, tip(f"{card.title}\n{card.id}\n{facts}"))
            item.setSelected(card.id == selected)
        self._update_button()

    def _cells(self, card: ModelCard) -> list[str]:
        title = self._session.model_title
        start = title(card.parent) if card.parent else "pretrained" if card.settings.pretrained else "scratch"
        validation = "–" if card.validation_pck is None else f"{card.validation_pck:.1f}%"
        return [
            title(card.id),
            start,
            clock(card.seconds),
            validation,
            self._score_text(self._results.scores.get(card.id)),
        ]

    def _selected(self) -> str | None:
        return next((item.data(0, _ID) for item in self.models.selectedItems()), None)

    def _update_button(self) -> None:
        model = self._session.model
        self.make_current.setEnabled(model is not None and self._selected() not in (None, model.id))

    def _make_current(self) -> None:
        if model := self._selected():
            self._session.make_current(model)
