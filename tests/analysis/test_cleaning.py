import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.analysis.cleaning import clean
from core.analysis.series import covered, runs
from core.analysis.settings import Settings
from core.errors import TleapError
from tests.analysis.helpers import trajectory_of
from tests.helpers import MOUSE

TIMES = np.arange(90) / 30


def moving(times=TIMES):
    return np.array(list(MOUSE.values()), float) + 100 * times[:, None, None]


def test_jumps_and_unsure_points_are_replaced_and_the_raw_track_is_untouched():
    raw = trajectory_of(moving(), TIMES)
    raw.xy[20:22, 0] += 60
    raw.xy[40, 1], raw.confidence[40, 1] = raw.xy[40, 1] + 3, 0.1
    before, track = raw.xy.copy(), clean(raw, Settings())
    assert np.allclose(track.xy, moving()) and np.array_equal(raw.xy, before)
    assert track.filled[20:22, 0].all() and track.filled[40, 1] and not track.filled[:, 2:].any()


def test_a_label_is_no_outlier():
    raw = trajectory_of(moving(), TIMES)
    raw.xy[20, 0], raw.labelled[20, 0] = raw.xy[20, 0] + 60, True
    assert np.array_equal(clean(raw, Settings(smoothing_s=0)).xy[20], raw.xy[20])


def test_only_short_gaps_between_known_points_are_filled():
    xy = moving()
    xy[:2] = xy[10:17] = xy[40:49] = np.nan
    assert runs(np.isnan(clean(trajectory_of(xy, TIMES), Settings()).xy[:, 0, 0])).tolist() == [[0, 2], [40, 49]]


def test_smoothing_follows_the_timestamps_and_shifts_nothing():
    times = np.cumsum(np.random.default_rng(0).uniform(0.01, 0.06, 90))
    assert np.allclose(clean(trajectory_of(moving(times), times), Settings()).xy, moving(times))
    noisy = moving() + np.random.default_rng(0).normal(0, 1, (90, 4, 2))
    assert (clean(trajectory_of(noisy, TIMES), Settings()).xy - moving()).std() < 0.6


@given(st.lists(st.booleans(), max_size=30).map(lambda values: np.array(values, bool)))
def test_runs_cover_exactly_what_holds(holds):
    assert np.array_equal(covered(runs(holds), len(holds)), holds)


@pytest.mark.parametrize("setting", [{"cutoff": 1.5}, {"gap_s": -1}, {"fps": float("nan")}, {"bin_s": 0}])
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(TleapError, match=next(iter(setting))):
        Settings(**setting)
