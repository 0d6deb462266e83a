"""Every feature but training and predicting, in Python, by command and in the window, at two sizes."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

import tleap
from benchmarks.common import Run, benchmark, timed_command
from benchmarks.window import Driver
from core.analysis.study import Study
from core.evaluation.scoring import HeldOut
from core.exchange.export_formats import FORMATS
from core.exchange.exporting import Export, export
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.exchange.relinking import relink
from core.formats.cvat_writer import new_task, write_cvat
from core.formats.tables import write_table
from core.jobs.prepare import prepare_training
from core.media.source import MediaInfo
from core.media.writing import write_video
from core.pose.models import TrainSettings
from core.pose.presets import load_skeleton
from core.pose.skeleton_edits import edited_skeleton
from core.pose.table import PoseTable
from core.project.backups import back_up
from core.project.project import Project
from core.review.queue import suggest
from core.synthetic.clips import FPS, Walk
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tleap_gui.theme import apply_theme
from tleap_gui.views.dialogs.exporting import ExportDialog
from tleap_gui.views.dialogs.importing import ImportDialog

VIDEOS, FRAMES, SIZE = (30, 300), 140, (1920, 1080)
"""With 30 videos, the size of the cow paper's data."""
_OF_ALL = {"csv": False, "cvat": False, "sleap": False, "dlc": True, "nwb": True, "t-leap": True, "html": False}
"""By format, whether the predictions are exported. The others write pictures, and are timed on one video."""
_REMOVED = "Sacrum"
_FIRST_PAINT = """
import os, sys
from tleap_gui import app, window
window.MainWindow.paintEvent = lambda *_: os._exit(0)
app.main()
"""

Times = dict[str, dict[str, float]]
"""By feature, then by interface."""


def write_study(folder: Path, videos: int) -> None:
    """Copies of one clip, each with its own fingerprint, labels on every frame, and another tool's predictions."""
    folder.mkdir()
    first, cow, rng = folder.parent / "clip.mp4", load_skeleton("cow"), np.random.default_rng(0)
    if not first.exists():
        write_video(first, (image for image, _ in Walk(0, FRAMES, SIZE)), FPS)
    info = MediaInfo("video", FRAMES, *SIZE, FPS)
    scores = []
    for number in range(videos):
        path = folder / f"cow{number}.mp4"
        path.write_bytes(first.read_bytes() + (8 + number).to_bytes(4) + b"free" + bytes(number))
        xy = trajectory(gait := Gait.random(rng), np.arange(FRAMES) / FPS)
        scores.append([path.name, path.stem, 1 + (gait.arch > 0.1)])
        labels = PoseTable.of(range(FRAMES), xy)
        write_cvat(path.with_suffix(".xml"), *new_task(cow, path.name, info), labels.frames, range(FRAMES))
        header = ["video", "frame", *(f"{name}_{part}" for name in cow.names for part in ("x", "y", "likelihood"))]
        predicted = np.dstack([xy + rng.normal(0, 2, xy.shape), np.ones(xy.shape[:2])]).reshape(FRAMES, -1).round(4)
        write_table(
            path.with_suffix(".csv"), header, ([path.stem, n, *row] for n, row in enumerate(predicted.tolist()))
        )
    write_table(folder / "videos.csv", ["video", "subject", "score"], scores)


@contextmanager
def timing(times: Times, feature: str, interface: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    times[feature][interface] = time.perf_counter() - began


def in_python(times: Times, folder: Path, study: Path, formats: Sequence[str]) -> None:
    timed = partial(timing, times, interface="Python")
    with Project.create(folder / "python") as project:
        with timed("Import"):
            apply_import(project, plan_import(project, [study]))
        with timed("Split and snapshot for training"):
            prepare_training(project, TrainSettings())
        with timed("Find frames to review"):
            suggest(project)
        with timed("Score"):
            HeldOut(project).score(project.predictors().imported[0])
        for kind in ("gait", "open-field"):
            with timed(f"Analyse {kind}"):
                Study(project, kind).rows()
        with timed("Screen for lameness"):
            tleap.screen_lameness(project, predict=False, progress=False)
        with timed("Learn lameness"):
            tleap.train_lameness(project, predict=False, progress=False)
        with timed("Link one video"):
            tleap.track(project, "cow0.mp4", progress=False)
        for name in formats:
            videos = None if name in _OF_ALL else project.videos()[:1]
            with timed(_export_title(name)):
                export(
                    project,
                    folder / f"{name}{FORMATS[name].suffix}",
                    Export(name, _OF_ALL.get(name, False), videos=videos),
                )
        with timed("Back up"):
            back_up(project)
        study.rename(moved := study.with_name("moved"))
        with timed("Find moved videos"):
            relink(project, moved)
        moved.rename(study)
        with timed("Remove a keypoint"):
            tleap.edit_skeleton(project, remove=_REMOVED)


def by_command(times: Times, folder: Path, study: Path, formats: Sequence[str]) -> None:
    def timed(feature: str, *arguments: object) -> None:
        times[feature]["Command"] = timed_command(*arguments).seconds

    Project.create(project := folder / "command").close()
    timed("Import", "import", project, study)
    with Project(project) as opened:
        prepare_training(opened, TrainSettings())
    timed("Open", "info", project)
    timed("Find frames to review", "suggest", project)
    timed("Score", "evaluate", project)
    for kind in ("gait", "open-field"):
        timed(f"Analyse {kind}", "analyze", kind, project, folder / "figures.csv")
    timed("Screen for lameness", "lameness", "screen", project, folder / "list.csv")
    timed("Learn lameness", "lameness", "train", project)
    timed("Link one video", "track", project, "cow0.mp4")
    for name in formats:
        options = ["--video", "cow0"] if name not in _OF_ALL else ["--predictions"] if _OF_ALL[name] else []
        timed(
            _export_title(name),
            "export",
            project,
            folder / f"own {name}{FORMATS[name].suffix}",
            "--format",
            name,
            *options,
        )
    timed("Back up", "backups", project, "--now")
    timed("Remove a keypoint", "info", project, "--remove", _REMOVED)


def in_window(times: Times, folder: Path, study: Path, formats: Sequence[str]) -> None:
    driver, ticks = Driver(), list[float]()
    window, timer = driver.window, QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()

    def timed(feature: str, action: Callable[[], object], done: Callable[[], object]) -> None:
        driver.idle(1.5)
        ticks[:] = [time.perf_counter()]
        with timing(times, feature, "Window"):
            action()
            driver.until(done)
        times[feature]["Stall"] = float(np.diff([*ticks, time.perf_counter()]).max())

    Project.create(project := folder / "window").close()
    window.open_project(project)
    window.import_paths([])
    importing = window.findChildren(ImportDialog)[-1]

    def import_() -> None:
        importing.add_paths([study])
        driver.until(importing.import_button.isEnabled)
        importing.import_button.click()

    timed("Import", import_, lambda: window.session.videos)
    window.close_project()
    with Project(project) as opened:
        prepare_training(opened, TrainSettings())
    timed("Open", partial(window.open_project, project), lambda: window.editor.prediction)
    studio, workspace = window.studio, window.workspace
    times["An edit"]["Window"] = driver.edit() / 1000
    timed("Find frames to review", workspace.review.find_frames, lambda: not studio.review.searching)
    timed("Score", partial(workspace.tabs.setCurrentWidget, workspace.results_page), lambda: studio.results.scores)
    timed(
        "Analyse gait",
        partial(workspace.tabs.setCurrentWidget, workspace.analysis_page),
        lambda: studio.analysis.complete,
    )
    timed("Analyse open-field", partial(studio.analysis.set_kind, "open-field"), lambda: studio.analysis.complete)
    lameness, show = studio.lameness, partial(workspace.tabs.setCurrentWidget, workspace.lameness_page)
    timed("Screen for lameness", show, lambda: not lameness.stale)
    timed("Learn lameness", partial(lameness.train, "score", None), lambda: not (lameness.busy or lameness.stale))
    workspace.tabs.setCurrentIndex(0)
    timed("Link one video", partial(studio.linking.start, 0), lambda: not studio.jobs.busy)
    for name in formats:
        window.export(name)
        exporting = window.findChildren(ExportDialog)[-1]
        exporting.content.setCurrentIndex(_OF_ALL.get(name, False))
        exporting.scope.setCurrentIndex(name not in _OF_ALL)
        timed(_export_title(name), exporting.export_button.click, exporting.export_button.isEnabled)
        assert exporting.status.text().startswith("Wrote"), exporting.notes.text()
        exporting.close()
    shorter = edited_skeleton(window.session.project.require_skeleton(), [_REMOVED])
    timed("Remove a keypoint", partial(window.session.set_skeleton, shorter), lambda: not window.session.writing)
    window.session.remove_videos(list(window.session.videos))
    driver.until(lambda: not (window.session.videos or window.session.writing))
    timed("Undo the removal of all videos", window.session.undo, lambda: window.session.videos)
    window.close()


def starting(run: Run) -> None:
    run.report("tleap --help, seconds", min(timed_command("--help").seconds for _ in range(3)), most=0.3)
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", _FIRST_PAINT], check=True)
        seconds.append(time.perf_counter() - began)
    run.report("From starting to the window's first paint, seconds", min(seconds), most=1.5)


def _export_title(name: str) -> str:
    if name not in _OF_ALL:
        return f"Export {name}, one video"
    return f"Export {name}, predictions" if _OF_ALL[name] else f"Export {name}"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--formats", nargs="*", choices=FORMATS, default=list(FORMATS), help="those to export")


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    apply_theme(QApplication([]))
    with benchmark(__doc__, 0, add_options) as run:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(run.folder))
        starting(run)
        sizes: list[Times] = []
        for videos in VIDEOS:
            sizes.append(defaultdict(dict))
            (folder := run.folder / str(videos)).mkdir()
            write_study(study := run.folder / "study", videos)
            for measure in (in_python, by_command, in_window):
                measure(sizes[-1], folder, study, run.options.formats)
            shutil.rmtree(study)
        interfaces = ("Python", "Command", "Window", "Stall")
        print(f"| Seconds for {VIDEOS[0]}; {VIDEOS[1]} videos | {' | '.join(interfaces)} |")
        for feature in sizes[0]:
            cells = (
                "; ".join(f"{own[feature][name]:.2g}" for own in sizes if name in own[feature]) for name in interfaces
            )
            print(f"| {feature} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
