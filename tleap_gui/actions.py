"""The command table as Qt actions, with the user's own keys."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from tleap_gui import theme
from tleap_gui.commands import COMMANDS, MENUS, Command
from tleap_gui.preferences import load_preferences, save_preferences

if TYPE_CHECKING:
    from tleap_gui.window import MainWindow


def keys_text(action: QAction) -> str:
    return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in action.shortcuts())


class Actions(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.by_name = {name: self._action(command) for name, command in COMMANDS.items()}
        for title, commands in MENUS.items():
            menu = window.menuBar().addMenu(title)
            for command in commands:
                menu.addAction(self.by_name[command.name]) if command else menu.addSeparator()
        self._set_keys()
        self._set_icons()
        theme.signals.changed.connect(self._set_icons)

    def update(self) -> None:
        window = self._window
        holds = {test: test(window) for test in {command.enabled for command in COMMANDS.values()}}
        for name, command in COMMANDS.items():
            self.by_name[name].setEnabled(enabled := holds[command.enabled])
            if command.checked and (enabled or window.has_project):
                self.by_name[name].setChecked(command.checked(window))

    def use_keys(self, changed: Mapping[str, tuple[str, ...]]) -> None:
        """Replace all of the user's changes to the keys."""
        save_preferences(replace(load_preferences(), keys=dict(changed)))
        self._set_keys()

    def remap(self, name: str, keys: tuple[str, ...]) -> list[str]:
        """Give a command these keys. Returns the commands that lost one to it."""
        wanted, changed, losers = [QKeySequence(text) for text in keys], dict(load_preferences().keys), []
        for other, action in self.by_name.items():
            if other != name and any(own in wanted for own in action.shortcuts()):
                changed[other] = tuple(own.toString() for own in action.shortcuts() if own not in wanted)
                losers.append(action.text())
        self.use_keys(changed | {name: keys})
        return losers

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self, checkable=command.checked is not None, iconText=command.short)
        action.setIconVisibleInMenu(command.checked is None)
        action.triggered.connect(lambda: command.run(self._window))
        action.triggered.connect(self.update)
        return action

    def _set_keys(self) -> None:
        changed = load_preferences().keys
        for name, action in self.by_name.items():
            action.setShortcuts([QKeySequence(keys) for keys in changed.get(name, COMMANDS[name].keys)])
            action.setToolTip(f"{action.text()} ({keys_text(action)})" if action.shortcuts() else action.text())

    def _set_icons(self) -> None:
        for name, command in COMMANDS.items():
            if command.icon:
                self.by_name[name].setIcon(theme.icon(command.icon))
