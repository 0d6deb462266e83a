"""Saying what is missing where a tab would be empty, with the buttons that supply it."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from tleap_gui.state.needs import Need
from tleap_gui.widgets import STRETCH, button, column, label, panel, row

_BUTTONS = 2


class NeedView(QFrame):
    """As a whole page, or else as a line above one."""

    def __init__(self, actions: Mapping[str, QAction], whole_page: bool = True) -> None:
        super().__init__()
        self._actions = actions
        self.need: Need | None = None
        self.title, self.text = label(role="title", centred=True), label(wrap=True, centred=whole_page)
        roles = ("primary", "") if whole_page else ("small", "small")
        self.buttons = [button("", partial(self._choose, number), role) for number, role in enumerate(roles)]
        if whole_page:
            self.text.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 72)
            text, buttons = row(STRETCH, self.text, STRETCH), row(STRETCH, *self.buttons, STRETCH)
            layout = column(STRETCH, self.title, text, buttons, STRETCH)
            layout.setSpacing(16)
        else:
            self.setProperty("role", "notice")
            layout = row((self.text, 1), *self.buttons, margin=5)
        self.setLayout(layout)

    def show_need(self, need: Need) -> None:
        self.need = need
        self.title.setText(need.title)
        self.text.setText(need.text)
        for widget, title in zip(self.buttons, [*need.commands, *[""] * _BUTTONS], strict=False):
            widget.setText(title)
            widget.setVisible(bool(title))

    def _choose(self, number: int) -> None:
        if self.need:
            self._actions[list(self.need.commands.values())[number]].trigger()


class PageCover:
    """Gives a finished page a line above its content, and a stand-in for it."""

    def __init__(self, page: QWidget, actions: Mapping[str, QAction]) -> None:
        layout = page.layout()
        assert layout is not None
        self._content, self.line, self.whole = panel(layout), NeedView(actions, whole_page=False), NeedView(actions)
        self._above = panel(row(self.line, margin=4))
        page.setLayout(column(self._above, (self._content, 1), (self.whole, 1)))
        self.show_need(None)

    def show_need(self, need: Need | None) -> None:
        empty = bool(need and need.title)
        if need:
            (self.whole if empty else self.line).show_need(need)
        self._above.setVisible(bool(need) and not empty)
        self._content.setVisible(not empty)
        self.whole.setVisible(empty)
