"""horse-walk: does the starter learn more from the 10 frames that it chooses than from 10 evenly spaced ones?"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.common import Run, add, benchmark, horses
from core.evaluation.pck import FrameKey, measure_errors
from core.evaluation.scoring import HeldOut
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local, suggesting
from core.learning.inference.loading import load_predictor
from core.learning.inference.pipeline import detect_alone
from core.media.clips import ClipReader
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import STARTER
from core.pose.splits import Split
from core.project.project import Project
from core.review.varied import spread

FRAMES = 10
POOL, UNSEEN = range(1, 25), range(25, 31)


def choices(run: Run) -> dict[str, list[FrameKey]]:
    """In a project that has the videos and their skeleton, but no labels."""
    with run.project("unlabelled") as project:
        project.set_skeleton(plan_import(project, horses(POOL)).skeleton or project.require_skeleton())
        every = [(video.id, n) for video in add(project, horses(POOL, ".mp4")) for n in range(video.info.frames)]
        chosen = suggesting.suggest(project, FRAMES, lambda _: None, local.describe)
    return {"chosen": [entry.key for entry in chosen], "evenly spaced": spread(every, FRAMES)}


def pck_from(run: Run, name: str, frames: Sequence[FrameKey], seed: int) -> float:
    with run.project(f"{name} {seed}") as project:
        plan = plan_import(project, horses(POOL))
        entries = [
            replace(entry, labels=entry.labels.on_frames({n: n for video, n in frames if video == entry.video.id}))
            for entry in plan.entries
        ]
        apply_import(project, replace(plan, entries=entries), Split.TRAIN)
        add(project, horses(UNSEEN), Split.TEST)
        model = run.train(project, TrainSettings(STARTER, seed=seed))
        return pck_on_test(project, model, run.options.every)


def pck_on_test(project: Project, model: ModelCard, every: int) -> float:
    held, predictor = HeldOut(project), load_predictor(model, project.models.weights(model.id))
    labels, media, found = dict([*held.labels.items()][::every]), project.found_media(held.videos), {}
    for video, frame in labels:
        with media[video].open() as reader:
            animals = detect_alone(predictor, ClipReader(reader, media[video].info), frame, ())
        found[video, frame] = [animal.xy for animal in animals[:1] if animal.score >= model.presence]
    return measure_errors(labels, found, held.lengths).pck(0.2)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--draws", type=int, default=3, help="pairs of trainings, each with another seed")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score every Nth test frame")


def main() -> None:
    with benchmark(__doc__, None, add_options) as run:
        means = {}
        for name, frames in choices(run).items():
            scores = [pck_from(run, name, frames, seed) for seed in range(run.options.draws)]
            means[name] = sum(scores) / len(scores)
            run.report(f"{FRAMES} {name} frames: PCKh@0.2 on unseen horses", means[name])
        run.report("Gain from choosing, points", means["chosen"] - means["evenly spaced"], least=0)


if __name__ == "__main__":
    main()
