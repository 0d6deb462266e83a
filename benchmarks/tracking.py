"""Linking: on real flies and mice, on a synthetic pen beside sleap-nn's trackers, and its speed.

Every tracker gets the same detections, without identities and shuffled within each frame. motmetrics counts the
switches and IDF1. A tracked detection can match only the animal that it truly is, however close another one lies.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import motmetrics
import numpy as np
import sleap_io

from benchmarks.common import DATA, Run, add, benchmark
from benchmarks.peers.__main__ import ON_CPU, QUIET, python_of
from core.jobs import local
from core.pose.arrays import Ints
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
from core.project.predictors import ImportedModel
from core.synthetic.pen import FPS, Pen
from core.tracking.linking import Linking, link

CLIPS = {
    "flies/clip.slp": "flies/clip.mp4",
    "flies/two_flies.slp": "flies/two_flies.mp4",
    "flies/three_flies.slp": "flies/three_flies.mp4",
    "mice/pair_proofread.slp": "mice/pair_video.mp4",
}
PENS, PEN_FRAMES = (2, 3, 5, 7, 10), 1200
"""Their seed is 0. Settings were chosen on seeds from 100."""
TRACKERS = ("wide oks",)
"""None of the others in `peers/track_sleap.py` did better on a pen with the seed 100."""


class Case(NamedTuple):
    detections: PoseTable
    animal: Ints
    """Each detection's, or -1 for a false one."""
    video: Path


def stripped(labels: Path, video: Path) -> Case:
    file = sleap_io.load_slp(str(labels), open_videos=False)
    rows = [
        (frame.frame_idx, file.tracks.index(pose.track), pose.numpy() + 0.5)
        for frame in file.labeled_frames
        for pose in frame.user_instances or frame.instances
    ]
    frame, animal, xy = map(np.array, zip(*rows, strict=True))
    order, sure = np.lexsort((np.random.default_rng(0).random(len(rows)), frame)), np.ones(xy.shape[:2], np.float32)
    untracked = np.full(len(rows), UNTRACKED)
    table = PoseTable.detections(frame[order], untracked, xy[order].astype(np.float32), sure, sure[:, 0])
    return Case(table, animal[order], video)


def linked(run: Run, case: Case, animals: int | None) -> Ints:
    """By `tleap track`'s own path, with the video."""
    with run.project(case.video.stem) as project:
        if not project.skeleton():  # linking takes no more from it than that it has no further keypoints
            project.set_skeleton(load_skeleton("mouse"))
        (video,) = project.videos() or add(project, [case.video])
        model = ImportedModel("detections", datetime.now(UTC), {video.id: 0})
        project.put_imported_model("Import", model)
        project.predictions.write_video(model.id, video, case.detections)
        local.track(project, [video], animals or 0)
        return VideoPoses(project, video, model.id).detections(range(video.info.frames)).track


def scores(cases: Sequence[Case], tracks: Sequence[Ints]) -> tuple[list[int], float]:
    """Each case's switches, and IDF1 in percent over all."""
    events = []
    for case, track in zip(cases, tracks, strict=True):
        events.append(motmetrics.MOTAccumulator(auto_id=True))
        for rows in np.split(np.arange(len(track)), np.flatnonzero(np.diff(case.detections.frame)) + 1):
            true, found = rows[case.animal[rows] >= 0], rows[track[rows] >= 0]
            events[-1].update(case.animal[true], track[found], np.where(true[:, None] == found, 0, np.nan))
    table = motmetrics.metrics.create().compute_many(events, metrics=["num_switches", "idf1"], generate_overall=True)
    return table.num_switches.iloc[:-1].tolist(), 100 * table.idf1.iloc[-1]


def share_flagged(cases: Sequence[Case], linkings: Sequence[Linking]) -> float:
    """The percentage of changes of track that lie within half a second of a doubtful crossing of that track."""
    flagged = []
    for case, linking in zip(cases, linkings, strict=True):
        for animal in range(case.animal.max() + 1):
            rows = np.flatnonzero((case.animal == animal) & (linking.track >= 0))
            for row in rows[1:][np.diff(linking.track[rows]) != 0]:
                frame, track = case.detections.frame[row], linking.track[row]
                near = (own for own in linking.crossings if own.start - FPS / 2 <= frame < own.stop + FPS / 2)
                flagged.append(any(track in own.tracks for own in near))
    return 100 * float(np.mean(flagged or [True]))


def real(run: Run) -> None:
    for labels, video in CLIPS.items():
        case = stripped(DATA / "several-animals" / labels, DATA / "several-animals" / video)
        track, animals = linked(run, case, None), int(case.animal.max()) + 1
        (switches,), idf1 = scores([case], [track])
        run.report(f"{labels}: switches", switches, most=0)
        run.report(f"{labels}: tracks", len(np.unique(track[track >= 0])), least=animals, most=animals)
        run.report(f"{labels}: IDF1", idf1)


def pen_cases(run: Run) -> list[Case]:
    (folder := run.folder / "pens").mkdir(parents=True, exist_ok=True)
    cases = []
    for pen in (Pen(0, animals, PEN_FRAMES) for animals in PENS):
        cases.append(case := Case(*pen.detections(), folder / f"pen{pen.animals}.mp4"))
        if not (task := case.video.with_suffix(".npz")).exists():
            pen.write(case.video)
            table = case.detections
            np.savez(task, frame=table.frame, xy=table.xy, score=table.score, animals=pen.animals)
    return cases


def pens(run: Run) -> None:
    cases, trackers = pen_cases(run), run.options.tracker or TRACKERS
    results = {name: [case.video.with_suffix(f".{name}.npy") for case in cases] for name in trackers}
    if not all(path.exists() for paths in results.values() for path in paths):
        python = python_of("sleap-nn", run.options.environments or run.folder)
        command = [python, Path(__file__).parent / "peers" / "track_sleap.py", cases[0].video.parent, *trackers]
        subprocess.run(command, env=os.environ | QUIET | ON_CPU, stdout=subprocess.DEVNULL, check=True)

    def switches_of(name: str, tracks: Sequence[Ints]) -> int:
        switches, idf1 = scores(cases, tracks)
        print(f"{name}: switches {switches}, {sum(switches)} in all, IDF1 {idf1:.1f}", flush=True)
        return sum(switches)

    best = min(switches_of(f"sleap-nn, {name}", [np.load(path) for path in results[name]]) for name in trackers)
    told = list(zip(cases, PENS, strict=True))
    ours = switches_of("With the number of animals", [linked(run, case, animals) for case, animals in told])
    switches_of("Without the number", [linked(run, case, None) for case in cases])
    blind = [link(case.detections, animals) for case, animals in told]
    switches_of("Without the video", [linking.track for linking in blind])
    run.report("Without the video: doubtful crossings", sum(len(linking.crossings) for linking in blind))
    run.report("Without the video: percent of switches at one", share_flagged(cases, blind))
    run.report("Switches, as a share of those of sleap-nn's best tracker", ours / max(best, 1), most=0.5)


def speed(run: Run) -> None:
    """Processor time, without a video."""
    detections, seconds = Pen(0, 4, 3600 * FPS).detections()[0], []
    for minutes in (15, 60):
        began = time.process_time()
        link(detections.during(range(60 * minutes * FPS)))
        seconds.append(time.process_time() - began)
    run.report("Seconds to link an hour of four animals", seconds[1], most=30)
    run.report("That, as a multiple of a quarter of an hour's", seconds[1] / seconds[0], most=5)


PARTS = {"real": real, "pens": pens, "speed": speed}


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--environments", type=Path, metavar="FOLDER", help="keep sleap-nn's environment here")
    parser.add_argument("--tracker", action="append", help="one of those in peers/track_sleap.py; may be repeated")


def main() -> None:
    with benchmark(__doc__, None, options) as run:
        for name in run.options.only or PARTS:
            PARTS[name](run)


if __name__ == "__main__":
    main()
