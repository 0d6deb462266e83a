"""Bringing imported poses together with the labels that a frame already has."""

import zlib
from dataclasses import replace

import numpy as np

from core.pose.geometry import has_position, pair_poses, same_animal
from core.pose.labels import FrameLabels, Pose
from core.pose.table import PoseTable


def stamped(table: PoseTable) -> PoseTable:
    """With each pose's checksum as its source."""
    rows = zip(np.nan_to_num(table.xy), table.state, strict=True)
    sums = (zlib.crc32(xy.tobytes() + state.tobytes()) or 1 for xy, state in rows)
    return replace(table, source=np.fromiter(sums, np.int64, len(table)))


def merge_tables(old: PoseTable, new: PoseTable) -> tuple[PoseTable, list[int]]:
    """`merge` on the frames that both have. Also returns those of them on which they differ."""
    shared = np.intersect1d(old.frame, new.frame)
    pairs = {frame: (old.frames[frame], new.frames[frame]) for frame in shared.tolist()}
    both = PoseTable.from_frames({frame: merge(*pair) for frame, pair in pairs.items()}, new.xy.shape[1])
    differing = [n for n, (a, b) in pairs.items() if [p.source for p in a.poses] != [p.source for p in b.poses]]
    return PoseTable.joined([both, *(table.rows(~np.isin(table.frame, shared)) for table in (old, new))]), differing


def merge(existing: FrameLabels, imported: FrameLabels) -> FrameLabels:
    """Newer imported points replace older ones. What a person did here stays, and nothing is removed."""
    if existing.empty:
        return existing
    poses, incoming = list(existing.poses), imported.poses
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
