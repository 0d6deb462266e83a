"""The window with several animals: stepping through frames, and mending a swap in a long video."""

import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA, Run, add, benchmark
from benchmarks.window import FRAMES, Driver, play_and_step, write_1080p
from core.pose.identity import centres
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.project.project import Project
from tleap_gui.theme import apply_theme

MICE = DATA / "several-animals" / "mice"
STEPS, HOUR = 100, 108_000


def crowded(folder: Path, animals: int, frames: int, other: Path | None = None) -> Path:
    """The mice's video or the `other`, with this many copies of a mouse's poses wandering over it."""
    with Project.create(folder) as project:
        add(project, [MICE / "mice.tracked.slp", MICE / "mice.mp4"])
        (video,), model = project.videos(), project.predictors().imported[0].id
        real, rng = VideoPoses(project, video, model).read(), np.random.default_rng(0)
        for own in add(project, [other]) if other else ():
            project.remove_videos("Replace", [own.id])
            video = replace(own, id=video.id)
        # Only the frames that the file has can play.
        project.put_videos("Lengthen", [video := replace(video, info=replace(video.info, frames=frames))])
        frame, animal = np.divmod(np.arange(frames * animals), animals)
        rows = np.flatnonzero(real.track == real.tracks[0])
        rows = rows[(frame + 97 * animal) % len(rows)]
        angle = (
            rng.uniform(0, 7, (animals, 2))[animal] + rng.uniform(0.003, 0.01, (animals, 2))[animal] * frame[:, None]
        )
        middle = (0.5 + 0.4 * np.sin(angle)) * (video.info.width, video.info.height)
        xy = real.xy[rows] + (middle - centres(real.xy[rows]))[:, None]
        project.predictions.write_video(
            model, video, PoseTable.of(frame, xy, confidence=real.confidence[rows], track=animal)
        )
    return folder


def opened(driver: Driver, folder: Path) -> None:
    driver.window.open_project(folder)
    driver.until(lambda: driver.window.studio.predicted.seen.all() and not driver.window.studio.overview.busy)


def steps(run: Run, driver: Driver, animals: int) -> None:
    opened(driver, crowded(run.folder / f"pen{animals}", animals, 1000))
    times, began = [], time.thread_time()
    for _ in range(STEPS):
        times.append(driver.shown(partial(driver.window.player.step, 1)))
    used = 1000 * (time.thread_time() - began) / STEPS
    title = f"A step with {animals} animals, median ms (the window's thread used {used:.1f})"
    run.report(title, float(np.median(times)), most=33 if animals <= 10 else None)


def herd(run: Run, driver: Driver) -> None:
    write_1080p(path := run.folder / "1080p.mp4")
    opened(driver, crowded(run.folder / "herd", 10, FRAMES, path))
    print("Ten animals on 1080p video:")
    play_and_step(run, driver)


def swap(run: Run, driver: Driver) -> None:
    opened(driver, crowded(run.folder / "hour", 4, HOUR))
    studio = driver.window.studio
    driver.shown(partial(studio.player.seek, 500))

    def swapped() -> None:
        before, began = studio.editor.poses[0].xy, time.perf_counter()
        studio.proofreading.swap(studio.session.track(1), studio.session.track(2), up_to_crossing=False)
        driver.until(lambda: np.array_equal(studio.editor.poses[1].xy, before, equal_nan=True))
        run.report("A swap in an hour of four animals, until it is shown, ms", 1000 * (time.perf_counter() - began))
        driver.until(lambda: not studio.overview.busy)

    run.report("The longest stall until the lanes and flags have followed, ms", driver.longest_stall(swapped), most=100)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    apply_theme(app)
    with benchmark(__doc__, minutes=None) as run:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(run.folder))
        driver = Driver()
        for animals in (1, 10, 30):
            steps(run, driver, animals)
        herd(run, driver)
        swap(run, driver)
        driver.window.close()


if __name__ == "__main__":
    main()
