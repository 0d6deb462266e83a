"""Kill the app and its worker 500 times, at random moments of editing, importing, training, predicting and exporting.

After each kill the project must open, hold every edit that the window had acknowledged, and hold nothing
half-written under a finished name; and no worker may be left running.
"""

import multiprocessing
import os
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from safetensors import safe_open

from core.exchange.exporting import Export, export
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.formats.recognition import read_labels
from core.jobs import local
from core.pose.models import TrainSettings
from core.project.backups import back_up, backups
from core.project.project import DATABASE, Project
from core.synthetic.clips import Walk, write_walk

KILLS = {"edit": 200, "import": 100, "export": 100, "predict": 60, "train": 40}
_SECONDS = {"edit": 0.3, "import": 0.25, "export": 0.25, "predict": 0.8, "train": 3.0}
"""A kill comes within this long of the work's beginning."""
_TRAINING = TrainSettings(minutes=0.05)
_SIZE, _FRAMES, _PATIENCE = (480, 270), 40, 120
_PRELOADED = ["tleap_gui.window", "core.jobs.local", "core.media.video", "h5py", "natsort", "safetensors"]


def run_app(action: str, folder: Path, pipe: Connection) -> None:
    """The victim: the real window, doing one kind of work without end. It reports each edit before and after."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from tleap_gui.commands import MENUS
    from tleap_gui.state.editor import PointIndex
    from tleap_gui.window import MainWindow

    app, numbers = QApplication([]), count(1)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder / "settings"))
    window = MainWindow(MENUS)
    window.open_project(folder / "project")
    session, jobs = window.session, window.studio.jobs
    jobs.failed.connect(lambda message: pipe.send(("failed", message)))

    def edit() -> None:
        if window.editor.editable:
            frame, x = window.player.frame, float(next(numbers) % 400)
            pipe.send(("editing", (frame, x)))
            window.editor.place(PointIndex(0, 0), (x, 7))
            pipe.send(("edited", (frame, x)))
            window.player.seek((frame + 1) % _FRAMES)

    def import_(project: Project) -> None:
        while True:
            plan = plan_import(project, [folder / "more.zip"])
            pipe.send(("began", None))
            apply_import(project, plan)
            back_up(project)
            project.undo()

    def export_(project: Project) -> None:
        pipe.send(("began", None))
        for number in count():
            export(
                project,
                folder / "out" / ("a.csv", "cvat", f"cvat{number}")[number % 3],
                Export("cvat" if number % 3 else "csv"),
            )

    timer = QTimer()
    timer.timeout.connect(edit)
    if action in ("import", "export"):
        session.slow_tasks.run(import_ if action == "import" else export_, print)
    else:
        timer.start(0 if action == "edit" else 30)  # a labeler works on while a job runs
    if action == "train":
        jobs.training_progressed.connect(lambda: pipe.send(("began", None)))
        jobs.train(_TRAINING)
    elif action == "predict":
        jobs.changed.connect(lambda: pipe.send(("began", None)) if jobs.device else None)
        jobs.predict_all()
    elif action == "edit":
        pipe.send(("began", None))
    app.exec()


class KillTrial:
    """One project that goes through every kill. `faults` counts what was wrong, by kind."""

    def __init__(self, folder: Path, trained: Path, seed: int) -> None:
        self._folder, self._rng = folder, np.random.default_rng(seed)
        self._context: Any = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
        self._context.set_forkserver_preload(_PRELOADED)
        self._placed: dict[int, float] = {}
        self.faults: Counter[str] = Counter()
        self.acknowledged = self.interrupted = 0
        shutil.copytree(trained, folder / "project")
        (folder / "more").mkdir()
        for seed in (20, 21):
            write_walk(Walk(seed, _FRAMES, _SIZE), folder / "more" / f"more{seed}.mp4", 1)
        shutil.make_archive(str(folder / "more"), "zip", folder / "more")
        with Project(folder / "project") as project:
            self._video, self._model = project.videos()[0], project.require_model()
            self._more = {
                entry.video.id: len(entry.frames) for entry in plan_import(project, [folder / "more.zip"]).entries
            }
            local.predict(project, [self._video])

    def run(self, kills: Mapping[str, int]) -> None:
        actions = self._rng.permutation([name for name, number in kills.items() for _ in range(number)]).tolist()
        for number, action in enumerate(actions, 1):
            self._prepare(action)
            unsure = self._kill(action)
            self._check(action, unsure)
            if number % 25 == 0:
                print(f"{number} kills, {self.faults.total()} faults", flush=True)

    def _prepare(self, action: str) -> None:
        shutil.rmtree(self._folder / "out", ignore_errors=True)
        with Project(self._folder / "project") as project:
            project.set_current_model(self._model.id)
            project.remove_videos("Remove", self._more)
            for own in backups(project.folder):
                own.path.unlink()
            for video in project.videos()[1:] if action == "predict" else ():
                shutil.rmtree(project.predictions.folder / self._model.id / video.id, ignore_errors=True)
            self._points = export(project, self._folder / "whole.csv", Export()).count if action == "export" else 0

    def _kill(self, action: str) -> tuple[int, float] | None:
        """Returns the edit that was under way, which may or may not have been stored."""
        ours, theirs = self._context.Pipe(duplex=False)
        app = self._context.Process(target=run_app, args=(action, self._folder, theirs))
        app.start()
        theirs.close()
        news: list[tuple[str, Any]] = []

        def listen(until: Callable[[], object], seconds: float) -> bool:
            deadline = time.monotonic() + seconds
            while not until() and time.monotonic() < deadline:
                while ours.poll(0.0005) and time.monotonic() < deadline:
                    news.append(ours.recv())
                    if news[-1][0] in ("began", "failed"):
                        break
            return bool(until())

        self.faults["the work never began"] += not listen(lambda: ("began", None) in news, _PATIENCE)
        # Writing takes a sliver of a job's time, so half of the kills wait for a file to be under way.
        drafts, aimed = set(self._drafts()), action != "edit" and self._rng.random() < 0.5
        listen(lambda: aimed and set(self._drafts()) - drafts, _SECONDS[action] * (3 if aimed else self._rng.random()))
        children = psutil.Process(app.pid).children(recursive=True)
        if action in ("train", "predict") and self._rng.random() < 0.5:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            listen(lambda: any(kind == "failed" for kind, _ in news), 1)
            self.faults["the app died with its worker"] += not app.is_alive()
        app.kill()
        app.join()
        alive = psutil.wait_procs(children, timeout=0.1)[1]
        deadline = time.monotonic() + 10
        while (alive := [child for child in alive if _running(child)]) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.faults["a worker was left running"] += len(alive)
        with suppress(EOFError):
            while ours.poll():
                news.append(ours.recv())
        self.interrupted += (
            bool(set(self._drafts()) - drafts) or (self._folder / "project" / f"{DATABASE}-journal").exists()
        )
        self._placed |= dict(edit for kind, edit in news if kind == "edited")
        self.acknowledged += sum(kind == "edited" for kind, _ in news)
        return next(
            (edit if kind == "editing" else None for kind, edit in reversed(news) if kind.startswith("edit")), None
        )

    def _drafts(self) -> list[Path]:
        with suppress(FileNotFoundError):  # one was renamed meanwhile
            return [path for name in ("project", "out") for path in (self._folder / name).rglob(".*.draft")]
        return []

    def _check(self, action: str, unsure: tuple[int, float] | None) -> None:
        with Project(self._folder / "project") as project:
            for path in (project.folder / DATABASE, *(own.path for own in backups(project.folder))):
                with closing(sqlite3.connect(path)) as database:
                    self.faults["a damaged database"] += database.execute("PRAGMA integrity_check").fetchone() != (
                        "ok",
                    )
            stored = {n: float(own.poses[0].xy[0, 0]) for n, own in project.video_labels(self._video.id).items()}
            if unsure and stored.get(unsure[0]) == unsure[1]:
                self._placed[unsure[0]] = unsure[1]
            self.faults["a lost edit"] += sum(stored.get(frame) != x for frame, x in self._placed.items())
            counts, videos = project.labelled_counts(), project.videos()
            more = {video.id: counts[video.id] for video in videos if video.id in self._more and project.media(video)}
            self.faults["half an import"] += more != self._more and bool(more or any(counts[id_] for id_ in self._more))
            self.faults["half a model"] += len(project.models.problems())
            for card in project.model_cards():
                with safe_open(project.models.weights(card.id), "np") as weights:  # which checks the file's length
                    self.faults["half a model"] += not weights.keys()
                store = project.predictions
                parts = ((video, part) for video in videos for part in store.parts(card.id, video))
                self.faults["half a prediction"] += sum(
                    part != store.read_part(card.id, v, part).frames for v, part in parts
                )
                if card != self._model:
                    shutil.rmtree(project.models.folder / card.id)
                    shutil.rmtree(project.predictions.folder / card.id, ignore_errors=True)
            if action == "export":
                self._check_exports(len(counts))

    def _check_exports(self, videos: int) -> None:
        out = self._folder / "out"
        if (out / "a.csv").exists():
            self.faults["half an export"] += (out / "a.csv").read_bytes() != (self._folder / "whole.csv").read_bytes()
        for folder in out.glob("cvat*"):
            points = [read_labels(path, out).kinds[0].points for path in folder.glob("*.xml")]
            self.faults["half an export"] += (len(points), sum(points)) != (videos, self._points)


def _running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    from benchmarks.common import add, benchmark  # it loads torch, and every victim and worker imports this module

    with benchmark(__doc__, 0.5) as run:
        (cows := run.folder / "cows").mkdir()
        for seed in range(6):
            write_walk(Walk(seed, _FRAMES, _SIZE), cows / f"cow{seed}.mp4", 2 if seed else None)
        with run.project("trained") as project:
            add(project, [cows])
            run.train(project)
        (run.folder / "trial").mkdir()
        trial = KillTrial(run.folder / "trial", project.folder, seed=0)
        trial.run(KILLS)
        run.report("Kills", sum(KILLS.values()))
        run.report("Of these, in the middle of a write", trial.interrupted)
        run.report("Edits acknowledged", trial.acknowledged)
        for fault, number in trial.faults.items():
            run.report(fault.capitalize(), number, most=0)


if __name__ == "__main__":
    main()
