"""Bringing imported poses together with the labels that a frame already has."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.pose.geometry import has_position, pair_poses, same_animal
from core.pose.labels import FrameLabels, Pose


def in_skeleton_order(pose: Pose, columns: Mapping[int, int], keypoints: int) -> Pose:
    """Move a file's point n to `columns[n]`, and stamp the pose with its checksum."""
    kept, target = np.array(list(columns.items())).T
    pose = Pose.blank(keypoints).changed(target, xy=pose.xy[kept], state=pose.state[kept], origin=pose.origin[kept])
    return replace(pose, source=zlib.crc32(np.nan_to_num(pose.xy).tobytes() + pose.state.tobytes()) or 1)


def merge(existing: FrameLabels, incoming: Sequence[Pose]) -> FrameLabels:
    """Newer imported points replace older ones. What a person did here stays, and nothing is removed."""
    if existing.empty:
        return existing
    poses = list(existing.poses)
    sources = {pose.source for pose in incoming}
    new = [pose for pose in incoming if pose.source not in {old.source for old in poses}]
    open_ = [animal for animal, pose in enumerate(poses) if pose.source not in sources]
    pairs = pair_poses([pose.xy for pose in new], [poses[animal].xy for animal in open_])
    partner = {number: open_[other] for number, other in pairs}
    for number, pose in enumerate(new):
        animal = partner.get(number)
        if animal is None or not _is_update(poses[animal], pose):
            poses.append(pose)
            continue
        old = poses[animal]
        take = pose.labelled & ~old.by_person
        old = old.changed(take, xy=pose.xy[take], state=pose.state[take], origin=pose.origin[take])
        poses[animal] = replace(old, source=pose.source)
    return FrameLabels(tuple(poses))


def _is_update(old: Pose, new: Pose) -> bool:
    return not has_position(old.xy).any() or same_animal(old.xy, new.xy)
