import numpy as np
import pytest

from core.analysis.cleaning import clean
from core.analysis.metrics import UnmeasurableError
from core.analysis.open_field import measure_open_field
from core.analysis.settings import Settings
from core.errors import TleapError
from core.pose.presets import load_skeleton
from core.pose.scene import Arena, Ruler, Scene, Zone
from tests.analysis.helpers import trajectory_of

BODY = np.array([(28, 0), (16, -6), (16, 6), (-20, 0)], float)
"""Facing right, around its centre."""
TIMES = np.arange(600) / 30
BOX = Arena(((400, 400), (0, 0), (0, 400), (400, 0)), (40, 40))


def mouse(x, y, jitter=0.0):
    centre = np.stack(np.broadcast_arrays(x, y, TIMES)[:2], axis=1)
    return centre[:, None] + BODY + np.random.default_rng(0).normal(0, jitter, (len(TIMES), 4, 2))


def measured(xy, scene=None, **settings):
    own = Settings(**settings)
    return measure_open_field(clean(trajectory_of(xy, TIMES), own), load_skeleton("mouse"), own, scene or Scene())


def figures(xy, scene=None, **settings):
    return {figure.column: figure.value for figure in measured(xy, scene, **settings).figures}


def test_a_crossing_gives_its_times_entries_and_latency():
    xy = mouse(np.interp(TIMES, (0, 5, 15), (20, 20, 380)), 200, jitter=0.5)
    corner = Zone("Far corner", ((0, 0), (50, 0), (0, 50)))
    found = figures(xy, Scene(arena=BOX, zones=(corner,)))
    expected = {"distance_cm": 36, "speed_cm_per_s": 1.8, "centre_time_s": 200 / 36, "centre_latency_s": 5 + 80 / 36}
    expected |= {"wall_time_s": 10 + 80 / 36, "immobile_time_s": 10, "centre_distance_cm": 20, "tracked_time_s": 20}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert [found[name] for name in ("centre_entries", "wall_entries", "immobile_episodes", "far_corner_entries")] == [
        1,
        2,
        2,
        0,
    ]
    assert "far_corner_latency_s" not in found and np.cos(np.radians(found["head_direction_deg"])) > 0.999


@pytest.mark.parametrize("jitter", [0.5, 2, 4])
def test_jitter_makes_a_still_mouse_neither_travel_nor_cross_a_line(jitter):
    found = figures(mouse(100, 200, jitter), Scene(arena=BOX))
    assert (
        found["distance_px"] < 2 * jitter
        and found["centre_entries"] <= 1
        and found["immobile_time_s"] == pytest.approx(20)
    )


def test_a_hidden_point_does_not_move_the_centre():
    xy = mouse(100, 200)
    xy[100:200, 0] = xy[300:400, 3] = np.nan
    assert figures(xy)["distance_px"] == pytest.approx(0)


def test_perspective_is_undone_and_a_known_length_also_gives_cm():
    def seen(xy):
        return 200 + (xy - 200) / (1 + xy[..., 1:] / 800)

    xy = mouse(200 + 120 * np.cos(TIMES), 200 + 120 * np.sin(TIMES))
    tilted = Arena(tuple(map(tuple, seen(np.array(BOX.corners)))), (40, 40))
    assert figures(seen(xy), Scene(arena=tilted))["distance_cm"] == pytest.approx(12 * TIMES[-1], rel=0.02)
    assert figures(xy, Scene(Ruler(((0, 0), (30, 40)), 10)))["distance_cm"] == pytest.approx(24 * TIMES[-1], rel=0.02)


def test_time_bins_add_up_to_the_whole_and_a_duration_cuts_it():
    xy = mouse(200 + 180 * np.sin(TIMES), 200)
    found = measured(xy, Scene(arena=BOX), bin_s=6)
    assert [own[0].value for own in found.bins] == [0, 6, 12, 18]
    for whole in (
        figure for figure in found.figures if figure.column in ("distance_cm", "centre_time_s", "wall_entries")
    ):
        assert sum(
            own.value for figures in found.bins for own in figures if own.column == whole.column
        ) == pytest.approx(whole.value)
    assert figures(xy, duration_s=5)["tracked_time_s"] == pytest.approx(5)


def test_a_mouse_that_is_mostly_lost_gets_a_reason():
    xy = mouse(100, 200)
    xy[100:550] = np.nan
    with pytest.raises(UnmeasurableError, match="only 25%"):
        measured(xy)


def test_a_mouse_that_is_often_lost_has_a_speed_and_no_totals():
    xy = mouse(20 + 15 * TIMES, 200)
    xy[100:250] = np.nan
    found = figures(xy)
    assert found["speed_px_per_s"] == pytest.approx(15, rel=0.01) and "distance_px" not in found


def test_a_track_that_jumps_to_a_reflection_has_no_distance():
    found = measured(mouse(np.where((TIMES > 5) & (TIMES < 8), 380, 20 + TIMES), 200))
    assert "first at frame 151" in found.reasons[0] and "distance_px" not in {own.column for own in found.figures}


def test_scattered_points_are_not_an_animal():
    with pytest.raises(UnmeasurableError, match="shape"):
        measured(np.random.default_rng(0).uniform(0, 400, (len(TIMES), 4, 2)))


def test_an_impossible_scene_is_refused():
    with pytest.raises(TleapError, match="outwards"):
        Arena(((0, 0), (100, 0), (0, 100), (20, 20)))
    with pytest.raises(TleapError, match="name of its own"):
        Scene(arena=BOX, zones=(Zone("Wall", ((0, 0), (1, 0), (0, 1))),))
