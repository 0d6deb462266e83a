"""The window on a ten-hour video: its longest stall in opening, playing, editing and taking in predictions."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.common import Run, add, benchmark, horses
from benchmarks.window import Driver
from core.pose.arrays import Floats
from core.pose.labels import Origin
from core.pose.predictions import Predictions
from core.pose.table import PoseTable
from core.project.prediction_store import PART_FRAMES
from core.project.predictors import ImportedModel
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.editor import PointIndex
from tleap_gui.theme import apply_theme

FRAMES = 10 * 3600 * 30
LATE_PARTS = 20


def part_of(walk: Floats, start: int) -> Predictions:
    xy = walk[np.arange(start, start + PART_FRAMES) % len(walk), None]
    confidence = np.random.default_rng(start).uniform(0.6, 1, xy.shape[:3]).astype(np.float32)
    return Predictions(xy, confidence, np.zeros(PART_FRAMES, np.bool_))


def long_project(run: Run, labelled: int) -> tuple[Project, Video, str, Floats]:
    """A short clip's record, stretched to ten hours. Its labelled walk repeats as the predictions.

    The first frames have labels as from CVAT, with a keyframe in five. The last parts are not predicted yet.
    """
    project = run.project(f"labelled{labelled}")
    (video,) = add(project, horses([1]))
    walk = np.array([found.poses[0].xy for found in project.video_labels(video.id).values()])
    video = replace(video, info=replace(video.info, frames=FRAMES))
    model = ImportedModel("Tracker", datetime.now(UTC), {video.id: 0})
    project.put_videos("Stretch", [video])
    project.put_imported_model("Predict", model)
    frames = np.arange(labelled)
    origin = np.where(frames % 5, Origin.INTERPOLATED, Origin.IMPORTED)[:, None].repeat(walk.shape[1], axis=1)
    project.add_labels("Label", video.id, PoseTable.of(frames, walk[frames % len(walk)], origin=origin), lambda a, _: a)
    for start in range(0, FRAMES - LATE_PARTS * PART_FRAMES, PART_FRAMES):
        project.predictions.write(model.id, video, start, part_of(walk, start))
    return project, video, model.id, walk


def measure(run: Run, driver: Driver, labelled: int) -> None:
    (project, video, model, walk), window = long_project(run, labelled), driver.window

    def report(name: str, action: Callable[[], object]) -> None:
        run.report(f"{labelled:,} labelled frames, {name}: longest stall, ms", driver.longest_stall(action), most=100)

    def settle() -> None:
        driver.until(lambda: window.studio.predicted.seen[-LATE_PARTS * PART_FRAMES - 1])
        driver.until(lambda: not window.studio.overview.busy)

    def open_() -> None:
        window.session.open_video(video.id)
        settle()

    def play() -> None:
        window.player.seek(0)
        window.player.toggle()
        driver.idle(2)
        window.player.pause()

    def edit() -> None:
        for number in range(10):
            driver.shown(partial(window.editor.place, PointIndex(0, number), (10 + number, 9)), 0.2)
            driver.shown(partial(window.player.step_to_label, 1), 0.1)
        for action in (window.editor.copy_previous, window.session.undo, window.session.redo):
            driver.shown(action, 0.1)
        window.studio.repairs.interpolate()
        driver.until(lambda: not window.session.writing)
        settle()

    def arrive() -> None:
        for start in range(FRAMES - LATE_PARTS * PART_FRAMES, FRAMES, PART_FRAMES):
            project.predictions.write(model, video, start, part_of(walk, start))
            window.studio.predicted.part_finished(model, video.id)
            driver.idle(0.1)
        driver.until(lambda: window.studio.predicted.seen.all())
        settle()

    def zoom() -> None:
        window.studio.display.toggle("traces")
        settle()
        for factor in [0.5] * 14 + [2] * 14:
            driver.shown(partial(window.workspace.video_page.timeline.zoom, factor, 400))

    (short,) = add(project, horses([2]))
    project.put_videos("Rename", [replace(short, name="a.mp4")])  # so that the project opens on this one
    driver.shown(partial(window.open_project, project.folder), 1)
    began = time.perf_counter()
    report("opening", open_)
    run.report(f"{labelled:,} labelled frames, until all is loaded and flagged, s", time.perf_counter() - began)
    for name, action in {"playing": play, "editing": edit, "new predictions": arrive, "traces": zoom}.items():
        report(name, action)
    window.close_project()
    project.close()


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    apply_theme(app)
    with benchmark(__doc__, minutes=0) as run:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(run.folder))
        driver = Driver()
        for labelled in (1000, 100_000):
            measure(run, driver, labelled)
        driver.window.close()


if __name__ == "__main__":
    main()
