"""Putting a project's labels into the shapes that a CVAT task had, so that those keep their tracks and attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from core.formats.annotations import Style
from core.formats.cvat_original import CvatPoint, CvatShape
from core.pose.arrays import Floats
from core.pose.geometry import pair_poses
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.tracks import UNTRACKED

_UNTOUCHED = Origin.NONE, Origin.PREDICTED


@dataclass(frozen=True)
class LabelMapping:
    """How a task spells the project's animal."""

    style: Style
    animal: str
    columns: dict[str, int]
    """By the name of a point or of a loose label, its keypoint's position in the project's skeleton."""
    points: Sequence[str]
    """All that a shape has."""
    tracked: bool
    """New shapes go into tracks."""

    def revise(self, old: list[CvatShape], labels: FrameLabels | None, before: list[CvatShape]) -> list[CvatShape]:
        """One frame's shapes. `before` are those of the task's frame before it, whose tracks new ones continue."""
        if labels is None:
            return old
        if labels.empty:
            return []
        if self.style != "loose":
            slips = [shape for shape in old if self.style == "numbered" and len(shape.points) != len(self.points)]
            sound = [shape for shape in old if shape not in slips]
            return slips + self._shapes(self.animal, self.columns, labels.poses, sound, before)
        groups = self._groups(labels.poses, old)
        shapes = []
        for name, column in self.columns.items():
            own = [shape for shape in old if shape.label == name]
            if own and all(pose.origin[column] in _UNTOUCHED for pose in labels.poses):
                shapes += own  # a slip that was never imported, and never mended
            else:
                earlier = [shape for shape in before if shape.label == name]
                shapes += self._shapes(name, {"0": column}, labels.poses, own, earlier, groups)
        return shapes

    def own(self, shapes: list[CvatShape]) -> list[CvatShape]:
        return [
            own for own in shapes if (own.label in self.columns if self.style == "loose" else own.label == self.animal)
        ]

    def places(self, shapes: list[CvatShape], keypoints: int) -> list[Floats]:
        """Its animals among these shapes, in the order of the project's skeleton."""
        animals: dict[object, Floats] = {}
        for number, shape in enumerate(self.own(shapes)):
            xy = animals.setdefault(shape.group if self.style == "loose" else number, np.full((keypoints, 2), np.nan))
            for name, point in shape.points.items():
                if (
                    not point.outside
                    and (column := self.columns.get(shape.label if self.style == "loose" else name)) is not None
                ):
                    xy[column] = point[:2]
        return list(animals.values())

    def _shapes(
        self,
        label: str,
        columns: dict[str, int],
        poses: Sequence[Pose],
        old: list[CvatShape],
        before: list[CvatShape],
        groups: dict[int, str | None] | None = None,
    ) -> list[CvatShape]:
        wanted = list(columns.values())
        live = [(animal, pose) for animal, pose in enumerate(poses) if pose.positioned[wanted].any()]
        places = [pose.only(pose.positioned)[wanted] for _, pose in live]
        partners = _partners(places, old, columns)
        taken = {shape.track for shape in partners.values()}
        going_on = [shape for shape in before if shape.track is not None and shape.track not in taken]
        new = [number for number in range(len(live)) if number not in partners]
        untracked = [number for number in new if live[number][1].track == UNTRACKED]
        nearest = _partners([places[n] for n in untracked], [s for s in going_on if s.animal == UNTRACKED], columns)
        heirs = {untracked[position]: shape for position, shape in nearest.items()}
        by_animal = {shape.animal: shape for shape in going_on if shape.animal != UNTRACKED}
        for number in new:
            pose = live[number][1]
            if heir := heirs.get(number) or by_animal.get(pose.track):
                blank = {name: CvatPoint(attributes=point.attributes) for name, point in heir.points.items()}
                partners[number] = heir._replace(points=blank)
            else:
                # Nothing says that an untracked animal is one that was seen before a gap.
                track = (object() if pose.track == UNTRACKED else (label, pose.track)) if self.tracked else None
                source = "auto" if all(origin in _UNTOUCHED for origin in pose.origin.tolist()) else "file"
                partners[number] = CvatShape(label, {}, self.style == "skeleton", track, source=source)
        shapes = []
        for number, (animal, pose) in enumerate(live):
            shape = self._moved(partners[number], pose, columns)
            if groups:
                shape = shape._replace(group=groups[animal])
            if shape.skeleton or not any(point.outside for point in shape.points.values()):
                shapes.append(shape)
        return shapes

    def _moved(self, shape: CvatShape, pose: Pose, columns: dict[str, int]) -> CvatShape:
        points = dict.fromkeys(self.points, CvatPoint()) | shape.points if self.style != "loose" else {"0": CvatPoint()}
        xy, states, origins = pose.xy.astype(float).round(3).tolist(), pose.state.tolist(), pose.origin.tolist()
        for name, column in columns.items():
            state, origin, old = states[column], origins[column], points[name]
            if state in (State.VISIBLE, State.OCCLUDED):
                flags = False, state == State.OCCLUDED, origin in (Origin.INTERPOLATED, Origin.PROPAGATED)
                points[name] = CvatPoint(xy[column][0], xy[column][1], *flags, old.attributes)
            elif origin and shape.skeleton:  # a numbered shape cannot skip a point, so there the old one stays
                points[name] = old._replace(outside=True)
        return shape._replace(points=points, animal=pose.track)

    def _groups(self, poses: Sequence[Pose], old: list[CvatShape]) -> dict[int, str | None]:
        """Where loose points make up several animals, the group of each: the one it had, else a new one."""
        live = [animal for animal, pose in enumerate(poses) if pose.positioned.any()]
        if len(live) < 2:
            return {}
        had: dict[str | None, dict[str, CvatPoint]] = {}
        for shape in old:
            had.setdefault(shape.group, {})[shape.label] = shape.points["0"]
        places = [poses[animal].only(poses[animal].positioned)[list(self.columns.values())] for animal in live]
        kept = _partners(
            places, [CvatShape("", points, False, group=group) for group, points in had.items()], self.columns
        )
        free = (str(number) for number in count(1) if str(number) not in had)
        return {animal: kept[n].group if n in kept else next(free) for n, animal in enumerate(live)}


def revise(
    mappings: Sequence[LabelMapping], old: list[CvatShape], labels: FrameLabels | None, before: list[CvatShape]
) -> list[CvatShape]:
    """`LabelMapping.revise` for a task of which several labels were imported, such as 'cow' and 'calf'.

    A pose goes back under the label that had a shape nearest to it, and a new one under the first.
    """
    if len(mappings) == 1 or labels is None or labels.empty:
        return mappings[0].revise(old, labels, before)
    owners: dict[int, int] = {}
    for shapes in (before, old):
        known = [(n, xy) for n, own in enumerate(mappings) for xy in own.places(shapes, len(labels.poses[0].xy))]
        owners |= {
            pose: known[other][0]
            for pose, other in pair_poses([own.xy for own in labels.poses], [xy for _, xy in known])
        }
    revised = []
    for number, mapping in enumerate(mappings):
        poses = tuple(pose for n, pose in enumerate(labels.poses) if owners.get(n, 0) == number)
        revised += mapping.revise(mapping.own(old), FrameLabels(poses), mapping.own(before))
    return revised


def _partners(places: list[Floats], shapes: list[CvatShape], columns: dict[str, int]) -> dict[int, CvatShape]:
    """By position in `places`, the nearest shape, one to one."""
    if not places or not shapes:
        return {}
    if len(places) == len(shapes) == 1:
        return {0: shapes[0]}
    points = ([shape.points.get(name, CvatPoint()) for name in columns] for shape in shapes)
    others = [np.array([(np.nan, np.nan) if point.outside else point[:2] for point in own]) for own in points]
    return {number: shapes[other] for number, other in pair_poses(places, others)}
