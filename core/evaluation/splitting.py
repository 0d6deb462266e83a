"""Holding frames out: by subject, else by video, else by blocks of time."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from core.errors import counted
from core.pose.labels import Labels, Mark
from core.pose.splits import Block, Membership, Split
from core.project.project import Project
from core.project.records import Video

SHARES = {Split.TEST: 0.15, Split.VALIDATION: 0.08}
MIN_FRAMES_FOR_TEST = 50
MIN_UNITS = {Split.TEST: 4, Split.VALIDATION: 3}
"""With fewer videos, holding out a whole one would cost training too much."""
MIN_SUBJECTS = 3
"""From so many named subjects on, none is both trained and tested on."""
MAX_UNIT_SHARE = 0.4
GAP_FRAMES = 5
"""Wider than any network's temporal context."""
_BLOCK_FRAMES = 12
_MAX_BLOCKS = 10

Frames = Mapping[str, Sequence[int]]
"""Frame numbers in rising order, by video id."""


def make_split(
    videos: Sequence[Video],
    labels: Labels,
    trained_on: Mapping[str, Collection[int]] | None = None,
    validates: bool = True,
) -> list[Video]:
    """The videos with their parts in the split. A test set is drawn once there are labels enough, and never again.

    `trained_on` are the frames of the model that is to be retrained. A new model gets a new validation set.
    Retraining keeps it, so that fresh corrections train, and replaces only one that has gone.
    Unless it `validates`, none is drawn.
    """
    retraining, seen = trained_on is not None, set(trained_on or ())
    result = _follow_subjects(videos)
    if not retraining:
        result = {id_: _without(video, Split.VALIDATION) for id_, video in result.items()}

    def is_free(video: Video) -> bool:
        corrected = retraining and any(found.mark >= Mark.EDITED for found in labels.get(video.id, {}).values())
        return not video.membership.chosen and not corrected

    if not any(video.membership.holds(Split.TEST) for video in videos):
        released = {id_: _without(video, Split.VALIDATION) for id_, video in result.items()}
        if _size(free := _pool(released, labels, _is_automatic)) >= MIN_FRAMES_FOR_TEST:
            if unseen := retraining and _unseen_test_set(result, _pool(result, labels, _is_automatic), seen):
                result |= unseen
            else:  # as for a new model, which is what a model that has seen the test set gives way to
                result, retraining = released | _held_out(released, free, Split.TEST, _is_automatic), False
    if validates and not any(frames_in(result.values(), labels, Split.VALIDATION).values()):
        free, every = _pool(result, labels, is_free), _pool(result, labels, lambda _: True)
        frames = free if retraining or 2 * _size(free) > _size(every) else every
        result |= _held_out(result, frames, Split.VALIDATION, is_free)
    return [replace(video, membership=replace(video.membership, settled=True)) for video in result.values()]


def settled_videos(videos: Sequence[Video]) -> set[str]:
    """The ids of those in which a retraining holds out no more frames. A new model's training always may."""
    if not all(any(video.membership.holds(split) for video in videos) for split in (Split.TEST, Split.VALIDATION)):
        return set()
    followed = _follow_subjects(videos)
    return {video.id for video in videos if followed[video.id].membership == video.membership}


def has_seen_test_set(videos: Iterable[Video], trained_on: Mapping[str, Collection[int]]) -> bool:
    """Whether a model has trained on frames of the automatic test set."""
    return any(
        video.membership.of(frame) == Split.TEST
        for video in videos
        if video.membership.holds(Split.TEST) and not video.membership.chosen
        for frame in trained_on.get(video.id, ())
    )


def frames_in(videos: Iterable[Video], labels: Labels, split: Split) -> dict[str, list[int]]:
    """The frames of one part of the split that have labels to learn or score from."""
    return {
        video.id: sorted(
            frame
            for frame, found in labels.get(video.id, {}).items()
            if video.membership.of(frame) == split and found.trainable
        )
        for video in videos
    }


def assign_videos(project: Project, ids: Collection[str], split: Split, replace_test: bool = False) -> None:
    """Put whole videos in training or in the test set. `replace_test` releases the automatic test set."""
    title = f"Move {counted(len(ids), 'video')} to {'training' if split == Split.TRAIN else 'the test set'}"
    with project.edit(title):
        videos = project.videos()
        if replace_test:
            videos = [video if video.membership.chosen else _without(video, Split.TEST) for video in videos]
        chosen = Membership(split, chosen=True, settled=True)
        project.put_split(title, (replace(v, membership=chosen) if v.id in ids else v for v in videos))


def _without(video: Video, split: Split) -> Video:
    old = video.membership
    kept = [block for block in old.blocks if block.split not in (split, Split.GAP)]
    released = old.split == split or (old.split, split) == (Split.GAP, Split.TEST)
    whole = Split.TRAIN if released else old.split
    return replace(video, membership=replace(old, split=whole, blocks=_with_gaps(video, kept)))


def _with_gaps(video: Video, blocks: Sequence[Block]) -> tuple[Block, ...]:
    gap = GAP_FRAMES if video.info.consecutive else 1
    return (*blocks, *(Block(block.start - gap, block.stop + gap, Split.GAP) for block in blocks))


def _follow_subjects(videos: Sequence[Video]) -> dict[str, Video]:
    """A later video of an animal that was held out never trains, nor does it change the test set."""
    splits: dict[str, set[Split]] = defaultdict(set)
    for video in videos:
        if video.subject and video.membership.settled:
            splits[video.subject].add(Split.TRAIN if video.membership.chosen else video.membership.split)
    result = {video.id: video for video in videos}
    for video in videos:
        held = splits[video.subject]
        if held and Split.TRAIN not in held and not video.membership.settled:
            split = Split.VALIDATION if held == {Split.VALIDATION} else Split.GAP
            result[video.id] = replace(video, membership=Membership(split))
    return result


def _size(frames: Frames) -> int:
    return sum(map(len, frames.values()))


def _is_automatic(video: Video) -> bool:
    return not video.membership.chosen


def _pool(videos: Mapping[str, Video], labels: Labels, eligible: Callable[[Video], bool]) -> Frames:
    """The training frames that could be held out."""
    found = frames_in(filter(eligible, videos.values()), labels, Split.TRAIN)
    return {id_: frames for id_, frames in found.items() if frames}


def _held_out(
    videos: dict[str, Video], pool: Frames, split: Split, is_free: Callable[[Video], bool]
) -> dict[str, Video]:
    return _whole_units(videos, pool, split, is_free) or _blocks(videos, pool, split, SHARES[split] * _size(pool))


def _unseen_test_set(videos: dict[str, Video], pool: Frames, seen: Collection[str]) -> dict[str, Video]:
    """A test set within videos that a model has not trained on, so that it can be retrained. Empty if there is none."""
    wanted, unseen = SHARES[Split.TEST] * _size(pool), {id_: pool[id_] for id_ in pool if id_ not in seen}
    held = _whole_units(videos, pool, Split.TEST, _is_automatic, seen)
    if not held and _size(unseen) >= 2 * wanted:
        held = _blocks(videos, unseen, Split.TEST, wanted)
    trained = {video.subject for video in (videos | held).values() if video.membership.split == Split.TRAIN} - {""}
    shares_subject = any(video.subject in trained for video in held.values())
    enough_subjects = len({video.subject for video in videos.values()} - {""}) >= MIN_SUBJECTS
    return {} if not held.keys().isdisjoint(seen) or (shares_subject and enough_subjects) else held


def _whole_units(
    videos: dict[str, Video], pool: Frames, split: Split, is_free: Callable[[Video], bool], last: Collection[str] = ()
) -> dict[str, Video]:
    """Hold out whole subjects if there are enough, else whole videos, else nothing. `last` videos come last."""
    total = _size(pool)
    for by_subject in (True, False):
        units: dict[str, list[Video]] = defaultdict(list)
        for video in videos.values():
            if video.membership.split == Split.TRAIN:
                units[video.subject if by_subject and video.subject else video.id].append(video)
        sizes = {name: sum(len(pool.get(video.id, ())) for video in unit) for name, unit in units.items()}
        subjects = len({videos[id_].subject for id_ in pool} - {""}) if by_subject else 0
        if subjects < MIN_SUBJECTS and sum(size > 0 for size in sizes.values()) < MIN_UNITS[split]:
            continue
        held: dict[str, Video] = {}
        count, wanted = 0, SHARES[split] * total
        # In an order that looks random but is the same every time. Oversized units come last.
        late = {name for name, unit in units.items() if any(video.id in last for video in unit)}
        for name in sorted(units, key=lambda name: (name in late, sizes[name] > 2 * wanted, _shuffled(name))):
            pinned = any(video.id not in pool and not is_free(video) for video in units[name])
            usable = 0 < sizes[name] <= MAX_UNIT_SHARE * total and not pinned
            if usable and (count + sizes[name] / 2 <= wanted or count < wanted / 2):
                count += sizes[name]
                held |= {v.id: replace(v, membership=replace(v.membership, split=split)) for v in units[name]}
        if held and (count >= wanted / 2 or subjects >= MIN_SUBJECTS):
            return held
    return {}


def _blocks(videos: dict[str, Video], pool: Frames, split: Split, about: float) -> dict[str, Video]:
    """Hold out `about` so many frames, at the ends of equal sections of the labelled ones."""
    every = [(id_, frame) for id_, frames in pool.items() for frame in frames]
    wanted = max(round(about), 2 if len(every) >= 12 else 1)
    count = min(max(wanted // _BLOCK_FRAMES, 1), _MAX_BLOCKS)
    blocks: dict[str, list[Block]] = defaultdict(list)
    for section in range(1, count + 1):
        stop = len(every) * section // count
        frames: dict[str, list[int]] = defaultdict(list)
        for id_, frame in every[max(stop - wanted // count, 0) : stop]:
            frames[id_].append(frame)
        for id_, numbers in frames.items():
            blocks[id_].append(Block(numbers[0], numbers[-1] + 1, split))
    held = {}
    for id_, new in blocks.items():
        video = videos[id_]
        old = [block for block in video.membership.blocks if block.split != Split.GAP]
        held[id_] = replace(video, membership=replace(video.membership, blocks=_with_gaps(video, old + new)))
    return held


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
