from dataclasses import replace

import numpy as np
import pytest

from core.analysis import camera
from core.analysis.cleaning import clean
from core.analysis.gait import GROUND_LOST, NOT_SIDE_ON, SLANTED, clean_for_gait, measure_gait, measure_steadied
from core.analysis.ground import GroundMotion
from core.analysis.metrics import UnmeasurableError
from core.analysis.quadruped import quadruped
from core.analysis.settings import GAIT, Settings
from core.analysis.steadying import steady_walk
from core.analysis.study import Study
from core.analysis.verdict import GOOD, NOT_MEASURABLE, USABLE
from core.media.opening import Media
from core.media.writing import write_video
from core.pose.presets import load_skeleton
from core.pose.scene import Ruler, Scene
from core.pose.table import PoseTable
from core.synthetic.cow import Gait
from core.synthetic.filming import Take
from core.synthetic.walks import HEAD_PIXELS, trajectory
from tests.analysis.helpers import trajectory_of
from tests.helpers import imported

COW = load_skeleton("cow")
BODY = quadruped(COW)
WALK = Gait(stride=2.6, period=1.2, stance=0.62, lift=0.25, arch=0.2, head_height=2.5, head_bob=0.15, length=2.3)
TIMES = np.arange(100) / 25
XY = trajectory(WALK, TIMES) / 4
IN_HAND = Take(XY, (240, 160), 0, in_hand=True)


def filmed(project, folder, frames, xy):
    write_video(folder / "walk.mp4", frames, 25)
    project.set_skeleton(COW)
    imported(project, folder / "walk.mp4")
    (video,) = project.videos()
    project.add_labels("Import", video.id, PoseTable.of(np.arange(len(xy)), xy), lambda new, _: new)
    return Study(project, GAIT), video


def values(found):
    return {figure.column: figure.value for figure in found.figures}


def without_pictures(xy):
    return values(measure_gait(clean_for_gait(trajectory_of(xy, TIMES), BODY, Settings()), BODY, Settings()))


@pytest.mark.parametrize(("rightwards", "carried"), [(True, False), (False, True)])
def test_a_camera_in_the_hand_gives_the_figures_of_a_fixed_one(project, tmp_path, rightwards, carried):
    xy = trajectory(WALK, TIMES, rightwards) / 4
    take = Take(xy, (240, 160), 1, in_hand=True, carried=carried)
    study, _ = filmed(project, tmp_path, take, take.xy)
    (row,), expected = study.table().to_dict("records"), without_pictures(xy)
    assert (row["verdict"], row["advice"]) == (GOOD, "")
    for name in ("stride_length_hl", "stride_time_s", "stance_time_s", "head_height_hl"):
        assert row[name] == pytest.approx(expected[name], rel=0.04), name
    # A fifth of a pixel in these small frames. The benchmark finds errors of up to 0.014 head lengths.
    assert row["head_bobbing_hl"] == pytest.approx(expected["head_bobbing_hl"], abs=0.01)


def test_a_fixed_camera_gives_the_figures_of_the_points_alone(project, tmp_path):
    take = Take(XY, (320, 160), 0)
    study, video = filmed(project, tmp_path, take, take.xy)
    detail = study.detail(video)
    assert values(detail.row) == without_pictures(detail.track.raw.xy) and detail.steady is detail.track


def test_the_points_of_the_starter_give_strides_and_a_zoom_gives_no_cm(project, tmp_path):
    known = np.array([name == "Nose" or name.endswith(("hoof", "carpal")) for name in COW.names])[:, None]
    study, video = filmed(project, tmp_path, IN_HAND, np.where(known, IN_HAND.xy, np.nan))
    row = study.detail(video, Scene(Ruler(((0, 0), (100, 0)), 200))).row
    found, expected = values(row), without_pictures(np.where(known, XY, np.nan))
    assert row.verdict == USABLE and "no cm" in row.reason and "stride_length_cm" not in found
    for name in ("stride_length_bl", "stride_time_s"):
        assert found[name] == pytest.approx(expected[name], rel=0.04)


def test_two_legs_that_change_places_are_both_left_out(project, tmp_path):
    xy = IN_HAND.xy
    widest = 30 + np.abs(xy[30:60, 0, 0] - xy[30:60, 3, 0]).argmax()
    xy[widest:, :6] = xy[widest:, [3, 4, 5, 0, 1, 2]]
    study, video = filmed(project, tmp_path, IN_HAND, xy)
    detail = study.detail(video)
    assert list(detail.measures.events) == ["Left hind", "Right hind"] and "changes places" in detail.row.reason
    assert values(detail.row)["stride_time_s"] == pytest.approx(WALK.period, rel=0.03)


def test_shots_are_measured_apart_and_a_title_card_is_skipped(project, tmp_path):
    slower = Take(trajectory(replace(WALK, period=1.5), TIMES) / 4, (240, 160), 2, in_hand=True)
    card = [np.full((160, 240, 3), 20, np.uint8)] * 30
    xy = np.concatenate([IN_HAND.xy[[0] * 30], IN_HAND.xy, slower.xy])  # a model may see a cow on the card
    study, _ = filmed(project, tmp_path, [*card, *IN_HAND, *slower], xy)
    table = study.table()
    assert table[["pass", "first_frame", "last_frame"]].to_numpy().tolist() == [[1, 30, 129], [2, 130, 229]]
    assert table["stride_time_s"].tolist() == pytest.approx([1.2, 1.5], rel=0.03)


def test_ground_without_texture_leaves_the_stride_time_and_gives_advice(project, tmp_path):
    ground = np.arange(160)[:, None, None] > 70
    study, video = filmed(project, tmp_path, (np.where(ground, 90, own) for own in IN_HAND), IN_HAND.xy)
    detail = study.detail(video)
    assert detail.row.reason == GROUND_LOST and "tripod" in detail.row.advice and detail.steady is None
    assert list(values(detail.row)) == ["stride_time_s", "back_posture", "head_length_px"]


def test_a_video_is_decoded_once_and_again_if_what_was_kept_is_damaged(project, tmp_path, monkeypatch):
    study, video = filmed(project, tmp_path, IN_HAND, IN_HAND.xy)
    first = values(study.detail(video).row)
    camera._matches.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(Media, "open", lambda _: pytest.fail("decoded again"))
        assert values(Study(project, GAIT).detail(video).row) == first
    (kept,) = (project.folder / "cache" / "camera").iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    assert values(study.detail(video).row) == first


def test_a_video_without_an_animal_is_not_measurable(project, tmp_path):
    study, video = filmed(project, tmp_path, IN_HAND, IN_HAND.xy[:3])
    assert study.detail(video).row.verdict == NOT_MEASURABLE


def followed(scale):
    """Ten seconds from a camera that keeps her in the middle. `scale` is (frames, 2): how large she looks."""
    times = np.arange(250) / 25
    way = WALK.speed * HEAD_PIXELS * times
    xy = trajectory(WALK, times) - np.column_stack([way, 0 * way])[:, None]
    xy = (xy - (3 * HEAD_PIXELS, 5 * HEAD_PIXELS)) * scale[:, None] + 500
    motion = GroundMotion(-np.diff(way, prepend=0)[:, None] * (1, 0) * scale, np.zeros((250, 2)), np.zeros(250, bool))
    walk = steady_walk(clean(trajectory_of(xy, times), Settings()), BODY, motion, 1)
    steady = walk.only_used(clean_for_gait(walk.track, BODY, Settings())) if walk.used.any() else None
    return walk, measure_steadied(walk, steady, BODY, Settings(), None)


def test_a_moderate_slant_is_corrected_and_a_steep_one_is_left_out():
    slant = np.radians(np.interp(np.arange(250), (70, 250), (0, 65)))
    walk, found = followed(np.column_stack([np.cos(slant), np.ones(250)]))
    assert walk.used[:160].all() and not walk.used[210:].any()
    assert values(found)["stride_length_hl"] == pytest.approx(WALK.stride, rel=0.03)


def test_a_walk_away_from_the_camera_gives_times_and_no_lengths():
    _, found = followed(np.exp(-np.arange(250) / 250)[:, None] * (0.8, 1))
    assert found.reasons == [SLANTED] and values(found)["stride_time_s"] == pytest.approx(WALK.period, rel=0.02)
    assert not [name for name in values(found) if "_hl" in name or name == "back_posture"]


def test_a_view_from_behind_is_not_measured():
    with pytest.raises(UnmeasurableError, match=NOT_SIDE_ON):
        followed(np.tile((0.15, 1), (250, 1)))
