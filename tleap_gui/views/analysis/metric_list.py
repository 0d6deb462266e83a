"""The open video's figures, each beside the median of all videos. A click goes to a figure's frames."""

from collections import defaultdict

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from core.analysis.metrics import LENGTHS, Metric, shown
from core.analysis.study import NOT_PREDICTED
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import column, label, table, tip


class MetricList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._analysis = studio.analysis
        self._figures: list[Metric] = []
        self._medians: dict[str, float] = {}
        self.table, self.reason = table(["Measure", "Value", "Median"]), label(role="warning", wrap=True)
        self.table.headerItem().setToolTip(2, "The median of all videos")
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.verdict, self._units = label(role="heading"), label(role="muted")
        self.setLayout(column(self.verdict, self.reason, (self.table, 1), self._units))
        self.table.itemClicked.connect(
            lambda item: self._analysis.show(self._figures[self.table.indexOfTopLevelItem(item)].frames)
        )
        self._analysis.changed.connect(self._fill)
        self._analysis.rows_changed.connect(self._rows_changed)

    def _rows_changed(self) -> None:
        values = defaultdict(list)
        for figure in (figure for row in self._analysis.rows for figure in (*row.figures, *row.quality)):
            if figure.unit != "deg":  # directions have no median: that of 1° and 359° is not 180°
                values[figure.column].append(figure.value)
        self._medians = {column: float(np.median(own)) for column, own in values.items() if len(own) > 1}
        self._fill()

    def _fill(self) -> None:
        detail, scrolled = self._analysis.detail, self.table.verticalScrollBar().value()
        self._figures = [*detail.row.figures, *detail.row.quality] if detail else []
        row = detail.row if detail else None
        verdict = row.verdict if row and row.reason != NOT_PREDICTED else ""
        self.verdict.setText(verdict and f"Quality of this clip: {verdict}")
        self.verdict.setVisible(bool(self.verdict.text()))
        self.reason.setText(self._analysis.problem or (f"{row.reason} {row.advice}".strip() if row else ""))
        self.reason.setVisible(bool(self.reason.text()))
        units = [f"{unit}: {text}." for unit, text in LENGTHS.items() if any(own.unit == unit for own in self._figures)]
        self._units.setText(" ".join([*units, "The median is of all videos."] if self._medians else units))
        self._units.setVisible(bool(units))
        self.table.clear()
        self.table.setColumnHidden(2, not self._medians)
        for figure in self._figures:
            usual = self._medians.get(figure.column) if self._analysis.complete else None
            item = QTreeWidgetItem(self.table, [figure.title, f"{shown(figure.value)} {figure.symbol}", shown(usual)])
            item.setToolTip(0, tip(f"{figure.heading}\nClick to see where." if figure.frames else figure.heading))
        self.table.verticalScrollBar().setValue(scrolled)
