"""Changing a project's keypoints."""

from collections.abc import Mapping, Sequence

from core.pose.skeleton_edits import edited_skeleton, side_effects
from core.project.project import Project
from tleap._arguments import as_list, warn


def edit_skeleton(
    project: Project,
    *,
    remove: str | Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    add: str | Sequence[str] = (),
    order: str | Sequence[str] = (),
) -> list[str]:
    """Change the keypoints, as one step that `project.undo()` takes back. Labels, predictions and models follow.

    Returns the keypoints' names as they now are. The arguments take effect in the order below.

    Args:
        remove: The names of keypoints to remove.
        rename: New names, by the old ones.
        add: The names of new keypoints. A removed keypoint's name brings that one back.
        order: These keypoints go first, in this order, and the rest follow as they were.
    """
    before = project.require_skeleton()
    after = edited_skeleton(before, as_list(remove), rename, as_list(add), as_list(order))
    project.set_skeleton(after)
    warn(side_effects(before, after))
    return list(after.names)
