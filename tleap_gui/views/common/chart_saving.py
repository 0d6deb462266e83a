"""Saving a chart as a picture or as its figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QPushButton

from core.errors import TleapError
from core.formats.tables import write_table
from core.project.publishing import publishing
from tleap_gui.widgets import button

_KINDS = {"Picture (*.png)": ".png", "Drawing (*.svg)": ".svg", "Table (*.csv)": ".csv"}
_PNG_SCALE = 2

Figures = tuple[Sequence[str], Sequence[Sequence[object]]]
"""A header, and rows."""


class Chart(Protocol):
    def size(self) -> QSize: ...

    def paint_all(self, painter: QPainter) -> None: ...

    def figures(self) -> Figures: ...


def save_chart(chart: Chart, path: Path) -> None:
    kind = path.suffix.casefold()
    with publishing(path) as draft:
        if kind == ".csv":
            write_table(draft, *chart.figures())
        elif kind == ".svg":
            drawing = QSvgGenerator()
            drawing.setFileName(str(draft))
            drawing.setSize(chart.size())
            drawing.setViewBox(QRect(0, 0, *chart.size().toTuple()))
            drawing.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())
            with QPainter(drawing) as painter:
                chart.paint_all(painter)
        else:
            image = QImage(chart.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
            with QPainter(image) as painter:
                painter.scale(_PNG_SCALE, _PNG_SCALE)
                chart.paint_all(painter)
            if not image.save(str(draft), "PNG"):  # type: ignore[call-overload]
                raise TleapError(f"{path}: the picture cannot be written.")


def save_button(chart: Chart, folder: Path) -> QPushButton:
    def choose() -> None:
        name, kind = QFileDialog.getSaveFileName(widget, "Save the chart", str(folder / "chart"), ";;".join(_KINDS))
        if name:
            save_chart(chart, Path(name if Path(name).suffix.casefold() in _KINDS.values() else name + _KINDS[kind]))

    widget = button("Save…", choose, "small")
    widget.setToolTip("Save this chart as PNG, SVG or CSV")
    return widget
