"""Writing a task's shapes as CVAT XML 1.1, in the form that an upload needs."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from core.formats import cvat_text
from core.formats.cvat_meta import Task
from core.formats.cvat_original import Dot, Figure, Original
from core.formats.cvat_revision import Scheme, revise
from core.media.source import MediaInfo
from core.pose.labels import FrameLabels
from core.pose.skeleton import Skeleton

_SAME_PLACE = 0.03
"""In pixels. CVAT rounds both keyframes and the positions between them to two decimals."""


def new_task(skeleton: Skeleton, name: str, info: MediaInfo) -> tuple[Original, list[Scheme]]:
    """For media that never came from CVAT: a task over all of them, with the project's names."""
    edges = [(skeleton.name_of(a), skeleton.name_of(b)) for a, b in skeleton.edges]
    video, size = info.kind == "video", (info.width, info.height)
    task = Task(Path(name).stem, name * video, "", video, size if video and all(size) else None, 0, range(info.frames))
    original = Original(task, cvat_text.skeleton_label(skeleton.name, skeleton.names, edges))
    original.images = {frame: (image, (0, 0)) for frame, image in enumerate(info.images)}
    columns = {keypoint: column for column, keypoint in enumerate(skeleton.names)}
    return original, [Scheme("skeleton", skeleton.name, columns, skeleton.names, tracked=video)]


def write_cvat(
    path: Path,
    original: Original,
    schemes: Sequence[Scheme],
    labels: Mapping[int, FrameLabels],
    frames: Sequence[int],
    all_keyframes: bool = False,
) -> int:
    """The original, with `labels` in place of its own on the task's `frames`. Returns the points of ours."""
    tracks: dict[Hashable, dict[int, Figure]] = defaultdict(dict)
    shapes: dict[int, list[str]] = defaultdict(list)
    figures: list[Figure] = []
    points = 0
    for position, frame in enumerate(frames):
        figures = revise(schemes, original.figures.get(frame, []), labels.get(frame), figures)
        for figure in figures:
            points += sum(not dot.outside for dot in figure.dots.values())
            if figure.track is None:
                shapes[frame].append(_shape(figure, _about(figure)))
            else:  # in CVAT a track has one group, and a shape one number of points
                tracks[figure.track, figure.group, figure.skeleton or len(figure.dots)][position] = figure

    def pieces() -> Iterator[str]:
        for frame, (_, size) in sorted(original.images.items()):
            own = "".join([*original.other_shapes.get(frame, []), *shapes.get(frame, [])])
            yield cvat_text.image(frame, original.upload_name(frame), size, own)
        ids = count()
        for track in tracks.values():
            about = _about(next(iter(track.values())))
            yield cvat_text.element("track", {"id": next(ids)} | about, _track(track, frames, all_keyframes))
        for properties, others in original.other_tracks:
            yield cvat_text.element("track", {"id": next(ids)} | properties, "".join(others))

    cvat_text.write_document(path, original.task, original.labels, pieces())
    return points


def _about(figure: Figure) -> dict[str, object]:
    return {"label": figure.label, "source": figure.source, "group_id": figure.group}


def _shape(figure: Figure, properties: dict[str, object]) -> str:
    dots = list(figure.dots.values())
    properties = properties | {"keyframe": not all(dot.interpolated for dot in dots), "z_order": figure.z_order}
    if figure.skeleton:
        children = (
            cvat_text.child_point(name, *dot[:4], not dot.interpolated, dot.attributes, properties.get("frame"))
            for name, dot in figure.dots.items()
        )
        return cvat_text.element("skeleton", properties, "".join(children) + figure.attributes)
    flags = {"outside": all(dot.outside for dot in dots), "occluded": any(dot.occluded for dot in dots)}
    where = {"points": cvat_text.coordinates([value for dot in dots for value in dot[:2]])}
    return cvat_text.element("points", properties | flags | where, figure.attributes)


def _track(live: dict[int, Figure], frames: Sequence[int], all_keyframes: bool) -> str:
    """`live` is by position in `frames`."""
    # CVAT would fill each gap by interpolation, so an all-outside keyframe closes it.
    closing = {
        at + 1: figure._replace(dots={name: dot._replace(outside=True) for name, dot in figure.dots.items()})
        for at, figure in live.items()
        if at + 1 < len(frames)
    }
    entries = sorted((closing | live).items())
    numbers, first = [frames[at] for at, _ in entries], entries[0][1]
    names = dict.fromkeys(name for _, figure in entries for name in figure.dots)
    moves = first.skeleton or len(names) == 1  # CVAT holds a shape of several points where it is
    paths = {
        name: _keyed([figure.dots.get(name, Dot()) for _, figure in entries], numbers, moves, all_keyframes)
        for name in names
    }
    return "".join(
        _shape(figure._replace(dots={name: path[row] for name, path in paths.items()}), {"frame": numbers[row]})
        for row, (_, figure) in enumerate(entries)
    )


def _keyed(dots: list[Dot], frames: list[int], moves: bool, all_keyframes: bool) -> list[Dot]:
    """CVAT discards what is not a keyframe and computes it again. So a dot stays interpolated only if that
    brings it back."""
    if not any(dot.interpolated for dot in dots):
        return dots
    table, times = np.array([dot[:5] for dot in dots], float), np.array(frames)
    xy, (outside, occluded, free) = table[:, :2], table[:, 2:].T > 0
    free &= ~outside & np.r_[False, ~outside[:-1]] & (not all_keyframes)
    for row in np.flatnonzero(outside[1:] & free[:-1]) + 1:  # CVAT heads for an outside keyframe too
        speed = (xy[row - 1] - xy[row - 2]) / (times[row - 1] - times[row - 2])
        xy[row] = xy[row - 1] + speed * (times[row] - times[row - 1])
    for beside_keys in (True, False, False):  # next to a correction, one keyframe usually mends a whole stretch
        keys = np.flatnonzero(~free)
        last = keys[np.searchsorted(keys, np.arange(len(dots)), "right") - 1]
        computed = np.stack([np.interp(times, times[keys], axis[keys]) for axis in xy.T], 1) if moves else xy[last]
        wrong = (np.abs(computed - xy).max(axis=1) > _SAME_PLACE) | (occluded != occluded[last])
        free &= ~(wrong & (np.r_[False, ~free[:-1]] | np.r_[~free[1:], False] | (not beside_keys)))
    rows = zip(dots, xy.round(3).tolist(), free.tolist(), strict=True)
    return [dot._replace(x=x, y=y, interpolated=computed) for dot, (x, y), computed in rows]
