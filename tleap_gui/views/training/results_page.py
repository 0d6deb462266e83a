"""The Results tab: a breakdown of the current model's score, beside another model's."""

from math import isfinite, nan

from PySide6.QtWidgets import QDoubleSpinBox, QScrollArea, QStackedWidget, QWidget

from core.errors import counted
from core.evaluation.breakdown import Breakdown, SubsetScore, ways
from core.evaluation.detection import DetectionScore
from core.evaluation.pck import FrameKey, PointErrors
from core.evaluation.scoring import HeldOut, Score
from core.pose.identity import centres
from core.review.queue import ReviewItem
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.bar_grid import BarGrid, BarRow, BarValue
from tleap_gui.views.common.chart_saving import save_button
from tleap_gui.views.common.plots import Curves
from tleap_gui.views.training.advice_box import AdviceBox
from tleap_gui.views.training.model_list import ModelList, score_text
from tleap_gui.widgets import STRETCH, Chooser, column, label, row, squeezable, tip

_WORST_FRAMES = 20
_COLUMN = "Correct (95% interval), mean error, points"
_DETECTION = (
    "Recall is the share of the labelled animals that the model finds. Precision is the share of its animals that "
    "are labelled ones, so an animal that nobody labelled lowers it. OKS mAP also judges how near the points are."
)


class ResultsPage(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._results, self._review = studio.session, studio.results, studio.review
        self._jobs = studio.jobs
        self._parts: list[SubsetScore | None] = []
        self._usual_threshold = 0.0
        self.headline, self.basis = squeezable(label(role="heading")), label(role="muted", wrap=True)
        self.animals = label(wrap=True)
        self.animals.setToolTip(tip(_DETECTION))
        self.seen = label(role="warning", wrap=True)
        self.advice = AdviceBox(studio, brief=False)
        self.compare, self.way = Chooser(), Chooser()
        self.compare.setMaximumWidth(220)
        self.against = Chooser({"By threshold": "threshold", "By number of labels": "labels"})
        self.threshold = QDoubleSpinBox(minimum=0.01, maximum=5, singleStep=0.05)
        self.threshold.setKeyboardTracking(False)
        self.threshold.setToolTip(
            tip("How far a point may be from its label and count as correct, in reference lengths")
        )
        self.bars, self.curve, self.models = BarGrid(), Curves(), ModelList(studio)
        self.message = label(role="muted", wrap=True, centred=True)
        self._chart, scroll = QStackedWidget(), QScrollArea(widgetResizable=True)
        scroll.setWidget(self.bars)
        self._chart.addWidget(self.message)
        self._chart.addWidget(scroll)
        self._saves = [save_button(chart, self._session.project.folder) for chart in (self.bars, self.curve)]

        main = column(
            row(self.way, (squeezable(label("Click a row for its worst frames", "muted")), 1), self._saves[0]),
            (self._chart, 1),
        )
        side = column(row(self.against, STRETCH, self._saves[1]), (self.curve, 3), (self.models, 2))
        top = row((self.headline, 1), label("Compare with"), self.compare, label("Threshold"), self.threshold)
        self.setLayout(
            column(top, self.basis, self.animals, self.seen, self.advice, (row((main, 3), (side, 2)), 1), margin=8)
        )

        self.bars.clicked.connect(self._show_worst)
        for signal in (self.compare.activated, self.way.activated, self.against.activated, self.threshold.valueChanged):
            signal.connect(self._draw)
        self._results.changed.connect(self._draw)
        theme.signals.changed.connect(self._draw)
        self._session.models_changed.connect(self._models_changed)
        self._session.project_changed.connect(self._reset_threshold)
        self._models_changed()

    def _reset_threshold(self) -> None:
        if self._session.skeleton and self._session.skeleton.threshold != self._usual_threshold:
            self._usual_threshold = self._session.skeleton.threshold
            self.threshold.setValue(self._usual_threshold)

    def _models_changed(self) -> None:
        session = self._session
        shown = session.predictors.shown
        others = {session.model_title(own.id): own.id for own in session.predictors.every if own != shown}
        previous = session.model and (
            session.project.previous_model(session.model) if shown == session.model else session.model
        )
        self.compare.fill({"None": None} | others, previous.id if previous else None)
        self._draw()

    @property
    def _scores(self) -> list[Score]:
        """The scores of the current model and of the model that it is compared with."""
        model, scores = self._session.predictors.shown, self._results.scores
        return (
            [scores[id_] for id_ in (model.id, self.compare.value) if id_ in scores]
            if model and model.id in scores
            else []
        )

    @property
    def _waiting_text(self) -> str:
        model = self._session.model
        if model and model.is_starter and not self._jobs.busy:
            return "The starter is slow, so choose Model > Predict all videos to score it."
        return "Predicting the held-out frames…"

    def _draw(self) -> None:
        session, held, scores, threshold = self._session, self._results.held, self._scores, self.threshold.value()
        self.models.fill(threshold)
        self._chart.setCurrentIndex(bool(scores))
        self.message.setText(self._results.problem or self._waiting_text)
        several = [score for score in scores if score.detection.several]
        titles = [f"{session.model_title(score.model.id)}: " if len(several) > 1 else "" for score in several]
        self.animals.setText(
            "\n".join(title + _detection_text(own.detection) for title, own in zip(titles, several, strict=True))
        )
        self.animals.setVisible(bool(several))
        seen = [
            f"{session.model_title(score.model.id)} has trained on {counted(score.seen_frames, 'frame')} of these, "
            "so its score is too high. Train a new model for a fair one."
            for score in scores
            if score.seen_frames
        ]
        self.seen.setText(" ".join(seen))
        self.seen.setVisible(bool(seen))
        for widget in (*self._saves, self.way, self.against):
            widget.setEnabled(bool(scores))
        if held and scores:
            self._draw_parts(held, scores, threshold)
            self._draw_curves(held, scores, threshold)
        else:
            self.headline.setText("No score yet")
            self.basis.clear()
            self.curve.show_curves("", {})

    def _draw_parts(self, held: HeldOut, scores: list[Score], threshold: float) -> None:
        self.way.fill({f"By {way}": way for way in ways(held)}, self.way.value)
        breakdowns = [Breakdown(held, score, threshold) for score in scores]
        whole, parts = breakdowns[0].whole(), [breakdown.titled(self.way.value) for breakdown in breakdowns]
        self.headline.setText(f"{whole.pck:.1f}% of keypoints are correct (PCK@{threshold:g})")
        interval = f"95% interval: {whole.low:.1f} to {whole.high:.1f}%. " if isfinite(whole.low) else ""
        error = f" The mean error is {whole.pixels:.1f} pixels." if held.one_size else ""
        self.basis.setText(
            f"{interval}Measured on {counted(whole.points, 'point')} in {held.description}. {held.meaning(threshold)}"
            + (error if isfinite(whole.pixels) else " The model found no animal.")
        )
        names = list(dict.fromkeys(name for found in parts for name in found))
        self._parts = [parts[0].get(name) for name in names]
        series = [f"{self._session.model_title(score.model.id)}: {score_text(score, threshold)}" for score in scores]
        self.bars.show_rows(
            [_COLUMN], series, [BarRow(name, [[_bar_value(found.get(name)) for found in parts]]) for name in names]
        )

    def _draw_curves(self, held: HeldOut, scores: list[Score], threshold: float) -> None:
        if self.against.value == "labels":
            curves: dict[str, list[tuple[float, float]]] = {}
            for card in sorted(self._session.models, key=lambda card: card.frames):
                if (score := self._results.scores.get(card.id)) and not score.seen_frames:
                    curves.setdefault(card.settings.model, []).append((card.frames, score.errors.pck(threshold)))
            self.curve.show_curves("Labelled frames trained on", curves, dots=True)
        else:
            steps, title = held.curve_thresholds(threshold).tolist(), self._session.model_title
            curves = {title(score.model.id): [(step, score.errors.pck(step)) for step in steps] for score in scores}
            self.curve.show_curves(f"Threshold, as a share of {held.lengths.text}", curves)

    def _show_worst(self, number: int) -> None:
        part, held = self._parts[number], self._results.held
        if part and part.points and held and self._scores:
            errors = self._scores[0].errors
            self._review.visit_worst_frames(
                [_review_item(held, errors, *own) for own in errors.worst(part.rows, _WORST_FRAMES)]
            )


def _review_item(held: HeldOut, errors: PointErrors, key: FrameKey, point: int, error: float) -> ReviewItem:
    """It says which of the frame's animals has that error."""
    rows = (errors.frame == errors.frames.index(key)) & (errors.keypoint == point) & (errors.relative == error)
    pose = next(own for own in held.labels[key].poses if (own.xy[point] == errors.xy[rows][0]).all())
    x, y = centres(pose.xy).tolist()
    return ReviewItem(*key, f"{held.skeleton.titles[point]} {_miss(error)}", point, track=pose.track, centre=(x, y))


def _detection_text(score: DetectionScore) -> str:
    recall, precision, oks = (
        f"{value:.1f}%" if isfinite(value) else "–" for value in (score.recall, score.precision, score.oks_map)
    )
    return (
        f"Animals found (recall): {recall}, {score.found:,} of {score.labelled:,}.   "
        f"Precision: {precision}, with {score.extra:,} extra.   OKS mAP: {oks}."
    )


def _miss(error: float) -> str:
    return f"is off by {error:.2f} reference lengths" if isfinite(error) else "has no prediction"


def _bar_value(part: SubsetScore | None) -> BarValue:
    if part is None or not part.points:
        return BarValue(nan, "no labels")
    pixels = f"{part.pixels:.1f} px" if isfinite(part.pixels) else "–"
    more = {"low": part.low, "high": part.high, "mean_pixel_error": part.pixels, "points": part.points}
    return BarValue(part.pck, f"{part.pck:.1f}%\t{pixels}\t{part.points:,}", more)
