"""Bringing imported poses together with the labels that a frame already has."""

import zlib
from dataclasses import replace

import numpy as np

from core.pose.geometry import has_position
from core.pose.identity import match_poses, same_animal
from core.pose.labels import FrameLabels, Pose
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED, specificity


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
    poses, tracks = list(existing.poses), {}
    sources, places = {pose.source for pose in imported.poses}, {pose.source: n for n, pose in enumerate(poses)}
    new = [pose for pose in imported.poses if pose.source not in places]
    open_ = [animal for animal, pose in enumerate(poses) if pose.source not in sources]
    pairs = match_poses(new, [poses[animal] for animal in open_])
    removed = (animal for animal in open_ if not has_position(poses[animal].xy).any())
    for number, pose in enumerate(new):
        # Two files may use one track for two animals, so a track alone is no reason to overwrite a label.
        animal = open_[pairs[number]] if number in pairs else None
        if animal is None or not same_animal(poses[animal].xy, pose.xy):
            animal = next(removed, None)
        if animal is None:
            tracks[len(poses)] = pose.track
            poses.append(replace(pose, track=UNTRACKED))
            continue
        old, tracks[animal] = poses[animal], pose.track
        take = pose.labelled & ~old.by_person
        old = old.changed(take, xy=pose.xy[take], state=pose.state[take], origin=pose.origin[take])
        poses[animal] = replace(old, source=pose.source)
    tracks |= {places[pose.source]: pose.track for pose in imported.poses if pose.source in places}
    return FrameLabels(_with_tracks(poses, tracks))


def _with_tracks(poses: list[Pose], tracks: dict[int, int]) -> tuple[Pose, ...]:
    """A file's track replaces one that says no more about the animal. No track is in the frame twice."""
    for animal, track in tracks.items():
        holders = [n for n, pose in enumerate(poses) if pose.track == track and pose.labelled.any()]
        if specificity(track) >= specificity(poses[animal].track) and (track > MAIN_TRACK or not holders):
            for holder in holders:
                poses[holder] = replace(poses[holder], track=UNTRACKED)
            poses[animal] = replace(poses[animal], track=track)
    return tuple(poses)
