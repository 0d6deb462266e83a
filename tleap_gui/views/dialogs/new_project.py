"""Naming a new project and choosing its keypoints."""

import re
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from core.errors import TleapError, describe
from core.exchange.model_file import new_project_from
from core.pose.naming import guess_skeleton
from core.pose.presets import PRESETS, QUADRUPED, load_skeleton
from core.pose.skeleton import Skeleton, name_key
from core.project.project import Project
from core.project.starter import known_keypoints
from tleap_gui.views.dialogs.model_files import ask_for_model
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, panel, row

_OWN, _MODEL = "own", "model"
_ABOUT = {QUADRUPED: "Any four-legged animal"}


class NewProjectDialog(QDialog):
    def __init__(self, parent: QWidget, created: Callable[[Path], object], model: Path | None = None) -> None:
        """`model` is an exported model to start from."""
        super().__init__(parent)
        self.setWindowTitle("New project")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._created = created
        self.name, self.place = QLineEdit("My project"), QLineEdit(str(user_documents_path()))
        self.name.selectAll()
        self.skeleton = QComboBox()
        self.skeleton.addItem("Take them from the labels that I import", None)
        for preset in PRESETS:
            title = _ABOUT.get(preset, preset.capitalize())
            self.skeleton.addItem(f"{title} ({len(load_skeleton(preset))} keypoints)", preset)
        self.skeleton.addItem("Type my own", _OWN)
        self.skeleton.addItem("Start from an exported model", _MODEL)
        self.model = QLineEdit(str(model or ""))
        self._model_row = panel(row((self.model, 1), button("Choose…", self._choose_model, "small")))
        self._about = label(role="muted", wrap=True)
        self.names = QLineEdit(placeholderText="nose, left ear, right ear, tail base")
        self._problem = label(role="warning", wrap=True)
        self.create_button = button("Create", self._create, "primary")
        self.create_button.setDefault(True)
        self._form = form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Save in", row((self.place, 1), button("Choose…", self._choose, "small")))
        form.addRow("Keypoints", self.skeleton)
        form.addRow("Names", self.names)
        form.addRow("Model", self._model_row)
        form.addRow("", self._about)
        self.skeleton.setCurrentIndex(self.skeleton.findData(_MODEL) if model else 0)
        self.skeleton.currentIndexChanged.connect(self._update)
        self._update()
        note = label("The project holds labels and models. Your videos stay where they are.", "muted")
        self.setLayout(
            column(
                form,
                note,
                self._problem,
                row(help_button(self), STRETCH, button("Cancel", self.reject), self.create_button),
                margin=14,
            )
        )
        self.setMinimumWidth(520)

    def _update(self) -> None:
        choice = self.skeleton.currentData()
        skeleton = load_skeleton(choice) if choice in PRESETS else None
        known = sum(output is not None for output in known_keypoints(skeleton)) if skeleton else 0
        share = "all" if known == len(skeleton or ()) else known
        self._about.setText(f"On video from the side, a built-in model proposes {share} of them at once.")
        for widget, wanted in ((self.names, choice == _OWN), (self._model_row, choice == _MODEL), (self._about, known)):
            self._form.setRowVisible(widget, bool(wanted))

    def _choose_model(self) -> None:
        if path := ask_for_model(self):
            self.model.setText(str(path))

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
            if preset != _MODEL:
                Project.create(folder, self._own() if preset == _OWN else preset and load_skeleton(preset)).close()
            elif model := self.model.text().strip():
                new_project_from(folder, Path(model).expanduser())
            else:
                raise TleapError("Choose the model's file.")
        except (TleapError, OSError) as error:
            self._problem.setText(describe(error))
        else:
            self.accept()
            self._created(folder)
