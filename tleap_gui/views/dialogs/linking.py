"""Linking the open video's predictions into tracks, with the number of animals if the user knows it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QSpinBox, QWidget

from core.pose.table import MAX_ANIMALS
from tleap_gui.state.studio import Studio
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, row

_ABOUT_LINKING = (
    "Linking works out which pose belongs to which animal throughout the video, and finds the crossings that are "
    "in doubt. Your swaps, names and labels are kept.\n\nIf you know how many animals there are, say so: "
    "there will then be no more tracks than that."
)


class LinkDialog(QDialog):
    def __init__(self, parent: QWidget, studio: Studio) -> None:
        super().__init__(parent)
        self.setWindowTitle("Link the poses into tracks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.animals = QSpinBox(minimum=0, maximum=MAX_ANIMALS)
        self.animals.setSpecialValueText("Not known")
        self.animals.setValue(studio.predicted.animals or 0)
        self.animals.selectAll()
        self.link_button = button("Link", self.accept, "primary")
        self.link_button.setDefault(True)
        self.accepted.connect(lambda: studio.linking.start(self.animals.value()))
        self.setLayout(
            column(
                label(_ABOUT_LINKING, "muted", wrap=True),
                row(label("Animals in this video"), (self.animals, 1)),
                row(help_button(self), STRETCH, button("Cancel", self.reject), self.link_button),
                margin=14,
            )
        )
        self.setMinimumWidth(420)
