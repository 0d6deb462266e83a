"""Choosing a network and its settings for a new model."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QWidget

from core.pose.models import ASPP_RATES, QUICK_MINUTES, TrainSettings
from core.pose.networks import NETWORKS
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, row

TIME_LIMITS: dict[str, float | None] = {
    "Until good": None,
    "15 s": QUICK_MINUTES,
    "30 s": 0.5,
    "1 min": 1.0,
    "2 min": 2.0,
    "5 min": 5.0,
    "10 min": 10.0,
    "30 min": 30.0,
    "1 hour": 60.0,
}
_WIDTHS = {"To suit the recipe": None, "Full (needs a GPU)": 1.0, "Half": 0.5, "A quarter": 0.25, "An eighth": 0.125}
_YES_NO = {"Yes": True, "No": False}
_OPTIONS: dict[str, tuple[str, dict[str, object]]] = {
    "context": ("Use neighbouring frames", dict(_YES_NO)),
    "occluders": ("Learn to see past posts", dict(_YES_NO)),
    "starter": ("With few labels", {"Begin by adapting the starter": True, "Learn from the labels alone": False}),
    "backbone": ("Backbone", {"To suit the device and time": "auto", "ResNet-18": "resnet18", "ResNet-50": "resnet50"}),
    "depth": ("Depth", {"4 (the paper's)": 4, "3 (the original LEAP's)": 3}),
    "frames": ("Frames", {"1": 1, "2": 2, "4": 4}),
    "aspp_block": ("ASPP in", {"Block 2": 2, "Block 3": 3, "No block": 0}),
    "aspp_rates": ("ASPP rates", {", ".join(map(str, rates)): rates for rates in ASPP_RATES}),
    "skips": ("Skip fusion", dict(_YES_NO)),
    "width": ("Width", dict(_WIDTHS)),
    "as_published": ("Recipe", {"Ours, which suits a CPU": False, "The paper's, which needs a GPU": True}),
}


class TrainDialog(QDialog):
    def __init__(self, parent: QWidget, train: Callable[[TrainSettings], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train a new model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._train, usual = train, TrainSettings()
        self.model, self.budget = Chooser({name: name for name in NETWORKS}), Chooser(TIME_LIMITS)
        self.options = {name: Chooser(choices, getattr(usual, name)) for name, (_, choices) in _OPTIONS.items()}
        self._about = label(role="muted", wrap=True)
        self._about.setFixedSize(440, 2 * self.fontMetrics().lineSpacing() + 6)
        self._form = QFormLayout()
        self._form.addRow("Network", self.model)
        self._form.addRow(self._about)
        for name, (title, _) in _OPTIONS.items():
            self._form.addRow(title, self.options[name])
        self._form.addRow("Time limit", self.budget)
        self.train_button = button("Train", self._finish, "primary")
        self.train_button.setDefault(True)
        note = label("It starts afresh. Your other models stay.", "muted")
        layout = column(
            self._form,
            note,
            row(help_button(self), STRETCH, button("Cancel", self.reject), self.train_button),
            margin=14,
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        for box in (self.model, self.options["as_published"]):
            box.currentIndexChanged.connect(self._update)
        self._update()

    def _network(self) -> TrainSettings:
        heeded = self.options.keys() & NETWORKS[self.model.value].options
        return TrainSettings(self.model.value, **{name: self.options[name].value for name in heeded})

    def _settings(self) -> TrainSettings:
        network, minutes = self._network(), self.budget.value
        return replace(network, minutes=minutes, schedule=1.0 if network.as_published and not minutes else None)

    def _update(self) -> None:
        spec = self._network().spec
        self._about.setText(spec.about)
        for name, box in self.options.items():
            self._form.setRowVisible(box, name in spec.options)
        self.budget.setItemText(0, "As published, however long" if spec.default_minutes else "Until good")
        self.budget.choose(spec.default_minutes)

    def _finish(self) -> None:
        self._train(self._settings())
        self.accept()
