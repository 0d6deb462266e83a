"""Choosing a project's first skeleton, and matching a file's keypoints to it by name."""

from collections import Counter
from collections.abc import Sequence

from core.errors import TleapError, listing
from core.formats.annotations import Annotations
from core.pose.naming import guess_skeleton
from core.pose.presets import matching_preset
from core.pose.skeleton import Skeleton, name_key


def skeleton_from(kinds: Sequence[Annotations]) -> Skeleton:
    """A preset, else a guess: the most labelled kind, with what files of the same animal add to it."""
    points: Counter[frozenset[str]] = Counter()
    for kind in kinds:
        points[frozenset(kind.keypoints)] += kind.points
    main = max(kinds, key=lambda kind: points[frozenset(kind.keypoints)])
    names = list(main.keypoints)
    for kind in kinds:
        known = set(map(name_key, names))
        extra = [name for name in kind.keypoints if name_key(name) not in known]
        if kind.animal == main.animal and 2 * len(extra) <= len(kind.keypoints):
            names += extra
    return matching_preset(names) or guess_skeleton(main.animal, names, main.edges)


def best_kind(kinds: Sequence[Annotations], skeleton: Skeleton) -> Annotations:
    """Of the kinds of animal in one file, the one that fits the skeleton."""

    def fit(kind: Annotations) -> tuple[int, bool]:
        return sum(skeleton.find(name) is not None for name in kind.keypoints), kind.animal == skeleton.name

    return max(kinds, key=fit)


def match_keypoints(kind: Annotations, skeleton: Skeleton, file: str) -> dict[int, int]:
    """For each keypoint that the file uses, its position in the skeleton."""
    poses = (pose for clip in kind.clips for frame in clip.frames.values() for pose in frame)
    used = {int(point) for pose in poses for point in pose.positioned.nonzero()[0]}
    found = {point: skeleton.find(name) for point, name in enumerate(kind.keypoints)}
    if unknown := [kind.keypoints[point] for point in sorted(used) if found[point] is None]:
        raise TleapError(
            f"{file}: the skeleton does not match: {listing(unknown)} "
            f"{'is' if len(unknown) == 1 else 'are'} not among this project's "
            f"{skeleton.name} keypoints ({listing(skeleton.names)})."
        )
    taken = Counter(found[point] for point in used)
    if twice := [kind.keypoints[point] for point in sorted(used) if taken[found[point]] > 1]:
        raise TleapError(f"{file}: {listing(twice)} name the same keypoint of this project's skeleton.")
    return {
        point: column
        for point, column in found.items()
        if column is not None and (point in used or column not in taken)
    }
