from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from core.evaluation.splitting import GAP_FRAMES, assign_videos, frames_in, has_seen_test_set, make_split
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
    later = make_split([*videos, video_record("new", 20, tested)], labels, trained_on={})
    assert later[:-1] == videos and later[-1].membership.split == Split.GAP


def test_the_test_set_is_frozen_as_labels_grow():
    videos, labels = herd([30] * 20)
    first = make_split(videos[:6], labels)
    for trained_on in (None, {}):
        second = make_split(first + videos[6:], labels, trained_on)
        tested = [{video.id for video in split if video.membership.holds(Split.TEST)} for split in (first, second)]
        assert tested[0] and tested[0] == tested[1]


def test_retraining_never_holds_out_new_corrections():
    videos, labels = herd([60, 200])
    first = make_split(videos[:1], labels)
    second = make_split([*first, videos[1]], labels, frames_in(first, labels, Split.TRAIN))
    assert second[0] == first[0] and second[1].membership.text == "train"


def test_a_retraining_gets_a_test_set_that_its_model_has_not_seen():
    videos, labels = herd([20, 200])
    first = make_split(videos[:1], labels)
    trained_on = frames_in(first, labels, Split.TRAIN)
    second = make_split([*first, videos[1]], labels, trained_on)
    assert not count(first, labels, Split.TEST) and count(second, labels, Split.TEST) >= 25
    assert second[0] == first[0] and not has_seen_test_set(second, trained_on)


def test_labels_that_grow_within_one_video_get_a_test_set_too():
    videos, labels = herd([60])
    few = {id_: dict(list(frames.items())[::2]) for id_, frames in labels.items()}
    first = make_split(videos, few)
    trained_on = frames_in(first, few, Split.TRAIN)
    assert not count(make_split(first, few, trained_on), few, Split.TEST)
    second = make_split(first, labels, trained_on)
    assert count(second, labels, Split.TEST) and count(second, labels, Split.VALIDATION)


@given(st.lists(st.integers(17, 120), min_size=3, max_size=6), st.integers(1, 3), st.integers(0, 2))
def test_from_three_subjects_on_none_is_both_trained_and_tested_on(sizes, takes, earlier):
    videos, labels = herd(sizes * takes, [f"cow{n}" for n in range(len(sizes))] * takes)
    few = {video.id: frames_of(range(15)) for video in videos[:earlier]}
    first = make_split(videos[:earlier], few)
    split = make_split(first + videos[earlier:], labels, frames_in(first, few, Split.TRAIN) if earlier else None)
    tested, trained = ({v.subject for v in split if v.membership.holds(part)} for part in (Split.TEST, Split.TRAIN))
    assert tested and trained and not tested & trained


def test_one_animal_filmed_many_times_keeps_its_split():
    videos, labels = herd([20] * 10, ["Bella"] * 10)
    first = make_split(videos, labels)
    assert count(first, labels, Split.TEST) and make_split(first, labels, trained_on={}) == first


def test_a_video_moved_to_training_is_not_drawn_for_validation_again():
    videos, labels = herd([20] * 6)
    moved = Membership(chosen=True, settled=True)
    videos = [
        replace(v, membership=moved) if v.membership.split == Split.VALIDATION else v
        for v in make_split(videos, labels)
    ]
    for trained_on in (None, {}):
        after = make_split(videos, labels, trained_on)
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
    tested = replace(video_record("tested"), membership=Membership(Split.TEST, chosen=True, settled=True))
    split = make_split([*videos, tested], labels, trained_on={})[:-1]
    assert all(video.membership.of(0) == Split.TRAIN for video in split if len(labels[video.id]) == 1)
