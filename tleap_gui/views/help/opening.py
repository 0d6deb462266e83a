"""Opening the manual at the section that explains a part of the window."""

from collections.abc import Callable
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QDialog, QToolButton, QWidget

from tleap_gui.views.help.manual_window import ManualWindow
from tleap_gui.views.help.topics import FIRST_PAGE, TOPICS
from tleap_gui.widgets import icon_button


@cache
def manual() -> ManualWindow:
    return ManualWindow()


def close_manual() -> None:
    if manual.cache_info().currsize:
        manual().close()


def topic_of(widget: QWidget | None) -> str:
    while widget and type(widget).__name__ not in TOPICS:
        widget = widget.parentWidget()
    return TOPICS[type(widget).__name__] if widget else FIRST_PAGE


def open_help(widget: QWidget | None = None) -> None:
    manual().open(topic_of(widget))


def help_button(about: QWidget | Callable[[], QWidget | None]) -> QToolButton:
    """In a dialog F1 presses it, since the main window's keys do not reach there."""
    widget = icon_button(
        "help", "Explain this in the manual (F1)", lambda: open_help(about if isinstance(about, QWidget) else about())
    )
    widget.setProperty("role", "help")
    if isinstance(about, QDialog):
        QShortcut(Qt.Key.Key_F1, about).activated.connect(widget.click)
    return widget
