"""The row under the video: play and step, the position, the speed, and the main edits."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tleap_gui import theme
from tleap_gui.state.player import SPEEDS
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import Chooser, clock, menu_button, menu_of, row, tool_button

_REPAIRS = "range_start range_end - exchange_point exchange_limb exchange_all - interpolate carry accept_range"


class _Readout(QWidget):
    """A text that changes with every frame. A QLabel would have the whole page laid out and painted each time."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""

    def show_text(self, text: str) -> None:
        self.text = text
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.ui.muted))
            painter.drawText(self.rect().adjusted(8, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.text)


class Transport(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction], editing: bool = True) -> None:
        super().__init__()
        self._player, self._play = studio.player, actions["play"]
        self._icon = ""
        self.position = _Readout()
        self.speed = Chooser({f"{speed:g}×": speed for speed in SPEEDS})
        self.speed.setToolTip("Playing speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.activated.connect(lambda: self._player.set_speed(self.speed.value))
        moves = (
            ("previous_label", "back", "play", "forward", "next_label", "loop")
            if editing
            else ("back", "play", "forward", "loop")
        )
        layout = row(*(tool_button(actions[name]) for name in moves), self.speed, (self.position, 1))
        if editing:
            repair = menu_button("exchange", "Repair many frames at once", menu_of(self, actions, _REPAIRS), "Repair")
            for widget in (*map(tool_button, (actions["occluded"], actions["absent"])), repair):
                layout.addWidget(widget)
            layout.addWidget(tool_button(actions["accept"], with_text=True))
        layout.setSpacing(0)
        self.setLayout(layout)
        self._player.changed.connect(self._update)
        self._player.shown.connect(self._update)

    def _update(self) -> None:
        player, picture = self._player, self._player.picture
        if (icon := "pause" if player.playing else "play") != self._icon:
            self._icon = icon
            self._play.setIcon(theme.icon(icon))
        self.speed.choose(player.shown_speed)
        text = f"Frame {player.frame:,} / {player.frames - 1:,}" if player.frames else ""
        if player.selection:
            text += f"   {player.selection[0]:,}–{player.selection[-1]:,} selected"
        elif picture and picture.seconds is not None:
            text += f"   {clock(picture.seconds)}.{round(picture.seconds * 1000) % 1000 // 10:02d}"
        self.position.show_text(text)
