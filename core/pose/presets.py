"""The skeletons that ship with the app, and skeleton files in the same format."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import msgspec

from core.errors import TleapError
from core.pose.skeleton import Skeleton

QUADRUPED = "quadruped"
PRESETS = ("cow", "mouse", QUADRUPED)


def load_skeleton(preset_or_file: str) -> Skeleton:
    preset = preset_or_file.casefold()
    source = files("resources") / "skeletons" / f"{preset}.json" if preset in PRESETS else Path(preset_or_file)
    if not source.is_file():
        raise TleapError(f"{preset_or_file}: neither a preset ({', '.join(PRESETS)}) nor a skeleton file.")
    try:
        return msgspec.json.decode(source.read_text("utf-8-sig"), type=Skeleton)
    except (msgspec.DecodeError, UnicodeError, TleapError) as error:
        raise TleapError(f"{preset_or_file}: not a valid skeleton file: {error}") from error


def matching_preset(names: Sequence[str]) -> Skeleton | None:
    """The preset that has exactly these keypoints, by name or alias.

    The quadruped's aliases are loose, so a file that has only those keeps its own names.
    """
    for skeleton in map(load_skeleton, PRESETS):
        if skeleton.name == QUADRUPED and set(names) != set(skeleton.names):
            continue
        if len(names) == len(skeleton) and set(map(skeleton.find, names)) == set(range(len(skeleton))):
            return skeleton
    return None
