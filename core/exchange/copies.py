"""Copies that other tools keep of their labels and videos. Imported, an old one would overrule the labels."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.formats.annotations import LabelFile
from core.formats.tables import begins_with
from core.pose.table import PoseTable

_DLC_OUTPUT = re.compile(
    r"training-datasets|(dlc-models|evaluation-results)(-pytorch)?"
    r"|.*(DLC|DeepCut|_superanimal_).*_(labeled|full)(_(before|after)_adapt)?\.(mp4|avi)"
)
_SLEAP_TRAINING_COPY = re.compile(r"(labels_(gt|pr)[._].*|labels_(train|val|test)_gt.*|pred_(train|val|test).*)\.slp")
_SLEAP_VERSION = re.compile(r"(?P<project>.*)\.v(?P<number>\d+)(?P<rest>\.slp|\.pkg\.slp|\.slp\.training_job\.zip)")
_SAME_PLACE = 0.01
"""In pixels. A spreadsheet saves fewer digits."""


def copies_among(paths: Sequence[Path]) -> dict[Path, str]:
    """Of one folder's content, those that are not to be imported, each with what it is."""
    copies = {}
    versions = {path: found for path in paths if (found := _SLEAP_VERSION.fullmatch(path.name))}
    saved = sorted((int(own["number"]), own["project"]) for own in versions.values() if own["rest"] == ".slp")
    newest = {project: number for number, project in saved}
    for path in paths:
        if _DLC_OUTPUT.fullmatch(path.name) or (path.name.endswith("_labeled") and path.parent.name == "labeled-data"):
            copies[path] = "DeepLabCut's training copies and painted pictures"
        elif _SLEAP_TRAINING_COPY.fullmatch(path.name) or _is_sleap_model(path):
            copies[path] = "a SLEAP model's own copies of the labels"
        elif (own := versions.get(path)) and own["project"] in newest:
            behind = newest[own["project"]] - int(own["number"])
            if behind > 0 or (behind == 0 and own["rest"] != ".slp"):
                copies[path] = "earlier versions or packages of the SLEAP labels beside them"
    return copies


def _is_sleap_model(path: Path) -> bool:
    return any((path / name).exists() for name in ("best_model.h5", "best.ckpt")) and any(
        path.glob("training_config.*")
    )


def csv_twin(path: Path) -> Path | None:
    """DeepLabCut saves each table twice: as this H5 file, and as a CSV file that people open and may edit."""
    if path.suffix != ".h5":
        return None
    twin = path.with_suffix(".csv")
    return twin if twin.is_file() and begins_with(twin, "scorer") else None


def same_points(first: LabelFile, second: LabelFile) -> bool:
    ours, theirs = _tables(first), _tables(second)
    return ours.keys() == theirs.keys() and all(
        np.array_equal(own.frame, theirs[key].frame)
        and np.allclose(own.xy, theirs[key].xy, rtol=0, atol=_SAME_PLACE, equal_nan=True)
        for key, own in ours.items()
    )


def _tables(file: LabelFile) -> dict[object, PoseTable]:
    return {
        (number, kind.keypoints, clip.name, *clip.images.values()): clip.poses
        for number, kind in enumerate(file.kinds)
        for clip in kind.clips
    }
