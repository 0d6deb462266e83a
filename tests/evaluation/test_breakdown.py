from dataclasses import replace

import numpy as np
import pytest

from core.evaluation.breakdown import ANIMAL, SUBJECT, VIDEO, Breakdown, ways
from core.evaluation.scoring import HeldOut
from core.evaluation.splitting import assign_videos
from core.evaluation.statistics import interval
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from tests.helpers import add_model, frames_of, pose, video_record


def test_the_interval_covers_the_truth_although_videos_differ():
    rng, videos = np.random.default_rng(0), np.arange(6).repeat(300)
    ends = [interval(rng.random(1800) < rng.beta(17, 3, 6)[videos], videos, np.arange(1800)) for _ in range(400)]
    # An interval that took the points for independent would cover 85% only four times in ten.
    assert 0.9 < np.mean([low <= 85 <= high for low, high in ends]) < 0.99


def test_a_score_is_broken_down_by_video_tag_and_subject(project):
    project.set_skeleton(load_skeleton("mouse"))
    videos = [video_record(name, 10, subject) for name, subject in zip("abcd", ("1", "1", "2", ""), strict=True)]
    project.put_videos("Add", videos)
    project.set_tags("Tag", {"b": {"floor": "black"}, "c": {"floor": "black"}})
    model = replace(add_model(project), trained_on={"a": {0: 1}})
    for video, miss in zip(videos, (0, 3, 50, 0), strict=True):
        project.put_labels("Label", video.id, frames_of(range(10)))
        found = Predictions(np.tile(pose().xy + (miss, 0), (10, 1, 1, 1)), np.ones((10, 1, 4)), np.zeros(10, bool))
        project.predictions.write(model.id, video, 0, found)
    assign_videos(project, "bcd", Split.TEST)
    held = HeldOut(project)
    breakdown = Breakdown(held, held.score(model), 0.4)

    def scores(way):
        return {name: part.pck for name, part in breakdown.by(way).items()}

    assert scores(VIDEO) == {"b.mp4": 100, "c.mp4": 0, "d.mp4": 100}
    assert scores(SUBJECT) == {"Known subject": 100, "Unknown subject": 0, "Other video, no subject given": 100}
    assert scores(ways(held)[-1]) == {"black": 50, "not given": 100}
    whole = breakdown.whole()
    assert whole.pixels == pytest.approx(53 / 3) and whole.low < 20 and whole.high > 90


def test_a_score_is_broken_down_by_animal(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [video := video_record("a", 2)])
    found, missed = replace(pose(), track=2), replace(pose(shift=200), track=1)
    project.put_labels("Label", "a", {0: FrameLabels((found, missed)), 1: FrameLabels((missed, found))})
    model = add_model(project)
    predicted = Predictions(np.tile(found.xy, (2, 1, 1, 1)), np.ones((2, 1, 4)), np.zeros(2, bool))
    project.predictions.write(model.id, video, 0, predicted)
    assign_videos(project, "a", Split.TEST)
    held = HeldOut(project)
    parts = Breakdown(held, held.score(model), 0.4).by(ANIMAL)
    assert ANIMAL in ways(held) and {name: own.pck for name, own in parts.items()} == {"animal1": 0, "animal2": 100}
