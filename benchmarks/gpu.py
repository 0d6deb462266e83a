"""All that is measured on an NVIDIA card, in under ten minutes: training, prediction and both papers' networks.

The networks have their full width. `benchmarks.peers --gpu` compares with sleap-nn on the same card.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark, errors_of, horses, timed_prediction
from benchmarks.prediction import decoding_rate, write_1080p, write_repeated
from core.jobs import local
from core.jobs.messages import Event, TrainProgress
from core.learning.backends.device import choose_device
from core.pose.models import ModelCard, TrainSettings
from core.pose.splits import Split
from core.project.project import Project

OPEN_FIELD = DATA / "peer-files" / "deeplabcut" / "openfield"


@contextmanager
def card_load() -> Iterator[list[float]]:
    """Afterwards, the list holds the card's load in percent, five times a second."""
    command = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--id=0", "--loop-ms=200"]
    loads: list[float] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield loads
        finally:
            process.terminate()
        loads += map(float, process.communicate()[0].split())


def train(run: Run, project: Project, settings: TrainSettings) -> ModelCard:
    """Reports the card's load from the first step to the last."""
    reports: list[float] = []

    def listen(event: Event) -> None:
        if isinstance(event, TrainProgress):
            reports.append(time.monotonic())

    with card_load() as loads:
        began = time.monotonic()
        card = local.train(project, settings, fresh=True, listen=listen)
        times = np.linspace(began, time.monotonic(), num=1000)
    print(f"{card.title}: {card.steps} steps in {card.learning_seconds:.0f} s of {card.seconds:.0f}", flush=True)
    load = np.interp(times, np.linspace(times[0], times[-1], len(loads)), loads)
    run.report("  The card is busy, %", load[(times >= reports[0]) & (times <= reports[-1])].mean(), least=70)
    return card


def predict(run: Run, project: Project, model: ModelCard, source: Path, times: int) -> None:
    path = write_repeated(source, run.folder / f"{source.stem}-{times}.mp4", times)
    (video,) = add(project, [path]) or project.find_videos(path.name)
    rate, decoding = video.info.frames / timed_prediction(project, model, video).seconds, decoding_rate(path)
    size = f"{video.info.width}x{video.info.height}"
    print(f"{video.info.frames} frames of {size}: {rate:.0f} a second with start-up; decoding alone, {decoding:.0f}")
    run.report("  Share of the decoding rate, %", 100 * rate / decoding, least=80)


def on_mice(run: Run, parts: list[str]) -> None:
    with run.project("mice") as project:
        add(project, [DATA / "mouse-scales" / "train"])
        add(project, [DATA / "mouse-scales" / "test"], Split.TEST)
        if "mice" in parts:
            model = train(run, project, TrainSettings(minutes=run.minutes))
            run.report("  PCK@0.4", errors_of(project, model).pck(0.4), least=99)
            predict(run, project, model, next(OPEN_FIELD.rglob("*.mp4")), 20)
        if "aspp-unet" in parts:
            model = train(run, project, TrainSettings("aspp-unet", minutes=2 * (run.minutes or 1), width=1))
            run.report("  PCK@0.4", errors_of(project, model).pck(0.4), least=93.8)


def on_horses(run: Run, parts: list[str]) -> None:
    with run.project("horses") as project:
        add(project, horses(range(1, 25)))
        add(project, horses(range(25, 31)), Split.TEST)
        if "horses" in parts:
            model = train(run, project, TrainSettings(minutes=run.minutes))
            run.report("  PCKh@0.2", errors_of(project, model).pck(0.2), least=97.5)
            if not (once := run.folder / "1080p.mp4").exists():
                write_1080p(once)
            predict(run, project, model, once, 20)
        if "t-leap" in parts:
            model = train(run, project, TrainSettings("t-leap", minutes=run.minutes, width=1))
            run.report("  PCKh@0.2", errors_of(project, model).pck(0.2), least=90)


PARTS = {"mice": on_mice, "aspp-unet": on_mice, "horses": on_horses, "t-leap": on_horses}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, all")


def main() -> None:
    with benchmark(__doc__, 1, add_options) as run:
        print(device := choose_device().description)
        if choose_device().kind != "cuda":
            raise SystemExit(f"This needs an NVIDIA card, but the device is {device}.")
        parts = run.options.parts or list(PARTS)
        for measure in dict.fromkeys(PARTS[part] for part in parts):
            measure(run, parts)


if __name__ == "__main__":
    main()
