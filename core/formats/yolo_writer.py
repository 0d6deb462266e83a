"""Writing a YOLO Pose data set for Ultralytics, in the project's split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from core.errors import counted
from core.formats.coco_writer import box, triples
from core.formats.export_video import ExportVideo
from core.media.writing import write_image
from core.pose.arrays import Floats, Ints
from core.pose.geometry import within
from core.pose.naming import mirror_order
from core.pose.skeleton import Skeleton
from core.pose.splits import Split

_SUBSETS = {Split.TRAIN: "train", Split.VALIDATION: "val", Split.TEST: "test", Split.GAP: "unused"}


def write_yolo(folder: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> list[str]:
    subsets, outside, notes = set(), 0, []
    for video in videos:
        for frame, poses, image in video.images():
            subsets.add(subset := _SUBSETS[video.membership.of(frame)])
            for kind in ("images", "labels"):
                (folder / kind / subset).mkdir(parents=True, exist_ok=True)
            name, size = f"{video.stem}_{video.image_stem(frame)}", (image.shape[1], image.shape[0])
            write_image(folder / "images" / subset / f"{name}.jpg", image)
            inside = within(poses.xy, size)  # Ultralytics drops an image with others
            outside += int((poses.placed & ~inside).sum())
            xy = np.where(inside[..., None], poses.xy, np.nan)
            lines = (_line(xy[row], poses.state[row], size) for row in np.flatnonzero(inside.any(axis=1)))
            (folder / "labels" / subset / f"{name}.txt").write_text("".join(lines), "utf-8")
    if outside:
        notes.append(f"YOLO cannot hold {counted(outside, 'point')} outside the picture; they are marked absent.")
    config: dict[str, object] = {name: f"images/{name}" for name in ("train", "val", "test") if name in subsets}
    if "train" in config and "val" not in config:
        config["val"] = config["train"]
        notes.append("The project has no validation frames yet, so data.yaml validates on the training images.")
    config |= {"names": {0: skeleton.name}, "kpt_shape": [len(skeleton), 3], "kpt_names": {0: list(skeleton.names)}}
    if order := mirror_order(skeleton):
        config["flip_idx"] = list(order)
    (folder / "data.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), "utf-8")
    return notes


def _line(xy: Floats, state: Ints, size: tuple[int, int]) -> str:
    low, high = box(xy, size) / size
    words = [f"{value:.6f}" for value in (*(low + high) / 2, *(high - low))]
    words += [f"{x:.6f} {y:.6f} {v:.0f}" for x, y, v in triples(xy / size, state)]
    return f"0 {' '.join(words)}\n"
