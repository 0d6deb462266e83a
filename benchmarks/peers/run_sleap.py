"""Trains sleap-nn's top-down pair with its automatic settings, and predicts. See `protocol`."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import sleap_io
from omegaconf import OmegaConf
from protocol import PoseLists, measure, read_task, trained
from sleap_nn.cli import cli
from sleap_nn.config_generator import ConfigGenerator
from sleap_nn.training.model_trainer import ModelTrainer


def train(task: dict[str, Any], folder: Path) -> None:
    deadline, skeleton = time.monotonic() + task["seconds"], sleap_io.Skeleton(task["names"])
    video = sleap_io.Video.from_filename(task["images"])
    frames = [
        sleap_io.LabeledFrame(video, number, [sleap_io.Instance.from_numpy(np.array(xy), skeleton)])
        for number, xy in enumerate(task["points"])
    ]
    sleap_io.Labels(frames).save(str(folder / "labels.slp"))
    generator = ConfigGenerator.from_slp(str(folder / "labels.slp")).auto().pipeline("centroid")
    generator.save(str(folder / "config.yaml"))
    trainer = lightning.Trainer
    for left, (stage, path) in zip((2, 1), generator.topdown_paths(str(folder / "config.yaml")), strict=True):
        config = OmegaConf.load(path)
        config.trainer_config.ckpt_dir, config.trainer_config.run_name = str(folder), stage
        if task["tuned"]:
            config.data_config.data_pipeline_fw = "torch_dataset_cache_img_memory"
            config.trainer_config.visualize_preds_during_training = False
        # sleap-nn has no time limit of its own, but Lightning has. Each network gets half.
        lightning.Trainer = partial(trainer, max_time={"seconds": max((deadline - time.monotonic()) / left, 1)})
        ModelTrainer.get_model_trainer_from_config(config).train()


def predict(task: dict[str, Any], options: list[str], video: str) -> PoseLists:
    output = Path(task["folder"]) / "predictions.slp"
    cli(["predict", "-i", video, "-o", str(output), "-d", task["device"], *options], standalone_mode=False)
    labels = sleap_io.load_slp(str(output))
    poses = np.full((len(sleap_io.load_video(video)), len(labels.skeleton), 2), np.nan)
    for frame in (frame for frame in labels if len(frame)):
        poses[frame.frame_idx] = max(frame.instances, key=lambda instance: instance.score).numpy()
    return poses.tolist()


def main() -> None:
    task = read_task()
    folder = trained(task, train)
    models = [str(folder / stage) for stage in ("centroid", "instance")]
    both = [word for model in models for word in ("-m", model)]
    if not task["tuned"]:
        measure(task, "as it comes", partial(predict, task, both))
        return
    # With no threshold every frame gets an answer, as it does from the others.
    one = ["--max_instances", "1", "--peak_threshold", "0"]
    measure(task, "one animal", partial(predict, task, [*both, *one]))
    export = [*models, "-o", str(folder / "onnx"), "--max-instances", "1", "--peak-threshold", "0"]
    subprocess.run([sys.executable, "-m", "sleap_nn.cli", "export", *export], check=True)
    for batch in ("1", "8"):
        options = ["-m", str(folder / "onnx"), "--runtime", "onnx", "--batch_size", batch]
        measure(task, f"one animal, ONNX Runtime, batch {batch}", partial(predict, task, options))


if __name__ == "__main__":
    main()
