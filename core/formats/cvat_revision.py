"""Putting a project's labels into the shapes that a CVAT task had, so that those keep their tracks and attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from core.formats.annotations import Style
from core.formats.cvat_original import Dot, Figure
from core.pose.arrays import Floats
from core.pose.geometry import pair_poses
from core.pose.labels import FrameLabels, Origin, Pose, State


@dataclass(frozen=True)
class Scheme:
    """How a task spells the project's animal."""

    style: Style
    animal: str
    columns: dict[str, int]
    """By the name of a dot or of a loose label, its keypoint's position in the project's skeleton."""
    dots: Sequence[str]
    """All that a figure has."""
    tracked: bool
    """New figures go into tracks."""

    def revise(self, old: list[Figure], labels: FrameLabels | None, before: list[Figure]) -> list[Figure]:
        """One frame's figures. `before` are those of the task's frame before it, whose tracks new ones continue.

        A positioned point without an origin is a prediction.
        """
        if labels is None:
            return old
        if labels.empty:
            return []
        if self.style != "loose":
            slips = [figure for figure in old if self.style == "numbered" and len(figure.dots) != len(self.dots)]
            sound = [figure for figure in old if figure not in slips]
            return slips + self._figures(self.animal, self.columns, labels.poses, sound, before)
        groups = self._groups(labels.poses, old)
        figures = []
        for name, column in self.columns.items():
            own = [figure for figure in old if figure.label == name]
            if own and not any(pose.origin[column] for pose in labels.poses):
                figures += own  # a slip that was never imported, and never mended
            else:
                earlier = [figure for figure in before if figure.label == name]
                figures += self._figures(name, {"0": column}, labels.poses, own, earlier, groups)
        return figures

    def own(self, figures: list[Figure]) -> list[Figure]:
        return [
            own for own in figures if (own.label in self.columns if self.style == "loose" else own.label == self.animal)
        ]

    def places(self, figures: list[Figure], keypoints: int) -> list[Floats]:
        """Its animals among these figures, in the order of the project's skeleton."""
        animals: dict[object, Floats] = {}
        for number, figure in enumerate(self.own(figures)):
            xy = animals.setdefault(figure.group if self.style == "loose" else number, np.full((keypoints, 2), np.nan))
            for name, dot in figure.dots.items():
                if (
                    not dot.outside
                    and (column := self.columns.get(figure.label if self.style == "loose" else name)) is not None
                ):
                    xy[column] = dot[:2]
        return list(animals.values())

    def _figures(
        self,
        label: str,
        columns: dict[str, int],
        poses: Sequence[Pose],
        old: list[Figure],
        before: list[Figure],
        groups: dict[int, str | None] | None = None,
    ) -> list[Figure]:
        points = list(columns.values())
        live = [(animal, pose) for animal, pose in enumerate(poses) if pose.positioned[points].any()]
        places = [pose.only(pose.positioned)[points] for _, pose in live]
        partners = _partners(places, old, columns)
        taken = {figure.track for figure in partners.values()}
        new = [number for number in range(len(live)) if number not in partners]
        going_on = [figure for figure in before if figure.track is not None and figure.track not in taken]
        heirs = _partners([places[number] for number in new], going_on, columns)
        taken |= {figure.track for figure in heirs.values()}
        tracks = (track for slot in count() if (track := (label, slot)) not in taken)
        for position, number in enumerate(new):
            if heir := heirs.get(position):
                partners[number] = heir._replace(dots={n: Dot(attributes=d.attributes) for n, d in heir.dots.items()})
            else:
                source = "file" if live[number][1].origin.any() else "auto"
                own = next(tracks) if self.tracked else None
                partners[number] = Figure(label, {}, self.style == "skeleton", own, source=source)
        figures = []
        for number, (animal, pose) in enumerate(live):
            figure = self._moved(partners[number], pose, columns)
            if groups:
                figure = figure._replace(group=groups[animal])
            if figure.skeleton or not any(dot.outside for dot in figure.dots.values()):
                figures.append(figure)
        return figures

    def _moved(self, figure: Figure, pose: Pose, columns: dict[str, int]) -> Figure:
        dots = dict.fromkeys(self.dots, Dot()) | figure.dots if self.style != "loose" else {"0": Dot()}
        xy, states, origins = pose.xy.astype(float).round(3).tolist(), pose.state.tolist(), pose.origin.tolist()
        for name, column in columns.items():
            state, origin, old = states[column], origins[column], dots[name]
            if state in (State.VISIBLE, State.OCCLUDED):
                flags = False, state == State.OCCLUDED, origin == Origin.INTERPOLATED
                dots[name] = Dot(xy[column][0], xy[column][1], *flags, old.attributes)
            elif origin and figure.skeleton:  # a numbered shape cannot skip a point, so there the old one stays
                dots[name] = old._replace(outside=True)
        return figure._replace(dots=dots)

    def _groups(self, poses: Sequence[Pose], old: list[Figure]) -> dict[int, str | None]:
        """Where loose points make up several animals, the group of each: the one it had, else a new one."""
        live = [animal for animal, pose in enumerate(poses) if pose.positioned.any()]
        if len(live) < 2:
            return {}
        had: dict[str | None, dict[str, Dot]] = {}
        for figure in old:
            had.setdefault(figure.group, {})[figure.label] = figure.dots["0"]
        places = [poses[animal].only(poses[animal].positioned)[list(self.columns.values())] for animal in live]
        kept = _partners(places, [Figure("", dots, False, group=group) for group, dots in had.items()], self.columns)
        free = (str(number) for number in count(1) if str(number) not in had)
        return {animal: kept[n].group if n in kept else next(free) for n, animal in enumerate(live)}


def revise(
    schemes: Sequence[Scheme], old: list[Figure], labels: FrameLabels | None, before: list[Figure]
) -> list[Figure]:
    """`Scheme.revise` for a task of which several labels were imported, such as 'cow' and 'calf'.

    A pose goes back under the label that had a figure nearest to it, and a new one under the first.
    """
    if len(schemes) == 1 or labels is None or labels.empty:
        return schemes[0].revise(old, labels, before)
    owners: dict[int, int] = {}
    for figures in (before, old):
        known = [(n, xy) for n, own in enumerate(schemes) for xy in own.places(figures, len(labels.poses[0].xy))]
        owners |= {
            pose: known[other][0]
            for pose, other in pair_poses([own.xy for own in labels.poses], [xy for _, xy in known])
        }
    revised = []
    for number, scheme in enumerate(schemes):
        poses = tuple(pose for n, pose in enumerate(labels.poses) if owners.get(n, 0) == number)
        revised += scheme.revise(scheme.own(old), FrameLabels(poses), scheme.own(before))
    return revised


def _partners(places: list[Floats], figures: list[Figure], columns: dict[str, int]) -> dict[int, Figure]:
    """By position in `places`, the nearest figure, one to one."""
    if len(places) == len(figures) == 1:
        return {0: figures[0]}
    dots = ([figure.dots.get(name, Dot()) for name in columns] for figure in figures)
    others = [np.array([(np.nan, np.nan) if dot.outside else dot[:2] for dot in own]) for own in dots]
    return {number: figures[other] for number, other in pair_poses(places, others)}
