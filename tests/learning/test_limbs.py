"""Legs stay whole, on synthetic cows with planted faults."""

from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from core.errors import TleapError
from core.learning.data.preprocessing import choose_preprocessing, with_sides
from core.learning.inference.instances import Instance
from core.learning.inference.limbs import GUESSED, whole_in_stills, whole_in_video
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.top_down import FrameResult, TopDownPredictor
from core.media.source import MediaInfo
from core.pose.anatomy import limb_chains
from core.pose.colours import LOW_CONFIDENCE
from core.pose.geometry import diameter
from core.pose.networks import PUBLISHED
from core.pose.presets import load_skeleton
from core.pose.skeleton import Keypoint, Skeleton
from core.project.starter import starter_card
from core.synthetic.cow import Gait
from core.synthetic.walks import HEAD_PIXELS, trajectory

COW = load_skeleton("cow")
LIMBS = limb_chains(COW)
FORE = np.array(LIMBS[0]).T
"""(side, joints), from the hoof up."""
TOLERANCE = 0.2 * HEAD_PIXELS


def walk(seed, frames=80, fps=25):
    """The true points, a good network's answer with its confidences, and the cow's size."""
    rng = np.random.default_rng(seed)
    true = trajectory(Gait.random(rng), np.arange(frames) / fps, rightwards=seed % 2 == 0)
    return true, true + rng.normal(0, 1.5, true.shape), rng.uniform(0.85, 0.99, true.shape[:2]), diameter(true[0])


def errors(xy, true):
    return np.linalg.norm(xy - true, axis=-1)


def widest(true):
    """A frame, away from the ends, in which the front hooves are far apart."""
    return 20 + int(errors(true[20:-20, FORE[0, 0]], true[20:-20, FORE[1, 0]]).argmax())


def exchange(xy, confidence, frames, columns):
    xy[frames, columns], confidence[frames, columns] = xy[frames, columns[::-1]], 0.7


def test_limbs_follow_from_pairs_and_edges():
    assert LIMBS == (((0, 3), (1, 4), (2, 5)), ((6, 9), (7, 10), (8, 11)))
    assert limb_chains(replace(COW, pairs=())) == ()
    assert limb_chains(replace(COW, edges=())) == tuple((pair,) for pair in COW.columns(COW.pairs))
    pairs = tuple((n, n + 7) for n in (3, 0, 1, 2, 4, 5, 6))
    edges = (*pairwise(range(6)), (1, 6))  # a long limb with a branch, drawn on one side only
    chains = limb_chains(Skeleton("", tuple(Keypoint(n, str(n)) for n in range(14)), edges, pairs))
    assert [[left for left, _ in chain] for chain in chains] == [[0, 1, 2, 3], [6], [4, 5]]


def test_our_models_know_their_limbs_and_the_papers_networks_stay_as_published():
    facts = COW, {"v": list(walk(0, 4)[0])}, {"v": (960, 540)}, HEAD_PIXELS
    config = choose_preprocessing(*facts)
    assert config.limbs == LIMBS and choose_preprocessing(*facts, PUBLISHED["t-leap"]).limbs == ()
    assert len(with_sides(config, replace(COW, edges=()), []).limbs) == 6
    assert starter_card(COW, []).framing.limbs == limb_chains(load_skeleton("quadruped"))


@pytest.mark.parametrize("fps", [1, 2, 4, 8, 15, 25, 60])
def test_a_good_answer_stays_good_at_any_frame_rate(fps):
    for seed in range(6):
        true, xy, confidence, size = walk(seed, fps=fps)
        mended, sure = whole_in_video(xy, confidence, size, LIMBS)
        assert (errors(mended, true) > TOLERANCE).mean() <= 0.002 and (sure < LOW_CONFIDENCE).mean() <= 0.002


def test_good_stills_and_a_cow_that_stands_square_are_left_alone():
    true, xy, confidence, size = walk(1)
    assert np.array_equal(whole_in_stills(xy, confidence, np.full(len(xy), size), LIMBS)[0], xy)
    standing = xy - true + true[0]
    standing[:, FORE[1]] += true[0, FORE[0]] - true[0, FORE[1]]
    assert errors(whole_in_video(standing, confidence, size, LIMBS)[0], standing).max() < TOLERANCE / 2


@pytest.mark.parametrize("joints", [[0], [0, 1], [2], [0, 1, 2]])
@pytest.mark.parametrize("length", [1, 4, 10])
def test_exchanged_joints_get_their_names_back(joints, length):
    for seed in range(4):
        true, xy, confidence, size = walk(seed)
        start = widest(true) - length // 2
        exchange(xy, confidence, slice(start, start + length), FORE[:, joints])
        shake = np.random.default_rng(seed).normal(0, 20, (len(xy), 1, 2))
        assert errors(xy, true).max() > TOLERANCE
        assert errors(whole_in_video(xy + shake, confidence, size, LIMBS)[0], true + shake).max() < TOLERANCE


@pytest.mark.parametrize("joints", [[0], [1], [0, 1, 2]])
def test_a_point_on_the_other_leg_is_put_back_and_doubted(joints):
    for seed in range(4):
        true, xy, confidence, size = walk(seed)
        frames, (lost, other) = slice(widest(true) - 1, widest(true) + 2), FORE[:: 1 if seed < 2 else -1, joints]
        xy[frames, lost], confidence[frames, lost] = xy[frames, other] + 2, 0.6
        mended, sure = whole_in_video(xy, confidence, size, LIMBS)
        assert errors(mended, true).max() < TOLERANCE
        assert (sure[frames, lost] <= GUESSED).all() and np.array_equal(sure[frames, other], confidence[frames, other])


def test_in_a_still_the_bones_decide_unless_the_name_is_a_toss_up():
    true, xy, confidence, size = walk(0)
    true, xy, confidence = (own[[widest(true)] * 3] for own in (true, xy, confidence))
    exchange(xy, confidence, 0, FORE[:, 0])
    xy[1, FORE[0, 0]], confidence[1, FORE[0, 0]] = xy[1, FORE[1, 0]], 0.5
    confidence[2] = 0.7
    exchange(xy, confidence, 2, FORE[:, 2])
    mended, sure = whole_in_stills(xy, confidence, np.full(3, size), LIMBS)
    assert errors(mended, true)[:2].max() < 1.5 * TOLERANCE < errors(xy, true).max(axis=1).min()
    assert sure[1, FORE[0, 0]] <= GUESSED
    assert np.array_equal(mended[2], xy[2]) and (sure[2, FORE[:, 2]] <= GUESSED).all()


def test_any_answer_gives_numbers_and_no_more_confidence():
    rng = np.random.default_rng(0)
    for frames in (5, 6, 40):
        for spread in (0, 1, 300):
            xy = rng.normal(0, spread, (frames, len(COW), 2)).astype(np.float32)
            confidence = rng.choice(np.float32([0, 0.3, 1]), xy.shape[:2])
            mended, sure = whole_in_video(xy, confidence, 300, LIMBS)
            assert np.isfinite(mended).all() and mended.dtype == xy.dtype and np.array_equal(mended[:, 12:], xy[:, 12:])
            assert sure.min() >= 0 and sure.sum() <= confidence.sum() + 1e-3


class Replay(TopDownPredictor):
    """It answers with given poses. A picture holds its frame's number, and its context is a mean over three frames."""

    def __init__(self, cows, starter=False, context=False):
        config = replace(
            choose_preprocessing(COW, {"v": list(cows[0][0])}, {"v": (960, 240)}, HEAD_PIXELS), starter=starter
        )
        backend = SimpleNamespace(offsets=(-1, 0, 1) if context else (0,), threads=1, fuses=context, batched=True)
        backend.fuse = lambda tracks: tracks[..., :2].mean(axis=1) * (tracks[:, :, :1, 3:].min(axis=1) > 0)
        super().__init__(backend, config)
        self.cows = cows

    def predict_frames(self, frames, rois=(), stills=False):
        found = [[Instance(xy[n], sure[n], size, 0.9) for xy, sure, size in self.cows] for n in map(int, frames)]
        return [FrameResult([], own[:: 1 if n % 3 else -1], None) for n, own in zip(frames, found, strict=True)]

    def run(self, info, frames, bad=None):
        def picture(frame):
            if frame == bad:
                raise TleapError("Damaged.")
            return np.array(frame)

        return list(detect_frames(self, SimpleNamespace(picture=picture), info, frames))


def faulty_cows(frames):
    """Two, one above the other, with legs that are exchanged in every seventh frame."""
    cows, truths = [], []
    for seed in (0, 1):
        true, xy, confidence, size = walk(seed, frames)
        exchange(xy, confidence, slice(3 + seed, None, 7), FORE)
        cows.append((xy + (0, 600 * seed), confidence, size))
        truths.append(true + (0, 600 * seed))
    return cows, np.stack(truths, axis=1)


def poses(answers):
    return np.array([sorted((animal.xy for animal in found), key=lambda xy: xy[0, 1]) for found in answers])


@pytest.mark.parametrize(("starter", "context"), [(False, False), (False, True), (True, False)])
def test_each_animal_of_a_video_is_mended_and_resuming_changes_nothing(starter, context):
    cows, true = faulty_cows(200)
    predictor, info = Replay(cows, starter, context), MediaInfo("video", 200, 960, 540, breaks=(100, 102))
    whole = poses(predictor.run(info, range(200)))
    assert (errors(whole, true).max(axis=(1, 2)) > TOLERANCE).sum() <= 2  # two frames stand between breaks
    for frames in (range(1, 2), range(50, 130), range(64, 128), range(101, 200), range(199, 200)):
        assert np.array_equal(poses(predictor.run(info, frames)), whole[frames.start : frames.stop])


def test_a_short_clip_is_mended_as_in_validation():
    cows, true = faulty_cows(20)
    predictor = Replay(cows)
    run = predictor.with_whole_limbs([None, *predictor.predict_frames(range(6, 14))])
    assert run[0] is None and errors(poses(result.animals for result in run[1:]), true[6:14]).max() < TOLERANCE


@pytest.mark.parametrize("bad", [0, 30, 63, 64, 70, 76, 99])
def test_a_video_ends_with_one_error_at_its_first_bad_frame(bad):
    predictor, info = Replay(faulty_cows(100)[0]), MediaInfo("video", 100, 960, 540)
    for start in (0, bad, min(bad + 3, 99)):
        *good, last = predictor.run(info, range(start, 100), bad)
        assert isinstance(last, TleapError) and len(poses(good)) == max(bad - start, 0)
    assert len(poses(predictor.run(info, range(bad), bad))) == bad
