"""Training on an ordinary laptop: two AVX2 cores without bfloat16, idle and beside a program that keeps one busy."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark, errors_of, timed_command
from core.exchange.demo import DEMO_SETTINGS, fill_demo
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.pose.splits import Split
from core.project.project import Project

AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
IMAGES = 100


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def train(project: Project, busy: bool, *options: object) -> float:
    """The minutes of a whole `tleap train` command."""
    with busy_core() if busy else nullcontext():
        seconds = timed_command("train", project.folder, *options).seconds
    card = project.require_model()
    print(f"{card.steps} steps in {card.learning_seconds:.0f} s. {card.unfinished_text}")
    return seconds / 60


def mice(run: Run, name: str, busy: bool, *options: object) -> tuple[float, float]:
    """PCK@0.4 on the test folder, and minutes."""
    with run.project(name) as project:
        plan = plan_import(project, [DATA / "mouse-scales" / "train"])
        (entry,) = plan.entries
        chosen = np.random.default_rng(run.options.seed).choice(sorted(entry.frames), IMAGES, replace=False).tolist()
        entry = replace(entry, labels=entry.labels.on_frames({n: n for n in chosen}))
        apply_import(project, replace(plan, entries=[entry]), Split.TRAIN)
        add(project, [DATA / "mouse-scales" / "test"], Split.TEST)
        minutes = train(project, busy, *options)
        return errors_of(project, project.require_model()).pck(0.4), minutes


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="of the draw of images")
    parser.add_argument("--only", choices=["idle", "busy", "demo"])


def main() -> None:
    os.environ.update(AVX2)
    with benchmark(__doc__, 1, add_options) as run:
        if run.options.only in (None, "idle"):
            pck, _ = mice(run, "idle", False, "--minutes", run.minutes)
            run.report("Idle cores, one minute: PCK@0.4", pck, least=90)
        if run.options.only in (None, "busy"):
            pck, minutes = mice(run, "busy", True)
            run.report("One core busy, no options: PCK@0.4", pck, least=97)
            run.report("  Minutes", minutes, most=6)
        if run.options.only in (None, "demo"):
            with run.project("demo") as project:
                fill_demo(project)
                minutes = train(project, True, "--schedule", DEMO_SETTINGS.schedule)
                run.report(
                    "The demo, one core busy: PCKh@0.2", errors_of(project, project.require_model()).pck(0.2), 90
                )
                run.report("  Minutes", minutes)


if __name__ == "__main__":
    main()
