"""`tleap import` of a CVAT export with a million points, and with ten million."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.common import benchmark, timed_command
from core.formats.cvat_writer import new_task, write_cvat
from core.media.source import MediaInfo
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.project.project import Project

_BLOCK = 1000
_GROWTH = 12
"""Ten times the points may cost this many times as much."""


def write_export(path: Path, skeleton_name: str, points: int) -> None:
    """One track, with a keyframe on every frame."""
    skeleton = load_skeleton(skeleton_name)
    xy = np.random.default_rng(0).uniform(0, 1000, (_BLOCK, len(skeleton), 2)).round(2)
    task = new_task(skeleton, "herd.mp4", MediaInfo("video", frames := -(-points // len(skeleton)), 1920, 1080))
    poses = PoseTable.of(range(frames), np.resize(xy, (frames, len(skeleton), 2)))
    write_cvat(path, *task, poses.frames, range(frames))


def main() -> None:
    with benchmark(__doc__, 0) as run:
        for skeleton in ("cow", "mouse"):
            costs = []
            for points in (10**6, 10**7):
                write_export(export := run.folder / "export.xml", skeleton, points)
                Project.create(project := run.folder / "project").close()
                costs.append(timed_command("import", project, export))
                shutil.rmtree(project)
            small, large = costs
            run.report(f"A million {skeleton} points, seconds", small.seconds, most=15)
            run.report(f"A million {skeleton} points, MB", small.megabytes, most=500)
            run.report("Ten times as many, seconds", large.seconds, most=_GROWTH * small.seconds)
            run.report("Ten times as many, MB", large.megabytes, most=_GROWTH * small.megabytes)


if __name__ == "__main__":
    main()
