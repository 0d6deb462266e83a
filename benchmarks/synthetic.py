"""The demo's cows: the wait for predictions, "no animal" on empty scenes, and staying on one of two cows."""

import time

import cv2
import numpy as np

from benchmarks.common import add, benchmark, errors_of, share_without_animal
from core.exchange.demo import DEMO_SETTINGS, fill_demo
from core.jobs import local
from core.pose.geometry import pose_distance
from core.pose.splits import Split
from core.synthetic.clips import SIZE, Walk, write_walk
from core.synthetic.scenery import draw_scene

EMPTY_SCENES = 200
CLIPS = 20
UNSEEN = 1000
"""The first seed that the demo does not use."""


def main() -> None:
    began = time.perf_counter()
    with benchmark(__doc__, None) as run, run.project() as project:
        fill_demo(project)
        model = run.train(project, DEMO_SETTINGS)
        local.predict(project, project.videos()[:1])
        run.report("Seconds from nothing to the first clip's predictions", time.perf_counter() - began, most=120)
        run.report("PCKh@0.2 on unseen cows", errors_of(project, model).pck(0.2))
        test = [video for video in project.videos() if video.membership.split == Split.TEST]
        run.report('Test frames with "no animal", %', share_without_animal(project, model, test), most=0.5)

        scenes = run.folder / "empty"
        scenes.mkdir()
        for seed in range(UNSEEN, UNSEEN + EMPTY_SCENES):
            cv2.imwrite(str(scenes / f"{seed}.jpg"), draw_scene(np.random.default_rng(seed), SIZE)[..., ::-1])
        empty = share_without_animal(project, model, add(project, [scenes]))
        run.report(f'{EMPTY_SCENES} empty scenes with "no animal", %', empty, least=95)

        changes = strays = lost = flagged = frames = 0
        for seed in range(UNSEEN, UNSEEN + CLIPS):
            walk, path = Walk(seed, frames=110, companion=True), run.folder / f"pair-{seed}.mp4"
            write_walk(walk, path, None)
            (video,) = add(project, [path])
            local.predict(project, [video])
            found = project.predictions.read_frames(model.id, video)
            followed = [
                np.argmin([pose_distance(xy, pose.xy) for pose in poses])
                for frame, (_, poses) in enumerate(walk)
                for xy in found.poses(frame)
            ]
            changes += int(np.count_nonzero(np.diff(followed)))
            strays += int(np.count_nonzero(followed))
            lost += walk.frames - len(followed)
            flagged += int(found.others.sum())
            frames += walk.frames
        print(f"{CLIPS} clips, {frames} frames, with a second cow partly in view")
        run.report("Changes of animal", changes, most=0)
        run.report("Frames on the second cow", strays)
        run.report("Frames without a cow", lost)
        run.report("Frames flagged for the second cow", flagged)


if __name__ == "__main__":
    main()
