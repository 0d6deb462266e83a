"""Naming a new project and choosing its keypoints."""

import re
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from core.errors import TleapError, describe
from core.pose.naming import guess_skeleton
from core.pose.presets import PRESETS, load_skeleton
from core.pose.skeleton import Skeleton, name_key
from core.project.project import Project
from tleap_gui.widgets import STRETCH, button, column, label, row

_OWN = "own"


class NewProjectDialog(QDialog):
    def __init__(self, parent: QWidget, created: Callable[[Path], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("New project")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._created = created
        self.name, self.place = QLineEdit("My project"), QLineEdit(str(user_documents_path()))
        self.name.selectAll()
        self.skeleton = QComboBox()
        self.skeleton.addItem("Take them from my CVAT export", None)
        for preset in PRESETS:
            self.skeleton.addItem(f"{preset.capitalize()} ({len(load_skeleton(preset))} keypoints)", preset)
        self.skeleton.addItem("I will name them", _OWN)
        self.names = QLineEdit(placeholderText="nose, left ear, right ear, tail base")
        self._problem = label(role="warning", wrap=True)
        self.create_button = button("Create", self._create, "primary")
        self.create_button.setDefault(True)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Keep it in", row((self.place, 1), button("Choose…", self._choose, "small")))
        form.addRow("Keypoints", self.skeleton)
        form.addRow("Names", self.names)
        form.setRowVisible(self.names, False)
        self.skeleton.currentIndexChanged.connect(
            lambda: form.setRowVisible(self.names, self.skeleton.currentData() == _OWN)
        )
        note = label("The project holds labels and models. Your videos stay where they are.", "muted")
        self.setLayout(
            column(
                form, note, self._problem, row(STRETCH, button("Cancel", self.reject), self.create_button), margin=14
            )
        )
        self.setMinimumWidth(520)

    def _choose(self) -> None:
        if place := QFileDialog.getExistingDirectory(self, "Where to keep the project", self.place.text()):
            self.place.setText(place)

    def _own(self) -> Skeleton:
        names = [name.strip() for name in re.split("[,;]", self.names.text()) if name.strip()]
        if len(set(map(name_key, names))) < max(len(names), 1):
            raise TleapError("Type each keypoint's name once, with commas between them.")
        return guess_skeleton("animal", names)

    def _create(self) -> None:
        folder, preset = Path(self.place.text()).expanduser() / self.name.text().strip(), self.skeleton.currentData()
        try:
            if not self.name.text().strip():
                raise TleapError("Give the project a name.")
            Project.create(folder, self._own() if preset == _OWN else load_skeleton(preset) if preset else None).close()
        except (TleapError, OSError) as error:
            self._problem.setText(describe(error))
        else:
            self.accept()
            self._created(folder)
