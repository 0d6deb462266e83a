"""The Analysis tab: gait, open field or social, for the open video and for all."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QTabBar, QWidget

from core.analysis.settings import GAIT, OPEN_FIELD, SOCIAL, USUAL_FPS
from core.analysis.study import NOT_PREDICTED
from core.analysis.table import summary
from core.analysis.trajectory import TLEAP_RATE
from core.pose.models import ModelCard
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.analysis_forms import SceneForm, SettingsForm
from tleap_gui.views.analysis.event_strip import EventStrip
from tleap_gui.views.analysis.herd_page import HerdPage
from tleap_gui.views.analysis.metric_list import MetricList
from tleap_gui.views.analysis.scene_view import LAYERS, SceneView
from tleap_gui.views.common.chart_saving import save_button
from tleap_gui.views.labelling.transport import Transport
from tleap_gui.widgets import Chooser, ask, button, column, label, panel, row, squeezable, tabs


class AnalysisPage(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._analysis, self._session = studio.analysis, studio.session
        self.kind, self.layer = Chooser({"Gait": GAIT, "Open field": OPEN_FIELD, "Social": SOCIAL}), Chooser(LAYERS)
        self.view, self.strip, self.figures = SceneView(studio), EventStrip(studio), MetricList(studio)
        self.settings, self.scene = SettingsForm(studio, self.strip), SceneForm(studio, self.view.tool)
        self.animal = Chooser()
        self.animal.setToolTip("The animal, pass or pair whose measures are shown")
        self.side = tabs({"Measures": self.figures, "Settings": self.settings, "Scale": self.scene}, top=4)
        self.side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 46)
        self._plots = panel(row(self.layer, save_button(self.view, studio.session.project.folder)))
        controls = row((Transport(studio, actions, editing=False), 1), self._plots)
        self.herd, self.scope, self._pages = HerdPage(studio), QTabBar(drawBase=False), QStackedWidget()
        for title, page in (
            ("This video", panel(row((column((self.view, 1), self.strip, controls), 1), self.side))),
            ("All videos", self.herd),
        ):
            self.scope.addTab(title)
            self._pages.addWidget(page)
        self.summary = squeezable(label(role="muted", wrap=True))
        self.predict_button = button("Predict the rest", actions["predict"].trigger)
        self.bins_button = button("Export time bins…", lambda: self._export(by_bin=True))
        self.export_button = button("Export the table…", lambda: self._export(by_bin=False), "primary")
        top = row(
            self.kind,
            self.scope,
            self.animal,
            (self.summary, 1),
            self.predict_button,
            self.bins_button,
            self.export_button,
        )
        self.setLayout(column(top, (self._pages, 1), margin=4))
        self.kind.activated.connect(lambda: self._analysis.set_kind(self.kind.value))
        self.layer.activated.connect(lambda: self.view.show_layer(self.layer.value))
        self.animal.activated.connect(lambda: self._analysis.choose_animal(self.animal.value))
        self.scope.currentChanged.connect(self._pages.setCurrentIndex)
        self.scope.currentChanged.connect(self._update)
        self._analysis.export_failed.connect(lambda message: ask(self, message))
        self.herd.opened.connect(lambda: self.scope.setCurrentIndex(0))
        self._analysis.changed.connect(self._update)
        self._analysis.rows_changed.connect(self._update)
        self._analysis.progressed.connect(self.summary.setText)

    def _update(self) -> None:
        analysis, gait = self._analysis, self._analysis.kind == GAIT
        rows, predicted = analysis.rows, self._session.model is not None
        self.kind.choose(analysis.kind)
        if detail := analysis.detail:
            self.animal.fill({name: name for name in detail.labels}, detail.row.label)
        self.animal.setVisible(bool(detail) and self.animal.count() > 1 and self.scope.currentIndex() == 0)
        self.layer.choose(self.view.layer)
        self.side.setTabText(2, "Scale" if gait else "Arena")
        self._plots.setVisible(not gait)
        self.bins_button.setVisible(not gait)
        self.predict_button.setVisible(predicted and any(own.reason == NOT_PREDICTED for own in rows))
        for widget in (self.bins_button, self.export_button):
            widget.setEnabled(analysis.complete)
        text = f"Measured {summary(rows)}."
        if any(own.time_from == TLEAP_RATE for own in rows):
            text += f" T-LEAP files are taken at {USUAL_FPS:g} frames a second."
        if isinstance(shown := self._session.predictors.shown, ModelCard) and shown.only_proposes:
            text += " The points are only the starter's proposals."
        if gait:
            text += " This is not a diagnosis."
        self.summary.setText(text if analysis.complete else analysis.problem)

    def _export(self, by_bin: bool) -> None:
        usual = self._session.project.folder / f"{self._analysis.kind}{' by time bin' if by_bin else ''}.csv"
        name, _ = QFileDialog.getSaveFileName(self, "Export the table", str(usual), "CSV (*.csv)")
        if name:
            self._analysis.export(Path(name), by_bin)
