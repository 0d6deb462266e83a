"""The final pose: where each animal is, given its labels and its predictions. Nothing else merges the two."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.pose.arrays import Floats, Ints, Mask
from core.pose.identity import Ancestry, Instances, centres, match
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED


@dataclass(frozen=True, eq=False)
class FinalPoses:
    table: PoseTable
    """`origin` is each point's source. A row of labels may be without any position."""
    label: Ints
    """For each row, its position among its frame's labelled poses, or -1."""
    detection: Ints
    """For each row, its row of the detections, or -1."""


def final_poses(labels: Mapping[int, FrameLabels], detections: PoseTable) -> FinalPoses:
    """Point by point: a person's label, else the prediction, else an interpolated label.

    A label that says 'absent' leaves the point without a position, and a frame that is marked empty has no row.
    A label without a track of its own takes its detection's. Within a frame, tracks come first, by id.
    """
    rows = [(frame, n, pose) for frame in sorted(labels) for n, pose in enumerate(labels[frame].poses)]
    rows = [row for row in rows if row[2].state.any()]  # the others only remember that their labels were removed
    keys = np.array([(frame, n, pose.track, pose.source) for frame, n, pose in rows], np.int64).reshape(-1, 4)
    (frame, number, track, source), shape = keys.T, (len(rows), detections.xy.shape[1])
    xy = np.array([pose.xy for *_, pose in rows], np.float32).reshape(*shape, 2)
    state = np.array([pose.state for *_, pose in rows], np.uint8).reshape(shape)
    origin = np.array([pose.origin for *_, pose in rows], np.uint8).reshape(shape)
    anchors = np.array([pose.anchor or (np.nan, np.nan) for *_, pose in rows]).reshape(-1, 2)
    unlabelled, found = state == State.UNLABELLED, Instances(detections.frame, detections.track, detections.xy)
    added = np.array([pose.added for *_, pose in rows], np.bool_)
    partner = match(Instances(frame, track, xy), found, Ancestry(anchors, unlabelled, added))

    xy[unlabelled] = np.nan  # the prediction that was shown at the time helps to match, and no more
    confidence = np.isfinite(xy[..., 0]).astype(np.float32)
    paired = np.flatnonzero(partner >= 0)
    free = (unlabelled | (origin == Origin.INTERPOLATED))[paired]
    pair, point = np.nonzero(free & np.isfinite(detections.xy[partner[paired], :, 0]))
    own, theirs = (paired[pair], point), (partner[paired[pair]], point)
    xy[own], confidence[own] = detections.xy[theirs], detections.confidence[theirs]
    state[own], origin[own] = State.UNLABELLED, Origin.PREDICTED

    alone = np.ones(len(detections), np.bool_)
    alone[partner[paired]] = False
    if empty := [frame for frame, own in labels.items() if own.empty]:
        alone &= ~np.isin(detections.frame, empty)
    labelled = PoseTable(frame, track, xy, state, origin, confidence, np.ones(len(rows), np.float32), source)
    label = np.concatenate([number, np.full(alone.sum(), -1)])
    detection = np.concatenate([partner, np.flatnonzero(alone)])
    table = PoseTable.stacked([labelled, detections.rows(alone)])
    inherited = np.zeros(len(table), np.bool_)
    inherited[: len(rows)] = [pose.inherited for *_, pose in rows]
    tracks = _tracks(table, detection, detections, inherited)
    # A detection that has lost its track to a label is a poor find of any labelled animal that is left over.
    spare = (label < 0) & (tracks != table.track) & np.isin(table.frame, frame[partner < 0])
    table = replace(table, track=tracks)
    # An untracked animal keeps its place when it is corrected.
    place = np.where(detection >= 0, detection, len(detections) + label)
    order = np.lexsort((place, table.track, table.track == UNTRACKED, table.frame))
    order = order[~spare[order]]
    return FinalPoses(table.rows(order), label[order], detection[order])


def _tracks(table: PoseTable, detection: Ints, detections: PoseTable, inherited: Mask) -> Ints:
    """Each track goes to one row of a frame, and a label that names it has the first claim."""
    theirs = np.full(len(table), UNTRACKED)
    theirs[detection >= 0] = detections.track[detection[detection >= 0]]
    # The main track says only that the label was alone in its file, which a tracker of several animals knows better.
    adopted = (table.track == UNTRACKED) | ((inherited | (table.track == MAIN_TRACK)) & (theirs > MAIN_TRACK))
    track = np.where(adopted, theirs, table.track)
    order = np.lexsort((inherited & ~adopted, adopted | inherited, track, table.frame))
    track[order[1:][(np.diff(table.frame[order]) == 0) & (np.diff(track[order]) == 0)]] = UNTRACKED
    return track


@dataclass(frozen=True, eq=False)
class FinalFrame:
    """One frame's final poses as a person works on them, and the way from an edit back to labels."""

    stored: FrameLabels
    detections: PoseTable
    final: FinalPoses

    @staticmethod
    def of(frame: int, stored: FrameLabels, detections: PoseTable) -> "FinalFrame":
        """`detections` are this frame's."""
        return FinalFrame(stored, detections, final_poses({frame: stored}, detections))

    @cached_property
    def poses(self) -> tuple[Pose, ...]:
        table = self.final.table
        columns = table.xy, table.state, table.origin, table.source.tolist(), table.track.tolist()
        return tuple(Pose(*row) for row in zip(*columns, strict=True))

    def predicted(self, animal: int) -> tuple[Floats, Floats] | None:
        """The model's own positions for one of `poses`, and their confidence."""
        row = self.final.detection[animal] if animal < len(self.poses) else -1
        return (self.detections.xy[row], self.detections.confidence[row]) if row >= 0 else None

    def label(self, animal: int) -> Pose | None:
        """What is stored for one of `poses`."""
        number = self.label_position(animal)
        return self.stored.poses[number] if number < len(self.stored.poses) else None

    def label_position(self, animal: int) -> int:
        """Where one of `poses`, or a new one after them, is or will be among the stored poses."""
        number = self.final.label[animal] if animal < len(self.poses) else -1
        return int(number) if number >= 0 else len(self.stored.poses)

    def with_pose(self, animal: int, edited: Pose) -> FrameLabels:
        """The labels to store when one of `poses` is edited, or a new one is added after them.

        Points that are still predicted keep what label they had. Those without one remember the prediction,
        so that training can find the whole animal around a single corrected point.
        """
        old = self.label(animal) or Pose.blank(len(edited.state))
        same = edited.origin == Origin.PREDICTED
        xy = np.where(old.labelled[:, None], old.xy, edited.xy)
        pose = edited.changed(same, xy=xy[same], state=old.state[same], origin=old.origin[same])
        predicted = self.predicted(animal)
        anchor = tuple(centres(predicted[0]).tolist()) if predicted else old.anchor
        linked = self.detections.track[self.final.detection[animal]] if predicted else UNTRACKED
        named = old.track == edited.track and not old.inherited
        inherited = not named and edited.track > MAIN_TRACK and edited.track in (linked, old.track)
        added = old.added or (animal == len(self.poses) and len(self.detections) > 0)
        pose = replace(pose, anchor=anchor, inherited=inherited, added=added)
        return self.stored.with_pose(self.label_position(animal), pose)
