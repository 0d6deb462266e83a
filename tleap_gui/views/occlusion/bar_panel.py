"""Beside the picture in bar mode: the kind of bar, where it holds, and what it did to the prediction."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QRadioButton, QSpinBox, QTreeWidgetItem, QWidget

from core.errors import counted, listing
from core.evaluation.bar_sets import PAPER_SETS
from core.pose.bars import BarKind, DrawnBar, covered
from core.pose.geometry import pair_poses
from core.pose.identity import same_animal
from tleap_gui.state.studio import Studio
from tleap_gui.views.dialogs.camera import CameraDialog
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, button, column, label, panel, row, table

_KINDS = {
    BarKind.TEST: (
        "Test bar",
        "Hides part of the picture from the model, here and in the Occlusion tab. It does not affect training.",
    ),
    BarKind.SCENE: (
        "Scene bar",
        "Marks a real post or rail. Labels behind it count as occluded, and are scored apart.",
    ),
}
_VIDEO, _FRAMES, _CAMERA = range(3)


class BarPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._bars = studio, studio.bars
        self._listed: list[DrawnBar] = []
        self.kinds = {kind: QRadioButton(title) for kind, (title, _) in _KINDS.items()}
        self.table = table(["Bar", "Applies to"])
        self.scope, self.preset = QComboBox(), QComboBox()
        self.scope.addItems(["This video", "A range of frames", "Every video of this camera…"])
        self.preset.addItems(["None", *(bar_set.title for bar_set in PAPER_SETS)])
        self.first, self.last = QSpinBox(), QSpinBox()
        self.delete_button = button("Delete", self._bars.delete, "small")
        self._range = panel(row((self.first, 1), label("to"), (self.last, 1)))
        self._details = panel(column(row((self.scope, 1), self.delete_button), self._range))
        self.effect = label(wrap=True)
        self.effect.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 4)
        self.effect.setAlignment(Qt.AlignmentFlag.AlignTop)
        kinds = (part for kind, (_, text) in _KINDS.items() for part in (self.kinds[kind], label(text, "muted", True)))
        heading = row(
            label("Occlusion bars", "heading"),
            help_button(self),
            STRETCH,
            button("Done", lambda: self._bars.set_active(False), "small"),
        )
        presets = row(label("The paper's bars"), (self.preset, 1))
        self.setLayout(column(heading, *kinds, (self.table, 1), self._details, presets, self.effect))

        for widget in (*self.kinds.values(), self.table, self.scope, self.preset):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for kind, radio in self.kinds.items():
            radio.clicked.connect(lambda _, kind=kind: self._bars.set_kind(kind))
        for box in (self.first, self.last):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._range_changed)
        self.scope.activated.connect(self._scope_chosen)
        self.preset.activated.connect(lambda index: self._bars.set_preset([None, *PAPER_SETS][index]))
        self.table.itemClicked.connect(self._row_clicked)
        self._bars.changed.connect(self._update)

    def _row_clicked(self, item: QTreeWidgetItem) -> None:
        bar = self._listed[self.table.indexOfTopLevelItem(item)]
        if bar.frames and bar not in self._bars.here:
            self._studio.player.seek(bar.frames[0])
        self._bars.select(bar)

    def _scope_chosen(self, scope: int) -> None:
        player = self._studio.player
        if scope == _CAMERA:
            CameraDialog(self, self._studio.session, self._bars.share_with_camera).open()
            self._update()
        else:
            self._bars.set_scope((player.frame, player.frames - 1) if scope == _FRAMES else None)

    def _range_changed(self) -> None:
        first, last = sorted((self.first.value(), self.last.value()))
        self._bars.set_scope((first, last))

    def _update(self) -> None:
        bars, selected = self._bars, self._bars.selected
        if not bars.active:
            return
        if self._listed != self._studio.session.bars:
            self._listed = self._studio.session.bars
            self.table.clear()
            for number, bar in enumerate(self._listed, 1):
                QTreeWidgetItem(self.table, [f"{number}  {_KINDS[bar.kind][0]}", _scope_text(bar)])
        for number, bar in enumerate(self._listed):
            if item := self.table.topLevelItem(number):
                item.setSelected(bar == selected)
        self.kinds[selected.kind if selected else bars.kind].setChecked(True)
        self.preset.setCurrentIndex([None, *PAPER_SETS].index(bars.preset))
        self._details.setVisible(selected is not None)
        self._range.setVisible(bool(selected and selected.frames))
        if selected:
            self.scope.setCurrentIndex(_CAMERA if selected.camera else _FRAMES if selected.frames else _VIDEO)
            for box, value in zip((self.first, self.last), selected.frames or (), strict=False):
                if box.value() != value or not box.hasFocus():
                    box.blockSignals(True)
                    box.setMaximum(self._studio.player.frames - 1)
                    box.setValue(value)
                    box.blockSignals(False)
        self.effect.setText(self._effect())

    def _effect(self) -> str:
        studio, barred = self._studio, self._bars.prediction
        clean, skeleton = studio.predicted.at(studio.player.frame), studio.session.skeleton
        if not self._bars.painted:
            return "Drag on the picture to draw a bar; sideways for one of full height. The video is never changed."
        if studio.session.model is None:
            return "Train a model to see what it makes of the hidden points."
        if not (barred and clean and skeleton):
            return "Pause to predict behind the bars." if studio.player.playing else "Predicting behind the bars…"
        if not (barred.found.any() and len(clean.table)):
            return f"{'Without' if barred.found.any() else 'Behind'} the bars, the model finds no animal."
        before, after = clean.table.xy, np.array(barred.poses(0))
        pairs = np.array(pair_poses(list(before), list(after)))
        # Among several animals, one that is lost must not be compared with a neighbour.
        pairs = pairs if len(before) == 1 else pairs[same_animal(before[pairs[:, 0]], after[pairs[:, 1]])]
        text = f"The bars hide {counted(int(covered(before, self._bars.painted).sum()), 'point')}."
        if lost := len(before) - len(pairs):
            text += f" The model loses {counted(lost, 'animal')}."
        if not len(pairs):
            return text
        moved = np.nan_to_num(np.linalg.norm(after[pairs[:, 1]] - before[pairs[:, 0]], axis=2))
        worst = moved.max(axis=0)
        most = [f"{skeleton.titles[point]} {worst[point]:.0f} px" for point in np.argsort(-worst)[:2]]
        return f"{text} The points moved by {moved.mean():.1f} px on average; most: {listing(most)}."


def _scope_text(bar: DrawnBar) -> str:
    return f"Camera {bar.camera}" if bar.camera else "Frames {}–{}".format(*bar.frames) if bar.frames else "This video"
