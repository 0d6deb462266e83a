from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.gait import clean_for_gait, measure_gait
from core.analysis.metrics import NO_FRAME_RATE, UnmeasurableError
from core.analysis.quadruped import quadruped
from core.analysis.settings import Settings
from core.analysis.trajectory import UNKNOWN_RATE
from core.pose.naming import guess_skeleton, mirror_order
from core.pose.presets import load_skeleton
from core.synthetic.cow import LEGS, Gait, contacts
from core.synthetic.walks import HEAD_PIXELS, trajectory
from tests.analysis.helpers import trajectory_of

COW = load_skeleton("cow")
GAIT = Gait(stride=2.6, period=1.2, stance=0.62, lift=0.25, arch=0.2, head_height=2.5, head_bob=0.15, length=2.3)
TIMES = np.arange(150) / 25


def measured(xy, times=TIMES, skeleton=COW, **options):
    return measure_gait(
        clean_for_gait(trajectory_of(xy, times), quadruped(skeleton), Settings()),
        quadruped(skeleton),
        Settings(),
        **options,
    )


def figures(xy, **options):
    return {figure.column: figure.value for figure in measured(xy, **options).figures}


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    rightwards=st.booleans(),
    fps=st.sampled_from([15, 25, 30]),
    zoom=st.sampled_from([0.3, 1, 4]),
)
def test_footfalls_are_within_a_frame_at_any_size_rate_and_direction(seed, rightwards, fps, zoom):
    gait, times = Gait.random(np.random.default_rng(seed)), np.arange(6 * fps) / fps
    found = measured(zoom * trajectory(gait, times, rightwards), times)
    assert found.figures[0].value == pytest.approx(gait.stride, rel=0.02)
    for leg, stances in zip(LEGS, found.events.values(), strict=True):
        ends = np.array([(own[0], own[-1]) for own in stances])
        for true in contacts(gait, leg, 0.3, 5.6):
            assert np.abs(ends - np.round(np.multiply(true, fps))).max(axis=1).min() <= 1


def test_the_traits_are_those_that_the_cow_was_made_with():
    found = figures(trajectory(GAIT, TIMES), cm_per_pixel=0.5)
    half, rise = GAIT.length / 2, GAIT.arch - 0.03
    expected = {
        "stride_length_cm": (GAIT.stride * HEAD_PIXELS / 2, 0.01),
        "speed_hl_per_s": (GAIT.speed, 0.01),
        "stance_time_s": (GAIT.stance * GAIT.period, 0.08),
        "head_height_hl": (GAIT.head_height - 0.05, 0.02),
        "head_bobbing_hl": (GAIT.head_bob, 0.1),
        "back_posture": (2 * rise / (half**2 + rise**2), 0.05),
        # The hind hoof lands three quarters of a stride after the fore hoof, and starts a body's length behind it.
        "tracking_distance_left_hl": (GAIT.length + 0.05 - 0.75 * GAIT.stride, 0.05),
    }
    for name, (value, share) in expected.items():
        assert found[name] == pytest.approx(value, rel=share), name
    assert found["stance_time_difference_fore_s"] < 0.01


def test_a_mirrored_walk_gives_the_same_with_the_sides_exchanged():
    xy = trajectory(GAIT, TIMES) + np.random.default_rng(0).normal(0, 1.5, (len(TIMES), 17, 2))
    own, mirrored = figures(xy), figures((xy * (-1, 1) + (3000, 0))[:, mirror_order(COW)])
    exchanged = {
        name.replace("left", "~").replace("right", "left").replace("~", "right"): v for name, v in mirrored.items()
    }
    assert exchanged == pytest.approx(own) and own["tracking_distance_left_hl"] != own["tracking_distance_right_hl"]


def test_a_walk_away_from_the_camera_does_not_make_the_legs_differ():
    xy = trajectory(GAIT, TIMES[:75])
    found = figures((xy - (0, 200)) / (1 + xy[..., :1] / 4000), times=TIMES[:75])
    assert max(found[f"stride_length_difference_{end}_hl"] for end in ("fore", "hind")) < 0.04


def test_a_trait_whose_keypoints_are_lacking_is_left_out():
    names = {"LF hoof": "forepaw_l", "RF hoof": "forepaw_r", "LH hoof": "back_left_paw", "RH hoof": "back_right_paw"}
    names |= {"Withers": "withers", "Sacrum": "hip"}

    def columns(names):
        xy = trajectory(GAIT, TIMES)[:, [COW.position(name) for name in names]]
        return figures(xy, skeleton=guess_skeleton("dog", list(names.values()))).keys()

    assert "stance_time_left_hind_s" in columns(names) and not any("hl" in name.split("_") for name in columns(names))
    with_head = columns(names | {"Nose": "snout", "Forehead": "poll"})
    assert "head_height_hl" in with_head and "back_posture" not in with_head
    with pytest.raises(UnmeasurableError, match="hooves"):
        quadruped(load_skeleton("mouse"))


def with_left_fore_hoof(hoof):
    return np.where(np.arange(17)[:, None] == COW.position("LF hoof"), hoof, trajectory(GAIT, TIMES))


def noise(pixels):
    return np.random.default_rng(0).normal(0, pixels, (len(TIMES), 17, 2))


@pytest.mark.parametrize(
    ("xy", "reason"),
    [
        (trajectory(GAIT, TIMES * 0), "does not walk"),
        (np.where(TIMES[:, None, None] < 0.9, trajectory(GAIT, TIMES), np.nan), "Too few steps"),
        (noise(200), "do not move like an animal"),
        (noise(200).cumsum(axis=0) / 20, "do not move like an animal"),
        (trajectory(GAIT, TIMES) + noise(60), "do not move like an animal"),
        (trajectory(GAIT, TIMES) * (1, -1), "do not move like an animal"),
        (trajectory(GAIT, TIMES)[:, np.random.default_rng(0).permutation(17)], "do not move like an animal"),
    ],
    ids=["standing", "a glimpse", "scattered", "wandering", "very noisy", "upside down", "mixed-up points"],
)
def test_a_clip_that_cannot_be_measured_gets_a_reason(xy, reason):
    with pytest.raises(UnmeasurableError, match=reason):
        measured(xy)


@pytest.mark.parametrize("hoof", [np.nan, trajectory(replace(GAIT, stride=5.2, period=2.4), TIMES)])
def test_one_lost_or_wrong_hoof_costs_only_its_own_figures(hoof):
    found = measured(with_left_fore_hoof(hoof))
    values = {figure.column: figure.value for figure in found.figures}
    assert values["stride_length_hl"] == pytest.approx(GAIT.stride, rel=0.02) and "'LF hoof'" in found.reasons[0]
    assert "stance_time_right_fore_s" in values
    assert not {"stance_time_left_fore_s", "stance_time_difference_fore_s", "tracking_distance_left_hl"} & values.keys()


@pytest.mark.parametrize("share", [1, 0.5, 0.15, -0.3])
def test_a_panning_camera_leaves_the_stride_time_and_the_back(share):
    pan = share * TIMES[:, None, None] * (GAIT.speed * HEAD_PIXELS, 0)
    found = measured(trajectory(GAIT, TIMES) - pan + noise(1))
    assert [figure.column for figure in found.figures] == ["stride_time_s", "back_posture", "head_length_px"]
    assert found.figures[0].value == pytest.approx(GAIT.period, rel=0.04) and "moving camera" in found.reasons[0]


@pytest.mark.parametrize("pan", [0, 1])
def test_a_model_that_calls_the_leading_leg_left_gives_no_halved_stride(pan):
    xy = trajectory(GAIT, TIMES) - pan * TIMES[:, None, None] * (GAIT.speed * HEAD_PIXELS, 0)
    for end in "FH":
        left, right = ([n for n, name in enumerate(COW.names) if name.startswith(side + end)] for side in "LR")
        behind = np.flatnonzero(xy[:, left[0], 0] < xy[:, right[0], 0])[:, None]
        xy[behind, left + right] = xy[behind, right + left]
    with pytest.raises(UnmeasurableError, match="mixed up"):
        measured(xy)


@pytest.mark.parametrize(("period", "stance", "fps", "zoom"), [(0.7, 0.42, 30, 1), (0.3, 0.55, 120, 0.3)])
def test_a_trot_and_a_small_animal_are_measured_with_the_default_settings(period, stance, fps, zoom):
    gait, times = replace(GAIT, period=period, stance=stance), np.arange(round(6 * period * fps)) / fps
    found = figures(zoom * trajectory(gait, times), times=times)
    assert found["stride_time_s"] == pytest.approx(period, rel=0.03)
    # A hoof counts as standing until it has gathered some speed, which takes a little of each end of its swing.
    assert 0 <= found["stance_time_s"] - period * stance < 0.15 * period * (1 - stance)
    assert found["stride_length_hl"] == pytest.approx(gait.stride, rel=0.03)


def test_without_a_frame_rate_there_are_lengths_and_no_times():
    body = quadruped(COW)
    track = clean_for_gait(trajectory_of(trajectory(GAIT, TIMES), np.arange(150) / 30, UNKNOWN_RATE), body, Settings())
    found = measure_gait(track, body, Settings())
    assert found.figures[0].value == pytest.approx(GAIT.stride, rel=0.02) and found.reasons == [NO_FRAME_RATE]
    assert not [figure.column for figure in found.figures if figure.column.endswith("_s")]
