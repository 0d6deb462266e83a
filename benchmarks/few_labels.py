"""mouse-scales after a minute on few images: accuracy, and how many wrong points the review queue puts first."""

from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark
from core.evaluation.pck import ReferenceLengths, measure_errors
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local
from core.pose.models import TrainSettings
from core.pose.splits import Split
from core.review.queue import suggest

DRAWS = 3


def draw(run: Run, images: int, seed: int) -> tuple[float, float]:
    """Train on a random draw of images, and rank the test folder, of which the project has only the pictures.

    Returns PCK@0.4, and the percentage of the wrong points that the queue's first tenth holds.
    """
    with run.project(f"draw{images}-{seed}") as project:
        plan = plan_import(project, [DATA / "mouse-scales" / "train"])
        (entry,) = plan.entries
        chosen = np.random.default_rng(seed).choice(sorted(entry.frames), images, replace=False).tolist()
        entry = replace(entry, labels=entry.labels.on_frames({n: n for n in chosen}))
        apply_import(project, replace(plan, entries=[entry]), Split.TRAIN)  # so that none is held out for testing
        model = run.train(project, TrainSettings(seed=seed))
        (test,) = add(project, [DATA / "mouse-scales" / "test" / "images"])
        local.predict(project, [test])
        first = [entry.frame for entry in suggest(project, test.info.frames) if entry.video == test.id]
        first = first[: test.info.frames // 10]

        labels = dict(plan_import(project, [DATA / "mouse-scales" / "test"]).entries[0].frames)
        found = project.predictions.read_frames(model.id, test)
        lengths = ReferenceLengths(project.require_skeleton(), {test.id: labels})
        answers = {(test.id, n): found.poses(n) for n in labels}
        errors = measure_errors({(test.id, n): own for n, own in labels.items()}, answers, lengths)
        wrong = np.array([frame for _, frame in errors.frames])[errors.frame[errors.relative > 0.4]]
        share = 100 * float(np.isin(wrong, first).mean())
        print(f"PCK@0.4 {errors.pck(0.4):.2f}; {share:.0f}% of {len(wrong)} wrong points are queued first")
        return errors.pck(0.4), share


def main() -> None:
    with benchmark(__doc__, minutes=1) as run:
        for images, least in ((100, 97), (20, 90)):
            pck, share = np.mean([draw(run, images, seed) for seed in range(DRAWS)], axis=0)
            run.report(f"{images} images, validation included: PCK@0.4", pck, least=least)
            run.report("  Wrong keypoints in the queue's first tenth, %", share, least=50 if images == 100 else None)


if __name__ == "__main__":
    main()
