"""The line above the picture: what is special about this frame, and what the user can do about it.

It stands outside the picture, so that it never hides a part of the animal.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tleap_gui import theme
from tleap_gui.actions import keys_text
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import tip

_ICON, _GAP = 16, 22


class Note(NamedTuple):
    text: str
    warns: bool = False


class NoteLine(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio, self._actions = studio, actions
        self.notes: list[Note] = []
        for source in (studio.editor, studio.player, studio.bars, studio.overview, studio.review):
            source.changed.connect(self.update)
        studio.proofreading.went.connect(self.update)

    def paintEvent(self, _: QPaintEvent) -> None:
        self.notes = list(canvas_notes(self._studio, self._actions))
        self.setToolTip(tip("\n".join(note.text for note in self.notes)) if self.notes else "")
        with QPainter(self) as painter:
            room, metrics = self.rect().adjusted(_GAP // 2, 0, 0, 0), self.fontMetrics()
            for text, warns in self.notes:
                if warns:
                    icon = QRect(room.left(), (self.height() - _ICON) // 2, _ICON, _ICON)
                    theme.icon("warning", theme.ui.warning).paint(painter, icon)
                    room.setLeft(icon.right() + 6)
                painter.setPen(QColor(theme.ui.warning if warns else theme.ui.text))
                shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
                room.setLeft(room.left() + metrics.horizontalAdvance(text) + _GAP)


def canvas_notes(studio: Studio, actions: Mapping[str, QAction]) -> Iterator[Note]:
    editor, session, player = studio.editor, studio.session, studio.player
    if session.video and session.video.trajectory_only:
        yield Note("Only the points were imported. Import the video to see it, and to correct them")
    if editor.empty:
        yield Note("You marked this frame as having no animal")
    elif editor.prediction and not len(editor.prediction.table):
        yield Note("No animal found", warns=True)
    if editor.prediction and editor.prediction.others[0]:
        yield Note("Another animal is in view; the model follows one", warns=True)
    if studio.bars.active or (player.playing and not player.loop):
        return
    if (position := studio.proofreading.position) is not None:
        yield from _crossing_notes(studio, actions, position)
    if player.playing:
        return
    reason = studio.overview.reason(player.frame, editor.pose.track)
    if reason and position is None and studio.review.here is None:
        yield Note(reason, warns=True)
    if editor.away and editor.editable and not editor.empty:
        keys = _keys(actions, add_animal="add it", copy="copy it from before")
        yield Note(f"{session.track(editor.pose.track).name} has no pose here.    {keys}")
    if session.skeleton and editor.to_place is not None:
        yield Note(f"Click to place {session.skeleton.titles[editor.to_place]}   (Shift+click: occluded)")


def _crossing_notes(studio: Studio, actions: Mapping[str, QAction], position: int) -> Iterator[Note]:
    crossings = studio.proofreading.crossings
    crossing, title = crossings[position], f"Crossing {position + 1} of {len(crossings)}"
    if crossing.checked:
        yield Note(f"{title} is checked.    {_keys(actions, next_crossing='go to the next')}")
        return
    names = [studio.session.track(track).name for track in crossing.tracks]
    doubt = f"{' and '.join(names)} may be swapped" if len(names) > 1 else f"{names[0]} may be another animal"
    yield Note(f"{title}: {doubt} from frame {crossing.frame:,}", warns=True)
    yield Note(_keys(actions, loop="play it slowly", swap="swap", confirm="the names are right"))


def _keys(actions: Mapping[str, QAction], **meanings: str) -> str:
    """`meanings` are by each command's name. Its key may have been changed, or taken away."""
    return "    ".join(f"{keys}: {text}" for name, text in meanings.items() if (keys := keys_text(actions[name])))
