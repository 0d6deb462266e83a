import numpy as np

from core.review.first_frames import VARIED, FrameFeatures, most_telling
from core.review.queue import suggest
from tests.helpers import imported, write_numbered


def clusters(doubts=(0, 0, 0)):
    """Frame n is of kind n % 3."""
    noise = np.random.default_rng(0).normal(0, 0.02, (30, 3))
    return {("v", n): FrameFeatures(np.eye(3)[n % 3] + noise[n], doubts[n % 3]) for n in range(30)}


def kinds(keys):
    return [frame % 3 for _, frame in keys]


def test_each_kind_of_frame_comes_once_and_the_doubtful_kind_first():
    for doubtful in range(3):
        chosen = kinds(most_telling(clusters(np.eye(3)[doubtful]), [], 3))
        assert chosen[0] == doubtful and sorted(chosen) == [0, 1, 2]


def test_a_kind_that_is_labelled_already_is_passed_over():
    found = clusters((1, 0, 0))
    assert sorted(kinds(most_telling(found, [found.pop(("v", 0))], 2))) == [1, 2]


def test_frames_that_look_the_same_are_not_chosen_twice():
    same = {("v", n): FrameFeatures(np.ones(3), 0) for n in range(4)}
    assert sorted(most_telling(same, [], 9)) == sorted(same)


def test_thumbnails_choose_what_the_encoder_does_not(project, tmp_path):
    imported(project, write_numbered(tmp_path / "a.mp4", 60), write_numbered(tmp_path / "b.mp4", 60, first=60))
    assert suggest(project, 6, describe=lambda *_: {}) == suggest(project, 6)
    second, asked = project.videos()[1].id, []

    def one_animal(_, frames):
        asked.extend(frames)
        return {frames[7]: FrameFeatures(np.ones(3), 0.9)}

    first, *rest = suggest(project, 6, describe=one_animal, only=[second])
    assert first.key == asked[7] and "unsure" in first.reason and {entry.reason for entry in rest} == {VARIED}
    assert len({entry.key for entry in (first, *rest) if entry.video == second}) == 6
