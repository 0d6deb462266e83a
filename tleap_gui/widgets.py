"""Small factories for the widgets that every view uses. All of them show users' text as plain text."""

import html
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import QAction, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QTableView,
    QTabWidget,
    QToolButton,
    QToolTip,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from tleap_gui import theme

STRETCH = None
LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, one with its stretch factor, or empty space."""


class _Label(QLabel):
    """A line that is too long for its room ends in an ellipsis, and is whole in its tool tip."""

    @property
    def _cut_off(self) -> bool:
        return not self.wordWrap() and "\n" not in self.text() and self.sizeHint().width() > self.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._cut_off:
            super().paintEvent(event)
            return
        room = self.contentsRect()
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, self.alignment(), text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._cut_off and not self.toolTip():
            QToolTip.showText(event.globalPos(), tip(self.text()), self)
            return True
        return super().event(event)


def label(text: str = "", role: str = "", wrap: bool = False, centred: bool = False) -> QLabel:
    """`role` picks a style from the theme."""
    widget = _Label(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if centred:
        widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


def squeezable(widget: QLabel) -> QLabel:
    """Let a label be cut off, rather than have a long name widen the window."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: on_click())
    return widget


def search_box(hint: str) -> QLineEdit:
    widget = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    widget.setAccessibleName(hint)
    widget.setFixedWidth(widget.fontMetrics().horizontalAdvance(hint) + 56)
    return widget


class Chooser(QComboBox):
    """A drop-down list of Python values, by their titles."""

    def __init__(self, choices: Mapping[str, Any] | None = None, value: object = None) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._values: list[Any] = []
        self.fill(choices or {}, value)

    def fill(self, choices: Mapping[str, Any], value: object = None) -> None:
        self.clear()
        self._values = list(choices.values())
        self.addItems(list(choices))
        self.choose(value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None


def tool_button(action: QAction, with_text: bool = False) -> QToolButton:
    widget = _ToolButton(with_text)
    widget.setDefaultAction(action)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # its command is in a menu, so Tab need not stop here
    return widget


def icon_button(icon: str, hint: str, on_click: Callable[[], object]) -> QToolButton:
    widget = _ToolButton(with_text=False)
    widget.set_icon(icon, hint)
    widget.clicked.connect(lambda: on_click())
    return widget


def menu_button(icon: str, hint: str, menu: QMenu, text: str = "") -> QToolButton:
    widget = _ToolButton(bool(text))
    widget.setText(text)
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.set_icon(icon, hint)
    return widget


def menu_of(parent: QWidget, actions: Mapping[str, QAction], names: str) -> QMenu:
    """`names` have spaces between them, and - is a separator."""
    menu = QMenu(parent)
    for name in names.split():
        if name == "-":
            menu.addSeparator()
        else:
            menu.addAction(actions[name])
    return menu


class _ToolButton(QToolButton):
    def __init__(self, with_text: bool) -> None:
        super().__init__()
        self._icon = ""
        self.setIconSize(QSize(18, 18))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if with_text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def set_icon(self, name: str, hint: str) -> None:
        """An icon that follows the theme. `hint` says what it means, to screen readers too."""
        self.setToolTip(hint)
        self.setAccessibleName(hint)
        self._icon = name
        theme.signals.changed.connect(self._colour)
        self._colour()

    def _colour(self) -> None:
        self.setIcon(theme.icon(self._icon))


def table(headings: Sequence[str]) -> QTreeWidget:
    """Rows of text. The first column takes the spare width."""
    widget = QTreeWidget()
    widget.setRootIsDecorated(False)
    widget.setUniformRowHeights(True)
    widget.setHeaderLabels(headings)
    widget.header().setStretchLastSection(False)
    widget.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    widget.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return widget


def tabs(pages: Mapping[str, QWidget], top: int = 0) -> QTabWidget:
    widget = QTabWidget()
    widget.setUsesScrollButtons(False)
    for title, page in pages.items():
        layout = column(page)
        layout.setContentsMargins(0, top, 0, 0)
        widget.addTab(panel(layout) if top else page, title)
    return widget


def grid(model: QAbstractItemModel) -> QTableView:
    """A model's cells, selected by the row."""
    widget = QTableView()
    widget.setModel(model)
    widget.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    widget.setShowGrid(False)
    widget.setTabKeyNavigation(False)  # Tab would never leave it
    widget.verticalHeader().hide()
    widget.verticalHeader().setDefaultSectionSize(widget.fontMetrics().height() + 8)
    widget.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    return widget


def row(*parts: LayoutItem, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: LayoutItem, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def tip(text: str) -> str:
    """A tool tip. Qt takes anything that looks like markup for markup."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def ask(parent: QWidget, text: str, detail: str = "", choices: dict[str, Callable[[], object]] | None = None) -> None:
    """Show a message without waiting for the answer. Each choice is a button and what it does."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "T-LEAP Studio", f"{text}\n\n{detail}".strip(), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for title, action in (choices or {}).items():
        box.addButton(title, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda _=False, act=action: act())
    box.addButton(QMessageBox.StandardButton.Cancel if choices else QMessageBox.StandardButton.Ok)
    box.open()


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02d}"


def _filled(layout: QBoxLayout, parts: Sequence[LayoutItem], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout
