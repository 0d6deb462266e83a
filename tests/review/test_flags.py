from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.media.source import MediaInfo
from core.pose.detections import Detections
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.tracks import MAIN_TRACK, Track
from core.review.flags import CHUNK_FRAMES, PoseChecker, chunks, with_context
from core.review.motion import find_jumps, find_swaps
from core.review.shape import median
from tests.helpers import pose

MOUSE = load_skeleton("mouse")


def walking(frames):
    """Two feet that take turns to swing past each other, on an animal of size 100."""
    phase = np.arange(frames)[:, None] / 30 + (0, 0.5)
    x = 60 * (np.floor(phase) + (1 - np.cos(np.pi * np.clip(2.5 * (phase % 1), 0, 1))) / 2) - (0, 30)
    return np.stack([x, np.broadcast_to((100, 102), x.shape)], axis=-1).astype(np.float32)


@pytest.mark.parametrize("frames", [0, 1, 3, 200, 1300])
def test_legs_that_really_cross_are_neither_swaps_nor_jumps(frames):
    assert not find_swaps(walking(frames), [(0, 1)], 100).any() and not find_jumps(walking(frames), 100).any()


@pytest.mark.parametrize(("start", "stop"), [(43, 44), (43, 59), (703, 719), (1288, 1300)])
def test_a_swap_is_found_from_end_to_end(start, stop):
    xy = walking(1300)
    xy[start:stop] = xy[start:stop, ::-1].copy()
    found = np.flatnonzero(find_swaps(xy, [(0, 1)], 100))
    assert (found[0], found[-1] + 1) == (start, stop)


@given(st.integers(5, 90), st.integers(1, 3), st.floats(0, 6.28))
def test_a_jump_is_found_in_any_direction(start, length, angle):
    xy = walking(100)
    xy[start : start + length, 0] += 40 * np.array([np.cos(angle), np.sin(angle)])
    assert np.argwhere(find_jumps(xy, 100)).tolist() == [[frame, 0] for frame in range(start, start + length)]


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), min_size=1).filter(lambda values: np.isfinite(values).any()))
def test_the_median_leaves_out_what_is_unknown(values):
    assert median(np.array(values), axis=0) == pytest.approx(np.nanmedian(values))


@pytest.fixture
def mice():
    rng = np.random.default_rng(0)
    return pose().xy * rng.uniform(0.8, 1.2, (30, 1, 1)) + rng.normal(0, 0.2, (30, 4, 2))


def labels_of(xy):
    return {frame: FrameLabels((replace(pose(own), track=MAIN_TRACK),)) for frame, own in enumerate(xy)}


def check(mice, found, labels=None, consecutive=True, frames=None):
    info, frames = MediaInfo("video", len(found), 64, 48, consecutive=consecutive), frames or range(len(found))
    found = Detections.gather([Detections.of(0, found)], frames, 4)
    return PoseChecker(MOUSE, {"v": labels_of(mice)}).check(labels or {}, found, replace(info, frames=len(frames)))


def reasons_of(flags, tracks=None):
    return {frame: flags.reason(frame, MOUSE, tracks or {}).text for frame in np.flatnonzero(flags.flagged).tolist()}


def sure_of(xy):
    return Predictions(xy.copy(), np.ones(xy.shape[:3]), np.zeros(len(xy), bool))


def test_stills_are_flagged_with_their_reasons(mice):
    found = sure_of(mice[:, None])
    found.confidence[3, 0, 0] = 0.2
    found.xy[5, 0, [1, 2]] = found.xy[5, 0, [2, 1]]
    found.xy[7, 0, 3] += (0, 60)
    found.xy[9] = np.nan
    reasons = reasons_of(check(mice, found[:29], consecutive=False, frames=range(30))[1])
    assert reasons.pop(7).endswith("tail_base is unusually long")
    assert reasons == {
        3: "Low confidence in nose (20%)",
        5: "left_ear and right_ear look swapped",
        9: "No animal found",
    }


def test_only_a_short_loss_of_the_animal_is_flagged_in_a_video(mice):
    found = Predictions.none(200, 4)
    found.xy[20:50] = found.xy[52:60] = found.xy[150:] = mice[0]
    found.confidence[:] = 1
    assert list(reasons_of(check(mice, found)[1])) == [50, 51]
    assert list(reasons_of(check(mice, found, {50: FrameLabels(empty=True)})[1])) == [51]


def test_labels_are_checked_against_each_other_and_a_sure_model(mice):
    found = sure_of(mice[:, None])
    mice[2, [1, 2]] = mice[2, [2, 1]]
    mice[4, 0] = mice[4, 1]
    mice[6] += 30
    flags = check(mice, found, labels_of(mice), consecutive=False)[0]
    assert np.flatnonzero(flags.scores).tolist() == [2, 4, 6]
    assert "swapped" in reasons_of(flags)[2] and "model is sure" in reasons_of(flags)[6]


def test_an_animal_that_is_long_throughout_its_video_is_not_flagged(mice):
    long = sure_of(np.tile(mice[0], (30, 1, 1, 1)))
    long.xy[:, 0, 3] += (0, 60)
    assert [check(mice, long, consecutive=consecutive)[1].flagged.sum() for consecutive in (True, False)] == [0, 30]


def test_each_track_is_checked_and_named_and_a_label_settles_only_its_own(mice):
    found = sure_of(np.tile(np.stack([mice[0], mice[0] + 200]), (30, 1, 1, 1)))
    found.xy[10, 1] += 25
    found.confidence[20, :, 3] = 0.1, 0.3
    labels = {20: FrameLabels((pose(mice[0]),))}
    assert reasons_of(check(mice, found, labels)[1], {2: Track(2, "male", "#ffffff")}) == {
        10: "male: nose jumps",
        20: "male: Low confidence in tail_base (30%)",
    }


def test_a_jump_at_the_edge_of_a_chunk_is_found(mice):
    found = sure_of(np.tile(mice[0], (CHUNK_FRAMES + 50, 1, 1, 1)))
    found.xy[CHUNK_FRAMES] += 25
    wider, own = with_context(chunks(len(found))[1], len(found))
    assert reasons_of(check(mice, found, frames=wider)[1][own]) == {0: "nose jumps"}
