"""Does retraining on a few corrections help the rest of a clip, without harming other horses?

A model trains on horse01 to horse18. For each of horse19 to horse24, the 20 worst points of its first
half are corrected and the model is retrained, for 15 seconds unless --seconds says otherwise. The control
is the same time without corrections, which does not depend on the clip and so runs once for each of three seeds.
"""

import argparse
import shutil

import numpy as np

from benchmarks.common import add, benchmark, errors_of, horses
from core.evaluation.pck import PointErrors, ReferenceLengths, measure_errors
from core.jobs import local
from core.pose import corrections
from core.pose.labels import FrameLabels, Labels
from core.pose.models import QUICK_MINUTES, ModelCard, TrainSettings
from core.pose.splits import Split
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.records import Video

CORRECTIONS = 20
CONTROLS = 3


def half_errors(project: Project, model: ModelCard, video: Video, truth: Labels, second: bool) -> PointErrors:
    local.predict(project, [video], model)
    found, part = project.predictions.read_frames(model.id, video), range(video.info.frames)
    frames = part[len(part) // 2 :] if second else part[: len(part) // 2]
    return measure_errors(
        {(video.id, frame): truth[video.id][frame] for frame in frames},
        {(video.id, frame): found.poses(frame) for frame in frames},
        ReferenceLengths(project.require_skeleton(), truth),
    )


def correct_worst(project: Project, model: ModelCard, video: Video, truth: Labels) -> None:
    """Drag predicted points to where they belong, as the window does."""
    errors = half_errors(project, model, video, truth, second=False)
    poses = VideoPoses(project, video, model.id)
    for row in np.argsort(-errors.pixels)[:CORRECTIONS]:
        frame, point = errors.frames[errors.frame[row]][1], int(errors.keypoint[row])
        shown = poses.frame(frame)
        pose = corrections.place(shown.poses[0], point, tuple(truth[video.id][frame].poses[0].xy[point]))
        project.put_labels("Correct", video.id, {frame: shown.with_pose(0, pose)})


def pixel_error(project: Project, model: ModelCard, video: Video, truth: Labels) -> float:
    return float(half_errors(project, model, video, truth, second=True).pixels.mean())


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=60 * QUICK_MINUTES, help="of each retraining")


def main() -> None:
    with benchmark(__doc__, 5, add_options) as run, run.project() as project:
        with run.project("truth") as answers:
            add(answers, horses(range(19, 25)))
            truth = answers.labels()
        add(project, horses(range(1, 19)))
        add(project, horses(range(25, 31)), Split.TEST)
        for path in horses(range(19, 25), ".mp4"):  # away from their label files
            shutil.copy(path, project.folder)
        clips = add(project, sorted(project.folder.glob("*.mp4")))
        base = run.train(project)

        def retrain(seed: int) -> ModelCard:
            project.set_current_model(base.id)
            return local.train(project, TrainSettings(minutes=run.options.seconds / 60, seed=seed))

        controls = [retrain(seed) for seed in range(CONTROLS)]
        rows = []
        for video in clips:
            correct_worst(project, base, video, truth)
            model = retrain(0)
            control = float(np.mean([pixel_error(project, other, video, truth) for other in controls]))
            before, after = (pixel_error(project, card, video, truth) for card in (base, model))
            rows.append((before, control, after, errors_of(project, model).pck(0.2)))
            print(f"{video.name}: {before:.2f} px before, {control:.2f} without corrections, {after:.2f} with")
            project.put_labels("Reset", video.id, dict.fromkeys(project.marks(video.id), FrameLabels()))
        before, control, after, test = np.mean(rows, axis=0)
        run.report("Error on the second halves before, px", before)
        run.report("After retraining without corrections, px", control)
        run.report("After retraining with corrections, px", after, most=min(before, control))
        run.report("PCKh@0.2 on horse25 to horse30 before", start := errors_of(project, base).pck(0.2))
        run.report("After retraining, mean", test, least=start - 0.5)
        run.report("After retraining, lowest", min(row[3] for row in rows))


if __name__ == "__main__":
    main()
