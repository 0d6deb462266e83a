"""The project's records, and their JSON form in the database."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import nan

import msgspec
import numpy as np

from core.media.source import MediaInfo
from core.pose.arrays import Floats
from core.pose.labels import FrameLabels, Origin, Pose, mark_of
from core.pose.skeleton import Skeleton
from core.pose.splits import Membership
from core.pose.table import PoseTable
from core.pose.track_edits import TrackEdits
from core.pose.tracks import UNTRACKED

_BLOCK_ROWS = 2000
_EDIT_KINDS = "pins", "removals", "singles"
_Point = tuple[int, int, int, float | None, float | None]
"""Keypoint id, state, origin, x, y."""


@dataclass(frozen=True)
class Video:
    """A video file or an image folder in a project."""

    id: str
    name: str
    """The file's or folder's name."""
    info: MediaInfo
    path: str = ""
    """Relative to the project folder, with forward slashes. Empty while labels wait for their media."""
    absolute_path: str = ""
    """Where it was at import: finds the media when the project moves without them.

    While labels wait for their media, where those were expected.
    """
    subject: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    extent: tuple[int, int] | None = None
    """For predictions that came without their video: the size of a picture that would hold them."""
    membership: Membership = field(default_factory=Membership)

    @property
    def trajectory_only(self) -> bool:
        return self.extent is not None and not self.info.fingerprint

    @property
    def camera(self) -> str:
        return self.tags.get("camera", "")

    def tagged(self, changes: Mapping[str, str]) -> "Video":
        tags = (
            {"subject": self.subject} | self.tags | {name.casefold(): value.strip() for name, value in changes.items()}
        )
        return replace(self, subject=tags.pop("subject"), tags={name: value for name, value in tags.items() if value})


def encode_video(video: Video) -> str:
    """Without its membership, which is a record of its own."""
    fields = msgspec.to_builtins(video)
    del fields["membership"]
    return msgspec.json.encode(fields).decode()


def decode_video(text: str, membership: str | None) -> Video:
    video = msgspec.json.decode(text, type=Video)
    return replace(video, membership=msgspec.json.decode(membership, type=Membership)) if membership else video


def encode_track_edits(edits: TrackEdits) -> dict[int, str]:
    """A record for each anchored frame, so that the history holds only what an edit changed."""
    records: dict[int, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
    for kind in _EDIT_KINDS:
        for edit in dict.fromkeys(getattr(edits, kind)):
            records[edit.anchor.frame][kind].append(edit)
    return {frame: msgspec.json.encode(record).decode() for frame, record in records.items()}


def decode_track_edits(texts: Iterable[str]) -> TrackEdits:
    records = [msgspec.json.decode(text, type=TrackEdits) for text in texts]
    return TrackEdits(*(tuple(edit for own in records for edit in getattr(own, kind)) for kind in _EDIT_KINDS))


class _StoredPose(msgspec.Struct, omit_defaults=True):
    source: int
    points: list[_Point]
    anchor: tuple[float, float] | None = None
    track: int = UNTRACKED
    inherited: bool = False
    added: bool = False


class _StoredFrame(msgspec.Struct):
    mark: int
    empty: bool
    poses: list[_StoredPose]


def encode_labels(labels: FrameLabels, skeleton: Skeleton) -> str | None:
    """None for a frame with nothing to keep. A pose that is only a prediction is not kept."""
    poses = [
        _StoredPose(
            pose.source,
            _points(skeleton, pose.state.tolist(), pose.origin.tolist(), *_rounded(pose.xy).T.tolist()),
            pose.anchor and (round(pose.anchor[0], 3), round(pose.anchor[1], 3)),
            pose.track,
            pose.inherited,
            pose.added,
        )
        for pose in labels.poses
        if pose.labelled.any() or (pose.source and (pose.origin != Origin.NONE).any())
    ]
    if not poses and not labels.empty:
        return None
    return msgspec.json.encode(_StoredFrame(labels.mark, labels.empty, poses)).decode()


def encode_table(table: PoseTable, skeleton: Skeleton) -> Iterator[tuple[int, str]]:
    """Each frame as `encode_labels` gives it, without an array operation for each pose."""
    frame, stored = -1, _StoredFrame(0, False, [])
    for start in range(0, len(table), _BLOCK_ROWS):
        block = table.rows(slice(start, start + _BLOCK_ROWS))
        xy = np.moveaxis(_rounded(block.xy), 2, 0)
        columns = block.frame, block.track, block.source, block.state, block.origin, *xy
        for number, track, source, state, origin, x, y in zip(*(column.tolist() for column in columns), strict=True):
            if number != frame and stored.poses:
                yield frame, msgspec.json.encode(stored).decode()
                stored = _StoredFrame(0, False, [])
            frame, stored.mark = number, max(stored.mark, mark_of(bytes(state), bytes(origin)))
            stored.poses.append(_StoredPose(source, _points(skeleton, state, origin, x, y), None, track))
    if stored.poses:
        yield frame, msgspec.json.encode(stored).decode()


def _points(skeleton: Skeleton, state: list[int], origin: list[int], x: list[float], y: list[float]) -> list[_Point]:
    return list(zip(skeleton.ids, state, origin, x, y, strict=True))  # NaN is written as null


def _rounded(xy: Floats) -> Floats:
    return xy.astype(float).round(3)


def decode_labels(text: str, skeleton: Skeleton) -> FrameLabels:
    stored = msgspec.json.decode(text, type=_StoredFrame)
    poses = []
    for pose in stored.poses:
        points = {point[0]: point[1:] for point in pose.points}
        table = np.array([points.get(id_, (0, 0, nan, nan)) for id_ in skeleton.ids], np.float32)
        state, origin = table[:, :2].T.astype(np.uint8)
        poses.append(
            Pose(table[:, 2:], state, origin, pose.source, pose.track, pose.anchor, pose.inherited, pose.added)
        )
    return FrameLabels(tuple(poses), stored.empty)


def rests_on_removed(text: str, skeleton: Skeleton) -> bool:
    """Whether a frame's mark, or one of its poses, is there only by keypoints that the skeleton no longer has."""
    stored, marks = msgspec.json.decode(text, type=_StoredFrame), []
    for pose in stored.poses:
        points = [point for point in pose.points if point[0] in skeleton.column]
        states, origins = bytes(point[1] for point in points), bytes(point[2] for point in points)
        if not any(states) and any(point[1] for point in pose.points):
            return True
        marks.append(mark_of(states, origins))
    return not stored.empty and max(marks, default=0) != stored.mark


def checksum(labels: FrameLabels, skeleton: Skeleton | None = None) -> int:
    """Changes whenever what a frame gives to training does. Given their skeleton, its order makes no difference."""
    order = skeleton.stored_order if skeleton else slice(None)
    parts = (
        np.nan_to_num(pose.only(pose.trained))[order].tobytes() + pose.state[order].tobytes() for pose in labels.poses
    )
    return zlib.crc32(b"".join(parts), labels.empty)
