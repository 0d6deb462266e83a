from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from core.evaluation.splitting import GAP_FRAMES, assign_videos, frames_in, make_split
from core.pose.labels import FrameLabels, Origin
from core.pose.splits import Membership, Split
from tests.helpers import frames_of, pose, video_record


def herd(sizes, subjects=None):
    subjects = subjects or [""] * len(sizes)
    videos = [video_record(f"v{n}", size, subjects[n]) for n, size in enumerate(sizes)]
    return videos, {video.id: frames_of(range(video.info.frames)) for video in videos}


def count(videos, labels, split):
    return sum(map(len, frames_in(videos, labels, split).values()))


@given(st.lists(st.integers(12, 200), min_size=1, max_size=12))
def test_held_out_frames_are_far_from_training_frames(sizes):
    videos, labels = herd(sizes)
    videos = make_split(videos, labels)
    assert count(videos, labels, Split.VALIDATION) and count(videos, labels, Split.TRAIN) >= 0.2 * sum(sizes)
    assert bool(count(videos, labels, Split.TEST)) == (sum(sizes) >= 50)
    train = frames_in(videos, labels, Split.TRAIN)
    for split in (Split.TEST, Split.VALIDATION):
        for video, held in frames_in(videos, labels, split).items():
            assert all(abs(a - b) > GAP_FRAMES for a in held for b in train[video])


def test_a_subject_is_on_one_side_only_even_when_filmed_again_later():
    videos, labels = herd([20] * 24, [f"cow{n % 8}" for n in range(24)])
    videos = make_split(videos, labels)
    assert len({(video.subject, video.membership) for video in videos}) == 8
    tested = next(video.subject for video in videos if video.membership.split == Split.TEST)
    later = make_split([*videos, video_record("new", 20, tested)], labels, retraining=True)
    assert later[:-1] == videos and later[-1].membership.split == Split.GAP


def test_the_test_set_is_frozen_as_labels_grow():
    videos, labels = herd([30] * 20)
    first = make_split(videos[:6], labels)
    for retraining in (False, True):
        second = make_split(first + videos[6:], labels, retraining)
        tested = [{video.id for video in split if video.membership.holds(Split.TEST)} for split in (first, second)]
        assert tested[0] and tested[0] == tested[1]


def test_retraining_never_holds_out_new_corrections():
    videos, labels = herd([20, 200])
    first = make_split(videos[:1], labels)
    second = make_split([*first, videos[1]], labels, retraining=True)
    assert second[0] == first[0] and second[1].membership.text == "train"


def test_one_animal_filmed_many_times_keeps_its_split():
    videos, labels = herd([20] * 10, ["Bella"] * 10)
    first = make_split(videos, labels)
    assert count(first, labels, Split.TEST) and make_split(first, labels, retraining=True) == first


def test_a_video_moved_to_training_is_not_drawn_for_validation_again():
    videos, labels = herd([20] * 6)
    moved = Membership(chosen=True, settled=True)
    videos = [
        replace(v, membership=moved) if v.membership.split == Split.VALIDATION else v
        for v in make_split(videos, labels)
    ]
    for retraining in (False, True):
        after = make_split(videos, labels, retraining)
        assert count(after, labels, Split.VALIDATION) and moved in [video.membership for video in after]


def test_a_chosen_test_set_replaces_the_automatic_one(project):
    videos, labels = herd([30] * 8)
    project.put_videos("Add", [*videos, video_record("mine")])
    project.freeze_split(make_split(videos, labels))
    assert project.undo_title() == "Add" and count(project.videos(), labels, Split.TEST)
    assign_videos(project, ["mine"], Split.TEST, replace_test=True)
    after = make_split(project.videos(), labels)
    assert [video.id for video in after if video.membership.holds(Split.TEST)] == ["mine"]


def test_retraining_never_takes_corrections_for_validation_through_their_subject():
    videos = [video_record(f"{cow}{take}", subject=cow) for cow in "abcdef" for take in "12"]
    labels = {video.id: frames_of(range(20)) for video in videos}
    for cow in "abcde":
        labels[f"{cow}2"] = {0: FrameLabels((pose(origin=Origin.PLACED),))}
    split = make_split(videos, labels, retraining=True)
    assert all(video.membership.of(0) == Split.TRAIN for video in split if len(labels[video.id]) == 1)
