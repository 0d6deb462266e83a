"""The skeleton editor: keypoints and their groups, edges, left/right pairs, and the reference length."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QGridLayout, QLineEdit, QScrollArea, QTabWidget, QWidget

from core.errors import TleapError
from core.pose.anatomy import keypoint_groups
from core.pose.arrays import Floats
from core.pose.skeleton import Link, Skeleton
from core.pose.skeleton_edits import add_keypoint, rename_keypoint
from tleap_gui.views.common.skeleton_picture import SkeletonPicture
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, panel, row

_HINTS = {
    "Keypoints": "Labels and models are kept. A new keypoint is predicted once you have labelled it and retrained.",
    "Edges": "Lines on the picture, which also say what makes a limb. To remove one, choose – at both ends.",
    "Left and right": "With every pair listed, training also learns from mirrored frames.",
    "Reference length": "A point is correct within the threshold times this distance; if empty, the pose's diagonal.",
}


class _Rows(QScrollArea):
    """Two columns of widgets under two headings."""

    def __init__(self, *headings: str) -> None:
        super().__init__(widgetResizable=True)
        self._grid = QGridLayout()
        self._added = False
        self.add(*(label(heading, "muted") for heading in headings))
        self.setWidget(panel(column(self._grid, STRETCH, margin=6)))
        self.verticalScrollBar().rangeChanged.connect(self._grown)

    def _grown(self, _: int, end: int) -> None:
        if self._added:
            self.verticalScrollBar().setValue(end)

    def add(self, *widgets: QWidget) -> None:
        number, self._added = self._grid.rowCount(), self.isVisible()
        for position, widget in enumerate(widgets):
            self._grid.addWidget(widget, number, position)


class _Links(_Rows):
    changed = Signal()

    def __init__(self, skeleton: Skeleton, links: Sequence[Link | None], *headings: str) -> None:
        super().__init__(*headings)
        self._choices: dict[str, int | None] = {}
        self.choosers: list[tuple[Chooser, Chooser]] = []
        self.rename(skeleton)
        for link in links:
            self.add_link(link)

    def add_link(self, link: Link | None = None) -> None:
        first, second = (Chooser(self._choices, id_) for id_ in link or (None, None))
        self.choosers.append((first, second))
        self.add(first, second)
        for chooser in (first, second):
            chooser.activated.connect(self.changed)

    def rename(self, skeleton: Skeleton) -> None:
        self._choices = {"–": None} | dict(zip(skeleton.names, skeleton.ids, strict=True))
        for chooser in (chooser for both in self.choosers for chooser in both):
            chooser.fill(self._choices, chooser.value)

    def links(self, strict: bool = True) -> tuple[Link, ...]:
        chosen = [(first.value, second.value) for first, second in self.choosers]
        if strict and any((first is None) != (second is None) for first, second in chosen):
            raise TleapError("Choose both keypoints of a row, or neither.")
        return tuple(dict.fromkeys(link for link in chosen if None not in link))


class SkeletonDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        skeleton: Skeleton,
        save: Callable[[Skeleton], object],
        example: Floats | None,
        can_add: bool = True,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Skeleton")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._original = self._skeleton = skeleton
        self._save, self._example = save, example
        self.names: list[QLineEdit] = []
        self.groups: list[QLineEdit] = []
        self._keypoints, groups = _Rows("Name", "Groups, for the charts"), keypoint_groups(skeleton)
        for point in range(len(skeleton)):
            self._add_row(point, ", ".join(name for name, points in groups.items() if point in points))
        self.edges = _Links(skeleton, skeleton.edges or [None], "From", "To")
        self.pairs = _Links(skeleton, skeleton.pairs or [None], "Left", "Right")
        self.reference = _Links(skeleton, [skeleton.reference], "From", "To")
        self.threshold = QDoubleSpinBox(minimum=0.01, maximum=5, singleStep=0.05, value=skeleton.threshold)
        self.new_name = QLineEdit(placeholderText="A new keypoint's name")
        self.add_button = button("Add", self._add_keypoint, "small")
        adding = panel(row((self.new_name, 1), self.add_button))
        adding.setEnabled(can_add)
        self.tabs = QTabWidget()
        threshold = panel(row(label("Threshold"), self.threshold, STRETCH))
        more_edges, more_pairs = button("Add an edge", self.edges.add_link), button("Add a pair", self.pairs.add_link)
        pages = (
            (self._keypoints, adding),
            (self.edges, more_edges),
            (self.pairs, more_pairs),
            (self.reference, threshold),
        )
        for (title, hint), (rows, control) in zip(_HINTS.items(), pages, strict=True):
            self.tabs.addTab(panel(column(label(hint, "muted", wrap=True), (rows, 1), control, margin=4)), title)
        self.picture = SkeletonPicture()
        self.picture.setFixedWidth(300)
        self.problem = label(role="warning", wrap=True)
        self.save_button = button("Save", self._finish, "primary")
        buttons = row((self.problem, 1), button("Cancel", self.reject), self.save_button)
        self.setLayout(column((row((self.tabs, 1), self.picture), 1), buttons, margin=14))
        self.resize(900, 560)
        self.new_name.returnPressed.connect(self._add_keypoint)
        self.reference.changed.connect(self._reference_changed)
        self.edges.changed.connect(self._draw)
        self.pairs.changed.connect(self._draw)
        self._draw()

    def _add_row(self, point: int, groups: str) -> None:
        self.names.append(QLineEdit(self._skeleton.names[point]))
        self.groups.append(QLineEdit(groups))
        self._keypoints.add(self.names[-1], self.groups[-1])
        self.names[-1].editingFinished.connect(lambda: self._try(self._renamed))
        self.names[-1].cursorPositionChanged.connect(lambda: self.picture.show_state(None, point))

    def _add_keypoint(self) -> None:
        if self._try(lambda: add_keypoint(self._renamed(), self.new_name.text())):
            self._add_row(len(self._skeleton) - 1, "")
            self.new_name.clear()

    def _renamed(self) -> Skeleton:
        """Rename from the stored names, so that a half-typed name never becomes an alias."""
        added = self._skeleton.keypoints[len(self._original) :]
        skeleton = replace(self._original, keypoints=(*self._original.keypoints, *added))
        for id_, field in zip(skeleton.ids, self.names, strict=True):
            skeleton = rename_keypoint(skeleton, id_, field.text())
        return skeleton

    def _try(self, change: Callable[[], Skeleton]) -> bool:
        try:
            self._skeleton = change()
        except TleapError as error:
            self.problem.setText(str(error))
            return False
        self.problem.clear()
        for links in (self.edges, self.pairs, self.reference):
            links.rename(self._skeleton)
        self._draw()
        return True

    def _draw(self) -> None:
        try:
            shown = replace(self._skeleton, edges=self.edges.links(False), pairs=self.pairs.links(False))
        except TleapError as error:
            self.problem.setText(str(error))
        else:
            self.picture.show_skeleton(shown, self._example)

    def _reference_changed(self) -> None:
        link = next((link for link in self.reference.links(False) if link[0] != link[1]), None)
        self.threshold.setValue(self._skeleton.with_reference(link).threshold)

    def _edited(self) -> Skeleton:
        skeleton = self._renamed()
        groups: dict[str, tuple[int, ...]] = dict.fromkeys(keypoint_groups(self._original), ())
        for id_, field in zip(skeleton.ids, self.groups, strict=True):
            for name in filter(None, map(str.strip, field.text().split(","))):
                groups[name] = (*groups.get(name, ()), id_)
        return replace(
            skeleton,
            edges=self.edges.links(),
            pairs=self.pairs.links(),
            groups={name: ids for name, ids in groups.items() if ids},
            reference=next(iter(self.reference.links()), None),
            threshold=self.threshold.value(),
        )

    def _finish(self) -> None:
        if self._try(self._edited):
            self._save(self._skeleton)
            self.accept()
