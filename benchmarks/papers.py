"""Both papers' experiments, at the size that suits a CPU: on horse-walk, synthetic cows and mouse-scales."""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import DATA, add, horses
from core.experiments.protocol import ExperimentScale
from core.jobs import local
from core.jobs.console import progress
from core.pose.splits import Split
from core.project.project import Project, is_project
from core.synthetic.clips import Walk, write_walk

_COW_EXPERIMENTS = ("occlusion", "generalisation", "depth")
_COWS, _FRAMES = 30, 48


def add_cows(project: Project) -> None:
    """Like the paper's, all walk rightwards, and every frame is labelled."""
    folder = project.folder / "clips"
    folder.mkdir()
    for number in range(_COWS):
        write_walk(Walk(1000 + 2 * number, _FRAMES), folder / f"cow{number:02d}.mp4", label_every=1)
    add(project, [folder])


def add_mice(project: Project) -> None:
    add(project, [DATA / "mouse-scales" / "train"])
    add(project, [DATA / "mouse-scales" / "test"], Split.TEST)


_SETS: dict[str, tuple[Callable[[Project], object], tuple[str, ...]]] = {
    "horses": (lambda project: add(project, horses(range(1, 31))), _COW_EXPERIMENTS),
    "cows": (add_cows, _COW_EXPERIMENTS),
    "mice": (add_mice, ("ablations",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the projects; run again to go on after an interruption")
    parser.add_argument("sets", nargs="+", choices=_SETS)
    parser.add_argument("--full", action="store_true", help="as published, which needs a GPU")
    options = parser.parse_args()
    for name in options.sets:
        folder, (fill, experiments) = options.folder / name, _SETS[name]
        if not is_project(folder):
            with Project.create(folder) as project:
                fill(project)
        with Project(folder) as project, progress() as show:
            for page in local.experiment(project, experiments, ExperimentScale(options.full), show.event):
                print(f"{name}: {page}")
                with page.with_name("findings.csv").open(encoding="utf-8") as file:
                    for claim, published, here, verdict in list(csv.reader(file))[1:]:
                        print(f"  {claim}: {here}, {verdict} (published: {published})", flush=True)


if __name__ == "__main__":
    main()
