"""The short questions and messages that commands and jobs put to the user."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QInputDialog

from core.errors import counted
from core.exchange import relinking
from core.logs import log_path
from core.pose.models import TrainSettings
from tleap_gui.dialogs.experiments import open_page
from tleap_gui.dialogs.skeleton import SkeletonDialog
from tleap_gui.dialogs.train import TrainDialog
from tleap_gui.widgets import ask

if TYPE_CHECKING:
    from tleap_gui.window import MainWindow

_ABOUT = (
    "Free software under the MIT licence. It uses Qt and FFmpeg under the LGPL, and x264 under the GPL.\n\n"
    "Unexpected errors are logged in {}"
)


def edit_skeleton(window: MainWindow) -> None:
    skeleton = window.session.project.require_skeleton()
    SkeletonDialog(window, skeleton, window.session.set_skeleton, window.studio.overview.example).open()


def relink(window: MainWindow) -> None:
    def report(counts: tuple[int, int]) -> None:
        window.session.reload()
        window.notify(f"Found {counted(counts[0], 'video')}; {counts[1]:,} still missing.")

    if folder := QFileDialog.getExistingDirectory(window, "The folder that the videos are in now"):
        tasks = window.session.slow_tasks
        tasks.run(partial(relinking.relink, folder=folder, report=tasks.reporter(window.notify)), report)


def go_to_frame(window: MainWindow) -> None:
    frame, wanted = QInputDialog.getInt(
        window, "Go to frame", "Frame", window.player.frame, 0, window.player.frames - 1
    )
    if wanted:
        window.player.seek(frame)


def train_new(window: MainWindow) -> None:
    TrainDialog(window, partial(window.studio.jobs.train, fresh=True)).open()


def show_about(window: MainWindow) -> None:
    ask(window, f"T-LEAP Studio {version('tleap')}", _ABOUT.format(log_path()))


def offer_report(window: MainWindow, experiment: str, page: Path) -> None:
    ask(window, f"The {experiment} experiment has finished.", str(page), {"Open the report": partial(open_page, page)})


def offer_weights(window: MainWindow, message: str, settings: TrainSettings) -> None:
    train = partial(window.studio.jobs.train, fresh=True)

    def from_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(window, "The folder with model.safetensors"):
            train(replace(settings, weights=folder))

    ask(
        window,
        message,
        "Go online and train again, or choose a folder that holds their model.safetensors. "
        "Training from scratch also works, but needs more time and labels for the same accuracy.",
        {"Choose a folder…": from_folder, "Train from scratch": lambda: train(replace(settings, pretrained=False))},
    )
