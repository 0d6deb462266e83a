"""The Project tab: every video with its part in the split, its subject, its camera and other tags."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from core.errors import counted
from core.evaluation.splitting import MIN_FRAMES_FOR_TEST
from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.session import Session
from tleap_gui.views.dialogs.pattern import PatternDialog
from tleap_gui.widgets import STRETCH, ask, button, column, grid, label, row, squeezable

_FIXED = ("Video", "Frames", "Labelled", "Used for")
_Index = QModelIndex | QPersistentModelIndex
_HINT = (
    "Under Subject, name each video's animal before you train, so that scores are on animals that the model has not "
    "seen. Double-click a cell to type in it; all selected rows get that value."
)


class _VideoTable(QAbstractTableModel):
    edited = Signal(int, str, str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.ids: list[str] = []
        self.tags = ["subject", "camera"]

    def refresh(self, new_tag: str = "") -> None:
        videos = self._session.videos
        tags = list(
            dict.fromkeys([*self.tags, *sorted({name for video in videos.values() for name in video.tags}), new_tag])
        )
        tags.remove("")
        if (list(videos), tags) == (self.ids, self.tags):
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
            return
        self.beginResetModel()
        self.ids, self.tags = list(videos), tags
        self.endResetModel()

    def rowCount(self, _: _Index | None = None) -> int:
        return len(self.ids)

    def columnCount(self, _: _Index | None = None) -> int:
        return len(_FIXED) + len(self.tags)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return [*_FIXED, *map(str.capitalize, self.tags)][section]
        return None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) | (
            Qt.ItemFlag.ItemIsEditable if index.column() >= len(_FIXED) else Qt.ItemFlag.NoItemFlags
        )

    def data(self, index: _Index, role: int = 0) -> Any:
        session, video = self._session, self._session.videos.get(self.ids[index.row()])
        if video and role == Qt.ItemDataRole.ForegroundRole and index.column() == 3:
            return QColor(theme.ui.text if video.membership.text == Split.TRAIN else theme.ui.warning)
        if video is None or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return None
        if index.column() >= len(_FIXED):
            return (video.tags | {"subject": video.subject}).get(self.tags[index.column() - len(_FIXED)], "")
        title = session.titles[video.id]
        if video.id in session.missing:
            title += "  (missing)"
        return (title, f"{video.info.frames:,}", f"{session.labelled[video.id]:,}", video.membership.title)[
            index.column()
        ]

    def setData(self, index: _Index, value: Any, role: int = 0) -> bool:
        self.edited.emit(index.row(), self.tags[index.column() - len(_FIXED)], value)
        return True


class ProjectPage(QWidget):
    import_wanted = Signal(Path)

    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.videos = _VideoTable(session)
        self.table = grid(self.videos)
        self.table.horizontalHeader().setDefaultSectionSize(120)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.summary = squeezable(label(role="heading"))
        self.relink_button = button("Find missing videos…", actions["relink"].trigger, "primary")
        self.test_button = button("Use for testing", partial(self._assign, Split.TEST))
        self.train_button = button("Use for training", partial(self._assign, Split.TRAIN))
        self.remove_button = button("Remove…", self._remove)
        self.pattern_button = button("Tags from file names…", lambda: PatternDialog(self, session).open())
        top = row((self.summary, 1), self.relink_button, button("Edit the skeleton…", actions["skeleton"].trigger))
        tags = self.pattern_button, button("Tags from a CSV…", self._choose_table), button("New tag…", self._new_tag)
        tools = row(self.test_button, self.train_button, self.remove_button, STRETCH, *tags)
        self.setLayout(column(top, label(_HINT, "muted", wrap=True), (self.table, 1), tools, margin=8))
        session.project_changed.connect(self._update)
        self.videos.edited.connect(self._edited, Qt.ConnectionType.QueuedConnection)
        self.table.selectionModel().selectionChanged.connect(self._update_buttons)

    @property
    def selected(self) -> list[str]:
        return [self.videos.ids[index.row()] for index in self.table.selectionModel().selectedRows()]

    def _update(self) -> None:
        session = self._session
        self.videos.refresh()
        longest = max(session.titles.values(), key=len, default="") + "  (missing)"
        self.table.setColumnWidth(0, min(self.fontMetrics().horizontalAdvance(longest) + 20, 420))
        tested = sum(video.membership.holds(Split.TEST) for video in session.videos.values())
        later = f". Training chooses a test set once {MIN_FRAMES_FOR_TEST} frames are labelled, unless you do."
        test = f", {tested:,} in the test set" if tested else later
        self.summary.setText(f"{counted(len(session.videos), 'video')}{test}")
        self.relink_button.setVisible(bool(session.missing))
        self._update_buttons()

    def _update_buttons(self) -> None:
        for widget in (self.test_button, self.train_button, self.remove_button):
            widget.setEnabled(bool(self.selected))

    def _edited(self, number: int, tag: str, value: str) -> None:
        ids = self.selected if self.videos.ids[number] in self.selected else [self.videos.ids[number]]
        self._session.set_tags(f"Set the {tag}", {id_: {tag: value} for id_ in ids})

    def _assign(self, split: Split) -> None:
        self._session.assign(self.selected, split)

    def _remove(self) -> None:
        ids = self.selected
        frames = counted(sum(self._session.labelled[id_] for id_ in ids), "labelled frame")
        text = f"Remove {counted(len(ids), 'video')} with {frames} from the project?"
        ask(
            self,
            text,
            "The files stay where they are, and Undo brings everything back.",
            {"Remove": partial(self._session.remove_videos, ids)},
        )

    def _choose_table(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "A table with a 'video' column", filter="Tables (*.csv *.tsv)")
        if name:
            self.import_wanted.emit(Path(name))

    def _new_tag(self) -> None:
        name, _ = QInputDialog.getText(self, "New tag", "Its name, such as group or date")
        self.videos.refresh(name.strip().casefold())
