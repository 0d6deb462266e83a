"""Keeping the lists beside the picture up to date without slowing the video."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from tleap_gui.state.studio import Studio

_PLAYING_MS = 120
"""Nobody reads a table that changes with every frame, and drawing it costs as much as the picture."""


def follow_editor(parent: QObject, studio: Studio, update: Callable[[], object]) -> None:
    """Call `update` whenever the frame's poses or the selection change, but only now and then during play."""

    def changed() -> None:
        if not studio.player.playing:
            update()
        elif not timer.isActive():
            timer.start()

    timer = QTimer(parent, singleShot=True, interval=_PLAYING_MS)
    timer.timeout.connect(update)
    studio.editor.changed.connect(changed)
