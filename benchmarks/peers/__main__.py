"""The product beside sleap-nn and DeepLabCut: the same open-field labels and cores, and one scorer.

Each peer is installed by name in an environment of its own, and trained twice: as it comes, and with its settings for
a CPU. Each system trains afresh for 1, 2, 4 and so on minutes, up to --minutes, until it reaches a PCK@0.4 of 95, and
is timed with that model. That can take a peer hours, so its models are kept beside its environment and used again.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from platformdirs import user_cache_path

from benchmarks.common import Run, add, benchmark, errors_of, timed_prediction
from benchmarks.openfield import FOLDS, VIDEO, add_fold
from core.evaluation.pck import PointErrors, measure_errors
from core.evaluation.scoring import HeldOut
from core.pose.arrays import Floats, Image
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.project.project import Project
from scripts.start import find_uv

OWN, GOOD_PCK = "T-LEAP Studio", 95
TIMED_FRAMES = (8, 40, 136, 520, 2056)


class Peer(NamedTuple):
    requirement: str
    script: str


PEERS = {
    "sleap-nn": Peer("sleap-nn[torch,export]>=0.3.5", "run_sleap.py"),
    "deeplabcut": Peer("deeplabcut>=3", "run_deeplabcut.py"),
}
PEERS_PYTHON = "3.12"
"""Under 3.14, pip would find only a very old sleap-nn."""
QUIET = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_ALBUMENTATIONS_UPDATE": "1"}
ON_CPU = {"CUDA_VISIBLE_DEVICES": "-1"}


def python_of(name: str, environments: Path) -> Path:
    python = environments / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([find_uv(), "venv", "--seed", "--python", PEERS_PYTHON, environments / name], check=True)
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
        "device": "cuda" if run.options.gpu else "cpu",
        "names": held.skeleton.names,
        "images": [str(media.path / video.info.images[frame]) for frame in frames],
        "points": [(labels[frame].poses[0].xy - 0.5).tolist() for frame in frames],
        "test": test,
        "timed": [write_start(run.folder / f"first{frames}.mp4", frames) for frames in TIMED_FRAMES],
    }


def run_peer(run: Run, name: str, tuned: bool, minutes: float, task: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for each of its settings; only for the first if the task has no videos to time."""
    stem = f"{name}-{'tuned' if tuned else 'plain'}-{task['device']}-{minutes:g}"
    order, results, log = (run.folder / f"{stem}.{suffix}" for suffix in ("json", "jsonl", "log"))
    folder = run.options.environments.absolute() / "models" / stem
    order.write_text(
        json.dumps(task | {"folder": str(folder), "seconds": 60 * minutes, "tuned": tuned, "results": str(results)})
    )
    results.write_text("")
    python = python_of(name, run.options.environments.absolute())
    with log.open("w") as output:
        command = [python, Path(__file__).with_name(PEERS[name].script), order]
        variables = os.environ | QUIET | {"PYTHONPATH": ""}
        if subprocess.run(command, stdout=output, stderr=output, env=variables, cwd=run.folder).returncode:
            print(f"{name} failed:\n{log.read_text()[-2000:]}")
            run.missed += 1
    if task["timed"] and (folder / "note").exists():
        print(f"({name} ran {(folder / 'note').read_text()}.)")
    return [json.loads(line) for line in results.read_text().splitlines()]


def errors(held: HeldOut, poses: Iterable[Floats]) -> PointErrors:
    return measure_errors(held.labels, {key: [xy] for key, xy in zip(held.labels, poses, strict=True)}, held.lengths)


def peer_errors(held: HeldOut, row: dict[str, Any]) -> PointErrors:
    return errors(held, np.array(row["poses"]) + 0.5)


def train_until_good(title: str, longest: float, score: Callable[[float], float]) -> float:
    """Returns the last of 1, 2, 4 and so on minutes that it tried. `score` gives the PCK after a training so long."""
    minutes = min(1, longest)
    while (pck := score(minutes)) < GOOD_PCK and minutes < longest:
        print(f"{title}: PCK@0.4 {pck:.1f} after {minutes:g} min", flush=True)
        minutes = min(2 * minutes, longest)
    print(f"{title}: PCK@0.4 of {GOOD_PCK} {'' if pck >= GOOD_PCK else 'not '}within {minutes:g} min ({pck:.1f})")
    return minutes


def show(title: str, found: PointErrors, fps: float, own_fps: float) -> None:
    answered = found.pixels[np.isfinite(found.pixels)]
    accuracy = f"PCK@0.4 {found.pck(0.4):5.1f}  PCK@0.2 {found.pck(0.2):5.1f}"
    miss = f"{answered.mean():.1f} px on {len(answered)} of {len(found)} points" if len(answered) else "no answers"
    print(f"{title:<50} {fps:6.1f} fps  ratio {own_fps / fps:6.1f}  {accuracy}  {miss}", flush=True)


def own_rate(run: Run, project: Project, short: Path) -> float:
    """Of the whole command, start-up included. A peer's rate leaves its start-up out."""

    def model(minutes: float) -> ModelCard:
        return Run(run.folder, minutes).train(project)

    card = model(train_until_good(OWN, run.minutes or 1, lambda minutes: errors_of(project, model(minutes)).pck(0.4)))
    brief, whole = ((add(project, [path]) or project.find_videos(path.name))[0] for path in (short, VIDEO))
    start_up, seconds = (timed_prediction(project, card, video).seconds for video in (brief, whole))
    rate = whole.info.frames / seconds
    show(f"{OWN}, start-up included", errors_of(project, card), rate, rate)
    print(f"Without start-up, {(whole.info.frames - brief.info.frames) / (seconds - start_up):.0f} frames a second.")
    return rate


def peer_rate(run: Run, name: str, tuned: bool, task: dict[str, Any], held: HeldOut, own: float) -> float:
    """In its fastest setting, with the first of its models that is good, or else with the last."""

    def score(minutes: float) -> float:
        rows = run_peer(run, name, tuned, minutes, task | {"timed": []})
        return peer_errors(held, rows[0]).pck(0.4) if rows else 0

    minutes = train_until_good(f"{name}, {'tuned' if tuned else 'as it comes'}", run.minutes or 1, score)
    rows = run_peer(run, name, tuned, minutes, task)
    for row in rows:
        show(f"{name}, {row['setting']}", peer_errors(held, row), row["fps"], own)
    return max((float(row["fps"]) for row in rows), default=0)


def add_options(parser: argparse.ArgumentParser) -> None:
    usual = user_cache_path("tleap", False) / "peers"
    parser.add_argument("--environments", type=Path, default=usual, metavar="FOLDER", help="of the peers, and models")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--gpu", action="store_true", help="train and predict on the NVIDIA card, and not on the CPU")


def main() -> None:
    with benchmark(__doc__, 64, add_options) as run, run.project() as project:
        os.environ.update({} if run.options.gpu else ON_CPU)
        add_fold(project, FOLDS - 1)
        task = task_for(run, project, held := HeldOut(project))
        own = own_rate(run, project, Path(task["timed"][0]))
        targets = [("the faster peer as it comes", False, 2 if run.options.gpu else 60)]
        if not run.options.gpu:  # the tuned settings are for a CPU
            targets.append(("the fastest tuned or exported peer", True, 30))
        for title, tuned, least in targets:
            fastest = max(peer_rate(run, name, tuned, task, held, own) for name in run.options.peers)
            run.report(f"Times {title}", own / (fastest or np.nan), least)


if __name__ == "__main__":
    main()
