"""Linking as arrays: on the synthetic pen, on made-up scenes, and on anything at all."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED, track_id
from core.synthetic.pen import Pen
from core.tracking.colours import BodyColours
from core.tracking.linking import link
from tests.helpers import pose

XY = pose().xy


def scene(*animals):
    """Each animal is its frames, with its x and y on them. Returns the detections, and each one's animal."""
    rows = [(*row, n) for n, own in enumerate(animals) for row in zip(*np.broadcast_arrays(*own), strict=True)]
    frame, x, y, animal = np.array(sorted(rows)).T
    xy = XY + np.column_stack([x, y])[:, None] + np.random.default_rng(0).normal(0, 0.3, (len(x), *XY.shape))
    return table_of(frame.astype(int), xy), animal.astype(int)


def table_of(frame, xy):
    sure = np.ones(xy.shape[:2], np.float32)
    return PoseTable.detections(frame, np.full(len(xy), UNTRACKED), xy.astype(np.float32), sure, sure[:, 0])


def tracks_by_animal(track, animal):
    return [sorted(set(track[animal == n].tolist())) for n in range(animal.max() + 1)]


def two_that_hide():
    """Both vanish side by side, and come back in each other's place."""
    frames = np.r_[0:100, 160:260]
    return scene((frames, np.where(frames < 100, 0, 40), 0), (frames, np.where(frames < 100, 40, 0), 0))


def test_animals_that_cross_unseen_go_on_the_way_that_they_went():
    frames = np.r_[0:47, 54:100]
    table, animal = scene((frames, 3 * frames, 0), (frames, 300 - 3 * frames, 2))
    assert tracks_by_animal(link(table).track, animal) == [[1], [2]]


def test_an_animal_that_leaves_comes_back_under_its_name_and_false_ones_get_none():
    table, animal = scene((np.r_[0:900], 0, 0), (np.r_[0:200], 200, 0), (np.r_[700:900], 0, 400), ([90], 400, 400))
    assert tracks_by_animal(link(table).track, animal) == [[1], [2], [2], [UNTRACKED]]


def test_a_poor_pose_that_a_tracklet_steps_over_still_gets_its_animals_track():
    table, animal = scene((np.r_[0:60], np.where(np.r_[0:60] == 30, 25, 0), 0), (np.r_[0:60], 200, 0))
    assert tracks_by_animal(link(table).track, animal) == [[1], [2]]


def test_colours_tell_animals_apart_where_their_places_mislead():
    table, animal = two_that_hide()
    shades = animal[:, None] + np.random.default_rng(0).normal(0, 0.1, (len(table), 3))
    linking = link(table, colours=BodyColours(np.arange(len(table)), shades))
    assert tracks_by_animal(linking.track, animal) == [[1], [2]]


def test_a_doubtful_return_is_reported_and_labels_settle_it():
    table, animal = two_that_hide()
    (crossing,) = link(table).crossings
    assert (crossing.frame, crossing.tracks) == (160, (1, 2)) and crossing.doubt > 0.1
    bella = track_id("Bella")
    named = np.where((animal == 1) & np.isin(table.frame, (50, 220)), bella, UNTRACKED)
    assert tracks_by_animal(link(table, named=named).track, animal) == [[1], [bella]]


def test_earlier_tracks_lend_their_ids():
    table, animal = scene((np.r_[0:50], 0, 0), (np.r_[0:50], 100, 0))
    hinted = np.where((animal == 0) & (table.frame > 10), 2, np.where(table.frame == 0, 2 * animal - 1, UNTRACKED))
    assert tracks_by_animal(link(table, hinted=hinted).track, animal) == [[2], [1]]


@pytest.mark.parametrize("every", [80, 103, 400])
@pytest.mark.parametrize("labelled", [None, 1])
def test_animals_that_pass_one_after_another_get_a_track_each(every, labelled):
    steps = np.r_[0:40, 52:100]  # a post hides each for a moment
    table, animal = scene(*((every * n + steps, 3 * steps, 0) for n in range(6)))
    assert tracks_by_animal(link(table, labelled=labelled).track, animal) == [[n + 1] for n in range(6)]
    assert set(link(table, 1).track) <= {MAIN_TRACK, UNTRACKED}


def test_the_labelled_number_holds_only_where_the_detections_agree():
    pair = (np.r_[0:1000], 0, 0), (np.r_[0:1000], 100, 0)
    table, animal = scene(*pair, (np.r_[500:580], 200, 0))
    assert tracks_by_animal(link(table, labelled=2).track, animal) == [[1], [2], [UNTRACKED]]
    assert tracks_by_animal(link(table).track, animal) == [[1], [2], [3]]
    table, animal = scene(*pair, (np.r_[0:1000], 200, 0))
    assert tracks_by_animal(link(table, labelled=2).track, animal) == [[1], [2], [3]]


def test_crossings_keep_their_frames_after_a_cut():
    table, _ = two_that_hide()
    assert [crossing.frame for crossing in link(table, breaks=[130]).crossings] == [160]


def test_a_pen_gets_a_track_for_each_mouse_whatever_the_order_and_scale_of_its_detections():
    table, animal = Pen(7, 4, 600).detections()
    track = link(table).track
    own = [np.bincount(track[(animal == n) & (track > 0)]) for n in range(4)]
    assert sorted(counts.argmax() for counts in own) == [1, 2, 3, 4]
    assert sum(counts.max() for counts in own) > 0.8 * (animal >= 0).sum()
    order = np.lexsort((-np.arange(len(table)), table.frame))
    assert np.array_equal(link(replace(table, xy=4 * table.xy).rows(order)).track, track[order])


@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(
    st.integers(0, 2**32),
    st.integers(0, 90),
    st.integers(1, 6),
    st.sampled_from([0, 3, 300]),
    st.none() | st.integers(1, 5),
)
def test_any_detections_give_a_track_at_most_once_a_frame_and_never_too_many(seed, rows, keypoints, spread, animals):
    rng = np.random.default_rng(seed)
    xy = rng.normal(0, spread, (rows, 1, 2)) + rng.normal(0, min(spread, 10), (keypoints, 2))
    xy[rng.random((rows, keypoints)) < 0.3] = np.nan
    table = table_of(np.sort(rng.integers(0, rng.integers(1, 100), rows)), xy)
    named = np.where(rng.random(rows) < 0.05, rng.integers(1, 8, rows), UNTRACKED)
    linking = link(table, animals, named=named, colours=BodyColours(np.arange(rows), rng.random((rows, 3))))
    tracked = np.column_stack([table.frame, linking.track])[linking.track != UNTRACKED]
    assert len(np.unique(tracked, axis=0)) == len(tracked)
    assert len(np.unique(tracked[:, 1])) <= (animals or rows)
    assert all(own.start <= own.frame < own.stop and 0 < own.doubt <= 1 for own in linking.crossings)
