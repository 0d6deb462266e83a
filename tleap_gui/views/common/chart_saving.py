"""Saving a chart as a picture or as its figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QPushButton

from core.errors import TleapError
from core.exchange.destination import WouldOverwriteError, check_file, export_file
from core.formats.tables import write_table
from core.logs import explain
from core.project.project import Project
from tleap_gui.state.tasks import Tasks
from tleap_gui.widgets import ask, button

_KINDS = {"Picture (*.png)": ".png", "Drawing (*.svg)": ".svg", "Table (*.csv)": ".csv"}
_PNG_SCALE = 2

ChartData = tuple[Sequence[str], Iterable[Sequence[object]]]
"""A header, and rows. The rows are read on another thread."""


class SavableChart(Protocol):
    def size(self) -> QSize: ...

    def paint_all(self, painter: QPainter) -> None: ...

    def chart_data(self) -> ChartData: ...


def save_chart(chart: SavableChart, path: Path) -> None:
    kind = path.suffix.casefold()
    if kind == ".csv":
        write_table(path, *chart.chart_data())
        return
    buffer = QBuffer()  # Qt would say nothing of a full disk
    if kind == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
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
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    path.write_bytes(buffer.data().data())


def save_button(chart: SavableChart, folder: Path) -> QPushButton:
    """A button that asks for a file name and saves the chart. `folder` is the project's folder."""

    def failed(message: str) -> None:
        ask(widget, "The chart was not saved.", message)

    def save_table(path: Path, overwrite: bool) -> None:
        header, rows = chart.chart_data()

        def write(project: Project) -> None:
            with export_file(project, path, overwrite) as draft:
                write_table(draft, header, rows)

        tasks.run(write, lambda _: None, failed)  # a long video's path has a million rows

    def save(path: Path, overwrite: bool) -> None:
        try:
            with Project(folder) as project:
                check_file(project, path, overwrite)
                if path.suffix.casefold() == ".csv":
                    save_table(path, overwrite)
                else:
                    with export_file(project, path, overwrite) as draft:
                        save_chart(chart, draft)
        except WouldOverwriteError as error:
            ask(widget, error.obstacle, choices={"Replace": lambda: save(path, overwrite=True)})
        except (TleapError, OSError) as error:
            failed(explain(error))

    def choose() -> None:
        name, kind = QFileDialog.getSaveFileName(widget, "Save the chart", str(folder / "chart"), ";;".join(_KINDS))
        if Path(name).suffix.casefold() in _KINDS.values():
            save(Path(name), overwrite=True)  # the system has asked about that very name
        elif name:
            save(Path(name + _KINDS[kind]), overwrite=False)

    tasks = Tasks(folder)
    widget = button("Save…", choose, "small")
    widget.setToolTip("Save this chart as PNG, SVG or CSV")
    return widget
