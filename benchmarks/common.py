"""What the benchmarks share: the data, a scratch project, and how figures are printed."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from core.evaluation.pck import PointErrors
from core.evaluation.scoring import Score
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local
from core.learning.backends.weights import load_model, save_model
from core.pose.models import ModelCard, TrainSettings
from core.pose.splits import Split
from core.project.project import Project, is_project
from core.project.records import Video

DATA = Path(os.environ.get("TLEAP_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


class Run:
    """One run of a benchmark, which has a scratch folder and counts its missed targets."""

    def __init__(self, folder: Path, minutes: float | None) -> None:
        self.folder = folder
        self.minutes = minutes
        self.options = argparse.Namespace()
        self.missed = 0

    def project(self, name: str = "project") -> Project:
        return Project(self.folder / name) if is_project(self.folder / name) else Project.create(self.folder / name)

    def train(self, project: Project, settings: TrainSettings | None = None) -> ModelCard:
        """A new model, unless a kept project has one with these settings."""
        settings = replace(settings or TrainSettings(), minutes=self.minutes)
        if schedule := getattr(self.options, "schedule", None):
            settings = replace(settings, schedule=schedule)
        kept = (card for card in project.model_cards() if card.settings == settings and card.parent is None)
        card = next(kept, None) or local.train(project, settings, fresh=True)
        print(f"Trained on {card.frames} frames for {card.seconds:.0f} s, {card.steps} steps, on {card.device}")
        return card

    def report(self, name: str, value: float, least: float | None = None, most: float | None = None) -> None:
        met = (least is None or value >= least) and (most is None or value <= most)
        limits = [f"{word} {limit:g}" for word, limit in (("at least", least), ("at most", most)) if limit is not None]
        self.missed += not met
        verdict = f"  ({' and '.join(limits)}: {'met' if met else 'MISSED'})" if limits else ""
        print(f"{name}: {value:.4g}{verdict}", flush=True)


@contextmanager
def benchmark(
    description: str | None,
    minutes: float | None,
    add_options: Callable[[argparse.ArgumentParser], None] = lambda _: None,
) -> Iterator[Run]:
    """Exits with 1 if a target was missed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--minutes", type=float, default=minutes, help="of training; the targets assume the default")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the projects here; a second run uses their models again"
    )
    parser.add_argument("--schedule", type=float, help="train for this share of the usual steps, whatever the time")
    add_options(parser)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        run = Run((options.keep or Path(scratch)).absolute(), options.minutes)
        run.options = options
        yield run
    sys.exit(bool(run.missed))


def add(project: Project, paths: Sequence[Path], split: Split | None = None) -> list[Video]:
    plan = plan_import(project, paths)
    if plan.problems:
        sys.exit(plan.problems[0].message)
    return apply_import(project, plan, split)


def horses(numbers: Iterable[int], suffix: str = ".xml") -> list[Path]:
    return [DATA / "horse-walk" / f"horse{number:02d}{suffix}" for number in numbers]


def errors_of(project: Project, model: ModelCard) -> PointErrors:
    return score_of(project, model).errors


def score_of(project: Project, model: ModelCard) -> Score:
    """On the project's test set."""
    held, (score,) = local.evaluate(project, [model])
    if held.split != Split.TEST or score.seen_frames:
        sys.exit("The score would not be on unseen test frames.")
    return score


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The most that was resident."""


def timed_command(*arguments: object) -> Cost:
    """Of a whole `tleap` command, from starting Python."""
    command = [sys.executable, "-c", "from core.cli.main import main; main()", *map(str, arguments)]
    began, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        sys.exit(f"tleap {arguments[0]} failed.")
    return Cost(time.perf_counter() - began, peak / 1e6)


def timed_prediction(project: Project, model: ModelCard, video: Video) -> Cost:
    project.set_current_model(model.id)
    shutil.rmtree(project.predictions.folder / model.id / video.id, ignore_errors=True)
    cost = timed_command("predict", project.folder, video.name)
    if project.predictions.missing(model.id, video):
        sys.exit(f"{video.name} was not predicted.")
    return cost


def without_context(project: Project, model: ModelCard) -> ModelCard:
    """A copy that answers from single frames. The context is learnt last, so all else is the same."""
    settings = replace(model.settings, context=False)
    card = replace(model, id=f"{model.id}-single", settings=settings, offsets=(0,), parent=model.id)
    if card not in project.model_cards():
        networks = load_model(model, project.models.weights(model.id))
        networks.fusion = None
        project.models.add(card, partial(save_model, networks))
    return card


def share_without_animal(project: Project, model: ModelCard, videos: Sequence[Video]) -> float:
    """The percentage of these videos' frames that get "no animal"."""
    local.predict(project, videos, model)
    found = sum(len(project.predictions.read_frames(model.id, video).table.frames) for video in videos)
    return 100 * (1 - found / sum(video.info.frames for video in videos))
