"""The project's videos, each with its state."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QListWidgetItem, QMenu

from core.pose.splits import Split
from core.project.records import Video
from tleap_gui.state.frame_search import FIRST_FRAMES
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.two_lines import BADGE, DETAIL, VALUE, TwoLineList
from tleap_gui.widgets import tip


class VideoList(TwoLineList):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._predicted = studio.session, studio.predicted
        self._familiarity, self._review = studio.familiarity, studio.review
        self._items: dict[str, QListWidgetItem] = {}
        self.set_empty_text("No videos yet. Drop some here.")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.currentItemChanged.connect(lambda item: self._session.open_video(item.data(VALUE) if item else ""))
        self._session.project_changed.connect(self._fill)
        self._familiarity.changed.connect(self._fill)
        self._session.video_opened.connect(self._update_open)
        self._session.labels_changed.connect(self._update_open)
        self._predicted.progress_changed.connect(self._update_all)

    def _fill(self) -> None:
        session, scrolled = self._session, self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self._items = {id_: QListWidgetItem(title, self) for id_, title in session.titles.items()}
        for id_, item in self._items.items():
            video = session.videos[id_]
            unfamiliar = id_ in self._familiarity.unfamiliar and "It is unlike anything that the model trained on."
            item.setData(VALUE, id_)
            item.setData(BADGE, self._badge(video))
            facts = video.absolute_path or video.name, f"{video.info.frames:,} frames: {video.membership.title}"
            more = video.subject and f"Subject: {video.subject}", video.info.warning, unfamiliar or ""
            item.setToolTip(tip("\n".join(filter(None, (*facts, *more)))))
        self.blockSignals(False)
        self._update_all()
        self.verticalScrollBar().setValue(scrolled)
        self._update_open()

    def _badge(self, video: Video) -> str:
        split = video.membership
        badges = {
            "missing": video.id in self._session.missing,
            "no video": video.trajectory_only,
            "damaged": video.info.warning,
            "part held out" if split.blocks else split.text: split.text != Split.TRAIN,
            "unfamiliar": video.id in self._familiarity.unfamiliar,
        }
        return next((text for text, applies in badges.items() if applies), "")

    def _update_all(self) -> None:
        for video in self._session.videos.values():
            self._update(video)

    def _update_open(self) -> None:
        if (video := self._session.video) and video.id in self._items:
            self._update(video)
            self.setCurrentItem(self._items[video.id])

    def _update(self, video: Video) -> None:
        labelled, done, frames = (
            self._session.labelled[video.id],
            self._predicted.done.get(video.id, 0),
            video.info.frames,
        )
        predicted = "" if not done else " · predicted" if done == frames else f" · {done * 100 // frames}% predicted"
        if item := self._items.get(video.id):
            item.setData(DETAIL, f"{labelled:,} of {frames:,} labelled{predicted}")

    def _show_menu(self, position: QPoint) -> None:
        if item := self.itemAt(position):
            menu, assign = QMenu(self), partial(self._session.assign, [item.data(VALUE)])
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            only = [item.data(VALUE)]
            menu.addAction("Find frames to label in it", lambda: self._review.search(FIRST_FRAMES, only))
            menu.addAction("Use for training", lambda: assign(Split.TRAIN))
            menu.addAction("Use for testing", lambda: assign(Split.TEST))
            menu.popup(self.viewport().mapToGlobal(position))
