"""The window's content while a project is open."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget

from tleap_gui.state.studio import Studio
from tleap_gui.views.occlusion_page import OcclusionPage
from tleap_gui.views.results_page import ResultsPage
from tleap_gui.views.training_panel import TrainingPanel
from tleap_gui.views.transport import tool_button
from tleap_gui.views.video_list import VideoList
from tleap_gui.views.video_page import VideoPage
from tleap_gui.widgets import STRETCH, button, column, label, panel, row

_EMPTY = "Drop CVAT exports, videos or folders here.\nYou will see a preview before anything is added."


class Workspace(QSplitter):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__(childrenCollapsible=False)
        self.studio = studio
        self.videos, self.training = VideoList(studio), TrainingPanel(studio, actions)
        self.video_page, self.results_page = VideoPage(studio, actions), ResultsPage(studio)
        self.tabs = QTabWidget()
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.addTab(self.video_page, "Video")
        self.tabs.addTab(self.results_page, "Results")
        self.occlusion_page = OcclusionPage(studio)
        self.tabs.addTab(self.occlusion_page, "Occlusion")
        self.tabs.currentChanged.connect(lambda tab: studio.results.watch(tab > 0))
        self.tabs.setCornerWidget(
            panel(row(*(tool_button(actions[name], with_text=True) for name in ("undo", "redo"))))
        )

        self._empty_text = label(_EMPTY, "muted", centred=True)
        self._import_button = button("Import…", actions["import"].trigger, "primary")
        self._main = QStackedWidget()
        self._main.addWidget(
            panel(column(STRETCH, self._empty_text, row(STRETCH, self._import_button, STRETCH), STRETCH))
        )
        self._main.addWidget(self.tabs)

        heading = row(label("Videos", "heading"), STRETCH, tool_button(actions["import"], with_text=True))
        self.addWidget(panel(column(heading, (self.videos, 1), self.training, margin=6)))
        self.addWidget(self._main)
        self.setStretchFactor(1, 1)
        self.setSizes([self.fontMetrics().horizontalAdvance("0") * 38, 1000])
        studio.session.project_changed.connect(self._update)
        studio.results.tour_changed.connect(lambda: self.tabs.setCurrentWidget(self.video_page))
        self.tabs.currentChanged.connect(lambda: studio.player.pause())

    @property
    def on_video(self) -> bool:
        return self.studio.session.video is not None and self.tabs.currentWidget() is self.video_page

    def show_progress(self, text: str) -> None:
        """Say what is filling an empty project."""
        self._empty_text.setText(text)
        self._import_button.hide()

    def _update(self) -> None:
        self._empty_text.setText(_EMPTY)
        self._import_button.show()
        self._main.setCurrentIndex(bool(self.studio.session.videos))
