"""What the scripts that drive the peers share. They run in the peers' own environments, without this project.

Each is given a JSON file: `folder` to work in, the `device`, `seconds` of training, keypoint `names`, training `images`
with their `points`, a `test` video, and `timed` videos of rising length.
Its coordinates have (0, 0) at the first pixel's centre.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ENOUGH_SECONDS = 5

PoseLists = list[list[list[float]]]
"""For each frame and keypoint, x and y; NaN where there is no answer."""


def read_task() -> dict[str, Any]:
    return json.loads(Path(sys.argv[1]).read_text())


def trained(task: dict[str, Any], train: Callable[[dict[str, Any], Path], None]) -> Path:
    """The task's folder, with a model in it. A finished training is not repeated."""
    folder = Path(task["folder"])
    if not (folder / "trained").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        train(task, folder)
        (folder / "trained").touch()
    return folder


def measure(task: dict[str, Any], setting: str, predict: Callable[[str], PoseLists]) -> None:
    """Adds a line to the task's results. The rate leaves out what a call costs however short its video is."""
    poses, seconds, frames = predict(task["test"]), [], []  # this also warms caches and compilers
    if not task["timed"]:  # only a score is wanted, and the first setting's will do
        _add_result(task, {"setting": setting, "poses": poses})
        sys.exit()
    for video in task["timed"]:
        began = time.perf_counter()
        frames.append(len(predict(video)))
        seconds.append(time.perf_counter() - began)
        if len(frames) > 1 and seconds[-1] - seconds[0] > ENOUGH_SECONDS:
            break
    _add_result(
        task, {"setting": setting, "fps": (frames[-1] - frames[0]) / (seconds[-1] - seconds[0]), "poses": poses}
    )


def _add_result(task: dict[str, Any], row: dict[str, Any]) -> None:
    with Path(task["results"]).open("a") as file:
        print(json.dumps(row), file=file)
