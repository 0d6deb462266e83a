"""The window's content while no project is open."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidgetItem, QWidget

from tleap_gui import theme
from tleap_gui.preferences import recent_projects
from tleap_gui.views.common.two_lines import DETAIL, TwoLineList
from tleap_gui.widgets import STRETCH, button, column, label, row


class WelcomePage(QWidget):
    def __init__(self, actions: Mapping[str, QAction], open_project: Callable[[Path], object]) -> None:
        super().__init__()
        logo = label(centred=True)
        logo.setPixmap(theme.icon("app").pixmap(80, 80))
        buttons = row(
            STRETCH,
            button("New project…", actions["new"].trigger, "primary"),
            button("Open project…", actions["open"].trigger),
            button("Try the demo", actions["demo"].trigger),
            button("Read the manual", actions["manual"].trigger),
            STRETCH,
        )
        folders, self.recent = recent_projects(), TwoLineList()
        for folder in folders:
            QListWidgetItem(folder.name, self.recent).setData(DETAIL, str(folder.parent))
        self.recent.itemClicked.connect(lambda item: open_project(folders[self.recent.row(item)]))
        self.recent.setEnabled(bool(folders))
        self.recent.setFixedSize(460, min(len(folders), 6) * self.recent.sizeHintForRow(0) + 6 if folders else 0)
        layout = column(
            STRETCH,
            logo,
            label("T-LEAP Studio", "title", centred=True),
            label(
                "Drop in a video or your labels, correct a few poses, and train a model of your own.",
                "muted",
                centred=True,
            ),
            buttons,
            row(STRETCH, column(label("Recent projects" if folders else "", "heading"), self.recent), STRETCH),
            STRETCH,
        )
        layout.setSpacing(16)
        self.setLayout(layout)
