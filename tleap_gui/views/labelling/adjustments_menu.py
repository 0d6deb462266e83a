"""Sliders for brightness, contrast and gamma, under a button."""

from dataclasses import asdict

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QMenu, QSlider, QWidget, QWidgetAction

from tleap_gui.state.display import DisplayOptions, ImageAdjustments
from tleap_gui.widgets import button, column, label, panel

_STEPS = 100


class AdjustmentsMenu(QMenu):
    def __init__(self, parent: QWidget, display: DisplayOptions) -> None:
        super().__init__(parent)
        self._display, form = display, QFormLayout()
        self.sliders = {name: QSlider(Qt.Orientation.Horizontal) for name in asdict(ImageAdjustments())}
        for name, slider in self.sliders.items():
            slider.setRange(-_STEPS, _STEPS)
            slider.setMinimumWidth(180)
            slider.valueChanged.connect(self._moved)
            form.addRow(name.capitalize(), slider)
        note, reset = (
            label("Only for your eyes: the model sees the original.", "muted"),
            lambda: display.set_adjustments(ImageAdjustments()),
        )
        action = QWidgetAction(self)
        action.setDefaultWidget(panel(column(form, note, button("Reset", reset, "small"), margin=10)))
        self.addAction(action)
        display.changed.connect(self._update)

    def _moved(self) -> None:
        self._display.set_adjustments(
            ImageAdjustments(**{name: slider.value() / _STEPS for name, slider in self.sliders.items()})
        )

    def _update(self) -> None:
        for name, value in asdict(self._display.adjustments).items():
            self.sliders[name].blockSignals(True)
            self.sliders[name].setValue(round(value * _STEPS))
            self.sliders[name].blockSignals(False)
