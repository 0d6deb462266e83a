"""Starting the papers' experiments, and opening their reports."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from core.experiments.names import EXPERIMENTS
from core.experiments.protocol import FOLDER, ExperimentScale
from core.jobs.prepare import prepare_experiments
from tleap_gui.state.jobs import QueuedJob
from tleap_gui.state.studio import Studio
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, row

_SIZES = {
    "Scaled down: about 5 minutes a run on a CPU": ExperimentScale(),
    "As published: needs a GPU": ExperimentScale(full=True),
}
_RUNS = {"occlusion": "3 runs", "generalisation": "1 run", "depth": "4 runs", "ablations": "9 runs"}
_ABOUT = (
    "Repeats the papers' protocols on this project's labels, and writes tables and figures beside the published ones. "
    "Your split and your models stay as they are. You can stop at any time; running it again goes on from there."
)


def open_page(page: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(page))


class ExperimentDialog(QDialog):
    def __init__(self, parent: QWidget, studio: Studio) -> None:
        super().__init__(parent)
        self.setWindowTitle("The papers' experiments")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._jobs = studio.jobs
        self.boxes = {name: QCheckBox(f"{title} ({_RUNS[name]})") for name, title in EXPERIMENTS.items()}
        self.sizes = Chooser(_SIZES)
        self.run_button = button("Run", self._finish, "primary")
        rows = []
        for name, box in self.boxes.items():
            page = studio.session.project.folder / FOLDER / name / "report.html"
            report = button("Open the report", partial(open_page, page), "small")
            report.setEnabled(page.exists())
            rows.append(row((box, 1), report))
            box.toggled.connect(self._update)
        buttons = row(help_button(self), STRETCH, button("Close", self.reject), self.run_button)
        self.setLayout(
            column(label(_ABOUT, "muted", wrap=True), *rows, row(label("Size"), (self.sizes, 1)), buttons, margin=14)
        )
        self.setMinimumWidth(640)
        self._update()

    def _update(self) -> None:
        self.run_button.setEnabled(any(box.isChecked() for box in self.boxes.values()))

    def _finish(self) -> None:
        for name in (name for name, box in self.boxes.items() if box.isChecked()):
            prepare = partial(prepare_experiments, names=[name], size=self.sizes.value)
            self._jobs.add(QueuedJob(("experiment", name), f"Experiment: {name}", prepare))
        self.accept()
