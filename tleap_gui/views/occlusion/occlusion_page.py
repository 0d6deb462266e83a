"""The Occlusion tab: models side by side, clean and under each set of bars."""

from collections.abc import Callable
from math import isfinite, nan

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QScrollArea, QStackedWidget, QWidget

from core.errors import counted
from core.evaluation.bar_sets import DRAWN, PAPER_SETS, UNSEEN_SETS, BarSet
from core.evaluation.pck import PointErrors
from core.evaluation.scoring import HeldOut
from core.evaluation.statistics import FEWEST_STRETCHES, enough_for_a_test, p_text, wilcoxon
from core.pose.arrays import Mask
from core.pose.models import ModelCard
from core.pose.networks import DEFAULT_NETWORK
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.bar_grid import BarGrid, BarRow, BarValue
from tleap_gui.views.common.chart_saving import save_button
from tleap_gui.views.common.check_list import CheckList
from tleap_gui.widgets import button, column, label, panel, row

_LEGS = {"Hind": "Hind legs", "Fore": "Forelegs"}
_SETS = {
    bar_set: _LEGS.get(bar_set.title, bar_set.title).replace("Hind + fore + head,", "All three,")
    for bar_set in (*PAPER_SETS, *UNSEEN_SETS, DRAWN)
}
_NOTHING = BarValue(nan, "")
_WILCOXON = "With p below 0.05, a difference is unlikely to be chance (Wilcoxon's signed-rank test)."
_TOO_FEW = (
    "These are too few frames to tell a real difference from chance. "
    f"That takes labels in {FEWEST_STRETCHES} different seconds of video, or on as many stills."
)

_Errors = list[list[PointErrors | None]]
"""For each column, for each model."""


class OcclusionPage(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._results, self._occlusion = studio.session, studio.results, studio.occlusion
        self.models: CheckList[str] = CheckList()
        self.sets: CheckList[BarSet] = CheckList()
        self.sets.fill(_SETS, self._occlusion.sets)
        self.run_button = button("Run the test", self._occlusion.run, "primary")
        self.detail = QComboBox()
        self.detail.addItems(["By group", "By keypoint"])
        self.basis, self.message = label(role="muted", wrap=True), label(role="muted", wrap=True, centred=True)
        self.seen, self.chance = label(role="warning", wrap=True), label(role="muted", wrap=True)
        self.grid, scroll = BarGrid(), QScrollArea(widgetResizable=True)
        scroll.setWidget(self.grid)
        self._chart = QStackedWidget()
        self._chart.addWidget(self.message)
        self._chart.addWidget(scroll)
        choices = label("Models", "heading"), (self.models, 1), label("Bars", "heading"), (self.sets, 1)
        side = panel(column(*choices, self.run_button))
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 27)
        top = row(
            (label("Scores with parts of the animal hidden", "heading"), 1),
            self.detail,
            save_button(self.grid, self._session.project.folder),
        )
        main = column(top, self.basis, self.seen, (self._chart, 1), self.chance)
        self.setLayout(row((main, 1), side, margin=8))

        for choice in (self.models, self.sets):
            choice.toggled.connect(lambda: self._occlusion.choose(self.models.ticked(), self.sets.ticked()))
        self.detail.activated.connect(self._draw)
        self._occlusion.changed.connect(self._draw)
        studio.jobs.changed.connect(self._update_button)
        self._session.models_changed.connect(self._fill_models)
        self._fill_models()

    def showEvent(self, _: QShowEvent) -> None:
        self._occlusion.watch(True)

    def hideEvent(self, _: QHideEvent) -> None:
        self._occlusion.watch(False)

    def _title(self, card: ModelCard) -> str:
        """Its network is named only if that is not the usual one."""
        title = self._session.model_title(card.id)
        return title if card.title == DEFAULT_NETWORK else f"{title}: {card.title}"

    def _fill_models(self) -> None:
        titles = {card.id: self._title(card) for card in reversed(self._session.models)}
        self.models.fill(titles, [card.id for card in self._occlusion.models])

    def _update_button(self) -> None:
        running, waiting = self._occlusion.running, bool(self._occlusion.unfinished)
        self.run_button.setText("Testing…" if running else "Run the test" if waiting else "Nothing left to test")
        self.run_button.setEnabled(waiting and not running)

    def _draw(self) -> None:
        occlusion, held, models = self._occlusion, self._occlusion.held, self._occlusion.models
        clean = [self._results.scores.get(card.id) for card in models]
        sample = next(filter(None, clean), None)
        self._update_button()
        self._chart.setCurrentIndex(bool(held and sample))
        self.message.setText(occlusion.problem or ("Predicting the held-out frames…" if models else "Tick a model."))
        seen = [self._session.model_title(score.model.id) for score in clean if score and score.seen_frames]
        self.seen.setText(f"{' and '.join(seen)} trained on some of these frames, so the scores are too high.")
        self.seen.setVisible(bool(seen))
        if not (held and sample):
            self.basis.clear()
            self.chance.clear()
            return
        self.basis.setText(
            f"Percent correct (PCK@{held.skeleton.threshold:g}) of {counted(len(sample.errors), 'point')} in "
            f"{held.description}."
        )
        barred = [[occlusion.scores.get(card.id, {}).get(bar_set) for card in models] for bar_set in occlusion.sets]
        errors: _Errors = [[score.errors if score else None for score in clean]]
        errors += [[score.errors if score else None for score in cell] for cell in barred]
        under = [[_bar_value(s.errors, held, s.under) if s else _NOTHING for s in cell] for cell in barred]

        def scores(title: str, rows: Mask | None = None) -> BarRow:
            waiting = _NOTHING if rows is not None else BarValue(nan, "not tested yet")
            cells = [[waiting if e is None else _bar_value(e, held, rows) for e in cell] for cell in errors]
            return BarRow(title, cells, strong=rows is None)

        rows = [scores("All points"), BarRow("Under a bar", [[], *under])]
        testable = enough_for_a_test(sample.errors, held.stretches)
        self.chance.setText(_WILCOXON if testable else _TOO_FEW)
        if testable:
            rows.append(_p_value_row("Against no bars", errors, held, lambda _, model: errors[0][model]))
        if testable and len(models) > 1:
            first = self._session.model_title(models[0].id)
            rows.append(_p_value_row(f"Against {first}", errors, held, lambda column, _: errors[column][0]))
        points = zip(held.skeleton.titles, sample.errors.keypoints(held.skeleton).values(), strict=True)
        parts = points if self.detail.currentIndex() else sample.errors.groups(held.skeleton).items()
        rows += [scores(title, mask) for title, mask in parts]
        series = [self._title(card) for card in models]
        self.grid.show_rows(["No bars", *(_SETS[bar_set] for bar_set in occlusion.sets)], series, rows)


def _bar_value(errors: PointErrors, held: HeldOut, rows: Mask | None) -> BarValue:
    pck = errors.pck(held.skeleton.threshold, rows)
    return BarValue(pck, f"{pck:.1f}" if isfinite(pck) else "no points")


def _p_value_row(
    title: str, errors: _Errors, held: HeldOut, baseline: Callable[[int, int], PointErrors | None]
) -> BarRow:
    def p_value(own: PointErrors | None, other: PointErrors | None) -> BarValue:
        if own is None or other is None or own is other:
            return _NOTHING
        p = wilcoxon(own, other, held.skeleton.threshold, held.stretches)
        return BarValue(nan, p_text(p), {"p": p})

    return BarRow(
        title, [[p_value(own, baseline(c, m)) for m, own in enumerate(cell)] for c, cell in enumerate(errors)]
    )
