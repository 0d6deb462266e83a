"""Trains DeepLabCut's default ResNet-50, and predicts. See `protocol`."""

import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import deeplabcut
import numpy as np
import pandas
import timm
from deeplabcut.pose_estimation_pytorch import analyze_videos, train_network
from deeplabcut.pose_estimation_pytorch.runners.train import PoseTrainingRunner
from protocol import PoseLists, measure, read_task, trained


class TimeUpError(Exception):
    pass


def make_project(task: dict[str, Any], folder: Path) -> Path:
    config = Path(deeplabcut.create_new_project("peer", "A", [task["test"]], str(folder), copy_videos=True))
    deeplabcut.auxiliaryfunctions.edit_config(str(config), {"bodyparts": task["names"], "skeleton": []})
    frames = config.parent / "labeled-data" / Path(task["test"]).stem
    rows = [("labeled-data", frames.name, Path(shutil.copy(image, frames)).name) for image in task["images"]]
    columns = pandas.MultiIndex.from_product(
        [["A"], task["names"], ["x", "y"]], names=["scorer", "bodyparts", "coords"]
    )
    table = pandas.DataFrame(np.reshape(task["points"], (len(rows), -1)), pandas.MultiIndex.from_tuples(rows), columns)
    table.to_hdf(frames / "CollectedData_A.h5", key="df_with_missing")
    deeplabcut.create_training_dataset(str(config), userfeedback=False)
    return config


def train(task: dict[str, Any], folder: Path) -> None:
    changes: dict[str, Any] = {}
    try:
        timm.create_model("resnet50_gn", pretrained=True)
    except Exception:  # the hub's client has many kinds
        changes["model.backbone.model_name"] = "resnet50"
        (folder / "note").write_text("on batch-norm weights, since its default ones cannot be downloaded")
    if task["tuned"]:
        changes |= {"train_settings.batch_size": 1, "model.backbone.freeze_bn_stats": True}
    deadline, step = time.monotonic() + task["seconds"], PoseTrainingRunner.step

    def timed_step(runner: Any, *arguments: Any) -> Any:
        """DeepLabCut has no time limit, and would save its first snapshot only after 10 epochs."""
        if time.monotonic() > deadline:
            runner.snapshot_manager.update(runner.current_epoch, runner.state_dict(), last=True)
            raise TimeUpError
        return step(runner, *arguments)

    PoseTrainingRunner.step = timed_step
    with suppress(TimeUpError):
        train_network(make_project(task, folder), device=task["device"], pytorch_cfg_updates=changes)


def predict(config: Path, options: dict[str, Any], video: str) -> PoseLists:
    with TemporaryDirectory() as output:
        analyze_videos(config, [video], destfolder=output, **options)
        table = pandas.read_hdf(next(Path(output).glob("*.h5")))
    return table.to_numpy().reshape(len(table), -1, 3)[..., :2].tolist()


def main() -> None:
    task = read_task()
    folder = trained(task, train)
    # Its PyTorch engine has no exported runtime: OpenVINO is for its TensorFlow models only.
    autocast = {"autocast": {"enabled": True}}
    tuned: dict[str, dict[str, Any]] = {
        "autocast, dynamic cropping": {"inference_cfg": autocast, "dynamic": (True, 0.5, 40), "batch_size": 1},
        "autocast, torch.compile": {"inference_cfg": autocast | {"compile": {"enabled": True}}},
    }
    for setting, options in tuned.items() if task["tuned"] else [("as it comes", {})]:
        measure(
            task, setting, partial(predict, next(folder.glob("*/config.yaml")), options | {"device": task["device"]})
        )


if __name__ == "__main__":
    main()
