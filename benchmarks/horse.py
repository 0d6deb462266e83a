"""horse-walk: unseen horses with whole frames in, as filmed and mirrored."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.common import add, benchmark, errors_of, horses, share_without_animal
from core.evaluation.splitting import assign_videos
from core.media.writing import write_video
from core.pose.labels import FrameLabels
from core.pose.naming import mirror_order
from core.pose.splits import Split
from core.project.project import Project
from core.project.records import Video


def add_mirrored(project: Project, video: Video) -> None:
    """A mirrored copy as a test video, its labels mirrored and their sides exchanged."""
    media, path = project.media(video), project.folder / f"mirrored-{video.name}"
    assert media is not None
    with media.open() as reader:
        frames = (np.ascontiguousarray(reader.read(n)[:, ::-1]) for n in range(video.info.frames))
        write_video(path, frames, round(video.info.fps))
    (copy,) = add(project, [path], Split.TEST)
    order = list(mirror_order(project.require_skeleton()) or ())
    labels = {
        frame: FrameLabels(
            tuple(
                replace(
                    pose,
                    xy=pose.xy[order] * (-1, 1) + (video.info.width, 0),
                    state=pose.state[order],
                    origin=pose.origin[order],
                )
                for pose in found.poses
            )
        )
        for frame, found in project.video_labels(video.id).items()
    }
    project.put_labels("Mirror", copy.id, labels)


def main() -> None:
    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, horses(range(1, 25)))
        test = add(project, horses(range(25, 31)), Split.TEST)
        model = run.train(project)
        began = time.perf_counter()
        plain = errors_of(project, model).pck(0.2)
        seconds = time.perf_counter() - began
        run.report("Frames predicted and scored a second", sum(video.info.frames for video in test) / seconds)
        run.report("PCKh@0.2", plain, least=93)
        run.report('Test frames with "no animal", %', share_without_animal(project, model, test), most=0.5)
        for video in test:
            add_mirrored(project, video)
        assign_videos(project, [video.id for video in test], Split.TRAIN)
        mirrored = errors_of(project, model).pck(0.2)
        run.report("PCKh@0.2, mirrored", mirrored)
        run.report("Difference, points", abs(plain - mirrored), most=1)


if __name__ == "__main__":
    main()
