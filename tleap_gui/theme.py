"""Colours, icons and the style sheet. Data colours are Okabe and Ito's, which colour-blind eyes tell apart."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

# On the picture, which looks the same in either theme
BARRED, SCENE_BAR = "#1fc79a", "#f0e442"


@dataclass(frozen=True)
class Colours:
    """Of everything around the picture."""

    window: str
    base: str
    raised: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    selected: str
    link: str
    warning: str
    error: str
    sure: str
    unsure: str
    series: tuple[str, ...]


DARK = Colours(
    *("#22252b", "#191b20", "#31353d", "#3c414b"),
    *("#e4e7ec", "#a0a7b3", "#676e7a"),
    *("#1f6fd0", "#27466e", "#7db8ff", "#f0c055", "#ff8a65", "#1fa585", "#ff5fa8"),
    series=("#56b4e9", "#e69f00", "#1fc79a", "#cc79a7", "#f0e442", "#d55e00", "#8b93a1"),
)
LIGHT = Colours(
    *("#f1f3f6", "#ffffff", "#e3e7ec", "#ccd2db"),
    *("#1c1f25", "#565e6b", "#9aa2ae"),
    *("#1f6fd0", "#cfe1f8", "#1559ad", "#8a5a00", "#c2410c", "#3cb89a", "#b5176b"),
    series=("#4a9fd8", "#e69f00", "#009e73", "#cc79a7", "#b8a900", "#d55e00", "#8b93a1"),
)
ui = DARK
"""The theme in use. Read it when painting, since it can change."""

_ICONS = files("resources") / "icons"
_ICON_PIXELS = (18, 36, 96, 192)


class _Signals(QObject):
    changed = Signal()


signals = _Signals()


def apply_theme(app: QApplication, name: str = "system") -> None:
    global ui
    light = name == "light" or (name == "system" and app.styleHints().colorScheme() == Qt.ColorScheme.Light)
    ui = LIGHT if light else DARK
    app.setStyle("Fusion")
    palette, role = QPalette(QColor(ui.raised), QColor(ui.window)), QPalette.ColorRole
    palette.setColor(role.Base, ui.base)
    palette.setColor(role.Highlight, ui.selected)
    palette.setColor(role.PlaceholderText, ui.muted)
    for text in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(text, ui.text)
        palette.setColor(QPalette.ColorGroup.Disabled, text, ui.faint)
    app.setPalette(palette)
    sheet = Template((files("resources") / "theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(ui), icons=Path(str(_ICONS)).as_posix()))
    app.setWindowIcon(icon("app"))
    signals.changed.emit()


def icon(name: str, colour: str = "") -> QIcon:
    return _icon(name, colour or ui.text, ui.faint)


def off_picture(colour: str) -> str:
    """A colour that was made for the picture, darkened if it is to stand on a light panel."""
    return QColor(colour).darker(100 if ui == DARK else 125).name()


def series_colours(count: int) -> list[str]:
    return [ui.series[number % len(ui.series)] for number in range(count)]


@cache
def _icon(name: str, colour: str, disabled: str) -> QIcon:
    result = QIcon()
    drawing = (_ICONS / f"{name}.svg").read_text("utf-8")
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Selected, colour), (QIcon.Mode.Disabled, disabled)):
        renderer = QSvgRenderer(drawing.replace("currentColor", ink).encode())
        for side in _ICON_PIXELS if name == "app" else _ICON_PIXELS[:3]:
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result
