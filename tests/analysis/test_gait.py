from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.gait import clean_for_gait, measure_gait
from core.analysis.metrics import UnmeasurableError
from core.analysis.quadruped import quadruped
from core.analysis.settings import Settings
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


@pytest.mark.parametrize(
    ("xy", "reason"),
    [
        (trajectory(GAIT, TIMES * 0), "does not walk"),
        (trajectory(GAIT, TIMES) - TIMES[:, None, None] * (GAIT.speed * HEAD_PIXELS, 0), "camera must stand still"),
        (np.where(TIMES[:, None, None] < 0.9, trajectory(GAIT, TIMES), np.nan), "Too few steps"),
        (np.where(np.arange(17)[:, None] == 0, np.nan, trajectory(GAIT, TIMES)), "never seen"),
        (
            np.where(
                np.arange(17)[:, None] == 0,
                trajectory(replace(GAIT, stride=5.2, period=2.4), TIMES),
                trajectory(GAIT, TIMES),
            ),
            "disagree",
        ),
    ],
)
def test_a_clip_that_cannot_be_measured_gets_a_reason(xy, reason):
    with pytest.raises(UnmeasurableError, match=reason):
        measured(xy)
