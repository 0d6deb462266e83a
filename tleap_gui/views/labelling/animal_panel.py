"""The list of animals, with the buttons that add, remove and proofread them."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from core.errors import counted
from core.pose.geometry import has_position
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.labelling.pace import follow_editor
from tleap_gui.views.labelling.track_lanes import MOST_LANES
from tleap_gui.widgets import STRETCH, column, label, menu_button, menu_of, panel, row, squeezable, table, tool_button

_MOST_ROWS = 5
_BUTTONS = "link", "next_crossing", "swap", "confirm"
_EDITS = "swap swap_to_crossing assign - split join rename delete_track - link"


class _Row(NamedTuple):
    track: int
    animal: int | None
    """Its place among the frame's poses; None if the track has none here."""
    name: str
    colour: str
    status: str


class AnimalPanel(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio, self._editor = studio, studio.editor
        self._rows: list[_Row] = []
        self._room = 0
        """Rows. It only grows within a video, so that the keypoints below stay in their places."""
        self.title = squeezable(label(role="heading"))
        self.list = table(["Animal", "State"])
        self.list.setHeaderHidden(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setIconSize(QSize(14, 14))
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Fixed)
        self.list.setColumnWidth(1, self.fontMetrics().horizontalAdvance("Not in this frame") + 12)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.addActions(menu_of(self, actions, _EDITS).actions())
        self.progress = squeezable(label(role="muted"))

        edits = menu_button(
            "tracks", "Swap, split, join, rename, delete or link", menu_of(self, actions, _EDITS), "Tracks"
        )
        header = row((self.title, 1), edits, tool_button(actions["add_animal"]), tool_button(actions["remove_animal"]))
        self._buttons = {name: tool_button(actions[name], with_text=True) for name in _BUTTONS}
        steps = row(*self._buttons.values(), STRETCH)
        for layout in (header, steps):
            layout.setSpacing(0)
        self._proofreading = panel(lines := column(self.progress, steps))
        lines.setSpacing(0)
        self.setLayout(lines := column(header, self.list, self._proofreading))
        lines.setSpacing(3)

        self.list.itemPressed.connect(self._choose)
        self.list.itemDoubleClicked.connect(lambda: actions["rename"].trigger())
        studio.session.video_opened.connect(self._video_opened)
        studio.overview.tracks_changed.connect(self._update)
        studio.jobs.changed.connect(self._show_progress)
        theme.signals.changed.connect(self._theme_changed)
        follow_editor(self, studio, self._update)
        self._update()

    def _choose(self, item: QTreeWidgetItem) -> None:
        chosen = self._rows[self.list.indexOfTopLevelItem(item)]
        if chosen.track != UNTRACKED:
            self._editor.select_track(chosen.track)
        elif chosen.animal is not None and chosen.animal < len(self._editor.poses):
            self._editor.select_animal(chosen.animal)

    def _video_opened(self) -> None:
        self._room = 0
        self._update()

    def _theme_changed(self) -> None:
        self._rows = []
        self.list.clear()
        self._update()

    def _update(self) -> None:
        rows, editor = self._listed(), self._editor
        for _ in self._rows[len(rows) :]:
            self.list.takeTopLevelItem(len(rows))
        for number, own in enumerate(rows):
            if [own] != self._rows[number : number + 1]:
                item = self.list.topLevelItem(number) or QTreeWidgetItem(self.list)
                item.setText(0, own.name)
                item.setIcon(0, theme.icon("labels", theme.off_picture(own.colour)))
                item.setText(1, own.status)
                item.setForeground(1, QColor(theme.ui.warning if own.animal is None else theme.ui.muted))
        self._rows = rows
        chosen = (n for n, own in enumerate(rows) if own.animal == editor.animal or own.track == editor.pose.track >= 0)
        if current := self.list.topLevelItem(next(chosen, -1)):
            self.list.setCurrentItem(current)
        here = sum(own.animal is not None for own in rows)
        self._room = max(self._room, min(len(rows), _MOST_ROWS))
        self.title.setText(counted(here, "animal") if self._room > 1 else rows[0].name if rows else "")
        self.list.setVisible(self._room > 1)
        if rows:
            self.list.setFixedHeight(self._room * self.list.sizeHintForRow(0) + 2 * self.list.frameWidth())
        self._show_progress()

    def _show_progress(self) -> None:
        studio, video = self._studio, self._studio.session.video
        linkable = (
            self._room > 1 and video is not None and video.info.consecutive and studio.predicted.first_found is not None
        )
        self._proofreading.setVisible(bool(linkable or studio.linking.status) or len(studio.overview.tracks) > 1)
        self.progress.setText(self._progress())
        for name, button in self._buttons.items():
            button.setVisible(name == "swap" or (name == "link") != bool(studio.proofreading.crossings))

    def _listed(self) -> list[_Row]:
        """The video's tracks, or if they are many those of this frame; then the animals without a track."""
        editor, session, tracks = self._editor, self._studio.session, self._studio.overview.tracks
        poses = {n: pose for n, pose in enumerate(editor.poses) if has_position(pose.xy).any()}
        if editor.adding or not (poses or editor.away):
            poses[editor.animal] = editor.pose
        places = {pose.track: n for n, pose in poses.items() if pose.track != UNTRACKED}
        wanted = (id_ for id_ in tracks if len(tracks) <= MOST_LANES or id_ in places or id_ == editor.pose.track)
        animals = [(id_, places.get(id_)) for id_ in dict.fromkeys([*wanted, *places]) if id_ != UNTRACKED]
        animals += [(UNTRACKED, n) for n, pose in poses.items() if pose.track == UNTRACKED]
        rows = []
        for number, (id_, animal) in enumerate(animals, 1):
            track, status = session.track(id_), "Not in this frame"
            if animal is not None:
                known, labelled = has_position(poses[animal].xy), poses[animal].labelled
                status = "Predicted" if not labelled.any() else "Labelled" if labelled[known].all() else "Corrected"
                status = status if known.any() else "No points yet"
            nameless = (id_ == MAIN_TRACK and id_ not in session.tracks) or (id_ == UNTRACKED and not places)
            rows.append(_Row(id_, animal, f"Animal {number}" if nameless else track.name, track.colour, status))
        return rows

    def _progress(self) -> str:
        crossings = self._studio.proofreading.crossings
        if linking := self._studio.linking.status:
            return linking
        if left := sum(not own.checked for own in crossings):
            return f"{counted(left, 'doubtful crossing')} left to check"
        if crossings:
            return "Every doubtful crossing is checked"
        return (
            "No doubtful crossing" if self._studio.predicted.linked else "Press Link to work out which animal is which"
        )
