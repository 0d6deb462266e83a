"""Setting a skeleton's left/right pairs and reference length."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QGridLayout, QScrollArea, QWidget

from core.errors import TleapError
from core.pose.skeleton import Link, Skeleton
from tleap_gui.widgets import STRETCH, button, column, label, panel, row


class SkeletonDialog(QDialog):
    def __init__(self, parent: QWidget, skeleton: Skeleton, save: Callable[[Skeleton], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pairs and reference length")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._skeleton = skeleton
        self._save = save
        self.reference = self._choosers(skeleton.reference)
        self.threshold = QDoubleSpinBox(minimum=0.01, maximum=5, singleStep=0.05, value=skeleton.threshold)
        for chooser in self.reference:
            chooser.currentIndexChanged.connect(self._reference_changed)
        self.pairs: list[tuple[QComboBox, QComboBox]] = []
        self._grid = QGridLayout()
        for position, side in enumerate(("Left", "Right")):
            self._grid.addWidget(label(side, "muted"), 0, position)
        for pair in skeleton.pairs or [None]:
            self._add_pair(pair)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(panel(column(self._grid, STRETCH, margin=6)))
        self.problem = label(role="warning", wrap=True)
        self.save_button = button("Save", self._finish, "primary")
        self.setLayout(
            column(
                label("Reference length", "heading"),
                label(
                    "A point is correct within the threshold times this distance; if empty, the pose's diagonal.",
                    "muted",
                    wrap=True,
                ),
                row((self.reference[0], 1), label("to"), (self.reference[1], 1), label("Threshold"), self.threshold),
                row(label("Left/right pairs", "heading"), STRETCH, button("Add a pair", self._add_pair, "small")),
                label("With every pair listed, training also learns from mirrored frames.", "muted", wrap=True),
                (scroll, 1),
                self.problem,
                row(STRETCH, button("Cancel", self.reject), self.save_button),
                margin=14,
            )
        )
        self.resize(560, 500)

    def _choosers(self, link: Link | None) -> tuple[QComboBox, QComboBox]:
        choosers = QComboBox(), QComboBox()
        for chooser, id_ in zip(choosers, link or (None, None), strict=True):
            chooser.addItem("–", None)
            for keypoint in self._skeleton.keypoints:
                chooser.addItem(keypoint.name, keypoint.id)
            chooser.setCurrentIndex(max(chooser.findData(id_), 0))
        return choosers

    def _add_pair(self, pair: Link | None = None) -> None:
        self.pairs.append(self._choosers(pair))
        for position, chooser in enumerate(self.pairs[-1]):
            self._grid.addWidget(chooser, len(self.pairs), position)

    def _reference_changed(self) -> None:
        first, second = (chooser.currentData() for chooser in self.reference)
        link = None if None in (first, second) or first == second else (first, second)
        self.threshold.setValue(self._skeleton.with_reference(link).threshold)

    def _finish(self) -> None:
        try:
            pairs = tuple(link for choosers in self.pairs if (link := _link(choosers)))
            changed = replace(
                self._skeleton, pairs=pairs, reference=_link(self.reference), threshold=self.threshold.value()
            )
            self._save(changed)
        except TleapError as error:
            self.problem.setText(str(error))
        else:
            self.accept()


def _link(choosers: tuple[QComboBox, QComboBox]) -> Link | None:
    first, second = (chooser.currentData() for chooser in choosers)
    if (first is None) != (second is None):
        raise TleapError("Choose both keypoints of a row, or neither.")
    return None if first is None else (first, second)
