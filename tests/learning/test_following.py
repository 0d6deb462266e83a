"""Following one animal, with a drawn mouse and networks that know where it is."""

import math
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.learning.data.cropping import AffineCrop
from core.learning.inference.following import follow_one, narrow_crop
from core.learning.inference.instances import Instance
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.top_down import TopDownPredictor
from core.media.source import MediaInfo
from core.pose.models import PreprocessConfig

TOP = PreprocessConfig(192, (144, 144), 100, "top", None, None)
SIDE = replace(TOP, view="side")
BODY = np.array([50, 35 + 10j, 35 - 10j, -50])


def pose(centre, angle=0.0):
    points = 200 + 200j + centre + BODY * np.exp(1j * angle)
    return np.column_stack([points.real, points.imag])


class Film:
    """A dark spot at each keypoint. A look finds the points that are inside its crop, exactly."""

    def __init__(self, poses, config=TOP, sure=0.95):
        self.poses, self.config, self.sure, self.looks = poses, config, sure, []
        self.frames = [np.full((400, 400, 3), 200, np.uint8) for _ in poses]
        for image, xy in zip(self.frames, poses, strict=True):
            for point in ((xy - 0.5) * 16).round().astype(int).tolist():
                cv2.circle(image, point, 64, (30, 30, 30), -1, cv2.LINE_AA, 4)

    def look(self, frame, rois):
        number = next(n for n, own in enumerate(self.frames) if own is frame)
        xy, inside = self.poses[number], np.ones(4, bool)
        self.looks.append((number, rois))
        for roi in rois:
            size = self.config.crop if roi.angle is None else narrow_crop(self.config)
            seen = AffineCrop.around(roi.centre, 100 / roi.size, size, roi.angle or 0).forward(xy)
            inside = ((seen > 0) & (seen < size)).all(axis=1)
        found = np.where(inside[:, None], xy, rois[0].centre if rois else 0)
        return [Instance(found, self.sure * inside, rois[0].size if rois else 100, math.sqrt(inside.mean()))]

    def follow(self):
        return np.array([animals[0].xy for animals in follow_one(self.frames, self.look, self.config)])

    def kinds(self):
        names = ("locator" if not rois else "whole" if rois[0].angle is None else "narrow" for _, rois in self.looks)
        return Counter(names)


@pytest.mark.parametrize("angle", [0, 0.8, 2, -1.2])
def test_a_walking_animal_is_looked_at_in_every_third_frame_through_the_narrow_crop(angle):
    film = Film([pose(n * 3 * np.exp(1j * angle), angle) for n in range(16)])
    assert np.abs(film.follow() - film.poses).max() < 0.3
    assert film.kinds() == {"locator": 1, "narrow": 5}


def test_an_unsure_animal_gets_the_whole_crop_in_every_frame():
    film = Film([pose(n) for n in range(16)], sure=np.array([0.9, 0.9, 0.9, 0.4]))
    film.follow()
    assert film.kinds() == {"locator": 1, "whole": 15}


@pytest.mark.parametrize(("sure", "tail"), [(0.5, 3), (0.95, 1)])
def test_a_doubtful_or_collapsed_pose_places_no_crop(sure, tail):
    film = Film([pose(n)[[0, 1, 2, tail]] for n in range(16)], sure=sure)
    film.follow()
    assert film.kinds() == {"locator": 16}


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 4, 12, 40]), st.integers(1, 16))
def test_no_twitch_turn_or_jump_is_lost_in_a_skipped_frame(seed, speed, frames):
    rng = np.random.default_rng(seed)
    centres = (rng.normal(0, speed, (frames, 2)).cumsum(axis=0).clip(-130, 130)) @ (1, 1j)
    poses = [pose(*place) for place in zip(centres, rng.normal(0, speed / 30, frames).cumsum(), strict=True)]
    poses[rng.integers(frames)][3] += rng.uniform(-20, 20, 2)
    film = Film(poses)
    assert np.linalg.norm(film.follow() - poses, axis=-1).max() < 2


def test_a_jump_is_not_taken_for_speed():
    film = Film([pose(x) for x in (0, 5, 110, 110)], SIDE)
    film.follow()
    assert [rois[0].centre[0] - 200 if rois else None for _, rois in film.looks] == [None, 0, 10, None, 110]


def test_a_fast_animal_needs_no_locator_once_its_speed_is_known():
    film = Film([pose(-120 + 18 * n) for n in range(12)], SIDE)
    film.follow()
    assert film.kinds() == {"locator": 1, "whole": 12}


def test_from_the_side_the_pose_corrects_the_locators_size():
    film = Film([(pose(n) - 200) * 0.9 + 200 for n in range(4)], SIDE)
    film.follow()
    assert [rois[0].size for _, rois in film.looks[1:]] == pytest.approx([0.95 * 90] * 3)


@pytest.mark.parametrize("limbs", [(), (((1, 2),),)])
def test_answers_do_not_depend_on_where_a_job_begins_or_ends(limbs, monkeypatch):
    film = Film([pose(2 * n - 100, n / 20) for n in range(100)])
    backend = SimpleNamespace(offsets=(0,), threads=1, fuses=False, batched=False)
    monkeypatch.setattr(TopDownPredictor, "_look", lambda _, *given: film.look(*given))
    predictor, info = TopDownPredictor(backend, replace(TOP, limbs=limbs)), MediaInfo("video", 100, 400, 400)

    def answers(frames):
        found = detect_frames(predictor, SimpleNamespace(picture=film.frames.__getitem__), info, frames)
        return np.array([animals[0].xy for animals in found])

    whole = answers(range(100))
    for part in (range(5, 21), range(66, 100)):
        assert np.array_equal(answers(part), whole[part.start : part.stop])
