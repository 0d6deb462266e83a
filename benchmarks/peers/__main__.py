"""The product beside sleap-nn and DeepLabCut: the same open-field labels, cores and training time, and one scorer.

Each peer is installed by name in an environment of its own, and trained twice: as it comes, and with its settings for
a CPU. With --keep, trained models are used again, so a long run (--minutes 60) need be made only once.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from platformdirs import user_cache_path

from benchmarks.common import Run, add, benchmark, timed_prediction
from benchmarks.openfield import FOLDS, VIDEO, add_fold
from core.evaluation.pck import measure_errors
from core.evaluation.scoring import HeldOut
from core.jobs import local
from core.pose.arrays import Floats, Image
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.pose.tracks import MAIN_TRACK
from core.project.project import Project

TIMED_FRAMES = (8, 40, 136, 520, 2056)


class Peer(NamedTuple):
    requirement: str
    script: str


PEERS = {
    "sleap-nn": Peer("sleap-nn[torch,export]", "run_sleap.py"),
    "deeplabcut": Peer("deeplabcut", "run_deeplabcut.py"),
}
QUIET = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_ALBUMENTATIONS_UPDATE": "1"}
ON_CPU = {"CUDA_VISIBLE_DEVICES": "-1"}


def python_of(name: str, environments: Path) -> Path:
    python = environments / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environments / name], check=True)
    if subprocess.run([python, "-m", "pip", "show", name], capture_output=True).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEERS[name].requirement], check=True)
    return python


def write_lossless(path: Path, images: Iterable[Image]) -> str:
    """The test images as a video, so that a peer is scored on the very path that is timed."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264rgb", 30, options={"crf": "0", "preset": "ultrafast"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        for number, image in enumerate(images):
            if not number:
                encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], "rgb24"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
    return str(path)


def write_start(path: Path, frames: int) -> str:
    """The video's first packets, unchanged."""
    with av.open(str(VIDEO)) as source, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for _, packet in zip(range(frames), source.demux(video=0), strict=False):
            packet.stream = stream
            container.mux(packet)
    return str(path)


def task_for(run: Run, project: Project, held: HeldOut) -> dict[str, Any]:
    """See `protocol`. The peers draw their own validation frames from all that are not for testing."""
    (video,) = held.videos
    media, labels = project.media(video), project.video_labels(video.id)
    assert media is not None
    frames = [frame for frame in labels if video.membership.of(frame) != Split.TEST]
    with media.open() as reader:
        test = write_lossless(run.folder / "test.mp4", (reader.read(frame) for _, frame in held.labels))
    return {
        "seconds": 60 * (run.minutes or 0),
        "names": held.skeleton.names,
        "images": [str(media.path / video.info.images[frame]) for frame in frames],
        "points": [(labels[frame].poses[0].xy - 0.5).tolist() for frame in frames],
        "test": test,
        "timed": [write_start(run.folder / f"first{frames}.mp4", frames) for frames in TIMED_FRAMES],
    }


def run_peer(run: Run, name: str, tuned: bool, task: dict[str, Any]) -> list[dict[str, Any]]:
    stem = f"{name}-{'tuned' if tuned else 'plain'}-{run.minutes:g}"
    order, results, log = (run.folder / f"{stem}.{suffix}" for suffix in ("json", "jsonl", "log"))
    own = {"folder": str(run.folder / stem), "tuned": tuned, "results": str(results)}
    order.write_text(json.dumps(task | own))
    results.write_text("")
    command = [python_of(name, run.options.environments), Path(__file__).with_name(PEERS[name].script), order]
    with log.open("w") as output:
        variables = os.environ | QUIET | {"PYTHONPATH": ""}
        if subprocess.run(command, stdout=output, stderr=output, env=variables, cwd=run.folder).returncode:
            print(f"{name} failed:\n{log.read_text()[-2000:]}")
            run.missed += 1
    if (note := run.folder / stem / "note").exists():
        print(f"({name} ran {note.read_text()}.)")
    return [json.loads(line) for line in results.read_text().splitlines()]


def show(held: HeldOut, title: str, poses: Iterable[Floats], fps: float, own_fps: float) -> None:
    errors = measure_errors(held.labels, {key: [xy] for key, xy in zip(held.labels, poses, strict=True)}, held.lengths)
    answered = errors.pixels[np.isfinite(errors.pixels)]
    accuracy = f"PCK@0.4 {errors.pck(0.4):5.1f}  PCK@0.2 {errors.pck(0.2):5.1f}"
    miss = f"{answered.mean():.1f} px on {len(answered)} of {len(errors)} points" if len(answered) else "no answers"
    print(f"{title:<50} {fps:6.1f} fps  ratio {own_fps / fps:6.1f}  {accuracy}  {miss}", flush=True)


def own_rate(project: Project, model: ModelCard, short: Path) -> float:
    """As for the peers, without what a call costs however short its video is."""
    brief, whole = ((add(project, [path]) or project.find_videos(path.name))[0] for path in (short, VIDEO))
    start_up, seconds = (timed_prediction(project, model, video).seconds for video in (brief, whole))
    print(f"The whole command, start-up included, predicts {whole.info.frames / seconds:.0f} frames a second.")
    return (whole.info.frames - brief.info.frames) / (seconds - start_up)


def add_options(parser: argparse.ArgumentParser) -> None:
    usual = user_cache_path("tleap", False) / "peers"
    parser.add_argument("--environments", type=Path, default=usual, metavar="FOLDER", help="of the peers")


def main() -> None:
    os.environ.update(ON_CPU)
    with benchmark(__doc__, 2, add_options) as run, run.project() as project:
        stills = add_fold(project, FOLDS - 1)
        model, held = run.train(project), HeldOut(project)
        local.predict(project, [stills], model)
        detections = project.predictions.read_frames(model.id, stills).table
        found = detections.spread(detections.xy, range(stills.info.frames), [MAIN_TRACK])
        task, fastest = task_for(run, project, held), {False: 0.0, True: 0.0}
        own = own_rate(project, model, Path(task["timed"][0]))
        show(held, "T-LEAP Studio", (found[frame, 0] for _, frame in held.labels), own, own)
        for name in PEERS:
            for tuned in fastest:
                for row in run_peer(run, name, tuned, task):
                    show(held, f"{name}, {row['setting']}", np.array(row["poses"]) + 0.5, row["fps"], own)
                    fastest[tuned] = max(fastest[tuned], row["fps"])
        run.report("Times the faster peer as it comes", own / (fastest[False] or np.nan), least=30)
        run.report("Times the fastest tuned or exported peer", own / (fastest[True] or np.nan), least=5)


if __name__ == "__main__":
    main()
