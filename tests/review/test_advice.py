"""The advice after a training, from models that are only a card and stored predictions."""

from dataclasses import replace

import numpy as np
import pytest

from core.evaluation.pck import ReferenceLengths
from core.evaluation.scoring import HeldOut
from core.evaluation.splitting import assign_videos, make_split, settled_videos
from core.pose.checks import Checks, FrameCheck
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.skeleton_edits import edited_skeleton
from core.pose.splits import Split
from core.review.advice import advise
from tests.helpers import add_model, frames_of, imported, pose, video_record, write_numbered

MOUSE, FRAMES = load_skeleton("mouse"), 60
RIGHT, EAR, HALF = (0, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0)


@pytest.fixture
def videos(project, tmp_path):
    """The third is the test set."""
    project.set_skeleton(MOUSE)
    imported(project, *(write_numbered(tmp_path / f"{name}.mp4", FRAMES, first=n) for n, name in enumerate("abc")))
    assign_videos(project, [project.videos()[2].id], Split.TEST)
    return project.videos()


def card_with(project, validation, seen=(), rising=False, **facts):
    video = project.videos()[0].id
    frames = (tuple(FrameCheck(video, n, row, (1,) * 4) for n, row in enumerate(own)) for own in (validation, seen))
    checks = Checks(MOUSE.threshold, MOUSE.reference, *frames, rising)
    return replace(project.current_model() or add_model(project), checks=checks, validation_pck=50, **facts)


@pytest.mark.parametrize(
    ("validation", "seen", "facts", "labels", "time", "words"),
    [
        ([RIGHT] * 10, [RIGHT] * 10, {"steps_left": 9}, False, False, "would add little"),
        ([RIGHT] * 3, [RIGHT] * 10, {}, None, None, "only 3 validation frames"),
        ([EAR, HALF] * 5, [RIGHT] * 10, {}, True, None, "More labels should help"),
        ([EAR, HALF] * 5, [EAR, HALF] * 5, {"steps_left": 9}, None, True, "cut short"),
        ([EAR, HALF] * 5, [EAR, HALF] * 5, {"rising": True}, None, True, "still improving"),
        ([EAR, HALF] * 5, [EAR, HALF] * 5, {}, None, None, "on the same spot"),
        ([EAR, RIGHT] * 3, [EAR, *[RIGHT] * 9], {}, None, None, "do not show"),
    ],
)
def test_it_says_only_what_the_evidence_bears(project, videos, validation, seen, facts, labels, time, words):
    advice = advise(project, card_with(project, validation, seen, **facts))
    assert (advice.more_labels, advice.more_time) == (labels, time) and words in advice.text


def test_weak_keypoints_follow_the_skeleton_and_checks_lapse_with_their_meaning(project, videos):
    card = card_with(project, [EAR, RIGHT] * 5, [RIGHT] * 10)
    project.set_skeleton(edited_skeleton(MOUSE, order=["tail_base", "right_ear"], add=["paw"]))
    advice = advise(project, card)
    assert advice.weak_keypoints == ["left_ear"] and "left_ear (5 of 10)" in advice.text
    assert "no example of paw" in advice.text
    project.set_skeleton(replace(project.skeleton(), threshold=2))
    assert not advise(project, card).weak_keypoints
    project.undo()
    assign_videos(project, [videos[0].id], Split.TEST)
    assert not advise(project, card).weak_keypoints


def test_the_frames_are_unlabelled_training_frames_where_the_model_is_unsure(project, videos):
    card, xy = add_model(project), np.tile(pose().xy, (FRAMES, 1, 1, 1))
    confidence = np.full((3, FRAMES, 1, 4), 0.9)
    confidence[1, 20:, :, 3], confidence[1, (30, 50), :, 3], confidence[2, ..., 0] = 0.4, 0.1, 0
    for video, own in zip(videos, confidence, strict=True):
        project.predictions.write(card.id, video, 0, Predictions(xy, own, np.zeros(FRAMES, bool)))
        project.put_labels("Label", video.id, frames_of([30]))
    advice = advise(project, replace(card, trained_on={videos[0].id: {30: 0}}))
    assert (advice.weak_keypoints, advice.weak_videos) == (["tail_base"], ["b.mp4"])
    assert (advice.frames[0].key, advice.frames[0].keypoint) == ((videos[1].id, 50), 3)
    assert not [own for own in advice.frames if own.video == videos[2].id or own.frame == 30]
    assert "trained on 1 of your 3 labelled frames. 1 is held out. Retraining can add 1." in advice.text


def test_frames_are_promised_to_training_only_if_no_split_can_take_them():
    videos = [video_record(name) for name in "abcde"]
    labels = {video.id: frames_of(range(0, 100, 5)) for video in videos}
    assert not settled_videos(videos)
    split = make_split(videos, labels)
    video = next(own for own in split if own.membership.split == Split.TRAIN)
    assert video.id in settled_videos(split)
    assert make_split(split, labels | {video.id: frames_of(range(100))}, {video.id: [0]}) == split


def test_pixels_are_those_of_each_scored_video(project, videos):
    for video, scale in zip(videos, (1, 4, 10), strict=True):
        project.put_labels("Label", video.id, {0: FrameLabels((pose(pose().xy * scale),))})
    assert HeldOut(project).meaning(0.4).endswith("about 40 pixels.")
    assign_videos(project, [videos[0].id], Split.TEST)
    assert HeldOut(project).meaning(0.4).endswith("4 to 40 pixels, depending on the video.")
    one_ear = pose(np.where([[1], [0], [1], [1]], pose().xy * 10, np.nan))
    lengths = ReferenceLengths(MOUSE, {"small": frames_of([0]), "large": {0: FrameLabels((one_ear,))}})
    assert lengths.of("large", one_ear) == pytest.approx(100)
