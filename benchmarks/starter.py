"""The starter with no labels and with few: on cattle-chute, horse-walk and mouse-scales, with whole frames in."""

import argparse
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark, errors_of, horses
from core.evaluation.pck import PointErrors
from core.evaluation.splitting import assign_videos, make_split
from core.jobs import local
from core.jobs.starting import model_or_starter
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.pose.presets import QUADRUPED, load_skeleton
from core.pose.splits import Split
from core.project import starter
from core.project.project import Project
from core.project.records import Video

CURVE = (0, 1, 5, 10, 20, 50, 100)
CURVE_TARGETS = {0: (78, 97), 10: (88, 98)}
"""By the number of labels, the least PCKh at 0.2 and at 0.5."""


def keep_labels(project: Project, videos: Sequence[Video], count: int, seed: int | None) -> None:
    """Remove all but so many labelled frames of these videos: a random draw or, with no seed, evenly spaced ones."""
    keys = [(video.id, frame) for video in videos for frame in sorted(project.video_labels(video.id))]
    spaced = (np.arange(count) + 0.5) * len(keys) / max(count, 1)
    kept = {
        keys[int(n)] for n in (spaced if seed is None else np.random.default_rng(seed).permutation(len(keys))[:count])
    }
    for video in videos:
        removed = {frame: FrameLabels() for id_, frame in keys if id_ == video.id and (id_, frame) not in kept}
        project.put_labels("Remove", video.id, removed)


def trained_errors(run: Run, project: Project, labels: int) -> PointErrors:
    began = time.process_time()
    settings = TrainSettings(run.options.model, run.minutes, run.options.seed)
    card = project.current_model() or (local.train(project, settings) if labels else model_or_starter(project))
    print(f"{card.title}: {card.steps} steps in {card.seconds:.0f} s, {time.process_time() - began:.0f} s of processor")
    return errors_of(project, card)


def chute(run: Run, labels: int | None, name: str = "chute") -> PointErrors:
    """On the passes that a project of it holds out, none of which the shipped starter has seen."""
    with run.project(f"{name}-{labels}-{run.options.seed}") as project:
        if not project.videos():
            project.set_skeleton(load_skeleton(QUADRUPED))
            split = make_split(add(project, [DATA / "cattle-chute"]), project.labels())
            tested = {video.id for video in split if video.membership.split == Split.TEST}
            assign_videos(project, tested, Split.TEST)
            if labels is not None:
                keep_labels(project, [video for video in split if video.id not in tested], labels, run.options.seed)
                assign_videos(project, [video.id for video in split if video.id not in tested], Split.TRAIN)
        return trained_errors(run, project, 1 if labels is None else labels)


def curve(run: Run) -> None:
    """With heads that never saw the chute, so that it is a new site."""
    if not run.options.heads:
        raise SystemExit("The curve needs --heads: the folder `first-stage` that scripts.train_starter leaves.")
    shipped = starter.FOLDER, starter.WEIGHTS
    starter.FOLDER, starter.WEIGHTS = run.options.heads, run.options.heads / starter.WEIGHTS.name
    none = None
    for labels in run.options.labels:
        errors, (least, least_wide) = chute(run, labels), CURVE_TARGETS.get(labels, (none, None))
        run.report(f"A new site, {labels} labels: PCKh@0.2", errors.pck(0.2), least=least)
        run.report("  PCKh@0.5", errors.pck(0.5), least=least_wide)
        none = none if labels else round(errors.pck(0.2), 2)
    starter.FOLDER, starter.WEIGHTS = shipped


def cattle(run: Run) -> None:
    run.report("cattle-chute, unseen passes, as shipped: PCKh@0.2", chute(run, 0, "shipped").pck(0.2))
    run.report("  After training on the other passes", chute(run, None).pck(0.2), least=92)


def two_horses(run: Run) -> None:
    with run.project("horses") as project:
        if not project.videos():
            keep_labels(project, add(project, horses((1, 2))), 10, None)
            add(project, horses(range(3, 25), ".mp4"))
            add(project, horses(range(25, 31)), Split.TEST)
        run.report("10 frames of two horses: PCKh@0.2", trained_errors(run, project, 10).pck(0.2), least=90)


def mouse_test_images(run: Run) -> Path:
    source, folder = DATA / "mouse-scales" / "test", run.folder / f"test-{run.options.every}"
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for path in sorted((source / kind).iterdir())[:: run.options.every]:
            shutil.copyfile(path, folder / kind / path.name)
    return folder


def mice(run: Run) -> None:
    for images, least in ((5, 90), (20, 97)):
        with run.project(f"mice-{images}-{run.options.seed}") as project:
            if not project.videos():
                keep_labels(project, add(project, [DATA / "mouse-scales" / "train"]), images, run.options.seed)
                add(project, [mouse_test_images(run)], Split.TEST)
            run.report(f"{images} mouse images: PCK@0.4", trained_errors(run, project, images).pck(0.4), least=least)


PARTS = {"curve": curve, "cattle": cattle, "horses": two_horses, "mice": mice}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--heads", type=Path, metavar="FOLDER", help="for the curve, the starter's first stage")
    parser.add_argument("--labels", type=int, nargs="+", default=CURVE, help="the points of the curve")
    parser.add_argument("--model", default=TrainSettings().model, help="`starter` only adapts, and teaches nothing")
    parser.add_argument("--every", type=int, default=1, help="score only one in so many mouse images")
    parser.add_argument("--seed", type=int, default=0)


def main() -> None:
    with benchmark(__doc__, None, add_options) as run:
        for part in run.options.parts:
            PARTS[part](run)


if __name__ == "__main__":
    main()
