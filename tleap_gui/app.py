"""The `tleap-gui` command."""

import argparse
import gc
import os
import signal
import sys
import threading
from pathlib import Path

from core import system_libraries


def main() -> None:
    parser = argparse.ArgumentParser(prog="tleap-gui", description="Open the T-LEAP Studio window.")
    parser.add_argument("project", nargs="?", type=Path, metavar="PROJECT", help="a project's folder")
    parser.add_argument("--demo", action="store_true", help="open the demo; with PROJECT, make it there")
    arguments = parser.parse_args()
    _check_system()

    # Workers import this module when they start, and must not load Qt.
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from tleap_gui.commands import MENUS
    from tleap_gui.preferences import load_preferences
    from tleap_gui.theme import apply_theme
    from tleap_gui.window import TITLE, MainWindow

    app = QApplication(sys.argv[:1])
    app.setApplicationName(TITLE)
    apply_theme(app, load_preferences().theme)
    window = MainWindow(MENUS)
    sys.excepthook = lambda _, error, __: window.failed.emit(error)
    threading.excepthook = lambda failure: window.failed.emit(failure.exc_value)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every edit is on disk, so Ctrl+C may end it at once
    gc.freeze()  # a full collection would otherwise walk all the libraries' objects, and stall the window
    room = window.screen().availableSize()
    if room.width() <= window.width() or room.height() <= window.height():  # its title bar needs room too
        window.showMaximized()
    else:
        window.show()
    if arguments.demo:
        QTimer.singleShot(0, lambda: window.open_demo(arguments.project))
    elif arguments.project:
        QTimer.singleShot(0, lambda: window.open_project(arguments.project))
    sys.exit(app.exec())


def _check_system() -> None:
    """Where Qt cannot start it aborts, with a message that helps nobody."""
    if not system_libraries.has_screen():
        sys.exit("There is no screen to show the window on. The command `tleap` works without one.")
    needs_x11 = not (os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY"))
    if needs_x11 and (missing := system_libraries.missing_libraries()):
        sys.exit(f"The window needs system libraries that are not installed. {system_libraries.cure(missing)}")
