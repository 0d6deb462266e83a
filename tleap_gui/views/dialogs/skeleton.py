"""The skeleton editor: keypoints and their groups, edges, left/right pairs, and the reference length."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import nan

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import (
    QDialog,
    QDoubleSpinBox,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from core.errors import TleapError, listing
from core.pose.anatomy import keypoint_groups
from core.pose.arrays import Floats, rearranged
from core.pose.skeleton import Link, Skeleton
from core.pose.skeleton_edits import add_keypoint, remove_keypoint, rename_keypoint, reorder_keypoints, side_effects
from tleap_gui import theme
from tleap_gui.views.common.skeleton_picture import SkeletonPicture
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, panel, row, tip

_HINTS = {
    "Keypoints": "You place them in this order. A new one is predicted once you have labelled it and retrained.",
    "Lines": "The lines between keypoints, which also say what makes a limb. To remove one, choose – at both ends.",
    "Left and right": "With every pair listed, training also learns from mirrored frames.",
    "Reference length": "A point is correct within the threshold times this distance; if empty, the pose's diagonal.",
}
_REMOVING = "Saving removes {} from every frame. Undo brings the labels back. Your models go on working."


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

    def __init__(self, *headings: str) -> None:
        super().__init__(*headings)
        self._choices: dict[str, int | None] = {}
        self.choosers: list[tuple[Chooser, Chooser]] = []

    def show_links(self, skeleton: Skeleton, links: Sequence[Link | None]) -> None:
        while self.choosers:
            _discard(*self.choosers.pop())
        self.rename(skeleton)
        for link in links or [None]:
            self.add_link(link)

    def add_link(self, link: Link | None = None) -> None:
        first, second = (Chooser(self._choices, id_) for id_ in link or (None, None))
        self.choosers.append((first, second))
        self.add(first, second)
        for chooser in (first, second):
            chooser.activated.connect(self.changed)

    def rename(self, skeleton: Skeleton) -> None:
        self._choices = {"–": None} | dict(zip(skeleton.titles, skeleton.ids, strict=True))
        for chooser in (chooser for both in self.choosers for chooser in both):
            chooser.fill(self._choices, chooser.value)

    def links(self, strict: bool = True) -> tuple[Link, ...]:
        chosen = [(first.value, second.value) for first, second in self.choosers]
        if strict and any((first is None) != (second is None) for first, second in chosen):
            raise TleapError("Choose both keypoints of a row, or neither.")
        return tuple(dict.fromkeys(link for link in chosen if None not in link))


class _KeypointRows(_Rows):
    """A keypoint's name and groups in each row, with buttons that move and remove it."""

    moved = Signal(int, int)
    """Its position, and the step."""
    removed = Signal(int)
    entered = Signal(int)
    edited = Signal()

    def __init__(self, can_rearrange: bool) -> None:
        super().__init__("Name", "Groups, for the charts")
        self._can_rearrange = can_rearrange
        self.names: list[QLineEdit] = []
        self.groups: list[QLineEdit] = []
        self.buttons: list[dict[str, QPushButton]] = []

    def show_skeleton(self, skeleton: Skeleton) -> None:
        while len(self.names) < len(skeleton):
            self._add_row(len(self.names))
        while len(self.names) > len(skeleton):
            _discard(self.names.pop(), self.groups.pop(), *self.buttons.pop().values())
        groups = keypoint_groups(skeleton)
        for point, (name, title) in enumerate(zip(skeleton.names, skeleton.titles, strict=True)):
            self.names[point].setText(name)
            self.groups[point].setText(", ".join(group for group, points in groups.items() if point in points))
            hints = f"Move {title} up (Alt+Up)", f"Move {title} down (Alt+Down)", f"Remove {title}"
            possible = point > 0, point < len(skeleton) - 1, len(skeleton) > 1
            for widget, hint, enabled in zip(self.buttons[point].values(), hints, possible, strict=True):
                widget.setToolTip(tip(hint))
                widget.setAccessibleName(hint)
                widget.setEnabled(enabled and self._can_rearrange)

    def _add_row(self, point: int) -> None:
        actions = {
            "up": partial(self.moved.emit, point, -1),
            "down": partial(self.moved.emit, point, 1),
            "remove": partial(self.removed.emit, point),
        }
        name, groups, buttons = (
            QLineEdit(),
            QLineEdit(),
            {icon: button("", act, "small") for icon, act in actions.items()},
        )
        for icon, widget in buttons.items():
            widget.setIcon(theme.icon(icon))
        for icon in ("up", "down"):
            keys = QShortcut(f"Alt+{icon}", name, context=Qt.ShortcutContext.WidgetShortcut)
            keys.activated.connect(buttons[icon].click)
        name.editingFinished.connect(self.edited)
        name.cursorPositionChanged.connect(lambda: self.entered.emit(point) if name.hasFocus() else None)
        self.names.append(name)
        self.groups.append(groups)
        self.buttons.append(buttons)
        self.add(name, groups, *buttons.values())


class SkeletonDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        skeleton: Skeleton,
        save: Callable[[Skeleton], object],
        example: Floats | None,
        can_add: bool = True,
    ) -> None:
        """Without `can_add`, keypoints can be neither added, removed nor moved."""
        super().__init__(parent)
        self.setWindowTitle("Skeleton")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._original = self._named = self._skeleton = skeleton
        """`_named` has the names that the fields were last filled with."""
        self._save, self._example = save, example
        self.keypoints = _KeypointRows(can_add)
        self.names, self.groups = self.keypoints.names, self.keypoints.groups
        self.edges, self.pairs, self.reference = _Links("From", "To"), _Links("Left", "Right"), _Links("From", "To")
        self.threshold = QDoubleSpinBox(minimum=0.01, maximum=5, singleStep=0.05)
        self.new_name = QLineEdit(placeholderText="A new keypoint's name")
        self.add_button = button("Add", self._add_keypoint, "small")
        adding = panel(row((self.new_name, 1), self.add_button))
        adding.setEnabled(can_add)
        self.tabs = QTabWidget()
        threshold = panel(row(label("Threshold"), self.threshold, STRETCH))
        more_edges, more_pairs = button("Add a line", self.edges.add_link), button("Add a pair", self.pairs.add_link)
        pages = (
            (self.keypoints, adding),
            (self.edges, more_edges),
            (self.pairs, more_pairs),
            (self.reference, threshold),
        )
        for (title, hint), (rows, control) in zip(_HINTS.items(), pages, strict=True):
            self.tabs.addTab(panel(column(label(hint, "muted", wrap=True), (rows, 1), control, margin=4)), title)
        self.picture = SkeletonPicture()
        self.picture.setFixedWidth(300)
        self.problem, self.effects = label(role="warning", wrap=True), label(wrap=True)
        self.save_button = button("Save", self._finish, "primary")
        buttons = row(help_button(self), (self.problem, 1), button("Cancel", self.reject), self.save_button)
        self.setLayout(column((row((self.tabs, 1), self.picture), 1), self.effects, buttons, margin=14))
        self.resize(900, 560)
        self.new_name.returnPressed.connect(self._add_keypoint)
        self.keypoints.moved.connect(self._move)
        self.keypoints.removed.connect(self._remove)
        self.keypoints.entered.connect(lambda point: self.picture.show_state(None, point))
        self.keypoints.edited.connect(lambda: self._try(self._renamed))
        self.reference.changed.connect(self._reference_changed)
        self.edges.changed.connect(self._draw)
        self.pairs.changed.connect(self._draw)
        self._fill()

    def _fill(self) -> None:
        skeleton = self._named = self._skeleton
        self.keypoints.show_skeleton(skeleton)
        self.edges.show_links(skeleton, skeleton.edges)
        self.pairs.show_links(skeleton, skeleton.pairs)
        self.reference.show_links(skeleton, [skeleton.reference])
        self.threshold.setValue(skeleton.threshold)
        gone = [self._original.title_of(id_) for id_ in self._original.ids if id_ not in skeleton.column]
        notes = [_REMOVING.format(listing(gone, 8)), *side_effects(self._original, skeleton)] if gone else []
        self.effects.setText(" ".join(notes))
        self.effects.setVisible(bool(notes))
        self._draw()

    def _rearrange(self, change: Callable[[Skeleton], Skeleton]) -> bool:
        """Change the list of keypoints, with all that has been typed and chosen so far."""
        try:
            self._skeleton = change(self._edited())
        except TleapError as error:
            self.problem.setText(str(error))
            return False
        self.problem.clear()
        self._fill()
        return True

    def _add_keypoint(self) -> None:
        if self._rearrange(partial(add_keypoint, name=self.new_name.text())):
            self.new_name.clear()

    def _remove(self, point: int) -> None:
        self._rearrange(partial(remove_keypoint, id_=self._skeleton.ids[point]))
        self.picture.show_state(None, None)

    def _move(self, point: int, step: int) -> None:
        ids = list(self._skeleton.ids)
        ids.insert(point + step, ids.pop(point))
        if self._rearrange(partial(reorder_keypoints, first=ids)):
            self.names[point + step].setFocus()
            self.keypoints.ensureWidgetVisible(self.names[point + step])
            self.picture.show_state(None, point + step)

    def _renamed(self) -> Skeleton:
        """Rename from the names as they were filled in, so that a half-typed name never becomes an alias."""
        skeleton = self._named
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
            example = self._example
            if example is not None:
                example = rearranged(example, self._original.ids, shown.ids, 0, nan)
            self.picture.show_skeleton(shown, example)

    def _reference_changed(self) -> None:
        link = next((link for link in self.reference.links(False) if link[0] != link[1]), None)
        self.threshold.setValue(self._skeleton.with_reference(link).threshold)

    def _edited(self) -> Skeleton:
        skeleton = self._renamed()
        groups: dict[str, tuple[int, ...]] = dict.fromkeys(keypoint_groups(self._named), ())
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


def _discard(*widgets: QWidget) -> None:
    for widget in widgets:
        widget.hide()
        widget.deleteLater()
