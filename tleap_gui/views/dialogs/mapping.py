"""Saying which of the project's keypoints a file's names stand for."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QScrollArea, QWidget

from core.pose.skeleton import Skeleton
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, panel, row

_HINT = "Choose the project's keypoint for each name in the files. The project remembers this for later imports."


class MappingDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        guesses: Mapping[str, str | None],
        skeleton: Skeleton,
        use: Callable[[dict[str, str]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Match keypoints")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._use, form = use, QFormLayout()
        targets = {"(leave it out)": ""} | dict(zip(skeleton.titles, skeleton.names, strict=True))
        self.choosers = {name: Chooser(targets, guess) for name, guess in guesses.items()}
        for name, chooser in self.choosers.items():
            form.addRow(label(name), chooser)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(panel(form))
        self.use_button = button("Use these", self._finish, "primary")
        buttons = row(help_button(self), STRETCH, button("Cancel", self.reject), self.use_button)
        self.setLayout(column(label(_HINT, "muted", wrap=True), (scroll, 1), buttons, margin=14))
        self.resize(440, min(170 + 36 * len(guesses), 640))

    def _finish(self) -> None:
        self._use({name: chooser.value for name, chooser in self.choosers.items()})
        self.accept()
