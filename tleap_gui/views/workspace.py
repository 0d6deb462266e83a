"""The window's content while a project is open."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from core.analysis.settings import GAIT
from tleap_gui.state import needs
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.analysis_page import AnalysisPage
from tleap_gui.views.common.need_view import NeedView, PageCover
from tleap_gui.views.demo_page import DemoPage
from tleap_gui.views.help.opening import help_button
from tleap_gui.views.labelling.review_panel import ReviewPanel
from tleap_gui.views.labelling.video_page import VideoPage
from tleap_gui.views.lameness.lameness_page import LamenessPage
from tleap_gui.views.occlusion.occlusion_page import OcclusionPage
from tleap_gui.views.project.project_page import ProjectPage
from tleap_gui.views.project.video_list import VideoList
from tleap_gui.views.training.jobs_panel import JobsPanel
from tleap_gui.views.training.results_page import ResultsPage
from tleap_gui.views.training.training_panel import TrainingPanel
from tleap_gui.widgets import column, panel, row, tabs, tool_button

PAGES: dict[str, Callable[[Studio, Mapping[str, QAction]], QWidget]] = {
    "Video": VideoPage,
    "Results": lambda studio, _: ResultsPage(studio),
    "Occlusion": lambda studio, _: OcclusionPage(studio),
    "Analysis": AnalysisPage,
    "Project": lambda studio, actions: ProjectPage(studio.session, actions),
    "Lameness": LamenessPage,
}
"""The main tabs, in order. A line here gives a new page its tab, its entry in the View menu and its key."""
_NEEDS: dict[type[QWidget], Callable[[Studio], needs.Need | None]] = {
    ResultsPage: needs.for_results,
    OcclusionPage: needs.for_occlusion,
    AnalysisPage: needs.for_analysis,
}


class EmptyProject(NeedView):
    """Stands in for the tabs while there are no videos."""


class Workspace(QSplitter):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__(childrenCollapsible=False)
        self.studio = studio
        self.videos, self.review, self.jobs = VideoList(studio), ReviewPanel(studio), JobsPanel(studio)
        self.lists = tabs({"Videos": self.videos, "Review": self.review, "Jobs": self.jobs}, top=4)
        self.training = TrainingPanel(studio, actions)
        self._pages = {title: make(studio, actions) for title, make in PAGES.items()}
        self.tabs = tabs(self._pages)
        self.video_page, self.results_page = self.page(VideoPage), self.page(ResultsPage)
        self.occlusion_page, self.analysis_page = self.page(OcclusionPage), self.page(AnalysisPage)
        self.project_page, self.lameness_page = self.page(ProjectPage), self.page(LamenessPage)
        corner = (tool_button(actions[name], with_text=True) for name in ("import", "export", "undo", "redo"))
        self.tabs.setCornerWidget(panel(row(*corner, help_button(lambda: self.shown))))

        self.lists.setCornerWidget(
            help_button(lambda: (self.videos, self.review, self.jobs)[self.lists.currentIndex()])
        )
        self.covers = {self.page(kind): PageCover(self.page(kind), actions) for kind in _NEEDS}

        self.empty = EmptyProject(actions)
        self._main = QStackedWidget()
        self._main.addWidget(self.empty)
        self._main.addWidget(self.tabs)

        side = column((self.lists, 1), self.training)
        side.setContentsMargins(6, 0, 2, 6)
        self._side = panel(side)
        self.addWidget(self._side)
        self.addWidget(self._main)
        self.setStretchFactor(1, 1)
        self.setSizes([self.fontMetrics().horizontalAdvance("0") * 38, 1000])
        studio.session.project_changed.connect(self._update)
        for signal in (studio.session.labels_changed, studio.session.models_changed, studio.jobs.changed):
            signal.connect(self._show_need)
        studio.review.went.connect(self._show_review)
        studio.lameness.status_changed.connect(self._show_screening)
        self.tabs.currentChanged.connect(self._tab_changed)

    def page[Page: QWidget](self, kind: type[Page]) -> Page:
        return next(page for page in self._pages.values() if isinstance(page, kind))

    @property
    def on_video(self) -> bool:
        return self.studio.session.video is not None and self.tabs.currentWidget() is self.video_page

    @property
    def playable(self) -> bool:
        return self.studio.session.video is not None and self.tabs.currentWidget() in (
            self.video_page,
            self.analysis_page,
            self.lameness_page,
        )

    @property
    def shown(self) -> QWidget | None:
        """The tab on screen, or what stands in for the tabs. While bars are drawn, their panel."""
        if self.on_video and self.studio.bars.active:
            return self.video_page.bar_panel
        return self.tabs.currentWidget() if self.studio.session.videos else self._main.currentWidget()

    def show_demo(self) -> DemoPage:
        """Until the project has videos."""
        self._side.hide()
        self._main.setCurrentIndex(self._main.addWidget(page := DemoPage()))
        return page

    def screen_folder(self) -> None:
        self.tabs.setCurrentWidget(self.lameness_page)
        self.lameness_page.choose_folder()

    def _show_screening(self) -> None:
        if self.studio.lameness.busy and not self.studio.session.videos:
            self.empty.show_need(replace(needs.SCREENING, text=self.studio.lameness.status))

    def _show_need(self) -> None:
        if cover := self.covers.get(page := self.tabs.currentWidget()):
            cover.show_need(_NEEDS[type(page)](self.studio))

    def _show_review(self) -> None:
        self.tabs.setCurrentWidget(self.video_page)
        self.lists.setCurrentIndex(1)
        self.video_page.canvas.setFocus()

    def _tab_changed(self, tab: int) -> None:
        self.studio.tab = tab
        self._show_need()
        self.studio.player.pause()
        analysing, screening = (self.tabs.currentWidget() is page for page in (self.analysis_page, self.lameness_page))
        if screening and self.studio.analysis.kind != GAIT and self.studio.analysis.has_gait:
            self.studio.analysis.set_kind(GAIT)
        self.studio.analysis.watch(analysing or screening, every_video=analysing)
        self.studio.lameness.watch(screening)
        self.studio.results.watch(self.tabs.currentWidget() in (self.results_page, self.occlusion_page))

    def _update(self) -> None:
        self.empty.show_need(needs.VIDEOS)
        self._side.show()
        cows = self.studio.analysis.has_gait or self.studio.session.skeleton is None
        self.tabs.setTabVisible(self.tabs.indexOf(self.lameness_page), cows)
        self._main.setCurrentIndex(bool(self.studio.session.videos))
