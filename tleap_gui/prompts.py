"""The short questions and messages that commands and jobs put to the user."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from core.errors import counted
from core.exchange import relinking
from core.logs import log_path
from core.pose.models import TrainSettings
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.player import Player
from tleap_gui.state.session import Session
from tleap_gui.state.studio import Studio
from tleap_gui.views.dialogs.experiments import open_page
from tleap_gui.views.dialogs.skeleton import SkeletonDialog
from tleap_gui.views.dialogs.train import TrainDialog
from tleap_gui.widgets import ask

_ABOUT = (
    "Free software under the MIT licence. It uses Qt and FFmpeg under the LGPL, and x264 under the GPL.\n\n"
    "Unexpected errors are logged in {}"
)


def edit_skeleton(parent: QWidget, studio: Studio) -> None:
    skeleton = studio.session.project.require_skeleton()
    SkeletonDialog(parent, skeleton, studio.session.set_skeleton, studio.guide.example_xy).open()


def relink(parent: QWidget, session: Session) -> None:
    def report(counts: tuple[int, int]) -> None:
        session.reload()
        session.notice.emit(f"Found {counted(counts[0], 'video')}; {counts[1]:,} still missing.")

    if folder := QFileDialog.getExistingDirectory(parent, "The folder that the videos are in now"):
        tasks = session.slow_tasks
        tasks.run(partial(relinking.relink, folder=folder, report=tasks.reporter(session.notice.emit)), report)


def go_to_frame(parent: QWidget, player: Player) -> None:
    frame, wanted = QInputDialog.getInt(parent, "Go to frame", "Frame", player.frame, 0, player.frames - 1)
    if wanted:
        player.seek(frame)


def train_new(parent: QWidget, jobs: Jobs) -> None:
    TrainDialog(parent, partial(jobs.train, fresh=True)).open()


def show_about(parent: QWidget) -> None:
    ask(parent, f"T-LEAP Studio {version('tleap')}", _ABOUT.format(log_path()))


def offer_report(parent: QWidget, experiment: str, page: Path) -> None:
    ask(parent, f"The {experiment} experiment has finished.", str(page), {"Open the report": partial(open_page, page)})


def offer_weights(parent: QWidget, jobs: Jobs, message: str, settings: TrainSettings) -> None:
    train = partial(jobs.train, fresh=True)

    def from_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(parent, "The folder with model.safetensors"):
            train(replace(settings, weights=folder))

    ask(
        parent,
        message,
        "Go online and train again, or choose a folder that holds their model.safetensors. "
        "Training from scratch also works, but needs more time and labels for the same accuracy.",
        {"Choose a folder…": from_folder, "Train from scratch": lambda: train(replace(settings, pretrained=False))},
    )
