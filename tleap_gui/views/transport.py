"""The row under the video: play and step, the position, the speed, and the main edits."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from tleap_gui import theme
from tleap_gui.state.player import SPEEDS
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import clock, label, row, squeezable


def tool_button(action: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(QSize(18, 18))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setDefaultAction(action)
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


class Transport(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._player, self._play = studio.player, actions["play"]
        self._was_playing: bool | None = None
        self.position = squeezable(label(role="muted"))
        self.speed = QComboBox()
        self.speed.setToolTip("Playing speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.activated.connect(lambda index: self._player.set_speed(SPEEDS[index]))
        moves = (tool_button(actions[name]) for name in ("previous_label", "back", "play", "forward", "next_label"))
        edits = (tool_button(actions[name], with_text=True) for name in ("occluded", "absent", "accept"))
        layout = row(*moves, self.speed, (self.position, 1), *edits)
        layout.setSpacing(2)
        self.position.setIndent(8)
        self.setLayout(layout)
        self._player.changed.connect(self._update)
        self._player.shown.connect(self._update)

    def _update(self) -> None:
        player, picture = self._player, self._player.picture
        if player.playing != self._was_playing:
            self._was_playing = player.playing
            self._play.setIcon(theme.icon("pause" if player.playing else "play"))
        self.speed.setCurrentIndex(SPEEDS.index(player.speed))
        text = f"Frame {picture.frame if picture else player.target} / {player.frames - 1}" if player.frames else ""
        if picture and picture.seconds is not None:
            text += f"   {clock(picture.seconds)}.{round(picture.seconds * 1000) % 1000 // 10:02d}"
        self.position.setText(text)
