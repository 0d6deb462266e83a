"""The review queue on mouse-scales: how many of the wrong keypoints its first tenth holds."""

from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark
from core.evaluation.pck import ReferenceLengths, measure_errors
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local
from core.pose.models import TrainSettings
from core.review.queue import suggest

DRAWS, IMAGES = 3, 100


def draw(run: Run, seed: int) -> float:
    """Train on a random draw of images, and rank the test folder, of which the project has only the pictures."""
    with run.project(f"draw{seed}") as project:
        plan = plan_import(project, [DATA / "mouse-scales" / "train"])
        (entry,) = plan.entries
        chosen = np.random.default_rng(seed).choice(sorted(entry.frames), IMAGES, replace=False).tolist()
        apply_import(project, replace(plan, entries=[replace(entry, frames={n: entry.frames[n] for n in chosen})]))
        model = local.train(project, TrainSettings(minutes=run.minutes, seed=seed))
        (test,) = add(project, [DATA / "mouse-scales" / "test" / "images"])
        local.predict(project, [test])
        first = [entry.frame for entry in suggest(project, test.info.frames) if entry.video == test.id]
        first = first[: test.info.frames // 10]

        labels = plan_import(project, [DATA / "mouse-scales" / "test"]).entries[0].frames
        found, _ = project.predictions.read_video(model.id, test)
        lengths = ReferenceLengths(project.require_skeleton(), {test.id: labels})
        answers = {(test.id, n): found.poses(n) for n in labels}
        errors = measure_errors({(test.id, n): own for n, own in labels.items()}, answers, lengths)
        wrong = np.array([frame for _, frame in errors.frames])[errors.frame[errors.relative > 0.4]]
        share = 100 * float(np.isin(wrong, first).mean())
        print(f"Draw {seed}: PCK@0.4 {errors.pck(0.4):.1f}; {share:.0f}% of {len(wrong)} wrong points are queued first")
        return share


def main() -> None:
    with benchmark(__doc__, minutes=1) as run:
        run.report(
            "Wrong keypoints in the first tenth, %", float(np.mean([draw(run, n) for n in range(DRAWS)])), least=50
        )


if __name__ == "__main__":
    main()
