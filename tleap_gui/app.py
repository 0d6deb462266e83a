"""The `tleap-gui` command."""

import argparse
import logging
import signal
import sys
from pathlib import Path
from types import TracebackType


def main() -> None:
    parser = argparse.ArgumentParser(prog="tleap-gui", description="Open the T-LEAP Studio window.")
    parser.add_argument("project", nargs="?", type=Path, metavar="PROJECT", help="a project's folder")
    parser.add_argument("--demo", action="store_true", help="open the demo; with PROJECT, make it there")
    arguments = parser.parse_args()

    # Workers import this module when they start, and must not load Qt.
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from core.errors import TleapError, describe
    from tleap_gui.preferences import load_preferences
    from tleap_gui.theme import apply_theme
    from tleap_gui.window import TITLE, MainWindow

    app = QApplication(sys.argv[:1])
    app.setApplicationName(TITLE)
    apply_theme(app, load_preferences().theme)
    window = MainWindow()

    def show_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if not isinstance(error, TleapError | OSError):
            logging.getLogger(__name__).error("Unexpected error", exc_info=(kind, error, trace))
        window.complain(describe(error))

    sys.excepthook = show_error
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every edit is on disk, so Ctrl+C may end it at once
    window.show()
    if arguments.demo:
        QTimer.singleShot(0, lambda: window.open_demo(arguments.project))
    elif arguments.project:
        QTimer.singleShot(0, lambda: window.open_project(arguments.project))
    sys.exit(app.exec())
