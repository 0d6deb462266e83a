import numpy as np
import pytest

from core.analysis.passes import split_passes
from core.analysis.settings import GAIT, Settings
from core.analysis.study import Study
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tests.helpers import imported, write_dlc_predictions

GAITS = [Gait.random(np.random.default_rng(seed)) for seed in range(3)]
WALKS = [trajectory(gait, np.arange(180) / 30) for gait in GAITS]


def empty(frames):
    return np.full((frames, 17, 2), np.nan)


def passes_of(*parts):
    xy = np.concatenate(parts)
    poses = PoseTable.of(np.arange(len(xy)), xy)
    return [poses.frame[rows].tolist() for rows in split_passes(poses, np.arange(len(xy)) / 30, 0.3)]


def test_cows_on_one_track_get_a_row_each_with_their_own_figures_and_frames(project, tmp_path):
    race = np.concatenate([empty(40), WALKS[0], empty(100), WALKS[1], WALKS[2], empty(20)])
    imported(project, write_dlc_predictions(tmp_path / "raceDLC_net.csv", race, load_skeleton("cow").names))
    study = Study(project, GAIT, Settings(fps=30))
    table = study.table()
    assert table[["animal", "pass", "first_frame", "last_frame"]].to_numpy().tolist() == [
        ["pass 1", 1, 40, 219],
        ["pass 2", 2, 320, 499],
        ["pass 3", 3, 500, 679],
    ]
    assert table["stride_length_hl"].tolist() == pytest.approx([gait.stride for gait in GAITS], rel=0.02)
    assert table["stride_time_s"].tolist() == pytest.approx([gait.period for gait in GAITS], rel=0.02)
    last = Study(project, GAIT, Settings(fps=30, animal="Pass 3")).detail(project.videos()[0])
    spans = [*last.measures.events["Left fore"], *(own.frames for own in last.row.figures if own.frames)]
    assert all(span.start >= 500 and span.stop <= 680 for span in spans)


def test_a_model_that_goes_to_and_fro_between_two_cows_mixes_none_of_their_frames():
    first, second = (np.concatenate(parts) for parts in ((WALKS[0], empty(150)), (empty(150), WALKS[1])))
    is_second = np.r_[np.zeros(150, bool), np.random.default_rng(0).random(30) < 0.5, np.ones(150, bool)]
    found = passes_of(np.where(is_second[:, None, None], second, first))
    assert found == [np.flatnonzero(own).tolist() for own in (~is_second, is_second)]


def test_a_cow_that_is_hidden_or_stands_or_is_briefly_mistaken_makes_one_pass():
    hidden, mistaken = WALKS[0].copy(), WALKS[0].copy()
    hidden[60:120] = np.nan
    mistaken[90:94] -= (900, 0)
    standing = WALKS[0][:90], np.repeat(WALKS[0][90:91], 900, axis=0), WALKS[0][90:]
    assert [len(passes_of(*parts)) for parts in ([hidden], [mistaken], standing)] == [1, 1, 1]


def test_an_animal_that_leaves_and_comes_back_the_other_way_makes_two():
    back = WALKS[0] * (-1, 1) + (WALKS[0][-1, :, 0].mean() + WALKS[0][0, :, 0].mean(), 0)
    assert [len(own) for own in passes_of(WALKS[0], empty(90), back)] == [180, 180]


def test_cows_that_enter_and_leave_the_picture_point_by_point_are_parted():
    cut = [np.where(((xy[..., :1] > 450) & (xy[..., :1] < 950)), xy, np.nan) for xy in WALKS]
    assert [own[0] // 180 for own in passes_of(*cut)] == [own[-1] // 180 for own in passes_of(*cut)] == [0, 1, 2]
