"""Turning a table of commands into Qt actions and menus, with the user's own keys. The table is in `commands`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from tleap_gui import theme
from tleap_gui.preferences import load_preferences, save_preferences


@dataclass(frozen=True)
class Command[Window]:
    name: str
    """Views find the action by this name, and the user's own keys are stored under it."""
    text: str
    run: Callable[[Window], object]
    enabled: Callable[[Window], bool]
    keys: tuple[str, ...] = ()
    icon: str = ""
    button_text: str = ""
    checked: Callable[[Window], bool] | None = None
    """For a command that turns something on and off: whether it is on."""


type Menus[Window] = Mapping[str, Sequence[Command[Window] | None]]
"""Each menu's commands by its title. None is a separator."""


def commands_by_name[Window](menus: Menus[Window]) -> dict[str, Command[Window]]:
    return {command.name: command for menu in menus.values() for command in menu if command}


def keys_text(action: QAction) -> str:
    return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in action.shortcuts())


class Actions[Window: QMainWindow](QObject):
    def __init__(self, window: Window, menus: Menus[Window]) -> None:
        super().__init__(window)
        self._window = window
        self._commands = commands_by_name(menus)
        self.by_name = {name: self._action(command) for name, command in self._commands.items()}
        for title, commands in menus.items():
            menu = window.menuBar().addMenu(title)
            for command in commands:
                if command:
                    menu.addAction(self.by_name[command.name])
                else:
                    menu.addSeparator()
        self._set_keys()
        self._set_icons()
        theme.signals.changed.connect(self._set_icons)

    def update(self) -> None:
        """Enable and tick the actions. Many share a condition, which is evaluated only once."""
        window = self._window
        conditions = {command.enabled for command in self._commands.values()}
        holds = {condition: condition(window) for condition in conditions}
        for name, command in self._commands.items():
            self.by_name[name].setEnabled(holds[command.enabled])
            if command.checked:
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

    def _action(self, command: Command[Window]) -> QAction:
        action = QAction(command.text, self, checkable=command.checked is not None, iconText=command.button_text)
        action.setIconVisibleInMenu(command.checked is None)
        action.triggered.connect(lambda: command.run(self._window))
        action.triggered.connect(self.update)
        return action

    def _set_keys(self) -> None:
        changed = load_preferences().keys
        for name, action in self.by_name.items():
            action.setShortcuts([QKeySequence(keys) for keys in changed.get(name, self._commands[name].keys)])
            action.setToolTip(f"{action.text()} ({keys_text(action)})" if action.shortcuts() else action.text())

    def _set_icons(self) -> None:
        for name, command in self._commands.items():
            if command.icon:
                self.by_name[name].setIcon(theme.icon(command.icon))
