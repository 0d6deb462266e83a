from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.evaluation.bar_sets import PAPER_SETS, BarPlacer, BarSet, parse_bar_sets
from core.evaluation.painting import paint_bars
from core.evaluation.pck import ReferenceLengths, measure_errors
from core.evaluation.scoring import HeldOut
from core.evaluation.splitting import assign_videos
from core.evaluation.statistics import p_text, stretches, wilcoxon
from core.media.source import MediaInfo
from core.pose.anatomy import keypoint_groups
from core.pose.bars import Bar, BarKind, DrawnBar
from core.pose.labels import FrameLabels, State
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from tests.helpers import frames_of, pose, video_record

HORSE = guess_skeleton("horse", ["Nostril", "Poll", "LeftKnee", "RightKnee", "LeftHock", "RightHock"])
RIGHTWARDS = np.array([(500, 100), (460, 20), (330, 200), (370, 200), (0, 200), (60, 200)], float)


def labelled(*poses):
    return {("a", frame): FrameLabels((pose(xy),)) for frame, xy in enumerate(poses)}


def test_bars_stand_at_each_parts_mean_place_whichever_way_the_animal_walks():
    stepped = RIGHTWARDS + np.array([0, 0, 40, 40, 0, 0])[:, None] * (1, 0)
    leftwards_and_small = stepped * (-0.5, 0.5) + (1000, 0)
    first, second = BarPlacer(HORSE, labelled(RIGHTWARDS, leftwards_and_small)).place(PAPER_SETS[-1]).values()
    # A cow of 500 pixels has the paper's crop of 700, and so bars of 35.
    assert [(bar.x, bar.width) for bar in first] == [pytest.approx(pair) for pair in ((30, 35), (370, 35), (480, 35))]
    assert [bar.x for bar in second] == pytest.approx([985, 815, 760])
    painted = paint_bars(np.zeros((300, 600, 3), np.uint8), first[1:2])
    assert np.unique(painted[:, 353:387]).tolist() == [128] and painted.any(axis=2).sum() <= 36 * 300


def test_each_of_several_animals_seen_from_above_gets_bars_across_its_own_body():
    upwards = RIGHTWARDS[:, ::-1] * (1, -1) + (0, 1500)
    frame = {("a", 0): FrameLabels((pose(RIGHTWARDS), pose(upwards)))}
    bars = BarPlacer(HORSE, frame).place(BarSet(("hind",)))["a", 0]
    middles = np.array([xy[4:].mean(axis=0) for xy in (RIGHTWARDS, upwards)])
    assert [bar.covers(middles).tolist() for bar in bars] == [[True, False], [False, True]]
    assert bars[0].angle - bars[1].angle == pytest.approx(90)


def test_a_skeleton_without_legs_is_told_so():
    with pytest.raises(TleapError, match=r"'hind' bar needs.*legs"):
        BarPlacer(load_skeleton("mouse"), labelled(pose().xy)).place(PAPER_SETS[0])


@given(st.floats(-20, 80), st.floats(1, 30), st.floats(-90, 90), st.sampled_from(["grey", "wood"]))
def test_painted_pixels_are_those_that_a_bar_covers(x, width, angle, look):
    bar, image = Bar(x + 0.013, 20.007, width, 50, angle, look), np.zeros((48, 64, 3), np.uint8)
    centres = np.stack(np.indices((48, 64))[::-1], axis=-1) + 0.5
    assert (paint_bars(image, [bar]).any(axis=2) != bar.covers(centres)).sum() <= 1  # rounding on the very edge
    assert not image.any()


@pytest.mark.parametrize("text", ["hind,fore,head", "Head, HIND; fore", "hind+fore+head,"])
def test_parts_may_be_typed_in_any_order(text):
    assert parse_bar_sets(text) == (BarSet(("hind", "fore", "head")),)


@pytest.mark.parametrize("text", ["", "tail", "hind,paper"])
def test_other_words_are_refused_with_the_choices(text):
    with pytest.raises(TleapError, match="hind, fore, head"):
        parse_bar_sets(text)


def test_groups_follow_from_names_where_the_skeleton_has_none():
    assert keypoint_groups(HORSE) == {"Head": [0, 1], "Carpal/tarsal": [2, 3, 4, 5]}


def test_wilcoxon_pairs_stretches_of_video_and_needs_enough_of_them():
    labels = labelled(*[RIGHTWARDS] * 20)
    lengths = ReferenceLengths(HORSE, {"a": {0: labels["a", 0]}})

    def errors(wrong):
        answers = {key: [RIGHTWARDS + 99 * (np.arange(6) < wrong)[:, None]] for key in labels}
        return measure_errors(labels, answers, lengths)

    def at(fps, kind="video"):
        return stretches(list(labels), {"a": replace(MediaInfo(kind, 20, 64, 48, fps), consecutive=kind == "video")})

    # Ten pairs that all differ one way: 2 of the 1024 equally likely sign patterns are as extreme.
    assert wilcoxon(errors(0), errors(1), 0.2, at(2)) == pytest.approx(2 / 1024)
    assert wilcoxon(errors(1), errors(1), 0.2, at(2)) == 1
    assert p_text(wilcoxon(errors(0), errors(1), 0.2, at(25))) == "too few frames"
    assert p_text(wilcoxon(errors(0), errors(1), 0.2, at(0, "images"))) == "p < 0.001"


def test_a_scene_bar_makes_points_count_as_occluded_only_where_it_holds(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [video_record(name) for name in "abc"])
    project.set_tags("Tag", {"a": {"Camera": "north"}, "b": {"camera": "North"}})
    for name in "abc":
        project.put_labels("Label", name, frames_of(range(3)))
    assign_videos(project, "abc", Split.TEST)
    project.put_bar("Nose", DrawnBar("1", BarKind.SCENE, Bar(10, 5, 4, 4), "a", camera="north"))
    project.put_bar("Tail", DrawnBar("2", BarKind.SCENE, Bar(10, 45, 4, 4), "c", frames=(1, 2)))
    project.put_bar("Test", DrawnBar("3", BarKind.TEST, Bar(10, 15, 40, 4), "c"))

    def hidden():
        labels = HeldOut(project).labels.items()
        return {(*key, n) for key, found in labels for n in np.flatnonzero(found.poses[0].state == State.OCCLUDED)}

    noses = {(name, frame, 0) for name in "ab" for frame in range(3)}
    assert hidden() == noses | {("c", 1, 3), ("c", 2, 3)}
    assert (project.frame_labels("a", 0).poses[0].state == State.VISIBLE).all()
    assert [project.undo().title, project.undo().title] == ["Test", "Tail"] and hidden() == noses
