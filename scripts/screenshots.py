"""Make the manual's screenshots from the demo: `python -m scripts.screenshots [DEMO]`.

That takes about three minutes, or half as long from a copy of DEMO, the folder of a demo that has its first model.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from core.exchange.demo import demo_walk
from core.pose.bars import Bar
from core.pose.models import QUICK_MINUTES, TrainSettings
from tleap_gui.commands import MENUS
from tleap_gui.state.editor import PointIndex
from tleap_gui.theme import apply_theme
from tleap_gui.window import MainWindow

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    scratch = TemporaryDirectory()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch.name)
    apply_theme(app, "dark")
    window = MainWindow(MENUS)
    window.show()

    def wait(condition: Callable[[], object]) -> None:
        while not condition():
            app.processEvents()
            time.sleep(0.02)
        for _ in range(30):
            app.processEvents()
            time.sleep(0.02)

    def go_to(frame: int) -> None:
        window.player.seek(frame)
        wait(lambda: window.player.picture and window.player.picture.frame == frame and window.editor.prediction)

    IMAGES.mkdir(exist_ok=True)
    with scratch:
        folder = Path(scratch.name, "Synthetic cows (demo)")
        if sys.argv[1:]:
            shutil.copytree(sys.argv[1], folder)
        window.open_demo(folder)
        wait(lambda: window.session.model and not window.studio.jobs.busy)
        window.workspace.videos.setCurrentRow(0)
        window.workspace.tabs.setCurrentIndex(0)
        for frame in (12, 13, 30):
            go_to(frame)
            window.editor.accept()
        go_to(44)
        _, (truth,) = next(islice(demo_walk(0), 44, None))
        for point in (3, 4, 5):
            window.editor.place(PointIndex(0, point), tuple(truth.xy[point]))
        studio = window.studio
        studio.display.toggle("traces")
        wait(lambda: True)
        window.canvas.zoom_to_animal()
        wait(lambda: True)
        window.grab().save(str(IMAGES / "demo.png"))

        window.editor.select(PointIndex(0, 8), to_place=True)
        wait(lambda: True)
        window.workspace.video_page.keypoints.guide.grab().save(str(IMAGES / "drawing.png"))
        studio.escape()

        studio.display.toggle("traces")
        studio.bars.set_active(True)
        studio.bars.add(Bar(float(truth.xy[7, 0]), 300, 22, 420))
        wait(lambda: studio.bars.prediction)
        window.grab().save(str(IMAGES / "bars.png"))
        studio.bars.set_active(False)

        window.studio.jobs.train(TrainSettings(minutes=QUICK_MINUTES))
        wait(lambda: not window.studio.jobs.busy)
        window.workspace.tabs.setCurrentWidget(window.workspace.analysis_page)
        wait(lambda: studio.analysis.complete)
        window.grab().save(str(IMAGES / "gait.png"))

        window.workspace.tabs.setCurrentWidget(window.workspace.results_page)
        window.workspace.results_page.threshold.setValue(0.1)
        wait(lambda: len(window.studio.results.scores) == 2)
        window.grab().save(str(IMAGES / "results.png"))

        window.set_theme("light")
        page = window.workspace.occlusion_page
        window.workspace.tabs.setCurrentWidget(page)
        page.models.itemClicked.emit(page.models.item(1))
        for row in (1, 2):
            page.sets.itemClicked.emit(page.sets.item(row))
        wait(lambda: len(page.grid.columns) == 3)
        wait(lambda: len(studio.occlusion.unfinished) == 2)
        studio.occlusion.run()
        wait(lambda: not studio.occlusion.unfinished)
        window.grab().save(str(IMAGES / "occlusion.png"))
        window.close()


if __name__ == "__main__":
    main()
