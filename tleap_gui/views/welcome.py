"""The window's content while no project is open."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from tleap_gui import theme
from tleap_gui.widgets import STRETCH, button, column, label, panel, row


def welcome_page(actions: Mapping[str, QAction]) -> QWidget:
    logo = label(centred=True)
    logo.setPixmap(theme.icon("app").pixmap(80, 80))
    buttons = row(
        STRETCH,
        button("New project…", actions["new"].trigger, "primary"),
        button("Open project…", actions["open"].trigger),
        button("Try the demo", actions["demo"].trigger),
        STRETCH,
    )
    layout = column(
        STRETCH,
        logo,
        label("T-LEAP Studio", "title", centred=True),
        label("Import your CVAT labels, train a model, and correct what it gets wrong.", "muted", centred=True),
        buttons,
        STRETCH,
    )
    layout.setSpacing(16)
    return panel(layout)
