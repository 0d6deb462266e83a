"""The window on 1080p H.264 and on large projects: playing, stepping, seeking, stalls, opening and editing."""

import gc
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA, Run, add, benchmark, horses
from core.media.video import VideoReader
from core.pose.arrays import Image
from core.pose.bars import Bar
from core.pose.models import ModelCard, TrainSettings
from core.pose.predictions import Predictions
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.records import Video
from tleap_gui.commands import MENUS
from tleap_gui.state.editor import PointIndex
from tleap_gui.theme import apply_theme
from tleap_gui.window import MainWindow

FRAMES, FPS = 600, 60
KEY_REPEAT = 1 / 30


def write_1080p(path: Path) -> None:
    """Real footage, scaled up, with x264's usual B-frames and up to 250 frames between keyframes."""
    with av.open(str(path), "w") as container, VideoReader(DATA / "horse-walk" / "horse04.mp4") as source:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast", "crf": "23"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        pictures: list[Image] = [cv2.resize(source.read(n), (1920, 1080)) for n in range(len(source))]
        for number in range(FRAMES):
            there_and_back = abs((number + len(pictures) - 1) % (2 * len(pictures) - 2) - len(pictures) + 1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pictures[there_and_back], format="rgb24")))
        container.mux(stream.encode())


class PaintWatcher(QObject):
    def __init__(self, painted: Callable[[], object]) -> None:
        super().__init__()
        self._painted = painted

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._painted()
        return False


class Driver:
    def __init__(self) -> None:
        self.window = MainWindow(MENUS)
        gc.freeze()  # as the app does
        self.window.show()
        self.rng = np.random.default_rng(0)

    def idle(self, seconds: float) -> None:
        loop = QEventLoop()
        timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(loop.quit)
        timer.start(round(1000 * seconds))
        loop.exec()

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.idle(0.001)

    def shown(self, action: Callable[[], object], rest: float = KEY_REPEAT) -> float:
        """Milliseconds until the wanted frame is painted."""
        window, began = self.window, time.perf_counter()
        action()
        self.until(lambda: window.player.picture and window.player.frame == window.player.target)
        QApplication.processEvents()
        taken = time.perf_counter() - began
        self.idle(max(rest - taken, 0))
        return 1000 * taken

    def longest_stall(self, action: Callable[[], object]) -> float:
        """The most milliseconds that the event loop is held up during an action."""
        ticks, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
        timer.start()
        action()
        self.idle(0.05)
        timer.stop()
        return 1000 * float(np.diff(ticks).max())

    def edit(self) -> float:
        """The median, on disk and drawn."""
        self.idle(2)
        place = self.window.editor.place
        return float(
            np.median(
                [self.shown(lambda: place(PointIndex(0, 0), (99 * self.rng.random(), 9)), 0.1) for _ in range(20)]
            )
        )


def play_and_step(run: Run, driver: Driver) -> None:
    window, player = driver.window, driver.window.player
    painted: set[int] = set()
    window.canvas.installEventFilter(watcher := PaintWatcher(lambda: painted.add(player.frame)))
    player.toggle()
    began = time.perf_counter()
    while player.playing:
        driver.idle(0.02)
    run.report("Frames painted a second, playing at 60", len(painted) / (time.perf_counter() - began), least=59)
    window.canvas.removeEventFilter(watcher)
    driver.shown(lambda: player.seek(200), 1)
    for name, step in (("forward", 1), ("back", -1)):
        times = [driver.shown(partial(player.step, step)) for _ in range(200)]
        run.report(
            f"A step {name}, 95th percentile, ms (worst {max(times):.0f})", float(np.percentile(times, 95)), most=16
        )


def seek(run: Run, driver: Driver, path: Path) -> None:
    player = driver.window.player
    frames, capture = driver.rng.integers(FRAMES, size=25).tolist(), cv2.VideoCapture(str(path))
    began = time.perf_counter()
    for frame in frames:
        capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
        capture.read()
    theirs = 1000 * (time.perf_counter() - began) / len(frames)
    with av.open(str(path)) as container:
        truth = {
            n: f.to_ndarray(format="rgb24")[::16, ::16] for n, f in enumerate(container.decode(video=0)) if n in frames
        }
    times, exact = [], 0
    for frame in frames:
        times.append(driver.shown(partial(player.seek, frame), 0.2))
        assert player.picture and player.picture.image
        image = player.picture.image.convertToFormat(QImage.Format.Format_RGB888)
        exact += np.array_equal(
            np.frombuffer(image.constBits(), np.uint8).reshape(1080, 1920, 3)[::16, ::16], truth[frame]
        )
    run.report("A random seek, painted, mean ms (the limit is OpenCV's)", float(np.mean(times)), most=round(theirs))
    run.report("Exact seeks, %", 100 * exact / len(frames), least=100)


def drawn_bar(run: Run, driver: Driver) -> None:
    bars = driver.window.studio.bars
    bars.set_active(True)
    bars.add(Bar(900, 540, 40, 1080))
    driver.until(lambda: bars.prediction)  # the model is loaded now
    times = []
    for x in range(700, 1000, 60):
        driver.shown(lambda: driver.window.player.step(7), 1.5)
        began = time.perf_counter()
        bars.reshape(Bar(x, 540, 40, 1080))
        driver.until(lambda: bars.prediction)
        times.append(1000 * (time.perf_counter() - began))
    run.report("From releasing a test bar to its prediction, worst of 5, ms", max(times), most=1000)
    bars.set_active(False)


def stalls(run: Run, driver: Driver) -> None:
    """The longest that the event loop is held up, from pressing Train, while the user steps and edits."""
    window = driver.window

    def work_while_training() -> None:
        window.studio.jobs.train(TrainSettings(minutes=0.4))
        while window.studio.jobs.training:
            driver.shown(lambda: window.player.step(1), 0.1)
            driver.shown(lambda: window.editor.place(PointIndex(0, 0), (99 * driver.rng.random(), 9)), 0.1)

    run.report("The longest stall while a model trains, ms", driver.longest_stall(work_while_training), most=50)
    window.studio.jobs.stop()


def large_project(source: Project, folder: Path, model: ModelCard, video: Video, count: int, frames: int) -> Path:
    """Records of `count` videos of `frames` each, all predicted. Every one plays the same short file."""
    shutil.copytree(source.models.folder / model.id, folder / "models" / model.id)
    real = VideoPoses(source, video, model.id, labels=False).read()
    rows = np.arange(frames) % len(real)
    found = Predictions(real.xy[rows, None], real.confidence[rows, None], np.zeros(frames, np.bool_))
    with Project.create(folder, source.require_skeleton()) as project:
        record = project.linked(replace(video, info=replace(video.info, frames=frames)), Path(video.absolute_path))
        videos = [replace(record, id=f"{n:016d}", name=f"clip{n}.mp4") for n in range(count)]
        project.put_videos("Add", videos)
        store = project.predictions
        for copy in videos:
            for part in store.missing(model.id, copy):
                store.write(model.id, copy, part.start, found[part.start : part.stop])
    return folder


def large(run: Run, driver: Driver, project: Project, model: ModelCard, video: Video) -> None:
    window, small = driver.window, driver.edit()
    run.report("An edit in the small project, ms", small)
    for count, frames in ((600, 226), (40, 18_000), (1, 108_000)):
        name = f"{count} videos of {frames:,} predicted frames"
        folder = large_project(project, run.folder / f"large{count}", model, video, count, frames)
        window.close_project()
        began = time.perf_counter()
        driver.shown(partial(window.open_project, folder), 0)
        driver.until(lambda: window.editor.prediction)
        run.report(f"{name}: opening, ms", 1000 * (time.perf_counter() - began), most=2000)
        run.report(f"{name}: an edit, ms", driver.edit(), most=round(1.25 * small + 2))
    window.studio.display.toggle("traces")
    timeline, times = window.workspace.video_page.timeline, []
    for factor in [0.7] * 15 + [1 / 0.7] * 15:
        times.append(driver.shown(partial(timeline.zoom, factor, 400)))
    run.report("Zooming a one-hour timeline with traces, worst ms", max(times), most=33)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    apply_theme(app)
    with benchmark(__doc__, minutes=0.6) as run, run.project() as project:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(run.folder))
        write_1080p(run.folder / "1080p.mp4")
        add(project, horses(range(1, 13)))
        model = run.train(project)
        (video,) = add(project, [run.folder / "1080p.mp4"])
        driver = Driver()
        driver.window.open_project(project.folder)
        driver.window.session.open_video(video.id)
        driver.until(lambda: driver.window.studio.predicted.seen.all() and not driver.window.studio.jobs.busy)
        driver.idle(2)
        play_and_step(run, driver)
        seek(run, driver, run.folder / "1080p.mp4")
        drawn_bar(run, driver)
        stalls(run, driver)
        driver.until(lambda: not driver.window.studio.jobs.busy)
        large(run, driver, project, model, video)
        driver.window.close()


if __name__ == "__main__":
    main()
