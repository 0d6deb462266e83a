"""Colours, icons and the style sheet. Data colours are Okabe and Ito's, which colour-blind eyes tell apart."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from core.pose.skeleton import Skeleton

WINDOW, BASE, RAISED, LINE = "#22252b", "#191b20", "#31353d", "#3c414b"
TEXT, MUTED, FAINT = "#e4e7ec", "#a0a7b3", "#676e7a"
ACCENT, SELECTED, WARNING, ERROR = "#1f6fd0", "#27466e", "#f0c055", "#ff8a65"
LEFT, RIGHT, MIDDLE = "#e69f00", "#56b4e9", "#f5f5f5"
SURE, UNSURE = "#1fc79a", "#ff5fa8"
SCENE_BAR, BARRED = "#f0e442", "#1fc79a"
_SERIES = ("#56b4e9", "#e69f00", "#1fc79a", "#cc79a7", "#f0e442", "#d55e00", "#8b93a1")
LOW_CONFIDENCE = 0.5

_ICONS = files("resources") / "icons"
_ICON_PIXELS = 96


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette, role = QPalette(QColor(RAISED), QColor(WINDOW)), QPalette.ColorRole
    palette.setColor(role.Base, BASE)
    palette.setColor(role.Highlight, ACCENT)
    palette.setColor(role.PlaceholderText, MUTED)
    for text in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(text, TEXT)
        palette.setColor(QPalette.ColorGroup.Disabled, text, FAINT)
    app.setPalette(palette)
    colours = {name.lower(): value for name, value in globals().items() if name.isupper()}
    sheet = Template((files("resources") / "theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(colours, icons=Path(str(_ICONS)).as_posix()))
    app.setWindowIcon(icon("app"))


@cache
def icon(name: str, colour: str = TEXT) -> QIcon:
    result = QIcon()
    drawing = (_ICONS / f"{name}.svg").read_text("utf-8")
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Selected, colour), (QIcon.Mode.Disabled, FAINT)):
        pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(drawing.replace("currentColor", ink).encode()).render(painter)
        result.addPixmap(pixmap, mode)
    return result


def series_colours(count: int) -> list[str]:
    return [_SERIES[number % len(_SERIES)] for number in range(count)]


def keypoint_colours(skeleton: Skeleton) -> list[str]:
    sides = {id_: colour for pair in skeleton.pairs for id_, colour in zip(pair, (LEFT, RIGHT), strict=True)}
    return [sides.get(id_, MIDDLE) for id_ in skeleton.ids]
