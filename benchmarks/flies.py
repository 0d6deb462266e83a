"""Courting flies, from 20 labelled frames without identities: how many are found in the others, and how fast.

The frames are of one clip. The other two clips show other flies, which the model has never seen.
The labels are a model's, so they have mistakes of their own.
"""

import time
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, add, benchmark
from core.evaluation.detection import score_detections
from core.evaluation.pck import ReferenceLengths, measure_errors
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local
from core.pose.tracks import UNTRACKED
from core.project.project import Project

FLIES = DATA / "several-animals" / "flies"
CLIPS, LABELLED_FRAMES = ("clip", "two_flies", "three_flies"), 20


def add_some_labels(project: Project) -> None:
    plan = plan_import(project, [FLIES / f"{CLIPS[0]}.slp"])
    (entry,) = plan.entries
    chosen = np.linspace(0, max(entry.frames), LABELLED_FRAMES).round().astype(int).tolist()
    labels = entry.labels.on_frames({frame: frame for frame in chosen})
    nameless = replace(labels, track=np.full_like(labels.track, UNTRACKED), names={})
    apply_import(project, replace(plan, entries=[replace(entry, labels=nameless)]), None)


def main() -> None:
    with benchmark(__doc__, minutes=3) as run, run.project() as project:
        if not project.videos():
            add_some_labels(project)
            add(project, [FLIES / f"{clip}.mp4" for clip in CLIPS[1:]])
        model, skeleton = run.train(project), project.require_skeleton()
        for clip in CLIPS:
            (video,) = project.find_videos(f"{clip}.mp4")
            todo, began = project.predictions.missing(model.id, video), time.perf_counter()
            local.predict(project, [video], model)
            seconds = time.perf_counter() - began
            truth, given = plan_import(project, [FLIES / f"{clip}.slp"]).entries[0].frames, project.marks(video.id)
            labels = {(video.id, frame): found for frame, found in truth.items() if frame not in given}
            table = project.predictions.read_frames(model.id, video).table
            predicted = {key: table.during(range(key[1], key[1] + 1)) for key in labels}
            score = score_detections(labels, predicted)
            poses = {key: list(rows.xy) for key, rows in predicted.items()}
            errors = measure_errors(labels, poses, ReferenceLengths(skeleton, {video.id: dict(truth)}))
            print(f"{clip}: {score.labelled} flies in {len(labels)} frames")
            run.report("  Found, %", score.recall, least=99.5)
            run.report("  Precision, %", score.precision)
            run.report(f"  PCK@{skeleton.threshold:g}", errors.pck(skeleton.threshold))
            run.report("  OKS mAP, %", score.oks_map)
            if todo:
                run.report("  Frames a second, with start-up", sum(map(len, todo)) / seconds)


if __name__ == "__main__":
    main()
