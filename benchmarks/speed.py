"""How long the light steps take in Python, on the command line and in the window, at two sizes."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.common import add
from core.exchange.exporting import export_csv
from core.formats.cvat_writer import new_task, write_cvat
from core.jobs.prepare import prepare_training
from core.media.source import MediaInfo
from core.media.writing import write_video
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.review.queue import suggest
from core.synthetic.clips import FPS, Walk
from tleap_gui.state.editor import Spot
from tleap_gui.theme import apply_theme
from tleap_gui.window import MainWindow

VIDEOS = (30, 300)
FRAMES = 140
"""With 30 videos, the size of the cow paper's data."""


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def write_study(folder: Path, videos: int) -> None:
    """Copies of one 1080p clip, each with its own content fingerprint and a full export."""
    folder.mkdir()
    walk, first = Walk(0, FRAMES, (1920, 1080)), folder.parent / "clip.mp4"
    if not first.exists():
        write_video(first, (image for image, _ in walk), FPS)
    small = {frame: FrameLabels((poses[0],)) for frame, (_, poses) in enumerate(Walk(0, FRAMES, (480, 270)))}
    cow = load_skeleton("cow")
    for number in range(videos):
        path = folder / f"cow{number}.mp4"
        path.write_bytes(first.read_bytes() + (8 + number).to_bytes(4) + b"free" + bytes(number))
        write_cvat(
            path.with_suffix(".xml"),
            *new_task(cow, path.name, MediaInfo("video", FRAMES, *walk.size)),
            small,
            range(FRAMES),
        )


def time_core(folder: Path, study: Path) -> dict[str, float]:
    def command(*arguments: object) -> None:
        program = shutil.which("tleap", path=Path(sys.executable).parent)
        subprocess.run([str(part) for part in (program, *arguments)], check=True, capture_output=True)

    with Project.create(folder) as project:
        return {
            "Python: import": milliseconds(lambda: add(project, [study])),
            "Python: split and snapshot for training": milliseconds(lambda: prepare_training(project, TrainSettings())),
            "Python: export CSV": milliseconds(lambda: export_csv(project, folder / "labels.csv")),
            "Python: check the labels and suggest frames": milliseconds(lambda: suggest(project)),
            "Command: tleap --help": milliseconds(lambda: command("--help")),
            "Command: tleap info --json": milliseconds(lambda: command("info", folder, "--json")),
        }


def time_window(app: QApplication, folder: Path) -> dict[str, float]:
    window = MainWindow()
    window.show()

    def shown(action: Callable[[], object]) -> float:
        def work() -> None:
            action()
            while not (window.player.picture and window.player.picture.frame == window.player.target):
                time.sleep(0.0002)
                app.processEvents()
            app.processEvents()

        taken = milliseconds(work)
        time.sleep(0.03)  # the pace of a held key
        return taken

    def usual(action: Callable[[], object]) -> float:
        return float(np.median([shown(action) for _ in range(40)]))

    rng = np.random.default_rng(0)
    times = {
        "Window: open the project": shown(lambda: window.open_project(folder)),
        "Window: an edit, on disk and drawn": usual(lambda: window.editor.place(Spot(0, 0), (99 * rng.random(), 9))),
    }
    window.close()
    return times


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    apply_theme(app)
    columns = []
    with TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        for videos in VIDEOS:
            study, project = Path(scratch, f"study{videos}"), Path(scratch, f"project{videos}")
            write_study(study, videos)
            columns.append(time_core(project, study) | time_window(app, project))
    print(f"{'Milliseconds':45}", *(f"{videos:>4} videos" for videos in VIDEOS))
    for name in columns[0]:
        print(f"{name:45}", *(f"{column[name]:11,.0f}" for column in columns))


if __name__ == "__main__":
    main()
