"""The starter's poses on unlabelled frames, from which `fast` then learns. They never become labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from core.errors import TleapError
from core.learning.inference.instances import Instance
from core.learning.inference.top_down import TopDownPredictor
from core.pose.geometry import pose_distance
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.project.snapshot import Snapshot

RUN = 3
"""Of a video, so many frames in a row are looked at together."""
_CONFIDENCE = 0.5
"""A point's confidence falls below this where the mirrored picture gives another answer."""
_JUMP = 0.12
"""In animal sizes, how far a point may lie from the middle of where it is in the frames before and after."""
_LEAST_SHARE = 0.6

Run = tuple[str, range]
"""A video's id, and frames of it."""


def choose_runs(snapshot: Snapshot, frames: int) -> list[Run]:
    """About so many frames, spread evenly. Any first part of the list is spread too, in case time runs out."""
    parts = [(video, part) for video, found in snapshot.unlabelled.items() for part in found]
    stride = max(sum(len(part) for _, part in parts) / frames, 1)
    runs = []
    for video, part in parts:
        info, labelled = snapshot.media[video].info, snapshot.train.get(video, {})
        length = RUN if info.consecutive else 1
        for start in part[min(round(stride * length / 2), len(part) // 2) - length // 2 :: round(stride * length)]:
            run = range(start, start + length)
            whole = run[-1] in part and (length == 1 or run[-1] in info.shot(start))
            if whole and not any(frame in labelled for frame in run):
                runs.append((video, run))
    return [runs[number] for number in np.random.default_rng(0).permutation(len(runs))]


def consistent_poses(animals: Sequence[Instance]) -> list[Pose]:
    """From one animal in each frame of a run, the points that agree with their mirror image and move smoothly."""
    xy, size = np.array([animal.xy for animal in animals]), animals[0].size
    kept = np.array([animal.confidence >= _CONFIDENCE for animal in animals])
    known = np.isfinite(xy[0, :, 0])
    if len(animals) == RUN:
        kept &= np.linalg.norm(xy[1] - (xy[0] + xy[2]) / 2, axis=-1) <= _JUMP * size
    if pose_distance(xy[0], xy[-1]) > size or kept[:, known].mean() < _LEAST_SHARE:
        return []
    blank = Pose.blank(len(known))
    return [
        replace(blank, xy=points.astype(np.float32)).changed(own, state=State.VISIBLE, origin=Origin.ACCEPTED)
        for points, own in zip(xy, kept, strict=True)
    ]


def with_proposals(
    snapshot: Snapshot, teacher: TopDownPredictor, presence: float, frames: int, go_on: Callable[[int, int], bool]
) -> Snapshot:
    """`go_on(done, total)` can end it early."""
    train = {video: dict(found) for video, found in snapshot.train.items()}
    runs, proposed = choose_runs(snapshot, frames), set()
    for done, (video, run) in enumerate(runs):
        if not go_on(done, len(runs)):
            break
        animals = list(_animals(snapshot, (video, run), teacher, presence))
        for frame, pose in zip(run, consistent_poses(animals) if len(animals) == len(run) else [], strict=False):
            train.setdefault(video, {})[frame] = FrameLabels((pose,))
            proposed.add((video, frame))
    train = {video: dict(sorted(found.items())) for video, found in train.items()}
    return replace(snapshot, train=train, proposed=frozenset(proposed))


def _animals(snapshot: Snapshot, run: Run, teacher: TopDownPredictor, presence: float) -> Iterator[Instance]:
    """The plainest animal of a run's first frame, in each of its frames in which it is found."""
    try:
        with snapshot.media[run[0]].open() as reader:
            pictures = [reader.picture(frame) for frame in run[1]]
    except TleapError:  # predicting will tell of a frame that cannot be read
        return
    rois = teacher.locate(pictures[:1])[0][:1]
    results = teacher.predict_frames(pictures, [rois] * len(pictures), stills=True)
    for animals in teacher.resolve([[result] for result in results]):
        yield from (animal for animal in animals if animal.score >= presence)
