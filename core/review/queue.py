"""The review queue: the frames of all videos that most need a person, each with its reason."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from core.evaluation.pck import FrameKey
from core.pose.arrays import Mask
from core.pose.labels import FrameLabels, Labels
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.records import Video, checksum
from core.review.findings import Flags
from core.review.first_frames import Describer, first_frames
from core.review.flags import PoseChecker, chunks, with_context

DEFAULT_COUNT = 100
COLUMNS = "video", "frame", "image", "reason"
_STATE = "review"
_GAP_SECONDS, _LEAST_GAP = 0.5, 5
_FATIGUE = 0.85
"""Each further frame of one video counts this much less, so that one bad clip does not fill the queue."""


@dataclass(frozen=True)
class ReviewItem:
    video: str
    frame: int
    reason: str
    keypoint: int | None = None
    """The position in the skeleton of the one to look at."""
    done: bool = False
    track: int = UNTRACKED
    centre: tuple[float, float] | None = None
    """Where the animal is, or was last seen. It says which one is meant among untracked ones."""

    @property
    def key(self) -> FrameKey:
        return self.video, self.frame


@dataclass(frozen=True)
class ReviewQueue:
    entries: tuple[ReviewItem, ...] = ()
    passed: dict[str, dict[int, int]] = field(default_factory=dict)
    """By video id and frame, a checksum of labels that a person has reviewed. They are not flagged again."""


def load_queue(project: Project) -> ReviewQueue:
    queue, skeleton = msgspec.json.decode(project.state(_STATE) or "{}", type=ReviewQueue), project.skeleton()
    return _rearranged(queue, skeleton.stored_ids, skeleton.ids) if skeleton else queue


def new_queue(project: Project, entries: list[ReviewItem]) -> ReviewQueue:
    return _saved(project, replace(load_queue(project), entries=tuple(entries)))


def mark_done(project: Project, key: FrameKey) -> ReviewQueue:
    queue, (video, frame) = load_queue(project), key
    passed = queue.passed | {
        video: queue.passed.get(video, {}) | {frame: checksum(project.frame_labels(*key), project.skeleton())}
    }
    return _saved(project, ReviewQueue(tuple(replace(e, done=e.done or e.key == key) for e in queue.entries), passed))


def as_rows(project: Project, entries: list[ReviewItem]) -> Iterator[tuple[str, int, str, str]]:
    """For a table with `COLUMNS`."""
    videos = {video.id: video for video in project.videos()}
    for entry in entries:
        video = videos[entry.video]
        yield video.name, entry.frame, video.info.images[entry.frame] if video.info.images else "", entry.reason


def suggest(
    project: Project,
    count: int = DEFAULT_COUNT,
    report: Callable[[str], None] = lambda _: None,
    describe: Describer | None = None,
    only: Collection[str] | None = None,
    afresh: bool = False,
) -> list[ReviewItem]:
    """Worst first. Held-out frames are left out, since corrections to them are never trained on.

    Without predictions or with the starter's, and if `afresh`, doubtful labels are followed by the frames to label
    first. `only` are the ids of the videos to draw on.
    """
    labels, models = project.labels(), project.predictors()
    every = [video for video in project.videos() if only is None or video.id in only]
    media = project.found_media(every)
    videos = {v.id: v for v in every if v.id in media and v.membership.holds(Split.TRAIN)}
    ranked = sorted(_ranked(project, list(videos.values()), labels, count, report), key=lambda pick: -pick[0])
    afresh |= isinstance(models.shown, ModelCard) and models.shown.is_starter
    entries = [entry for _, entry in ranked if not afresh or entry.frame in labels[entry.video]][:count]
    if not afresh and any(
        project.predictions.parts(model.id, video) for video in videos.values() if (model := models.of(video))
    ):
        return entries

    def usable(key: FrameKey) -> bool:
        own = labels[key[0]].get(key[1])
        return videos[key[0]].membership.of(key[1]) == Split.TRAIN and not (own and own.trainable)

    # Doubtful labels must not crowd out the first frames to label.
    wanted = count - min(len(entries), count // 2)
    labelled = [(id_, frame) for id_ in videos for frame, found in labels[id_].items() if found.trainable]
    first = first_frames({id_: media[id_] for id_ in videos}, usable, labelled, wanted, report, describe)
    return entries[: count - len(first)] + [ReviewItem(*key, reason) for key, reason in first.items()]


def _ranked(
    project: Project, videos: list[Video], labels: Labels, count: int, report: Callable[[str], None]
) -> Iterator[tuple[float, ReviewItem]]:
    skeleton, models = project.skeleton(), project.predictors()
    if skeleton is None:
        return
    checker, passed = PoseChecker(skeleton, labels), load_queue(project).passed
    for number, video in enumerate(videos, 1):
        report(f"Checking {video.name} ({number} of {len(videos)})")
        found, model, frames = labels[video.id], models.of(video), video.info.frames
        poses = VideoPoses(project, video, model.id if model else None)
        parts = []
        for chunk in chunks(frames):
            wider = with_context(chunk, frames)
            checked = checker.check({n: found[n] for n in wider if n in found}, poses.predicted(wider), video.info)
            parts.append(checked.during(chunk))
        flags = Flags.joined(parts)
        reviewed = [
            n
            for n, value in passed.get(video.id, {}).items()
            if checksum(found.get(n, FrameLabels()), skeleton) == value
        ]
        flags = flags[_trainable(video)[flags.frames] & ~(flags.dismissible & np.isin(flags.frames, reviewed))]
        for weight, row in _picks(video, flags, count):
            text, keypoint, track, centre = flags.reason(row, skeleton, poses.stored_tracks)
            yield weight, ReviewItem(video.id, int(flags.frames[row]), text, keypoint, track=track, centre=centre)


def _picks(video: Video, flags: Flags, count: int) -> Iterator[tuple[float, int]]:
    """The rows of a video's worst frames, spaced out in time. A clear fault of another animal may be close by."""
    info, scores, frames, clear = video.info, flags.scores.copy(), flags.frames.copy(), flags.flagged
    gap = max(round(_GAP_SECONDS * info.fps), _LEAST_GAP) if info.consecutive else 0
    for rank in range(count if len(scores) else 0):
        row = int(scores.argmax())
        if not scores[row] > 0:
            return
        yield float(scores[row]) * (_FATIGUE**rank if gap else 1), row
        near = slice(*np.searchsorted(frames, (frames[row] - gap, frames[row] + gap + 1)))
        other = (flags.tracks[near] != flags.tracks[row]) & (np.minimum(flags.tracks[near], flags.tracks[row]) >= 0)
        scores[near] *= other & clear[near] & (frames[near] != frames[row])


def _trainable(video: Video) -> Mask:
    """(frames,)."""
    result = np.full(video.info.frames, video.membership.split == Split.TRAIN)
    for block in reversed(video.membership.blocks):
        result[max(block.start, 0) : block.stop] = block.split == Split.TRAIN
    return result


def _saved(project: Project, queue: ReviewQueue) -> ReviewQueue:
    stored = _rearranged(queue, skeleton.ids, skeleton.stored_ids) if (skeleton := project.skeleton()) else queue
    project.set_state(_STATE, msgspec.json.encode(stored).decode())
    return queue


def _rearranged(queue: ReviewQueue, ids: tuple[int, ...], wanted: tuple[int, ...]) -> ReviewQueue:
    places: dict[int | None, int] = {n: wanted.index(id_) for n, id_ in enumerate(ids) if id_ in wanted}
    return replace(queue, entries=tuple(replace(own, keypoint=places.get(own.keypoint)) for own in queue.entries))
