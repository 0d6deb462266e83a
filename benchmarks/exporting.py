"""`tleap export` of the predictions of a ten-hour video, and of 300 short videos as NWB."""

import argparse
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.common import benchmark, timed_command
from benchmarks.width import write_study
from core.exchange.export_formats import FORMATS
from core.media.source import MediaInfo
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.project.predictors import ImportedModel
from core.project.project import Project
from core.project.records import Video

_FPS = 30
_LONG_FORMATS = ("csv", "cvat", "dlc", "sleap", "nwb", "t-leap")
"""The others write a picture of every frame."""


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--skeleton", default="mouse")


def long_recording(folder: Path, skeleton_name: str, hours: float) -> None:
    """A project with one animal, predicted on every frame of a video that is not at hand."""
    skeleton, frames = load_skeleton(skeleton_name), round(hours * 3600 * _FPS)
    video = Video("long", "long.mp4", MediaInfo("video", frames, 1920, 1080, _FPS, "long"))
    xy = np.random.default_rng(0).random((frames, len(skeleton), 2), np.float32) * 1000
    with Project.create(folder, skeleton) as project:
        project.put_videos("Add", [video])
        model = ImportedModel("model", datetime.now(UTC), {video.id: 0})
        project.predictions.write_video(model.id, video, PoseTable.of(range(frames), xy))
        project.put_imported_model("Add", model)


def main() -> None:
    with benchmark(__doc__, 0, options) as run:
        long_recording(long := run.folder / "long", run.options.skeleton, run.options.hours)
        for name in _LONG_FORMATS:
            out = run.folder / "out" / f"poses{FORMATS[name].suffix}"
            cost = timed_command("export", long, out, "--format", name, "--predictions")
            run.report(f"{run.options.hours:g} hours as {name}, seconds", cost.seconds)
            run.report(f"{run.options.hours:g} hours as {name}, MB", cost.megabytes, most=500)
            shutil.rmtree(out.parent)
        write_study(run.folder / "study", 300)
        Project.create(herd := run.folder / "herd").close()
        timed_command("import", herd, run.folder / "study")
        for title, name in (("one NWB file", "herd.nwb"), ("an NWB file each", "nwb")):
            cost = timed_command("export", herd, run.folder / name, "--format", "nwb", "--predictions")
            run.report(f"300 videos as {title}, seconds", cost.seconds, most=10)


if __name__ == "__main__":
    main()
