"""All videos of an analysis: one figure as a plot, and all of them as a table."""

from math import isfinite

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from core.analysis import groups
from core.analysis.metrics import Metric
from core.analysis.rows import StudyRow
from core.errors import TleapError
from core.evaluation.statistics import p_text
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.herd_plot import HerdPlot
from tleap_gui.views.analysis.herd_table import HerdTable
from tleap_gui.views.common.chart_saving import save_button
from tleap_gui.widgets import Chooser, column, label, panel, row, squeezable

_FIRST_CHOICE = "back_posture"


class HerdPage(QWidget):
    opened = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._analysis, self._session = studio.analysis, studio.session
        self.figure, self.group, self.against, self.plot = Chooser(), Chooser(), Chooser(), HerdPlot()
        self.verdict = squeezable(label(role="muted"))
        self.table = HerdTable()
        self._rows: list[StudyRow] = []
        top = row(
            self.figure,
            self.group,
            self.against,
            (self.verdict, 1),
            save_button(self.plot, studio.session.project.folder),
        )
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(panel(column(top, (self.plot, 1))))
        parts.addWidget(self.table)
        parts.setSizes([320, 320])
        self.setLayout(column(parts))
        for chooser in (self.figure, self.group, self.against):
            chooser.activated.connect(self._draw)
        self.plot.chosen.connect(self._dot_clicked)
        self.table.chosen.connect(self._open)
        self._analysis.rows_changed.connect(self._fill)
        theme.signals.changed.connect(self._draw)

    def _fill(self) -> None:
        self._rows = rows = self._analysis.rows
        self.table.fill(rows, self._analysis.kind)
        subjects = any(own.subject for own in rows)
        tags = sorted({name for own in rows for name in own.video.tags} - {groups.DATE})
        tags = [groups.SUBJECT, *tags] if subjects else tags
        self.figure.fill(
            {heading: name for name, heading in self.table.model.headings.items()}, self.figure.value or _FIRST_CHOICE
        )
        self.group.fill({"All together": ""} | {f"By {tag}": tag for tag in tags}, self.group.value)
        ways = {"Side by side": "groups"} | (
            {"Over the dates": "dates"} if any(groups.DATE in own.video.tags for own in rows) else {}
        )
        self.against.fill(
            ways | ({"Over the time bins": "bins"} if any(own.bins for own in rows) else {}), self.against.value
        )
        self.against.setVisible(self.against.count() > 1)
        self._draw()

    def _draw(self) -> None:
        rows, name, tag, way = self._rows, self.figure.value or "", self.group.value or "", self.against.value
        heading, own = self.figure.currentText(), self._open_row()
        self.group.setEnabled(way != "dates")
        self.verdict.setText(
            "The large orange dot is the open video's animal. Click a dot or a cell to see its frames."
        )
        if way == "bins":
            self.plot.show_bins(rows, name, heading, tag)
            self.verdict.setText("Means of the videos, with standard errors. The last bin may be shorter.")
        elif way == "dates":
            try:
                dates = groups.dates([own.video for own in rows])
            except TleapError as error:
                dates = {}
                self.verdict.setText(str(error))
            self.plot.show_dates(rows, name, heading, dates, own)
        else:
            self.plot.show_groups(rows, name, heading, tag, own)
            if tag not in ("", groups.SUBJECT):
                test, chance = groups.difference(groups.grouped(groups.values_of(rows, name), tag))
                unit = "each animal's mean" if all(own.subject for own in rows) else "videos (subjects are not given)"
                self.verdict.setText(f"{test} on {unit}: {p_text(chance)}" if isfinite(chance) else f"{test}.")

    def _open_row(self) -> StudyRow | None:
        video = self._session.video
        rows = [row for row in self._rows if video and row.video.id == video.id]
        return next((row for row in rows if row.label == self._analysis.animal), rows[0] if rows else None)

    def _dot_clicked(self, found: StudyRow) -> None:
        figures = (own for own in (*found.figures, *found.quality) if own.column == self.figure.value)
        self._open(found, next(figures, None))

    def _open(self, found: StudyRow, figure: Metric | None) -> None:
        self._analysis.show(figure.frames if figure else None, found)
        self.opened.emit()
