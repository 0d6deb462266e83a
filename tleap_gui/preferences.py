"""What the app remembers for its user, whatever the project: the theme, changed keys, and recent projects."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec
from PySide6.QtCore import QSettings

from core.media.names import on_disk, readable
from core.project.project import is_project

_RECENT = 8


@dataclass(frozen=True)
class Preferences:
    theme: Literal["system", "light", "dark"] = "system"
    keys: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By command, where they differ from the defaults."""
    recent: tuple[str, ...] = ()


def load_preferences() -> Preferences:
    try:
        return msgspec.json.decode(str(_store().value("preferences", "{}")), type=Preferences)
    except msgspec.DecodeError:  # nothing here is worth keeping anyone from their labels
        return Preferences()


def save_preferences(preferences: Preferences) -> None:
    _store().setValue("preferences", msgspec.json.encode(preferences).decode())


def remember_project(folder: Path) -> None:
    preferences = load_preferences()
    recent = tuple(dict.fromkeys((readable(str(folder)), *preferences.recent)))
    save_preferences(replace(preferences, recent=recent[:_RECENT]))


def recent_projects() -> list[Path]:
    return [folder for name in load_preferences().recent if is_project(folder := on_disk(Path(name)))]


def _store() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "tleap", "studio")
