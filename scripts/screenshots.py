"""Make the manual's screenshots from the demo. Takes about two minutes: `python -m scripts.screenshots`."""

import os
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication

from core.exchange.demo import demo_walk
from core.pose.models import TrainSettings
from tleap_gui.state.editor import Spot
from tleap_gui.theme import apply_theme
from tleap_gui.window import MainWindow

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    apply_theme(app)
    window = MainWindow()
    window.show()

    def wait(condition: Callable[[], object]) -> None:
        while not condition():
            app.processEvents()
            time.sleep(0.02)
        for _ in range(5):
            app.processEvents()

    def go_to(frame: int) -> None:
        window.player.seek(frame)
        wait(lambda: window.player.picture and window.player.picture.frame == frame and window.editor.prediction)

    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        window.open_demo(Path(scratch, "Synthetic cows (demo)"))
        wait(lambda: window.session.model and not window.studio.jobs.busy)
        for frame in (12, 13, 30):
            go_to(frame)
            window.editor.accept()
        go_to(44)
        _, (truth,) = next(islice(demo_walk(0), 44, None))
        for point in (3, 4, 5):
            window.editor.place(Spot(0, point), tuple(truth.xy[point]))
        window.canvas.zoom_to_animal()
        wait(lambda: True)
        window.grab().save(str(IMAGES / "demo.png"))

        window.studio.jobs.train(TrainSettings(minutes=0.5))
        wait(lambda: not window.studio.jobs.busy)
        window.workspace.tabs.setCurrentWidget(window.workspace.results_page)
        window.workspace.results_page.threshold.setValue(0.1)
        wait(lambda: len(window.studio.results.scores) == 2)
        window.grab().save(str(IMAGES / "results.png"))
        window.close()


if __name__ == "__main__":
    main()
