"""Changes to a skeleton that keep every label and model usable: ids stay, and new keypoints go last."""

import secrets
from dataclasses import replace

from core.errors import TleapError
from core.pose.skeleton import Keypoint, Skeleton, name_key


def add_keypoint(skeleton: Skeleton, name: str) -> Skeleton:
    """Frames that are already labelled have it as not yet labelled."""
    # Never an id that an undone keypoint had: a model may have learnt that one.
    id_ = max(skeleton.ids) + 1 + secrets.randbelow(10**6)
    return replace(skeleton, keypoints=(*skeleton.keypoints, Keypoint(id_, _free(skeleton, name, None))))


def rename_keypoint(skeleton: Skeleton, id_: int, name: str) -> Skeleton:
    """The old name stays as an alias, so that exports which use it still import."""
    old = skeleton.keypoints[skeleton.column[id_]]
    name = _free(skeleton, name, id_)
    aliases = tuple(alias for alias in dict.fromkeys((*old.aliases, old.name)) if name_key(alias) != name_key(name))
    keypoints = (Keypoint(id_, name, aliases) if keypoint is old else keypoint for keypoint in skeleton.keypoints)
    return replace(skeleton, keypoints=tuple(keypoints))


def _free(skeleton: Skeleton, name: str, own: int | None) -> str:
    name = " ".join(name.split())
    if not name:
        raise TleapError("A keypoint needs a name.")
    if (taken := skeleton.find(name)) is not None and skeleton.ids[taken] != own:
        raise TleapError(f"'{name}' already means the keypoint {skeleton.names[taken]}.")
    return name
