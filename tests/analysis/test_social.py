import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import tleap
from core.analysis.body import Body
from core.analysis.cleaning import clean
from core.analysis.metrics import Need
from core.analysis.path import tail_base
from core.analysis.settings import SOCIAL, Settings
from core.analysis.social import measure_social, outline_gap
from core.analysis.study import Study
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.pose.scene import Ruler, Scene
from tests.analysis.helpers import trajectory_of
from tests.helpers import MOUSE, imported, write_dlc_animals

TIMES = np.arange(600) / 30
SHAPE = np.array([60, 30 - 15j, 30 + 15j, -40])
"""Nose, ears and tail base of a mouse that is 100 long. Its centre, between head and tail base, is at 0."""


def mouse(centre, heading=1):
    """Positions and headings are complex numbers."""
    points = (centre + 0j * TIMES)[:, None] + SHAPE * (heading + 0j * TIMES)[:, None] + 500 + 500j
    return np.stack([points.real, points.imag], axis=-1)


def measured(first, second, scene=None, camera=Need.NOTHING, **settings):
    own, skeleton = Settings(**settings), load_skeleton("mouse")
    bodies = (Body("", clean(trajectory_of(xy, TIMES), own), skeleton) for xy in (first, second))
    found = measure_social(*bodies, own, scene or Scene(), camera)
    return {figure.column: figure.value for figure in found.figures}, found


def table_of(project, tmp_path, fps=30, **animals):
    imported(project, write_dlc_animals(tmp_path / "penDLC_net.csv", animals))
    return tleap.analyze(project, "social", fps=fps, progress=False).set_index(["animal", "partner"])


def test_a_head_on_meeting_gives_its_distance_and_its_times():
    apart = np.interp(TIMES, (0, 5, 9, 14, 20), (625, 125, 125, 625, 625))  # the noses touch from 145 down
    own, found = measured(mouse(0), mouse(apart, -1), Scene(Ruler(((0, 0), (100, 0)), 8)), bin_s=7)
    assert [own[f"mean_distance_{unit}"] for unit in ("px", "cm", "bl")] == pytest.approx([400, 32, 4], rel=0.01)
    assert own["least_distance_px"] == pytest.approx(125, abs=3)
    assert [own["contact_time_s"], own["nose_to_nose_time_s"]] == pytest.approx([4.4, 4.4], abs=0.05)
    assert own["contact_latency_s"] == pytest.approx(4.8, abs=0.05) and own["contact_episodes"] == 1
    assert own["contact_share_percent"] == pytest.approx(22, abs=0.3)
    assert own["nose_to_tail_time_s"] == own["following_time_s"] == 0 and not found.reasons
    by_bin = [figure.value for figures in found.bins for figure in figures if figure.column == "contact_time_s"]
    assert by_bin == pytest.approx([2.2, 2.2, 0], abs=0.05)


def test_following_and_nose_to_tail_belong_to_the_one_behind():
    way = np.interp(TIMES, (0, 4, 12, 20), (0, 0, 800, 800)) * 1j
    behind, ahead = mouse(way, 1j), mouse(way + 110j, 1j)
    follower, leader = measured(behind, ahead)[0], measured(ahead, behind)[0]
    assert follower["following_time_s"] == pytest.approx(8, abs=0.1) and follower["following_episodes"] == 1
    assert follower["nose_to_tail_share_percent"] == pytest.approx(100) == leader["contact_share_percent"]
    assert leader["following_time_s"] == leader["nose_to_tail_time_s"] == follower["nose_to_nose_time_s"] == 0
    assert "following_time_s" not in measured(behind, ahead, camera=Need.STEADY_CAMERA)[0]


@pytest.mark.parametrize(("offset", "contact"), [(50j, 100), (60j, 0), (300, 0)])
def test_walking_side_by_side_or_far_behind_is_no_following(offset, contact):
    own, _ = measured(mouse(100 * TIMES), mouse(100 * TIMES + offset))
    assert own["following_time_s"] == 0 and own["contact_share_percent"] == pytest.approx(contact)


def test_bodies_that_lie_across_each_other_touch_though_their_keypoints_are_far_apart():
    assert measured(mouse(0), mouse(0, 1j), contact=0.01)[0]["contact_share_percent"] == pytest.approx(100)


def test_jitter_at_the_limit_makes_one_episode_and_no_following():
    rng, apart = np.random.default_rng(0), np.interp(TIMES, (0, 8, 12, 20), (200, 125, 125, 200))
    own, _ = measured(*(xy + rng.normal(0, 1, xy.shape) for xy in (mouse(0), mouse(apart, -1))))
    assert own["nose_to_nose_episodes"] == own["contact_episodes"] == 1 and own["following_time_s"] == 0


@given(st.integers(0, 1000))
def test_the_gap_between_outlines_is_that_between_their_convex_hulls(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.uniform(0, 70, (2, 5, 2)) + rng.uniform(0, 90, (2, 1, 2))
    sums = 1e5 * np.repeat(np.eye(2), 5, axis=1)  # each pose's weights add up to 1
    exact = nnls(np.vstack([np.r_[first, -second].T, sums]), [0, 0, 1e5, 1e5])[1]
    assert outline_gap(first[None], second[None]) == pytest.approx([exact], abs=1)


def test_what_is_hidden_in_contact_gives_no_figure():
    apart = np.interp(TIMES, (0, 5, 9, 14, 20), (625, 125, 125, 625, 625))
    faceless, lost = mouse(apart, -1), mouse(apart, -1)
    faceless[160:260, 0] = lost[160:260] = np.nan
    own, found = measured(mouse(0), faceless)
    assert "nose_to_nose_time_s" not in own and "nose_to_tail_time_s" in own and "A nose is missing" in found.reasons[0]
    own, found = measured(mouse(0), lost)
    assert all("distance" in name or name == "tracked_time_s" for name in own) and "lost on 17%" in found.reasons[0]


def test_each_animal_has_a_row_for_each_partner_that_it_meets(project, tmp_path):
    early, late = mouse(300j), mouse(130, -1)
    early[200:] = late[:300] = np.nan
    table = table_of(project, tmp_path, a=mouse(0), early=early, late=late)
    assert table.index.tolist() == [("a", "early"), ("a", "late"), ("early", "a"), ("late", "a")]
    assert table["mean_distance_px"].tolist() == pytest.approx([300, 130, 300, 130])
    assert table["contact_time_s"].tolist() == pytest.approx([0, 10, 0, 10])
    detail = Study(project, SOCIAL, Settings(fps=30)).detail(project.videos()[0], label="late to a")
    assert detail.measures.events["Nose to nose"] == [range(300, 600)]


def test_a_swap_of_names_takes_away_the_figures_that_it_makes_wrong(project, tmp_path):
    a, b = mouse(100 * TIMES), mouse(100 * TIMES + 110)
    a[250:], b[250:] = b[250:].copy(), a[250:].copy()
    table = table_of(project, tmp_path, a=a, b=b, c=mouse(400j))
    assert table.loc[("a", "b"), "contact_share_percent"] > 98 and "following_time_s" not in table
    assert "change places 1 time, first at frame 250" in table.loc[("a", "b"), "reason"]
    assert np.isnan(table.loc[("c", "a"), "mean_distance_px"]) and "frame 250" in table.loc[("c", "a"), "reason"]


def test_an_unknown_frame_rate_leaves_distances_and_shares(project, tmp_path):
    table = table_of(project, tmp_path, fps=0, a=mouse(0), b=mouse(130, -1))
    assert table["contact_share_percent"].tolist() == [100, 100] and "contact_time_s" not in table


def test_a_lone_animal_and_a_side_view_are_refused_with_the_reason(project, tmp_path):
    assert "only one animal" in table_of(project, tmp_path, a=mouse(0))["reason"].item()
    with (
        tleap.Project.create(tmp_path / "cows", load_skeleton("cow")) as cows,
        pytest.raises(tleap.TleapError, match="view from above"),
    ):
        tleap.analyze(cows, "social")


@pytest.mark.parametrize(
    ("names", "base"),
    [(MOUSE, 3), (["Nose", "TailTip", "Tail_0", "TTI"], 3), (["head", "thorax", "abdomen"], 2), (["tail_end"], None)],
)
def test_the_tail_base_is_found_by_its_usual_names(names, base):
    assert tail_base(guess_skeleton("animal", list(names))) == base
