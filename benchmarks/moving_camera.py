"""Gait from a moving camera: real walks filmed twice in a drawn scene, footfalls on two real clips, and the cost."""

import argparse
import shutil
import time
import zipfile

import numpy as np
import pandas as pd

from benchmarks.common import DATA, Run, add, benchmark
from core.analysis.camera import _matches
from core.analysis.settings import GAIT
from core.analysis.study import Study
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.jobs import local
from core.media.writing import write_video
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.project.records import Video
from core.synthetic.filming import Take

WALKS = range(18, 273, 34)
SHRINK, FIXED_SIZE, HAND_SIZE = 4, (480, 200), (320, 200)
TARGETS = ("stride_time_s", "stride_length_hl")
OTHERS = ("stance_time_s", "head_height_hl", "head_bobbing_hl", "back_posture", "tracking_distance_right_hl")
STRETCHES = {"eswar_low_lame.mp4": range(20, 170), "eswar_very_lame.mp4": range(160, 310)}
LANDINGS = {
    "eswar_low_lame.mp4": {
        "Left fore": (38, 86),
        "Right fore": (62, 110),
        "Left hind": (28, 76),
        "Right hind": (48, 99),
    },
    "eswar_very_lame.mp4": {
        "Left fore": (41, 98),
        "Right fore": (65, 82),
        "Left hind": (35, 91),
        "Right hind": (55, 111),
    },
}
"""Model-labelled on frames 24 to 119 of each stretch: the first frame on which a hoof rests."""


def drawn_walks(run: Run, project: Project) -> None:
    """Every second moving camera is carried."""
    with zipfile.ZipFile(DATA / "cow-gait" / "trajectories.zip") as archive:
        tables = [pd.read_csv(archive.open(f"videos_keypoints/{number:03d}.csv")) for number in WALKS]
    for number, table in enumerate([] if project.videos() else tables):
        columns = [name for name in table if name.endswith(("_x", "_y"))]
        xy = table[columns].to_numpy().reshape(len(table), -1, 2) / SHRINK
        takes = {"fixed": Take(xy, FIXED_SIZE, number), "hand": Take(xy, HAND_SIZE, number, True, number % 2 == 1)}
        for name, take in takes.items():
            path = run.folder / f"{name}{number}.mp4"
            write_video(path, take, 30)
            table[columns], table["frame"], table["video"] = take.xy.reshape(len(xy), -1), range(len(xy)), path.stem
            table.to_csv(path.with_suffix(".csv"), index=False)
            apply_import(project, plan_import(project, [path, path.with_suffix(".csv")]))
    found = Study(project, GAIT).table().set_index("video")
    fixed, hand = (found.loc[[f"{name}{n}.mp4" for n in range(len(WALKS))]] for name in ("fixed", "hand"))
    for column in TARGETS:
        worst = np.abs(hand[column].to_numpy() / fixed[column].to_numpy() - 1).max()
        run.report(f"{len(WALKS)} drawn walks, {column}: the worst, % off", 100 * worst, most=5)
    for column in OTHERS:
        worst = np.abs(hand[column].to_numpy() - fixed[column].to_numpy()).max()
        run.report(f"  {column}, usually {fixed[column].median():.3f}: the worst difference", worst)


def real_clips(run: Run, project: Project) -> None:
    """The poses are the starter's, uncorrected."""
    if not project.videos():
        project.set_skeleton(load_skeleton("cow"))
        with run.project("whole") as whole:
            for video in add(whole, [DATA / "cow-clips" / name for name in STRETCHES]):
                media = whole.media(video)
                assert media is not None
                with media.open() as reader:
                    write_video(run.folder / video.name, map(reader.read, STRETCHES[video.name]), video.info.fps)
        local.predict(project, add(project, [run.folder / name for name in STRETCHES]))
    for video in project.videos():
        detail = Study(project, GAIT).detail(video)
        stances, misses = detail.measures.events if detail.measures else {}, []
        print(f"{video.name}: {detail.row.verdict}. {detail.row.reason}")
        for leg, frames in LANDINGS[video.name].items():
            starts = np.array([np.inf, *(own.start for own in stances.get(leg, ()))])
            misses += [np.abs(starts - frame).min() for frame in frames]
        run.report(f"  Of {len(misses)} landings, within 2 frames", sum(own <= 2 for own in misses), least=len(misses))
        run.report("  The worst, frames", max(misses), most=2)
        run.report("  The camera's cost, over that of decoding", cost(project, video), most=2)


def cost(project: Project, video: Video) -> float:
    """In processor time, the least of three tries: what a first run takes more than one that finds the motion kept."""
    media = project.media(video)
    assert media is not None
    tries = []
    for _ in range(3):
        shutil.rmtree(project.folder / "cache")
        _matches.cache_clear()
        clock = [time.process_time()]
        with media.open() as reader:
            for frame in range(video.info.frames):
                reader.read(frame)
        clock.append(time.process_time())
        for _ in range(2):
            Study(project, GAIT).detail(video)
            clock.append(time.process_time())
        tries.append(np.diff(clock))
    decoding, first, second = np.min(tries, axis=0)
    return float((first - second) / decoding)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=("drawn", "real"), help="one of the two parts")


def main() -> None:
    with benchmark(__doc__, None, add_options) as run:
        for name, part in (("drawn", drawn_walks), ("real", real_clips)):
            if run.options.only in (None, name):
                with run.project(name) as project:
                    part(run, project)


if __name__ == "__main__":
    main()
