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
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Track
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


@pytest.mark.parametrize(("start", "stop"), [(43, 44), (43, 59), (703, 719)])
def test_a_swap_is_found_from_end_to_end(start, stop):
    xy = walking(1300)
    xy[start:stop] = xy[start:stop, ::-1].copy()
    found = np.flatnonzero(find_swaps(xy, [(0, 1)], 100))
    assert (found[0], found[-1] + 1) == (start, stop)


def test_a_swap_that_lasts_to_the_end_is_trusted_until_the_feet_meet():
    xy = walking(1300)
    xy[1288:] = xy[1288:, ::-1].copy()
    assert np.flatnonzero(find_swaps(xy, [(0, 1)], 100)).tolist() == list(range(1288, 1296))


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_foot_that_slips_onto_the_other_begins_no_swap(length):
    for start in range(4, 50):
        xy = walking(120)[::2]
        xy[start : start + length, 0] = xy[start : start + length, 1]
        assert not find_swaps(xy, [(0, 1)], 100).any()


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
    return PoseChecker(MOUSE, {"v": labels_of(mice)}).check(labels or {}, found, info)


def reasons_of(flags, tracks=None):
    return {
        int(flags.frames[row]): flags.reason(row, MOUSE, tracks or {}).text for row in np.flatnonzero(flags.flagged)
    }


def sure_of(xy):
    return Predictions(xy.copy(), np.ones(xy.shape[:3]), np.zeros(len(xy), bool))


def test_stills_are_flagged_with_their_reasons(mice):
    found = sure_of(mice[:, None])
    found.confidence[3, 0, 0] = 0.2
    found.xy[5, 0, [1, 2]] = found.xy[5, 0, [2, 1]]
    found.xy[7, 0, 3] += (0, 60)
    found.xy[9] = np.nan
    reasons = reasons_of(check(mice, found[:29], consecutive=False, frames=range(30)))
    assert reasons.pop(7).startswith("tail_base is too far from")
    assert reasons == {
        3: "Low confidence in nose (20%)",
        5: "left_ear and right_ear look swapped",
        9: "No animal found",
    }


def test_only_a_short_loss_of_the_animal_is_flagged_in_a_video(mice):
    found = Predictions.none(200, 4)
    found.xy[20:50] = found.xy[52:60] = found.xy[150:] = mice[0]
    found.confidence[:] = 1
    assert list(reasons_of(check(mice, found))) == [50, 51]
    assert list(reasons_of(check(mice, found, {50: FrameLabels(empty=True)}))) == [51]


def test_labels_are_checked_against_each_other_and_a_sure_model(mice):
    found = sure_of(mice[:, None])
    mice[2, [1, 2]] = mice[2, [2, 1]]
    mice[4, 0] = mice[4, 1]
    mice[6] += 30
    flags = check(mice, found, labels_of(mice), consecutive=False)
    assert flags.frames.tolist() == [2, 4, 6]
    assert "swapped" in reasons_of(flags)[2] and "model is sure" in reasons_of(flags)[6]


def test_an_animal_that_is_long_throughout_its_video_is_not_flagged(mice):
    long = sure_of(np.tile(mice[0], (30, 1, 1, 1)))
    long.xy[:, 0, 3] += (0, 60)
    assert [check(mice, long, consecutive=consecutive).flagged.sum() for consecutive in (True, False)] == [0, 30]


def test_each_track_is_checked_and_named_and_a_label_settles_only_its_own(mice):
    found = sure_of(np.tile(np.stack([mice[0], mice[0] + 200]), (30, 1, 1, 1)))
    found.xy[10, 1] += 25
    found.confidence[20, :, 3] = 0.1, 0.3
    labels = {20: FrameLabels((pose(mice[0]),))}
    assert reasons_of(check(mice, found, labels), {2: Track(2, "male", "#ffffff")}) == {
        10: "male: nose jumps",
        20: "male: Low confidence in tail_base (30%)",
    }


def test_a_jump_at_the_edge_of_a_chunk_is_found(mice):
    found = sure_of(np.tile(mice[0], (CHUNK_FRAMES + 50, 1, 1, 1)))
    found.xy[CHUNK_FRAMES] += 25
    chunk = chunks(len(found))[1]
    wider = with_context(chunk, len(found))
    assert reasons_of(check(mice, found, frames=wider).during(chunk)) == {CHUNK_FRAMES: "nose jumps"}


def pair(mice, frames=60):
    return sure_of(np.tile(np.stack([mice[0], mice[0] + 200]), (frames, 1, 1, 1)))


def test_two_animals_with_faults_in_one_frame_are_both_flagged(mice):
    found = pair(mice)
    found.xy[10, 0, 0] += 9
    found.confidence[10, 1, 3] = 0.1
    flags = check(mice, found)
    flags = flags[flags.flagged]
    assert (flags.frames.tolist(), flags.tracks.tolist()) == ([10, 10], [1, 2])


def test_a_track_is_flagged_once_where_it_goes_missing_but_not_where_it_leaves_for_good(mice):
    found = pair(mice, 200)
    found.xy[10:14, 1] = found.xy[50:120, 1] = found.xy[180:, 0] = np.nan
    assert reasons_of(check(mice, found)) == dict.fromkeys((10, 50), "animal2: Goes missing here")
    added = {10: FrameLabels((replace(pose(mice[0] + 200), track=2),))}
    assert list(reasons_of(check(mice, found, added))) == [50]


def test_without_tracks_a_frame_with_too_few_animals_is_flagged(mice):
    found = pair(mice)
    found.xy[10:13, 1] = np.nan
    found = Detections.of(0, found)
    found.table.track[:] = UNTRACKED
    for consecutive, frames in ((True, [10]), (False, [10, 11, 12])):
        flags = PoseChecker(MOUSE, {}).check({}, found, MediaInfo("video", 60, 64, 48, consecutive=consecutive))
        assert reasons_of(flags) == dict.fromkeys(frames, "An animal seems to be missing")


def test_the_less_sure_of_two_poses_on_one_animal_is_flagged_but_animals_side_by_side_are_not(mice):
    found = pair(mice)
    found.xy[5, 0], found.confidence[5, 0] = found.xy[5, 1] + 1, 0.8
    found.xy[9, 0] = found.xy[9, 1] + (12, 0)
    assert reasons_of(check(mice, found, consecutive=False)) == {5: "animal1: Two poses on one animal"}
