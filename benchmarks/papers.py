"""Both papers' experiments, at the size that suits a CPU: on horse-walk, synthetic cows and mouse-scales."""

import argparse
import csv
from collections.abc import Callable
from itertools import product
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


DATA_SETS: dict[str, tuple[Callable[[Project], object], tuple[str, ...]]] = {
    "horses": (lambda project: add(project, horses(range(1, 31))), _COW_EXPERIMENTS),
    "cows": (add_cows, _COW_EXPERIMENTS),
    "mice": (add_mice, ("ablations",)),
}


def open_data_set(folder: Path, name: str) -> Project:
    if not is_project(folder / name):
        with Project.create(folder / name) as project:
            DATA_SETS[name][0](project)
    return Project(folder / name)


def add_scale_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="as published, which needs a GPU")
    parser.add_argument("--width", type=float, help="a share of the published channels")
    parser.add_argument("--steps", type=int, help="of each run")
    parser.add_argument("--seeds", type=int, nargs="+", default=(0, 1, 2))


def scales(options: argparse.Namespace) -> list[ExperimentScale]:
    return [ExperimentScale(options.full, options.width, options.steps, seed=seed) for seed in options.seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the projects; run again to go on after an interruption")
    parser.add_argument("sets", nargs="+", choices=DATA_SETS)
    add_scale_options(parser)
    options = parser.parse_args()
    for name, scale in product(options.sets, scales(options)):
        with open_data_set(options.folder, name) as project, progress() as show:
            for page in local.experiment(project, DATA_SETS[name][1], scale, show.event):
                print(f"{name}, seed {scale.seed}: {page}")
                with page.with_name("findings.csv").open(encoding="utf-8") as file:
                    for claim, published, here, verdict in list(csv.reader(file))[1:]:
                        print(f"  {claim}: {here}, {verdict} (published: {published})", flush=True)


if __name__ == "__main__":
    main()
